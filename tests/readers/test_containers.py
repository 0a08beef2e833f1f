"""What holds the data: compression, line ends, folders, headers of several levels and printed arrays."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.io import savemat

from arena import InputError, readers

SAMPLES = {
    "table": ("a,b\n1,2\n3,4\n", lambda path: readers.read_losses(path).values.tolist()),
    "text": (
        "ham\tsee you\nspam\twin now\nham\tok then\n",
        lambda path: readers.read_labelled_text(path).texts,
    ),
    "libsvm": (
        "1 1:2 3:4\n-1 2:1\n1 1:5\n",
        lambda path: readers.read_libsvm(path).features.toarray().tolist(),
    ),
    "conll": (
        "a D\ndog N\n\nrun V\n",
        lambda path: [each.rows for each in readers.read_conll(path).sentences],
    ),
    "parallel": (
        "a b\tx y\nc\tz\n",
        lambda path: [pair.target.split() for pair in readers.read_parallel(path)],
    ),
    "links": (
        "a b\tx y\t0-0 1-1\nc\tz\t0-0\n",
        lambda path: [pair.sure for pair in readers.read_alignments(path)],
    ),
    "nbest": ("0 ||| a ||| f: 1\n0 ||| b ||| f: 2\n", lambda path: readers.read_nbest(path)[0].features),
    "phones": (
        "at AE T\nto T UW\n",
        lambda path: [each.phones for each in readers.read_pronunciations(path)],
    ),
    "nfg": (
        'NFG 1 R "" { "A" "B" }\n{ 2 1 }\n1 2 3 4\n',
        lambda path: readers.read_nfg(path).payoffs.tolist(),
    ),
}


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("folder/data.txt", data)
    return file.getvalue()


FORMS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
    "old Mac": lambda data: data.replace(b"\n", b"\r"),
    "converted twice": lambda data: data.replace(b"\n", b"\r\r\n"),
    "return for a space": lambda data: data.replace(b" ", b"\r", 1),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("reader", SAMPLES)
def test_every_reader_takes_every_form(save, reader, form):
    text, read = SAMPLES[reader]
    assert read(save(FORMS[form](text.encode()), "saved")) == read(save(text, "clean"))


@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "zst"])
def test_a_cut_archive_is_refused(save, form):
    with pytest.raises(InputError, match="cannot be read"):
        readers.read_lines(save(FORMS[form](b"1 1:2\n" * 99)[:-9]))


def test_a_carriage_return_does_not_shift_parallel_texts(save, caplog):
    pairs = readers.read_parallel(
        save("good\rmorning\nthanks\nsee you\n", "en"), save("buenos dias\ngracias\nhasta\rluego\n", "es")
    )
    expected = [("good morning", "buenos dias"), ("thanks", "gracias"), ("see you", "hasta luego")]
    assert [(pair.source, pair.target) for pair in pairs] == expected
    assert "es, line 3: a carriage return" in caplog.text


@pytest.mark.parametrize("text", ["a,b\n1,2\r3,4\n", "a\r,b\n1\r,2\n3\r,4\n"])
def test_a_carriage_return_among_numbers_is_read_so_that_rows_are_whole(save, text):
    assert readers.read_losses(save(text)).values.tolist() == [[1, 2], [3, 4]]


def test_the_last_pair_may_have_no_links(save):
    pairs = save("a b\tx y\nc\tz\n", "pairs")
    assert [len(pair.sure) for pair in readers.read_alignments(pairs, save("0-0 1-1\n\n"))] == [2, 0]
    with pytest.raises(InputError, match="line 2: has no links"):
        readers.read_alignments(pairs, save("0-0 1-1\n"))


MATRIX = np.array([[0, -0.25], [0.375, 0.5]])


@pytest.mark.parametrize(
    "text",
    [
        "0 -1/4\n3/8 1/2\n",
        "  0   −1/4\n3/8    1/2\n",
        "     L    R\nU    0 -1/4\nD  3/8  1/2\n",
        str(MATRIX),
        repr(MATRIX),
        repr(MATRIX.astype(np.float32)),
        str(MATRIX.tolist()),
        "[\n  [0, -0.25],\n  [0.375, 0.5]\n]\n",
        "[0 -1/4; 3/8 1/2]",
        "# a game\nA = [0 -1/4\n     3/8 1/2];\n",
    ],
)
def test_a_matrix_as_people_type_and_programs_print_it(save, text):
    assert readers.read_matrix(save(text)).values.tolist() == MATRIX.tolist()


def test_a_printed_matrix_may_wrap_but_not_leave_entries_out(save):
    wide = np.arange(120).reshape(3, 40)
    assert readers.read_matrix(save(str(wide))).values.tolist() == wide.tolist()
    with pytest.raises(InputError, match="were not printed"):
        readers.read_matrix(save(str(np.eye(50))))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("index", ["Date", None, "counter"])
@pytest.mark.parametrize(
    "columns",
    [
        pd.MultiIndex.from_product([["close"], ["A", "B", "C", "D"]]),
        pd.MultiIndex.from_product([["Close", "Open"], ["A", "B"]], names=["Price", "Ticker"]),
        pd.MultiIndex.from_product([["x"], ["gam", "ar"], ["low", "high"]]),
    ],
    ids=["one group", "named levels", "three levels"],
)
def test_a_header_of_several_levels_reads_as_its_frame(tmp_path, columns, index, suffix):
    dates = None if index == "counter" else pd.date_range("2024-01-01", periods=6, name=index)
    frame = pd.DataFrame(np.random.default_rng(0).random((6, 4)).round(3), dates, columns)
    path = tmp_path / f"t.{suffix}"
    frame.to_csv(path) if suffix == "csv" else frame.to_excel(path)
    saved, whole = readers.read_losses(path), readers.read_losses(frame)
    assert saved.values.tolist() == frame.to_numpy().tolist()
    assert saved.names == whole.names


@pytest.mark.parametrize(
    "text", [",p,p\n,2020,2021\n2024-01-02,0.5,1\n2024-01-03,0.25,2\n", "p,p\n0,1\n0.5,1.0\n0.25,2.0\n"]
)
def test_a_level_of_numbers_is_no_row_of_data(save, text):
    assert readers.read_losses(save(text)).values.tolist() == [[0.5, 1], [0.25, 2]]


def test_a_first_row_that_counts_can_be_declared_data(save):
    expected = [[0, 1, 2], [1, 0, 3]]
    assert readers.read_matrix(save("0,1,2\n1,0,3\n"), header=False).values.tolist() == expected
    assert readers.read_matrix(save(str(np.array(expected)))).values.tolist() == expected


def test_a_column_of_several_levels_is_found_by_any_that_is_its_own(save):
    path = save("actual,model,model\nload,gam,ar\n5,4,6\n7,8,6\n")
    table = readers.read_forecasts(path, target="load", experts=["model ar"])
    assert (table.outcomes.tolist(), table.advice.tolist()) == ([5, 7], [[6], [6]])


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    frame = pd.DataFrame({"a": np.arange(12) / 16, "b": np.arange(12) / 32})
    for row in range(12):
        frame[row : row + 1].to_parquet(tmp_path / f"part.{row}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert readers.read_losses(tmp_path).values.tolist() == frame.to_numpy().tolist()
    frame[["a"]].to_parquet(tmp_path / "part.12.parquet")
    with pytest.raises(InputError, match=r"part\.12\.parquet: has the columns a,"):
        readers.read_losses(tmp_path)


def test_the_folders_of_a_partitioned_table_are_a_column(tmp_path):
    frame = pd.DataFrame({"date": ["2024-01-02", "2024-01-01"], "a": [0.5, 0.25]})
    frame.to_parquet(tmp_path, partition_cols=["date"])
    table = readers.read_losses(tmp_path)
    assert (table.labels, table.values.tolist()) == (["2024-01-01", "2024-01-02"], [[0.25], [0.5]])


def test_a_matlab_file_of_one_matrix_is_a_table(tmp_path):
    savemat(tmp_path / "t.mat", {"data": MATRIX})
    assert readers.read_losses(tmp_path / "t.mat").values.tolist() == MATRIX.tolist()


@pytest.mark.parametrize("typo", ["1/0", "0.5x"])
def test_a_typo_in_the_first_cell_does_not_turn_numbers_into_labels(tmp_path, typo):
    (tmp_path / "m.txt").write_text(f"{typo} 0\n0 1\n")
    with pytest.raises(InputError, match="line 1"):
        readers.read_matrix(tmp_path / "m.txt")


def test_years_that_label_a_matrix_bring_no_warning(save, caplog):
    assert readers.read_matrix(save(",2020,2021\nup,1,2\ndown,3,4\n")).columns == ["2020", "2021"]
    assert not caplog.text
