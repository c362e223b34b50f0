import base64
import datetime
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

import symgeo as sg
from symgeo.cli import main
from symgeo.tables import Layout, Selection, SuspectTableError, numbers, read_table

CLEAN = "site,sand,silt,clay\nÉa,1.5,2,3.25\nb,4,5.5,6\nc,7.5,1,9\nd,2,8.5,1\ne,3,3,4.5\n"
VALUES = [[1.5, 2, 3.25], [4, 5.5, 6], [7.5, 1, 9], [2, 8.5, 1], [3, 3, 4.5]]
PARTS = ["sand", "silt", "clay"]
ROWS = CLEAN.split("\n", 1)[1]
TURNED = Layout(transpose=True)
DECIMALS = np.random.default_rng(0).uniform(1, 40, (12, 4)).round(2)
COUNTS = np.random.default_rng(0).poisson([60, 35, 90, 20], (12, 4))


@pytest.fixture
def read(tmp_path):
    def call(content, layout=None, **selection):
        path = tmp_path / "t.csv"
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "t.xlsx")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, layout or Layout(), Selection(**selection), True)

    return call


@pytest.fixture
def advised(read):
    def call(content, layout=None):
        with pytest.raises(SuspectTableError) as stop:
            read(content, layout)
        return " ".join(stop.value.options)

    return call


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code, capsys.readouterr()

    return call


def text_of(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def with_column(name, values):
    return text_of(zip(CLEAN.split(), [name, *values]))


def workbook(**extra):
    book = openpyxl.Workbook()
    book.active.append(["site", *PARTS, *extra])
    for i, row in enumerate(VALUES):
        book.active.append([f"s{i}", *row, *(column[i] for column in extra.values())])
    return book


def pasted(message):
    words = shlex.split(message.splitlines()[-1])
    return words[words.index("symgeo") + 1 :]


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


def test_what_is_not_read_is_made_known(run):
    content = "Cores of 2020\n" + with_column("Cd", [""] * 5) + "# the end\n"
    Path("t.csv").write_text(content, encoding="utf-8")
    status, printed = run("pca", "t.csv", "-k1", "-o", "out", "--json", "--drop-rows", "b")
    assert (status, json.loads(printed.out)["labels"]) == (0, ["site", "Cd"])
    assert [line for line in printed.err.splitlines() if line.startswith("note")] == [
        "note: skipped line 1: 'Cores of 2020'",
        "note: skipped line 8: '# the end'",
        "note: dropped line 4",
    ]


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


@pytest.mark.parametrize("data", [DECIMALS, COUNTS], ids=["decimals", "counts"])
@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("PlotNo", [5, 3, 9, 14, 2, 8, 21, 7, 1, 30, 11, 4]),
        ("x", [1041, 1077, 1102, 1250, 1251, 1300, 1420, 1433, 1500, 1617, 1700, 1999]),
        ("x", [20240305, 20230417, 20240506, 20211201] * 3),
        ("x", [2004, 1999, 2011, 2020, 2003, 1998, 2015, 2001, 2019, 2007, 2000, 2013]),
        ("x", [2, 1, 3, 3, 1, 2, 1, 1, 3, 2, 2, 3]),
        ("x", [0, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0]),
        ("x", np.arange(12) / 2),
    ],
    ids=["name", "serial", "dates", "years", "levels", "flag", "times"],
)
def test_codes_are_suspected_among_decimals_and_counts(advised, data, name, codes):
    rows = [[code, *row] for code, row in zip(codes, data)]
    assert advised(text_of([[name, *"abcd"], *rows])) == f"--exclude {name}"


def test_whole_numbers_among_decimals_are_suspect_unless_named_as_an_amount(read, advised):
    rows = [[*row, whole] for row, whole in zip(DECIMALS, COUNTS[:, 0])]
    assert advised(text_of([[*"abcd", "lab"], *rows])) == "--exclude lab"
    for name in "Zr", "lead (ppm)":
        assert name in read(text_of([[*"abcd", name], *rows])).values


