"""What `arena.forecast` returns."""

import functools
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from arena.engine.result import jsonable
from arena.forecasting.rules import RECOMMENDED
from arena.forecasting.scores import errors_of
from arena.readers.forecasts import Forecasts

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen(kw_only=True, slots=False, repr=False, eq=False)
class Forecast:
    """Arrays have a row for each row of the table, in the table's own order, and NaN where no expert spoke.

    `values` is the recommended forecast, and `weights` has its weight on each of the `experts`. `rules` has
    every rule's forecast by name. `best_expert` and `best_mix` are chosen in hindsight.
    """

    labels: list[str]
    rules: dict[str, np.ndarray]
    weights: np.ndarray
    best_expert: str
    best_mix: dict[str, float]
    warnings: list[str]
    _table: Forecasts = attrs.field(alias="_table")
    _order: np.ndarray = attrs.field(alias="_order")  # the rows, from the oldest to the newest
    _heading: str = attrs.field(alias="_heading")  # of the labels
    _loss: str = attrs.field(alias="_loss")
    _quantile: float = attrs.field(alias="_quantile")
    _yardsticks: dict[str, np.ndarray] = attrs.field(alias="_yardsticks")

    @property
    def values(self) -> np.ndarray:
        return self.rules[RECOMMENDED]

    @property
    def experts(self) -> list[str]:
        return self._table.names

    @property
    def upcoming(self) -> list[tuple[str, float]]:
        """The label and the forecast of each row after the last known target."""
        return [(self.labels[row], float(self.values[row])) for row in self._upcoming_rows]

    @functools.cached_property
    def errors(self) -> dict[str, dict[str, float]]:
        """`rows`, mean `loss`, `rmse`, `mae` and `mape` of each rule, the best expert and the best fixed mix."""
        return {name: self._errors_of(values) for name, values in (self.rules | self._yardsticks).items()}

    def plot(self) -> "Figure":
        """The weights over time, the latest forecasts, and each rule against the best fixed mix."""
        from arena.forecasting.chart import chart_of

        return chart_of(self).figure

    def save(self, out: str | os.PathLike[str]) -> list[Path]:
        """Write the tables and the plot into a folder, or the forecasts to a .csv file and the rest beside it."""
        from arena.forecasting.files import write_files

        return write_files(self, Path(out).expanduser())

    def to_json(self) -> dict[str, Any]:
        """What `arena forecast --json` prints."""
        rows = [
            {"label": self.labels[row], "forecast": self.values[row], "weights": self._weights_in(row)}
            for row in self._upcoming_rows
        ]
        return jsonable(
            {
                "target": self._table.target,
                "loss": self._loss,
                "quantile": self._quantile if self._loss == "pinball" else None,
                "upcoming": rows,
                "errors": self.errors,
                "experts": self._expert_scores,
                "best_expert": self.best_expert,
                "best_mix": self.best_mix,
                "warnings": self.warnings,
            }
        )

    @property
    def _played_rows(self) -> np.ndarray:
        return self._order[~np.isnan(self.values[self._order])]

    @property
    def _upcoming_rows(self) -> np.ndarray:
        rows = self._order[np.flatnonzero(~np.isnan(self._table.outcomes[self._order]))[-1] + 1 :]
        return rows[~np.isnan(self.values[rows])]

    @functools.cached_property
    def _expert_scores(self) -> dict[str, dict[str, float]]:
        """Each expert's errors on its own rows, and its weight in the newest row."""
        latest = self._weights_in(self._played_rows[-1])
        return {
            name: {**self._errors_of(column), "weight": latest[name]}
            for name, column in zip(self.experts, self._table.advice.T, strict=True)
        }

    def _weights_in(self, row: int) -> dict[str, float]:
        return dict(zip(self.experts, self.weights[row].tolist(), strict=True))

    def _errors_of(self, forecasts: np.ndarray) -> dict[str, float]:
        return errors_of(self._loss, self._quantile, forecasts, self._table.outcomes)

    def __repr__(self) -> str:
        from rich.console import Console

        from arena.forecasting.tables import print_forecast

        text = io.StringIO()
        print_forecast(
            self, Console(file=text, width=100, markup=False, highlight=False, force_jupyter=False)
        )
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def _repr_html_(self) -> str:
        from arena.analysis.notebook import render
        from arena.forecasting.chart import chart_of
        from arena.forecasting.tables import shown_tables

        tables = shown_tables(self)
        return render(tables, " ".join(table.caption for table in tables), [chart_of(self)])
