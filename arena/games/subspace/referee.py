"""Sets up a match of `subspace`, and reports on it."""

from typing import Any

import numpy as np

from arena.games.base import Foul, Match, Stretch
from arena.games.points import IllegalMove, IllegalVector, PointReferee, in_brief
from arena.games.seated import LARGEST_NORM
from arena.games.subspace.protocol import SubspaceHistory
from arena.games.subspace.rules import SubspaceRules


class SubspaceReferee(PointReferee):
    def __init__(self, match: Match) -> None:
        size = match.game.dimension
        super().__init__(match, SubspaceRules, (size, size), size, self._solve)

    def _solve(self, rows: np.ndarray, outcomes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.linalg.eigh(rows.T @ rows)[1].T[None, -self.game.rank :, None]

    def prepare(self, rounds: int) -> None:
        self.match.rng.random(out=self.rules.uniforms[:rounds])

    def explain(self, error: Exception) -> Foul | None:
        if isinstance(error, IllegalMove):
            rule = f"symmetric, with eigenvalues in [0, 1] and trace {self.game.rank}"
            return Foul(
                "player",
                f"its matrix, whose diagonal is {in_brief(self.rules.matrix.diagonal())}, is not {rule}",
            )
        if isinstance(error, IllegalVector):
            vector = in_brief(self.rules.response)
            return Foul(
                "opponent", f"it gave the vector {vector}; it must be no longer than {LARGEST_NORM:g}"
            )
        return None

    def stretch(self, rounds: int) -> Stretch:
        state = self.rules
        squares = state.outcomes[:rounds]
        best = self.hindsight.running(
            "loss", lambda kept, squares: squares - (kept[:, 0] ** 2).sum(axis=1), squares
        )
        columns = {"loss": state.loss[:rounds], "expected_loss": state.expected_loss[:rounds]}
        totals = {name: self.running(name, values) for name, values in columns.items()}
        self.energy, self.best = self.running("energy", squares)[-1], best[-1]
        self.expected = totals["expected_loss"][-1]
        history = SubspaceHistory(
            **totals,
            best_loss=best,
            regret=totals["expected_loss"] - best,
            radius=self.running("radius", np.sqrt(squares), np.maximum),
            trace=state.tracer.trace(rounds),
        )
        return Stretch(
            columns | {f"cumulative_{name}": total for name, total in totals.items()} | {"best_loss": best},
            history,
        )

    def metrics(self) -> dict[str, Any]:
        kept = {"variance_kept": self.expected, "best_variance_kept": self.best} if self.energy else {}
        return {name: 1 - loss / self.energy for name, loss in kept.items()} | super().metrics()
