"""The round of the game `subspace`, and its report."""

import math
from typing import Any

import numpy as np

from arena.games.base import Foul, Match, Stretch
from arena.games.points import LARGEST_NORM, IllegalMove, IllegalVector, PointReferee, PointRules, in_brief
from arena.games.subspace.protocol import SubspaceHistory
from arena.machine import compiled
from arena.machine.handover import hand_over
from arena.numerics import dot

_SLACK = 1e-6
_GRID = 2.0**-30


@compiled
class SubspaceRules(PointRules):
    """`outcomes` holds each ‖x‖²."""

    def __init__(self, referee: Any, *seats: Any) -> None:
        super().__init__(referee, *seats)
        size, self.rank = referee.game.dimension, referee.game.rank
        self.matrix, self.rounded = self.move.reshape(size, size), np.zeros((size, size))
        self.chances, self.directions = np.zeros(size), np.zeros((size, size))
        self.expected_loss, self.uniforms = np.zeros((2, referee.longest))

    def inspect(self) -> None:
        matrix, size, total = self.matrix, len(self.matrix), 0.0
        for i in range(size):
            total += matrix[i, i]
            for j in range(i + 1):
                if not (abs(matrix[i, j]) <= 2 and abs(matrix[i, j] - matrix[j, i]) <= _SLACK):
                    raise IllegalMove
                # Where eigenvalues tie, the last bits of the matrix would choose the eigenvectors, and so the draw.
                self.rounded[i, j] = self.rounded[j, i] = np.rint(matrix[i, j] / _GRID) * _GRID + 0.0
        chances, directions = np.linalg.eigh(self.rounded)
        if chances[0] < -_SLACK or chances[-1] > 1 + _SLACK or abs(total - self.rank) > _SLACK:
            raise IllegalMove
        hand_over(self.chances, chances)
        hand_over(self.directions, directions.T)

    def score(self, row: int) -> None:
        x = self.response
        drawn = expected = self.outcomes[row] = dot(x, x)
        # Systematic sampling: the marks u, u + 1, ... pick k eigenvectors, each with its eigenvalue's chance.
        reached = self.uniforms[row]
        for i in range(len(x)):
            expected -= x[i] * dot(self.matrix[i], x)
            if math.floor(reached + self.chances[i]) > math.floor(max(reached, 0.0)):
                drawn -= dot(self.directions[i], x) ** 2
            reached += self.chances[i]
        self.loss[row], self.expected_loss[row] = max(0.0, drawn), max(0.0, expected)
        hand_over(self.feedback, x)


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
