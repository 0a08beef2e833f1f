"""Tables as users have them, and what the command shows and writes."""

import csv
import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

import arena
from arena.cli import app

DAYS = [datetime.datetime(2023, 12, 28) + datetime.timedelta(days) for days in (0, 1, 5, 6, 17, 40)]
NUMBERS = {
    "load": [10, 12, 11, 14, 13, None],
    "low": [9, 10.5, None, 13, 12, 14],
    "high": [13, 14, 15, 16, 17, 18],
}
SHUFFLED = [2, 0, 5, 1, 4, 3]


@pytest.fixture
def frame():
    return pd.DataFrame({"date": DAYS, **NUMBERS})


@pytest.fixture
def clean():
    return arena.forecast(NUMBERS, target="load").values


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, ["forecast", *words])


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_frames_and_files_agree(frame, clean, tmp_path):
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    frame.to_csv(tmp_path / "a.csv.gz")
    text = frame.rename(columns=str.upper).to_csv(
        index=False, sep=";", decimal=",", lineterminator="\r\n\r\n"
    )
    (tmp_path / "b.csv").write_text(f"Load in MW\n{text}Total;60;58,5;93\n", encoding="utf-8-sig")
    polars = pl.DataFrame({"date": [day.date() for day in DAYS], **NUMBERS}, strict=False)
    for source in (frame, frame.set_index("date"), frame.convert_dtypes(), polars, *tmp_path.iterdir()):
        result = arena.forecast(source, target="load")
        assert_array_equal(result.values, clean)
        assert (result.upcoming, result.warnings) == ([("2024-02-06", clean[-1])], [])
    assert_array_equal(arena.forecast(frame[["low", "high"]], target=frame["load"]).values, clean)
    assert_array_equal(arena.forecast(polars.drop("load"), target=polars["load"]).values, clean)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y %I:%M %p", "%a %d %b %Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ"],
)
@pytest.mark.parametrize(("rows", "note"), [([5, 4, 3, 2, 1, 0], "bottom up"), (SHUFFLED, "row 2: ")])
def test_rows_are_taken_by_date_and_returned_in_their_places(frame, clean, spelling, rows, note):
    frame["date"] = frame["date"].dt.strftime(spelling)
    result = arena.forecast(frame.iloc[rows], target="load")
    assert_array_equal(result.values, clean[rows])
    assert result.upcoming == [(frame["date"][5], clean[5])]
    assert len(result.warnings) == 1
    assert note in result.warnings[0]


@pytest.mark.parametrize(
    "labels",
    [
        {"year": range(2019, 2025)},
        {"when": pd.period_range("2023-10", periods=6, freq="M")},
        {"time": [45_290.5 + day for day in range(6)]},
        {"period": ["2023 Q3", "2023 Q4", "2024 Q1", "2024 Q2", "2024 Q3", "2024 Q4"]},
        {"month": ["Oct 2023", "Nov 2023", "Dec 2023", "Jan 2024", "Feb 2024", "Mar 2024"]},
        {"date": ["2024-01-01"] * 3 + ["2024-01-02"] * 3, "hour": [9, 10, 24] * 2},
        {
            "at": [
                f"2024-10-27 {clock}"
                for clock in ("02:15+02", "02:45+02", "02:00+01", "02:30+01", "03:00+01", "03:00Z")
            ]
        },
    ],
)
def test_other_ways_to_write_time(clean, labels):
    table = pd.DataFrame(labels | NUMBERS)
    assert_array_equal(arena.forecast(table.iloc[SHUFFLED], target="load").values, clean[SHUFFLED])


def test_labels_that_are_no_dates_leave_the_order_alone(clean):
    for labels in ({"id": range(9, 3, -1)}, {"month": [10, 11, 12, 1, 2, 3]}, {"site": list("fedcba")}):
        result = arena.forecast(labels | NUMBERS, target="load")
        assert_array_equal(result.values, clean)
        assert result.experts == ["low", "high"]


def test_days_with_no_year_are_not_sorted_as_months(clean):
    result = arena.forecast({"day": [f"{day:%b %d}" for day in DAYS]} | NUMBERS, target="load")
    assert_array_equal(result.values, clean)
    assert "the first row is taken as the oldest" in result.warnings[0]


def test_blank_targets_and_blank_rows_teach_nothing(frame, clean):
    frame.loc[2.3] = [DAYS[2], None, 50, 60]
    frame.loc[2.6] = [DAYS[2], 99, None, None]
    result = arena.forecast(frame.sort_index(), target="load")
    assert_array_equal(np.delete(result.values, [3, 4]), clean)
    assert 50 < result.values[3] < 60
    assert np.isnan(result.values[4])
    assert (result.errors["recommended"]["rows"], len(result.upcoming)) == (5, 1)
    assert [warning[:27] for warning in result.warnings] == [
        "data, row 5: has no expert'",
        "data, row 4: has no target,",
    ]


