"""Files as people save them, and the options that say how to read them."""

import numpy as np
import pytest

import symgeo as sg
from symgeo.tables import Layout
from tests.tables.samples import CLEAN, COUNTS, PARTS, ROWS, TURNED, VALUES, text_of, with_column


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\t\r\n").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ", ").replace("\n", "\r"),
        "Lake, 2020\nSource: us,,,\n\n" + CLEAN.replace("\nc", "\n,,,\n\nc"),
        "Cores, north basin, Canada\n" + CLEAN,
        "Cores, north basin, Canada, by us\n" + CLEAN,
        "# one two three\n" + CLEAN.replace(",", " "),
        "# one two three\n# " + CLEAN.replace(",", " "),
        "#" + CLEAN,
        CLEAN.replace("\nc", "\n# moved the boat, twice\nc") + "Source: our survey\n",
    ],
    ids=range(13),
)
def test_files_as_people_save_them(read, content):
    table = read(content)
    assert table.values.to_numpy().tolist() == VALUES
    assert (list(table.values), table.labels["site"][0]) == (PARTS, "Éa")


def test_encodings(read):
    assert list(read(CLEAN.replace("sand", "SiO₂")).values) == ["SiO₂", "silt", "clay"]
    polish = CLEAN.replace("sand", "żwir").encode("cp1250")
    assert "żwir" in read(polish, Layout(encoding="cp1250")).values
    for encoding in "utf-8", "no-such":
        with pytest.raises(sg.DataError, match=f"--encoding {encoding}"):
            read(polish, Layout(encoding=encoding))


@pytest.mark.parametrize(
    "content",
    [
        "site,sand,silt,clay,\n" + ROWS.replace("\n", ",ok\n"),
        "site,sand,silt,clay,\n" + ROWS.replace("\n", ",redo\n", 1),
        "site,sand,silt,clay\n" + ROWS.replace("\n", ",ok\n"),
        "sand,silt,clay\n" + ROWS,
        "sand silt clay\n" + text_of([[f'"{i}"', *row] for i, row in enumerate(VALUES, 1)], " "),
        "# sand silt clay\n" + text_of(VALUES, " "),
        "#\tsand\tsilt\tclay\n" + text_of(VALUES, "\t"),
        with_column("note", ['"two\nlines, 2020"', "", "", "", ""]),
    ],
    ids=range(8),
)
def test_each_name_stays_above_its_column(read, content):
    table = read(content, columns=PARTS)
    assert table.values.to_numpy().tolist() == VALUES


def test_options(read):
    turned = text_of(zip(*(line.split(",") for line in CLEAN.split())))
    assert read(turned, TURNED).values.to_numpy().tolist() == VALUES
    chosen = read(CLEAN, columns=["sand:silt"], drop_rows=["b,4:5"])
    assert chosen.values.to_numpy().tolist() == [[1.5, 2], [7.5, 1]]
    assert read("a;b\n1.234;5\n2;7\n", Layout(decimal=",")).values["a"][0] == 1234
    assert len(read(CLEAN.replace("b,", "Mean Creek,"), keep_rows=["Mean Creek"]).values) == 5
    assert "Site" in read(with_column("Site", [3, 3, 7, 7, 1]), columns=["Site,sand"]).values


@pytest.mark.parametrize("corner", ["#OTU ID", "gene", ""])
def test_a_header_of_numbers_is_never_data(read, corner):
    rows = [[corner, 10317.01, 10317.02, 10317.5, 10318]]
    content = text_of(rows + [[500 + 7 * i, *row] for i, row in enumerate(COUNTS)], "\t")
    table = read(content, TURNED)
    assert table.values.to_numpy().tolist() == COUNTS.T.tolist()
    assert table.labels.iloc[0, 0] == "10317.01"


