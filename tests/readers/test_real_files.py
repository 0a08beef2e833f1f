import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arena.readers import read_forecasts, read_labelled_text, read_losses

DATA = Path(os.environ.get("ARENA_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("ARENA_DATA"), reason="ARENA_DATA is not set")


@pytest.mark.parametrize(
    ("name", "separator", "header_rows", "columns"),
    [
        ("experts/nyse_o/nyse-o.csv", ",", 0, range(36)),
        ("experts/tennis_odds/tennis1.txt", "\t", 0, range(1, 11)),
        ("experts/trump_approval/trump_approval.csv.gz", ",", 1, range(1, 7)),
        ("experts/us_weather/KNYC.csv", ",", 1, range(1, 13)),
        ("sequences/occupancy/datatest.txt", ",", 1, range(2, 8)),
        ("multiview/mfeat/mfeat-mor.csv", ",", 1, range(7)),
        ("multiview/mfeat/mfeat-pix.csv", ",", 1, range(241)),
    ],
)
def test_tables_agree_with_numpy_told_their_layout(name, separator, header_rows, columns):
    expected = np.loadtxt(DATA / name, delimiter=separator, skiprows=header_rows, usecols=columns)
    assert_array_equal(read_losses(DATA / name).values, expected)


def test_electric_load_in_two_files():
    folder = DATA / "experts/electric_load"
    table = read_forecasts(folder / "experts.csv", target="targets.csv", folder=folder)
    assert table.advice.shape == (112, 3)
    assert_array_equal(table.outcomes, np.loadtxt(folder / "targets.csv", skiprows=1))


def test_every_sms_is_read_as_it_stands():
    path = DATA / "text/sms_spam/SMSSpamCollection"
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    data = read_labelled_text(path)
    assert data.texts == [line.split("\t")[1].strip() for line in lines]
    assert (len(data.texts), (data.labels > 0).sum()) == (5574, 747)