@pytest.mark.parametrize(
    "rows",
    [
        [["Avg", 1, 2, 3, 4], ["SD", 1, 1, 1, 1]],
        [["Total (n = 12)", 1, 2, 3, 4]],
        [["keskiarvo", *DECIMALS.mean(0).round(2)], ["hajonta", *DECIMALS.std(0, ddof=1).round(2)]],
        [["Min", *DECIMALS.min(0)], ["Max", *DECIMALS.max(0)]],
    ],
    ids=range(4),
)
def test_summary_rows(advised, rows):
    samples = [[f"s{i}", *row] for i, row in enumerate(DECIMALS)]
    expected = "--drop-rows 13" + ":14" * (len(rows) - 1)
    assert advised(text_of([["site", *"abcd"], *samples, *rows])) == expected


def test_names_that_only_resemble_suspects(read):
    header = ["state", "MAX", "Total N", "Site 3", "lipid"]
    labels = ["SD", "SE", *"abcdefghij"]
    table = read(text_of([header, *([label, *row] for label, row in zip(labels, COUNTS))]))
    assert table.values.to_numpy().tolist() == COUNTS.tolist()


@pytest.mark.parametrize("shape", [(6, 4), (12, 6), (40, 10), (20, 300), (8, 7500)])
@pytest.mark.parametrize("mean", [2, 200])
def test_clean_counts_need_no_options(read, shape, mean):
    counts = np.random.default_rng(1).negative_binomial(2, 2 / (2 + mean), shape)
    table = read(text_of([[f"otu{j}" for j in range(shape[1])], *counts]))
    assert table.values.to_numpy().tolist() == counts.tolist()


def test_a_line_may_be_longer_than_the_usual_limit_of_a_field(read):
    values = np.random.default_rng(0).uniform(1, 2, (8, 7500))
    table = read(text_of([[f"v{j}" for j in range(7500)], *values]))
    assert table.values.to_numpy().tolist() == values.tolist()


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["#REF!"] * 5, "'#REF!' is not a number"),
        (["=B2*2"] * 5, "formula with no saved value"),
        (["1.5", "2", "7", "3", "9"], "'1.5' is stored as text"),
        ([1.5, 2.5, datetime.date(2024, 5, 1), 3.5, 1.1], "'2024-05-01' is not a number"),
        ([1.5, 2.5, True, 3.5, 1.1], "'True' is not a number"),
    ],
    ids=range(5),
)
def test_a_workbook_gives_only_its_numbers(read, column, message):
    with pytest.raises(sg.DataError, match=message):
        read(workbook(Cd=column))


def test_what_a_sheet_hides_is_never_fitted(read, advised):
    book = workbook(Cd=[1.5, 2.5, 0.4, 3.5, 1.1])
    book.active.column_dimensions["E"].hidden = True
    book.active.row_dimensions[3].hidden = True
    book.active.merge_cells("B6:C6")
    assert advised(book) == "--exclude Cd --drop-rows 2,5"
    with pytest.raises(sg.DataError, match="the cell is hidden"):
        read(book, columns=["sand,Cd"])


def test_a_sheet_must_be_named_only_among_several_tables(read):
    book = workbook()
    book.create_sheet("Read me", 0).append(["Sampled in", 2020])
    table = read(book)
    assert table.values.to_numpy().tolist() == VALUES
    assert table.notes == ["skipped the sheet 'Read me', which has no table"]
    book.create_sheet("More").append([1, 2])
    with pytest.raises(sg.DataError, match="--sheet"):
        read(book)


def test_dates_are_labels_and_hidden_sheets_are_passed_over(read):
    book = workbook(taken=[datetime.date(2024, 5, day) for day in range(1, 6)])
    for state in "hidden", "veryHidden":
        sheet = book.create_sheet(state)
        sheet.append([1, 2])
        sheet.sheet_state = state
    table = read(book)
    assert (table.values.to_numpy().tolist(), list(table.labels)) == (VALUES, ["site", "taken"])
    assert table.notes == ["skipped the hidden sheet 'hidden'"]


