import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from arena.errors import InputError
from arena.readers import read_forecasts

EXPERTS = "a,b\n1,2\n3,4\n5,6\n"


def test_a_target_column_with_dates_and_blanks(save):
    path = save("Date;Load;gam;ar;notes\n01/02/2024;1,5;NA;2;\n02/02/2024;;3;4;holiday\n")
    table = read_forecasts(path, target=" load")
    assert (table.names, table.labels) == (["gam", "ar"], ["01/02/2024", "02/02/2024"])
    assert_array_equal(table.advice, [[nan, 2], [3, 4]])
    assert_array_equal(table.outcomes, [1.5, nan])
    assert table.place(1, 0) == f"{path}, line 3, column 'gam'"
    with pytest.raises(InputError, match="both the target and an expert"):
        read_forecasts(path, target=1, experts=["load", "ar"])


def test_a_target_as_a_file_name_or_an_array(save, tmp_path):
    experts = save(EXPERTS)
    for target in (save('"","x"\n"1",7\n"2",8\n"3",9\n', "y.csv"), "y.csv", np.array([7, 8, 9])):
        assert_array_equal(read_forecasts(experts, target=target, folder=tmp_path).outcomes, [7, 8, 9])
    with pytest.raises(InputError, match="nor is there a file"):
        read_forecasts(experts, target="z.csv", folder=tmp_path)


@pytest.mark.parametrize(
    ("experts", "target", "first_expert", "outcomes"),
    [
        (EXPERTS, "y\n7\n\n9\n", [1, 3, 5], [7, nan, 9]),
        (EXPERTS, "y\n\n8\n9\n", [1, 3, 5], [nan, 8, 9]),
        (EXPERTS, "\n8\n9\n", [1, 3, 5], [nan, 8, 9]),
        (EXPERTS, 'y\n7\n8\n""\n', [1, 3, 5], [7, 8, nan]),
        (EXPERTS, "y\n7\n\n8\n9\n\n", [1, 3, 5], [7, 8, 9]),
        (EXPERTS, "sep=,\ny\n7\n8\n9\n", [1, 3, 5], [7, 8, 9]),
        (EXPERTS, "Load in MW\n\ny\n7\n8\n9\n", [1, 3, 5], [7, 8, 9]),
        ("a,b\n1,2\n,\n5,6\n", "y\n7\n8\n9\n", [1, nan, 5], [7, 8, 9]),
        ("a,b\n1,2\n\n5,6\n", "y\n7\n\n9\n", [1, 5], [7, 9]),
    ],
)
def test_blank_rows_shift_nothing(save, experts, target, first_expert, outcomes):
    table = read_forecasts(save(experts), target=save(target, "y.csv"))
    assert_array_equal(table.advice[:, 0], first_expert)
    assert_array_equal(table.outcomes, outcomes)


def test_a_blank_target_keeps_its_line(save):
    assert (
        read_forecasts(save(EXPERTS), target=save("y\n7\n\n9\n", "y.csv")).place(1).endswith("y.csv, line 3")
    )


@pytest.mark.parametrize(
    ("experts", "target", "message"),
    [
        (EXPERTS, "y\n7\n8\n", "has 3 rows and .* has 2"),
        ("a,b\n1,2\n,\n5,6\n7,8\n", "y\n7\n8\n\n9\n", "different places"),
        ("a,b\n1,2\n,\n5,6\n", "y\n7\n8\n\n", "different places"),
        (EXPERTS, EXPERTS, "one number column"),
        ("date,a\n2024-01-01,1\n2024-01-02,2\n", "date,y\n2024-01-02,1\n2024-01-03,2\n", "row for row"),
    ],
)
def test_files_that_may_not_match_are_refused(save, experts, target, message):
    with pytest.raises(InputError, match=message):
        read_forecasts(save(experts), target=save(target, "y.csv"))


def test_only_the_last_rows_may_stop_short_of_the_target(save):
    table = read_forecasts(save("a,b,y\n1,2,3\n4,5,6\n7,8\n9,10\n"), target="y")
    assert_array_equal(table.outcomes, [3, 6, nan, nan])
    for text in ("a,b,y\n1,2,3\n4,5\n7,8,9\n", "y,a,b\n1,2,3\n4,5\n"):
        with pytest.raises(InputError, match="line 3: has 2 cell"):
            read_forecasts(save(text), target="y")


@pytest.mark.parametrize("row", ["2024-01-01,-,-", ",#REF!,#REF!", ",1 MW,2 MW"])
def test_a_marred_first_row_is_not_taken_for_units(save, row):
    with pytest.raises(InputError, match="line 2"):
        read_forecasts(save(f"date,y,a\n{row}\n2024-01-02,1,2\n2024-01-03,3,4\n"), target="y")