def test_turning_takes_no_sample_for_names(read):
    named = read(text_of([["s1", "s2", "s3", "s4"], *COUNTS]), TURNED)
    bare = read(text_of(COUNTS), Layout(transpose=True, header_line=0))
    assert named.values.to_numpy().tolist() == bare.values.to_numpy().tolist() == COUNTS.T.tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_column("n", range(1, 6)), "'n': counts the rows.*--exclude n"),
        (with_column("T", np.sum(VALUES, axis=1)), "total of other columns.*--exclude T"),
        (CLEAN + "f,18,20,23.75\n", "--drop-rows 6"),
        ("a,b,c,d\n20,30,50,7\n10,10,80,9\n60,25,15,30\n", "add up to 100.*--exclude d"),
        (CLEAN.replace("5.5", "<0.01"), r"line 3 \('b'\): in column 'silt', '<0.01'"),
        (CLEAN.replace("5.5", ""), "line 3 .*'silt', the cell is empty"),
        (CLEAN.replace("5.5", "1e999"), "line 3 .*'1e999' is not a number"),
        (CLEAN.replace("5.5", "5%"), "'5%' is a percentage"),
        (with_column("Cd", ["n.d."] * 4 + [1]), "'Cd': at line 2, 'n.d.'"),
        (with_column("As", [1.2] + ["4.2 J"] * 4), "'As': at line 3, '4.2 J'"),
        (with_column("As", ["4.2 ± 0.1"] * 5), "'As': at line 2"),
        (with_column("", [1.1, 7.3, 2.9, 4.4, 0.7]), "'column 5': has no name"),
        (CLEAN.replace("clay\n", "clay\n,%,%,ppm\n"), "line 2 .*has no numbers"),
        (CLEAN + CLEAN, "line 7 .*--drop-rows 6"),
        (with_column("note", ["", "", '"big', "", ""]), "line 4 opens a quote"),
        (with_column("note", ["", '"big', "", '5"', ""]), "line 3 opens a quote"),
        (CLEAN.replace("5.5", "5,5"), "line 3 has 5 cells"),
        (CLEAN.replace("sand", "sand, fine"), "line 1 has 5 names, but the rows have 4 cells"),
        ("w,x,y,z\n" + CLEAN, "line 1 and line 2 could both be the header"),
        ("# in nm, by us, 2 May, dry\nx,400,450,500\n" + ROWS, "line 1 and line 2 could both"),
        ("kind,blue,cyan,green\nsample,400,450,500\n" + ROWS, "line 2 .*named as a header"),
        (with_column("Sample", [1.1, 1.2, 2.1, 2.2, 3.1]), "'Sample': named as an identifier"),
        (with_column("Cell number", [4, "n.d.", 9, 2, 7]), "'Cell number'"),
        ("a;b\n1,234;5\n2;7\n", "--decimal"),
        ("1,2,3\n4,5,7\n2,2,9\n", "--header-line 0"),
        (CLEAN.replace("silt", "sand"), "two columns are named"),
        ("", "no rows"),
        (b"PK\3\4\0\0", "not a table of text"),
    ],
    ids=range(28),
)
def test_doubt_stops_with_the_place_and_the_cause(read, content, message):
    with pytest.raises(sg.DataError, match=f"(?s){message}"):
        read(content)


def test_a_line_may_be_longer_than_the_usual_limit_of_a_field(read):
    values = np.random.default_rng(0).uniform(1, 2, (8, 7500))
    table = read(text_of([[f"v{j}" for j in range(7500)], *values]))
    assert table.values.to_numpy().tolist() == values.tolist()


@pytest.mark.parametrize("gaps", [["   "] * 3, ["  ", "\t", " \t"]], ids=["spaces", "mixed"])
def test_columns_that_are_lined_up_may_have_spaces_in_their_labels(read, gaps):
    rows = [["site", *PARTS], *([f"Lake {name}", *row] for name, row in zip("ABCDE", VALUES))]
    table = read("".join("{1}{0[0]}{2}{0[1]}{3}{0[2]}{4}\n".format(gaps, *row) for row in rows))
    assert (list(table.values), table.values.to_numpy().tolist()) == (PARTS, VALUES)
    with pytest.raises(sg.DataError, match="4 names, but the rows have 5 cells"):
        read(text_of(rows, " "))


def test_names_that_cannot_be_decoded_are_not_replaced(read):
    japanese = CLEAN.replace("sand", "砂").replace("É", "東京").encode("cp932")
    with pytest.raises(sg.DataError, match="--encoding"):
        read(japanese)
    assert "砂" in read(japanese, Layout(encoding="cp932")).values
