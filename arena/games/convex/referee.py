"""Sets up a match of `convex`, and reports on it."""

from typing import Any

import attrs
import numpy as np

from arena.games.archive import solved_once
from arena.games.base import Foul, Match, Stretch
from arena.games.convex.losses import (
    loss_of,
)
from arena.games.convex.protocol import ConvexHistory
from arena.games.convex.rules import ConvexRules
from arena.games.convex.solver import best_point
from arena.games.points import IllegalMove, IllegalVector, PointReferee, in_brief
from arena.games.seated import LARGEST_NORM


class ConvexReferee(PointReferee):
    def __init__(self, match: Match) -> None:
        game = match.game
        solve = None if game.loss == "linear" and not game.ridge else self._solve
        super().__init__(match, ConvexRules, game.dimension, game.dimension + (game.loss == "square"), solve)

    def _solve(self, rows: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return solved_once(best_point, attrs.evolve(self.game, rounds=1), rows, targets).reshape(1, 1, 1, -1)

    def explain(self, error: Exception) -> Foul | None:
        game = self.game
        if isinstance(error, IllegalMove):
            size = f" of radius {game.radius:g}" * (game.domain in ("ball", "box"))
            domain = (
                f"no longer than {LARGEST_NORM:g}"
                if game.domain == "space"
                else f"in the {game.domain}{size}"
            )
            return Foul("player", f"its point {in_brief(self.rules.move)} is not {domain}")
        if isinstance(error, IllegalVector):
            rule = f"no longer than {LARGEST_NORM:g}" + ", with every entry positive" * (game.loss == "log")
            return Foul("opponent", f"it gave the vector {in_brief(self.rules.response)}; it must be {rule}")
        return None

    def stretch(self, rounds: int) -> Stretch:
        state, game = self.rules, self.game
        best, norm = state.least_totals[:rounds], game.reach
        if self.compares:
            norm = float(np.linalg.norm(self.hindsight.weights))

            def losses(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
                return loss_of(state.kind, scores[:, 0, 0], targets) + game.ridge * norm**2 / 2

            best = self.hindsight.running("loss", losses, state.outcomes[:rounds])
        loss, norms = self.running("loss", state.loss[:rounds]), np.sqrt(state.square_gradients[:rounds])
        self.totals = loss[-1], best[-1]
        history = ConvexHistory(
            loss=loss,
            best_loss=best,
            regret=loss - best,
            square_gradients=self.running("squares", state.square_gradients[:rounds]),
            largest_gradient=self.running("largest", norms, np.maximum),
            extent=self.running("extent", state.extents[:rounds], np.maximum),
            comparator_norm=norm,
            trace=state.tracer.trace(rounds),
        )
        columns = dict.fromkeys(("loss", "expected_loss"), state.loss[:rounds]) | {"gradient_norm": norms}
        columns.update(cumulative_loss=loss, cumulative_expected_loss=loss, best_loss=best)
        return Stretch(columns, history)

    def metrics(self) -> dict[str, Any]:
        metrics = super().metrics()
        if self.game.loss == "log" and not self.game.ridge:
            with np.errstate(over="ignore"):
                metrics["wealth"], metrics["best_wealth"] = np.exp(-np.array(self.totals))
        return metrics
