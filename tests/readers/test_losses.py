import datetime
import gzip
import re

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from arena.errors import InputError
from arena.readers import limits, read_losses

CLEAN = "a,b\n0.5,1\n0.25,0\n1,0.75\n"
VALUES = [[0.5, 1], [0.25, 0], [1, 0.75]]
COLUMNS = {"a": [0.5, 0.25, 1], "b": [1, 0, 0.75]}


def after(*cells, separator=","):
    """The clean file with a column put in front."""
    return "".join(f"{cell}{separator}{line}\n" for cell, line in zip(cells, CLEAN.split(), strict=True))


SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": after("Pays", "é", "€", "ü").encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "savetxt": "# " + CLEAN.replace(",", " "),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Losses of 2024\n" + CLEAN,
    "padded title": "Losses,\n,\n" + CLEAN,
    "comment": "# made by hand, twice, badly\n" + CLEAN,
    "metadata": "Version,2\n\n" + after("who", "x", "y", "z"),
    "units": CLEAN.replace("b\n", "b\n[m3/s],-\n"),
    "Markdown": f"```csv\n{CLEAN}```\n",
    "footnote": CLEAN + "\nSource: our lab\n",
    "totals": after("round", 1, 2, 3) + "Total,1.75,1.75\n",
    "means": after("round", 1, 2, 3) + "Mean,0.58,0.58\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'a,b\n"0,5",1\n"0,25",0\n1,"0,75"\n',
    "percent": "a,b\n50%,1\n25%,0\n100%,0.75\n",
    "dates": after("when", "2024-1-1", "2024-1-2", "2024-1-3"),
    "dotted dates": after("when", "1.2.2024", "2.2.2024", "3.2.2024"),
    "day numbers": after("ordinal_date", 736389, 736390, 736391),
    "row labels": after("case", "1st", "2nd", "3rd"),
    "deviations": after("round", 1, 2, 3) + "Mean,0.58,0.58\nStd. dev.,0.4,0.5\nRMSE (%),7,8\n",
    "a scribble": CLEAN.replace("\n", ",,\n").replace("0,,", "0,,0.3"),
    "counter": after("T", 10, 20, 30),
    "pandas index": after("", 7, 3, 5),
    "pandas index saved twice": after("Unnamed: 0", 0, 1, 2),
    "R row names": '"a","b"\n"1",0.5,1\n"2",0.25,0\n"3",1,0.75\n',
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_an_ordinary_file_reads_as_the_clean_one(save, content):
    losses = read_losses(save(content))
    assert losses.names == ["a", "b"]
    assert_array_equal(losses.values, VALUES)
    assert losses.values.dtype == np.float64
    assert losses.values.flags.c_contiguous


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n\n3,oops\n5,6\n", "table.csv, line 4, column 'b': 'oops' is not a number"),
        ("a,b\n1,oops\n3,4\n", "line 2, column 'b': 'oops'"),
        ("a,b\n1,2\n3,oops\n", "line 3, column 'b': 'oops'"),
        ("1,oops\n3,4\n5,6\n", "line 1, column 1: 'oops'"),
        ("a,b\n1,2 kg\n3,4 kg\n", "line 2, column 'b': '2 kg'"),
        ("a,b\n" + "..,1\n" * 9 + "3,4\n", "line 2, column 'a': '..' is not a number; for a missing value"),
        ("a,b\n1,inf\n", "not a finite number"),
        ("a,b\n1,2\n3\n5,6\n", "line 3: has 1 cell(s)"),
        ("a,b\n1,2\n3,4,5\n5,6\n", "line 3: has 3 cell(s)"),
        ("a,b\n0,5,1,0\n0,2,0,7\n", "line 2: has 4 cell(s)"),
        ("a\tb\n1,234\t2\n", "decimal comma or a thousands separator"),
        ('a,b\n1,"2\n3,4\n5,6\n', "line 2"),
        ("a,b\n" + "1,2\n" * 5 + "5,10\n", "line 7: is the sum of the rows above"),
        ("0,1,2\n2,1,0\n1,1,2\n0,0,1\n", "set header"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("a,b\n", "has a header and no rows"),
        ("", "is empty"),
        (" \n\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
        (b"PK\x03\x04 cut", "as a spreadsheet"),
        (b"PAR1 cut", "as Parquet"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(save, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_losses(save(content))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("0,1,2\n1,0,1\n2,1,0\n", [[0, 1, 2], [1, 0, 1], [2, 1, 0]]),
        ("0,1\n" + "0.5,0.25\n" * 5, [[0.5, 0.25]] * 5),
        (",0,1\n0,5,6\n1,7,8\n", [[5, 6], [7, 8]]),
        ("up,1,2\ndown,3,4\n", [[1, 2], [3, 4]]),
        ("date,2023,2024\n2024-01-01,1,2\n", [[1, 2]]),
        ("Losses\n0,1\n1,0\n", [[0, 1], [1, 0]]),
        ("x\n1,5\n2\n", [[1.5], [2]]),
        ("day,night\n0,1\n1,0\n1,1\n", [[0, 1], [1, 0], [1, 1]]),
        ("a,b\n1,\nNA,2\n", [[1, np.nan], [np.nan, 2]]),
        ("a;b\n1.234;0,5\n", [[1234, 0.5]]),
        ('a,b\n"1,234",0.5\n', [[1234, 0.5]]),
        ("a;b\n950;1.010\n1.020;2.000\n", [[950, 1010], [1020, 2000]]),
        ("a;b\n1.234.567;1.010\n1.020;2.000\n", [[1234567, 1010], [1020, 2000]]),
        ("a;b\n950;0.125\n1.020;2.000\n", [[950, 0.125], [1.02, 2]]),
        ("0,1\n0.5,0.0\n0.25,1.0\n", [[0.5, 0], [0.25, 1]]),
        ("7", [[7]]),
    ],
)
def test_headers_and_numbers_are_told_from_their_neighbours(save, content, values):
    assert_array_equal(read_losses(save(content)).values, values)


def test_columns_by_name_or_number(save):
    path = save("Round, My_A ,b\n1,0,5\n\n2,1,6\n")
    losses = read_losses(path, columns=[2, "my a"])
    assert (losses.names, losses.labels) == (["b", "My_A"], ["1", "2"])
    assert losses.place(1, 0) == f"{path}, line 4, column 'b'"
    assert read_losses(path, index="B").labels == ["5", "6"]
    assert read_losses(path, columns=["round"]).names == ["Round"]
    with pytest.raises(InputError, match="did you mean 'b'"):
        read_losses(path, columns=["bb"])
    with pytest.raises(InputError, match="only 0 to 2"):
        read_losses(path, columns=[3])


def test_short_utf8_is_left_intact(save):
    assert read_losses(save("€,η\n1,2\n")).names == ["€", "η"]


def test_workbook_with_a_cover_and_an_offset_table(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Report"
    sheet = book.create_sheet("Data")
    rows = [[None, datetime.date(2024, 1, day), *row] for day, row in enumerate(VALUES, 1)]
    for row in [[], [None, "Losses"], [], [None, "when", "a", "b"], *rows, [None, "Total", 1.75, 1.75]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    losses = read_losses(tmp_path / "book.xlsx")
    assert_array_equal(losses.values, VALUES)
    assert losses.labels == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert losses.place(0, 1).endswith("sheet 'Data', row 5, column 'b'")
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_losses(tmp_path / "book.xlsx")


def test_frames_arrays_and_parquet(tmp_path):
    frame = pd.DataFrame(COLUMNS, index=[7, 3, 5])
    frame.to_parquet(tmp_path / "frame.parquet")
    dated = {"when": [datetime.datetime(2024, 1, day) for day in (1, 2, 3)], **COLUMNS}
    polars = pl.DataFrame(dated, strict=False)
    for source in (
        frame,
        tmp_path / "frame.parquet",
        dated,
        polars,
        pa.table(dated),
        np.array(VALUES),
        VALUES,
    ):
        assert_array_equal(read_losses(source).values, VALUES)
    assert read_losses(frame).labels == ["7", "3", "5"]
    assert read_losses(polars).labels[0] == "2024-01-01"
    for bad in ({"a": [1], "b": [1, 2]}, {"a": 1}, {}, [[1], [1, 2]], np.zeros((2, 2, 2)), None):
        with pytest.raises(InputError):
            read_losses(bad)


def test_a_table_of_many_batches_keeps_every_digit(tmp_path):
    values = np.random.default_rng(0).normal(size=(12_000, 10))
    np.savetxt(tmp_path / "long", values, delimiter=",")
    assert_array_equal(read_losses(tmp_path / "long").values, values)


@pytest.mark.parametrize(("limit", "size"), [("MOST_BYTES", 1000), ("MOST_CELLS", 1000), ("MOST_COLUMNS", 1)])
def test_limits_count_what_a_file_unpacks_to(save, monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(InputError, match="limit"):
        read_losses(save(gzip.compress(b"0,1\n" * 2000)))


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_losses(path)


def test_an_array_keeps_a_column_that_counts_and_a_file_says_what_it_did(save, caplog):
    array = np.column_stack([np.arange(1, 13), np.full(12, 0.5)])
    for source in (array, array.tolist(), pd.DataFrame(array)):
        assert_array_equal(read_losses(source).values, array)
    assert not caplog.text
    for other, width, fate in ((0.5, 1, "left out"), (11.5, 2, "read")):
        assert read_losses(save("".join(f"{t},{other}\n" for t in range(1, 13)))).values.shape == (12, width)
        assert f"may number the rows, and is {fate}" in caplog.text


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "row 4, column 'b': '#DIV/0!' is not"), ("=1+1", "row 4: a formula has no stored value")],
)
def test_a_failed_cell_of_a_workbook_is_no_blank(tmp_path, cell, message):
    book = openpyxl.Workbook()
    book.active.append(["a cover"])
    sheet = book.create_sheet("losses")
    for row in ([], [None, "a", "b"], [None, 1, "#N/A"], [None, 0, cell]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=message):
        read_losses(tmp_path / "book.xlsx")
    sheet["C4"] = 2
    book.save(tmp_path / "book.xlsx")
    assert_array_equal(read_losses(tmp_path / "book.xlsx").values, [[1, np.nan], [0, 2]])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a;b\n63.155;59.925\n", "is read as a decimal point"),
        ("0,1\n1,0\n1,1\n", "line 1: is read as data; if 0 and 1 name the columns"),
        ("2020,2021\n0.1,0.2\n0.3,0.4\n", "line 1: is read as data; if these years name the columns"),
        (",2010,2020\n0,0.1,0.2\n1,0.3,0.4\n", "if these years name the columns"),
        ("region,2020,2021\nnorth,1,2\nsouth,3,4\n", "if these years name the columns"),
        ("2020,2021,2022\n1990,2400,1800\n", "if these years name the columns"),
        ("需要,b\n1,2\n".encode("shift-jis"), "is not UTF-8"),
    ],
)
def test_a_guess_is_made_aloud(save, caplog, content, words):
    read_losses(save(CLEAN.encode("utf-16")))
    assert not caplog.text
    read_losses(save(content))
    assert words in caplog.text