def test_a_column_that_is_no_forecast_is_named(frame, clean):
    frame = frame.assign(holiday=[0, 0, 1, 0, 0, 0], copy=frame["load"], spare=np.nan)
    warnings = " ".join(arena.forecast(frame, target="load").warnings)
    for words in (
        "'holiday' looks like no forecast",
        "'copy' equals the target",
        "'spare' is blank",
        "--ignore",
    ):
        assert words in warnings
    assert_array_equal(arena.forecast(frame, target="load", ignore=["Holiday", "copy"]).values, clean)


def test_a_poor_forecast_is_still_a_forecast():
    rng = np.random.default_rng(0)
    sun = 5000 * np.sin(np.arange(240) * np.pi / 12).clip(0)
    solar = {"y": sun, "a": 1.05 * sun, "poor": 0.5 * sun, "temperature": rng.normal(12, 3, 240)}
    assert [text.split()[1] for text in arena.forecast(solar, target="y").warnings[:-1]] == ["'temperature'"]
    y = rng.normal(size=100)
    returns = {"y": y, "a": y + rng.normal(0, 0.1, 100), "noisy": y + rng.normal(0, 4, 100)}
    assert arena.forecast(returns, target="y").warnings == []


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, {"target": "laod"}, "did you mean 'load'"),
        ({}, {"ignore": "hihg"}, "did you mean 'high'"),
        ({}, {"loss": "zero-one"}, "square"),
        ({}, {"loss": "log"}, "row 1: under the log loss .* not 10"),
        ({}, {"quantile": 90}, "between 0 and 1"),
        ({}, {"quantile": 0.9, "loss": "square"}, "goes with the pinball"),
        ({"load": None}, {}, "no row has both"),
        ({"low": [9, 10, "soon", 13, 12, 14]}, {}, "row 3, column 'low': 'soon' is not a number"),
        (
            {"date": [f"{n // 10}/{n % 10}/2024" for n in (12, 31, 11, 21, 13, 44)]},
            {},
            "which number is the day",
        ),
        ({"date": [DAYS[1], DAYS[0], None, *DAYS[3:]]}, {}, "row 3: has no date"),
    ],
)
def test_bad_input_names_its_cause(frame, changes, arguments, message):
    with pytest.raises(arena.InputError, match=message):
        arena.forecast(frame.assign(**changes), **{"target": "load", **arguments})


def test_the_command_prints_and_writes_the_forecast(command, frame, clean, tmp_path):
    frame.to_csv("load.csv", index=False)
    shown = command("load.csv", "--target", "LOAD")
    assert shown.exit_code == 0
    assert shown.stdout.splitlines()[-1].split() == ["2024-02-06", f"{clean[-1]:.2f}", "14.00", "18.00"]
    folder = tmp_path / "runs" / "forecast-load"
    assert [float(row["recommended"]) for row in rows_of(folder / "forecasts.csv")] == list(clean)
    assert rows_of(folder / "weights.csv")[2] == {"date": "2024-01-02", "low": "0.0", "high": "1.0"}
    assert rows_of(folder / "errors.csv")[-1]["mae"] == "3.0"
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_json_and_an_out_that_names_the_input(command, frame, tmp_path):
    frame.rename(columns={"low": "low, v2"}).assign(other=1).to_csv("load.csv", index=False)
    before = (tmp_path / "load.csv").read_bytes()
    words = ["--experts", "low, v2", "--experts", "high,other", "--ignore", "other", "--out", "load.csv"]
    answer = json.loads(command("load.csv", "--target", "load", "--json", "--quantile", "0.9", *words).stdout)
    assert (answer["loss"], list(answer["experts"])) == ("pinball", ["low, v2", "high"])
    assert answer["experts"]["high"]["loss"] == pytest.approx(0.3)
    assert (tmp_path / "load.csv").read_bytes() == before
    assert float(rows_of(tmp_path / "load.1.csv")[-1]["recommended"]) == answer["upcoming"][0]["forecast"]
    for out in ("load.csv/x", "next.xlsx"):
        refused = command("load.csv", "--target", "load", "--out", out)
        assert (refused.exit_code, refused.stdout) == (2, "")


@pytest.mark.slow
def test_names_stay_text(noisy, tmp_path):
    names = ["=SUM(A1)", "$a_{$", "_hidden", "[red]<b>é", "\x1b[2J"]
    table = noisy(experts=5)
    result = arena.forecast(dict(zip(["<i>y", *names], table.values(), strict=True)), target="<i>y")
    assert "[red]<b>é" in repr(result)
    assert "\x1b" not in repr(result)
    assert not any(tag in result._repr_html_() for tag in ("<b>", "<i>"))
    legend = [text.get_text() for text in result.plot().axes[0].get_legend().get_texts()]
    assert sorted(legend) == sorted(["=SUM(A1)", r"\$a_{\$", "_hidden", "[red]<b>é", r"\x1b[2J"])
    assert list(rows_of(result.save(tmp_path)[1])[0])[1:5] == ["'=SUM(A1)", *names[1:4]]


def test_sixty_experts_fit_a_screen(noisy):
    result = arena.forecast(noisy(experts=60), target="y")
    assert len(repr(result).splitlines()) < 35
    assert result.plot().axes[0].get_legend().get_texts()[0].get_text() == "49 others"