def test_one_message_has_every_suspect_and_a_command_that_works(run):
    header = ["gene", "Chr", "Start", "Length", "s1", "s2", "s3", "s4"]
    genes = [[f"g{i}", "chr1", 7**i, 900 - i * i, *row] for i, row in enumerate(COUNTS)]
    genes += [["__no_feature", "", "", "", 900, 800, 700, 950]]
    genes += [["it's 1,2-$X", "chr2", 5, 80, "n.d.", 4, 5, 6], ["rare", "chr2", 9, 70, 0, 1, 0, 7]]
    Path("my counts.tsv").write_text(text_of([header, *genes], "\t"))
    status, printed = run("pca", "my counts.tsv", "--transpose", "-o", "o ut", "--json", "-k1")
    assert status == 2
    for suspect in "'Chr'", "'Start'", "'Length'", "'__no_feature'", "'n.d.'":
        assert suspect in printed.err
    status, printed = run(*pasted(printed.err))
    summary = json.loads(printed.out)
    assert (status, summary["rows"], summary["output"]) == (0, 4, "o ut")
    assert summary["columns"] == [*(f"g{i}" for i in range(12)), "rare"]


def test_the_advised_command_works_for_transform(run):
    Path("t.csv").write_text(CLEAN, encoding="utf-8")
    Path("new.csv").write_text(CLEAN.replace("5.5", "?") + "Mean,1,2,3\n", encoding="utf-8")
    assert run("pca", "t.csv", "-k1", "-o", "out")[0] == 0
    status, printed = run("transform", "-o", "scores.csv", "--", "out/model.json", "new.csv")
    assert status == 2
    status, printed = run(*pasted(printed.err))
    assert (status, printed.out) == (0, "Wrote 4 rows to scores.csv\n")


@pytest.mark.parametrize("mark", ".,")
def test_the_quick_reading_of_numbers_agrees_with_the_full_one(mark, rng):
    cells = ["".join(rng.choice(list("0123.,e-+_ "), rng.integers(6))) for _ in range(5000)]
    quick = {cell: numbers.parse_plain([cell], mark) for cell in cells}
    accepted = {cell: value[0] for cell, value in quick.items() if value is not None}
    assert len(accepted) > 100
    assert accepted == {cell: numbers.parse(cell, mark) for cell in accepted}


@pytest.mark.parametrize(
    "columns",
    [
        [[2, 1, 1, 0, 1], [0, 0, 1, 2, 3], [1, 1, 0, 1, 2]],
        [[1, 1, 1, 1], [2, 0, 5, 0], [4, 1, 0, 1]],
        [[4, 0, 4, 2, 1, 3, 1, 2], [4, 2, 3, 1, 1, 5, 1, 1], [0, 1, 1, 0, 1, 1, 0, 0]],
        [[0, 1, 3, 4, 6, 8], [4, 1, 9, 2, 2, 6], [3, 8, 0, 5, 1, 4]],
        [[4, 2, 3], [0, 1, 0], [4, 3, 3], [1, 5, 0]],
        [[48, 46, 55], [51, 55, 45], [7, 6, 9]],
    ],
    ids=["steps", "constant", "levels", "rise", "total", "whole"],
)
def test_patterns_that_small_counts_show_by_chance_stop_nothing(read, columns):
    table = read(text_of([[f"otu{j}" for j in range(len(columns))], *zip(*columns)]))
    assert table.values.to_numpy().T.tolist() == columns


@pytest.mark.parametrize(
    "codes", [range(1, 5), range(3, 15), [2] * 12, [1, 3, 2, 2, 1, 3, 3, 1, 2, 1] * 4], ids=range(4)
)
def test_patterns_beyond_chance_are_suspected_among_small_counts(advised, codes):
    counts = 1 + np.random.default_rng(0).negative_binomial(2, 0.4, (len(codes), 15))
    rows = [[code, *row] for code, row in zip(codes, counts)]
    assert advised(text_of([["x", *(f"otu{j}" for j in range(15))], *rows])) == "--exclude x"


def test_the_longer_of_two_compositions_is_advised(read, advised):
    texture = np.random.default_rng(0).dirichlet([3, 3, 3], 12).round(3) * 100
    rows = np.column_stack([DECIMALS[::-1, 0], texture, DECIMALS]).round(2).tolist()
    rows[4][1:4] = [""] * 3
    soils = text_of([["rain", *PARTS, "Al", "Fe", "K2O", "Zr"], *rows])
    assert advised(soils) == "--exclude rain,sand,silt,clay"
    assert read(soils, columns=["sand:clay"], drop_rows=["5"]).values.shape == (11, 3)
    climate = soils.replace("Al,Fe,K2O,Zr", "wind,sun,snow,fog")
    assert advised(climate) == "--exclude rain,wind,sun,snow,fog --drop-rows 5"