@pytest.mark.parametrize(
    ("content", "header", "rows"),
    [
        ("2020,2021\n0.1,0.2\n", True, 1),
        ("2020,2021\n0.1,0.2\n", False, 2),
        ("2020,2034\n1987,2102\n", None, 2),
        ("2020,0.5\n1200,0.2\n", None, 2),
    ],
)
def test_years_bring_no_warning_if_declared_or_like_the_data(save, caplog, content, header, rows):
    assert len(read_losses(save(content), header=header).values) == rows
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "numbers", "is_label"),
    [
        ("ts", [1578787200 + 3600 * i for i in range(5)], True),
        ("ts", [1578787200000 - 60000 * i for i in range(5)], True),
        ("when", [20200130, 20200131, 20200201, 20200202, 20200205], True),
        ("FY", [1990, 1991, 1992, 1993, 1994], True),
        ("index", [51, 3, 15, 0, 7], True),
        ("trend", [1990, 1993, 1994, 1999, 2004], False),
        ("sales", [20200130, 20204531, 20300201, 20400202, 20500205], False),
    ],
)
def test_times_written_as_numbers_label_the_rows_under_any_name(name, numbers, is_label):
    assert read_losses({"a": [0.5] * 5, name: numbers}).names == ["a", name][: 2 - is_label]


def test_the_sheet_with_the_named_columns_is_the_table(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Author", "Us"], ["Year", 2024]):
        book.active.append(row)
    sheet = book.create_sheet("Data")
    for row in (["A", "B"], *VALUES):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert_array_equal(read_losses(tmp_path / "book.xlsx", columns=["a", "b"]).values, VALUES)
