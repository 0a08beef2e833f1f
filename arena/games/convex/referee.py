"""The round of the game `convex`, and its report."""

import math
from typing import Any

import attrs
import numpy as np

from arena.games.archive import solved_once
from arena.games.base import Foul, Match, Stretch
from arena.games.convex.losses import (
    BALL,
    BOX,
    DOMAINS,
    LINEAR,
    LOG,
    NAMES,
    SIMPLEX,
    SQUARE,
    loss_of,
    slope_of,
)
from arena.games.convex.protocol import ConvexHistory
from arena.games.convex.solver import best_point
from arena.games.points import LARGEST_NORM, IllegalMove, IllegalVector, PointReferee, PointRules, in_brief
from arena.machine import compiled
from arena.numerics import dot

_SLACK = 1e-9


@compiled
class ConvexRules(PointRules):
    def __init__(self, referee: Any, *seats: Any) -> None:
        super().__init__(referee, *seats)
        game = referee.game
        self.kind, self.domain = NAMES.index(game.loss), DOMAINS.index(game.domain)
        self.radius, self.ridge = game.radius, game.ridge
        self.total = np.zeros(game.dimension)
        self.square_gradients, self.extents, self.least_totals = np.zeros((3, referee.longest))

    def inspect(self) -> None:
        point, limit = self.move, self.radius * (1 + _SLACK)
        length, least, greatest, total = math.sqrt(dot(point, point)), np.inf, -np.inf, 0.0
        for value in point:
            least, greatest, total = min(least, value), max(greatest, value), total + value
        if (
            not length <= (limit if self.domain == BALL else LARGEST_NORM)
            or (self.domain == BOX and max(-least, greatest) > limit)
            or (self.domain == SIMPLEX and (least < 0 or abs(total - 1) > _SLACK))
        ):
            raise IllegalMove

    def score(self, row: int) -> None:
        point, gradient, vector = self.move, self.feedback, self.response[: len(self.move)]
        extent = math.sqrt(dot(self.response, self.response))
        if self.kind == LOG:
            least = np.inf
            for value in vector:
                least = min(least, value)
            if least < 1 / LARGEST_NORM:
                raise IllegalVector
            extent /= least
        product, target = dot(point, vector), self.response[-1] if self.kind == SQUARE else 0.0
        slope = slope_of(self.kind, product, target)
        for i in range(len(point)):
            gradient[i] = slope * vector[i] + self.ridge * point[i]
        self.loss[row] = loss_of(self.kind, product, target) + self.ridge * dot(point, point) / 2
        self.outcomes[row], self.extents[row], self.square_gradients[row] = (
            target,
            extent,
            dot(gradient, gradient),
        )
        if self.kind == LINEAR:
            self.least_totals[row] = self.least_linear_total(vector)

    def least_linear_total(self, vector: np.ndarray) -> float:
        """The least of u·Σa over the domain, which needs no solver."""
        least, size = np.inf, 0.0
        for i in range(len(vector)):
            self.total[i] += vector[i]
            least, size = min(least, self.total[i]), size + abs(self.total[i])
        if self.domain == SIMPLEX:
            return least
        return -self.radius * (size if self.domain == BOX else math.sqrt(dot(self.total, self.total)))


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