@pytest.mark.parametrize("gaps", [["   "] * 3, ["  ", "\t", " \t"]], ids=["spaces", "mixed"])
def test_columns_that_are_lined_up_may_have_spaces_in_their_labels(read, gaps):
    rows = [["site", *PARTS], *([f"Lake {name}", *row] for name, row in zip("ABCDE", VALUES))]
    table = read("".join("{1}{0[0]}{2}{0[1]}{3}{0[2]}{4}\n".format(gaps, *row) for row in rows))
    assert (list(table.values), table.values.to_numpy().tolist()) == (PARTS, VALUES)
    with pytest.raises(sg.DataError, match="4 names, but the rows have 5 cells"):
        read(text_of(rows, " "))


@pytest.mark.parametrize("header", ["site,Zr,Na,Ba", "site,clay,sand,silt"])
def test_a_second_table_is_not_fitted_under_the_names_of_the_first(advised, header):
    assert advised(f"{CLEAN}\nTraces\n{header}\n{ROWS}") == "--drop-rows 6:12"


@pytest.mark.parametrize("name", ["silt_err", "Silt 2SD", "clay +/-", "silt/clay", "depth_top"])
def test_columns_that_describe_the_parts_are_not_parts(advised, name):
    assert advised(with_column(name, [0.1, 0.7, 0.2, 0.4, 0.3])) == f"--exclude {name}"


@pytest.mark.parametrize("label", ["LOD", "Detection limit", "Blank 2"])
def test_limits_and_blanks_are_not_samples(advised, label):
    assert advised(f"{CLEAN}{label},0.01,0.02,0.01\n") == "--drop-rows 6"


def test_nines_far_outside_a_column_stand_for_a_missing_value(read):
    content = CLEAN.replace("5.5", "9999")
    with pytest.raises(sg.DataError, match="9999 seems to stand for a missing value"):
        read(content)
    assert read(content, columns=PARTS).values["silt"][1] == 9999
    assert read("a,b,c\n3,9999,5\n8,2,1\n4,7,9\n").values["b"][0] == 9999


def test_a_sample_of_zeros_is_in_the_same_message(advised):
    rows = [[i + 1, *row] for i, row in enumerate([*COUNTS, [0] * 4])]
    assert advised(text_of([["id", *"abcd"], *rows])) == "--exclude id --drop-rows 13"


def test_times_in_seconds_are_suspected_in_the_last_column(advised):
    rows = [[*row, 1_700_000_000 + 977 * i * i] for i, row in enumerate(COUNTS)]
    assert advised(text_of([[*"abcd", "logged"], *rows])) == "--exclude logged"


def test_full_width_digits_are_numbers(read):
    assert read(CLEAN.replace("5.5", "\uff15\uff0e\uff15")).values.to_numpy().tolist() == VALUES


def test_names_that_cannot_be_decoded_are_not_replaced(read):
    japanese = CLEAN.replace("sand", "砂").replace("É", "東京").encode("cp932")
    with pytest.raises(sg.DataError, match="--encoding"):
        read(japanese)
    assert "砂" in read(japanese, Layout(encoding="cp932")).values


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.xls", CLEAN, "rename it"),
        ("t.csv", "".join(f'"{line}"\n' for line in CLEAN.split()), "line 6 is one cell"),
        ("t.csv", "site,part,value\na,sand,1.5\na,silt,2.5\nb,sand,7\nb,silt,3.1\n", "pivot it"),
    ],
    ids=range(3),
)
def test_a_file_of_another_shape_is_refused_with_the_cause(run, name, content, cause):
    Path(name).write_text(content, encoding="utf-8")
    status, printed = run("pca", name, "-o", "out")
    assert (status, cause in printed.err) == (2, True)


def test_a_legend_in_another_script_keeps_its_markers(run):
    Path("t.csv").write_text(with_column("地区", ["北", "南", "北", "南", "北"]), encoding="utf-8")
    assert run("pca", "t.csv", "-o", "out", "--color", "地区")[0] == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    picture = ElementTree.fromstring(
        base64.b64decode(re.search(r'svg\+xml;base64,(.*?)"', page)[1])
    )
    legend = picture.find(".//*[@id='legend_1']")
    assert [text.text for text in legend.iterfind(".//{*}text")] == ["地区", "北", "南"]
    assert len(legend.findall(".//{*}use")) == 2
