"""Rows and columns that are not data are suspected, and data is not."""

import pickle

import numpy as np
import pytest

import symgeo as sg
from symgeo.tables import SuspectTableError
from tests.tables.samples import CLEAN, COUNTS, DECIMALS, PARTS, ROWS, VALUES, text_of, with_column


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


def test_advice_can_be_sent_to_another_process(read):
    with pytest.raises(SuspectTableError) as stop:
        read(with_column("n", range(1, 6)))
    copy = pickle.loads(pickle.dumps(stop.value))
    assert (str(copy), copy.options) == (str(stop.value), ["--exclude", "n"])
    assert copy.remaining.tolist() == VALUES
