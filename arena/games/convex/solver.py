"""The best fixed point in hindsight."""

from typing import Any

import numpy as np

from arena.games.convex.losses import NAMES, loss_of, slope_of
from arena.games.convex.protocol import ConvexGame
from arena.numerics import project_on_simplex

_MOST_FOR_SQP = 200  # dimensions; its steps take time d³


def project(game: ConvexGame, point: np.ndarray) -> np.ndarray:
    if game.domain == "simplex":
        return project_on_simplex(point, np.empty(len(point)))
    if game.domain == "box":
        return point.clip(-game.radius, game.radius)
    return point / max(1.0, float(np.linalg.norm(point)) / game.radius)


def best_point(game: ConvexGame, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """It always lies in the domain, so an inexact solution understates the regret and raises no false alarm."""
    kind, reach = NAMES.index(game.loss), game.reach

    def total(point: np.ndarray) -> tuple[float, np.ndarray]:
        products, ridge = rows @ point, game.ridge * len(rows)
        value = loss_of(kind, products, targets).sum() + ridge * (point @ point) / 2
        return value, slope_of(kind, products, targets) @ rows + ridge * point

    start = game.centre
    with np.errstate(all="ignore"):
        gradient = total(start)[1]
        # The solver's tolerance is absolute, so it gets a problem whose domain and first slope have size 1.
        size = reach * (np.linalg.norm(gradient - gradient.mean() * (game.domain == "simplex")) or 1.0)

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = total(point * reach)
            return value / size, slope * reach / size

        if game.dimension <= _MOST_FOR_SQP:
            start = min(start, project(game, reach * _sqp(game, scaled)), key=lambda point: total(point)[0])
        return _descend(game, total, start, reach**2 / size)


def _sqp(game: ConvexGame, objective: Any) -> np.ndarray:
    from scipy.optimize import minimize

    side = game.radius / game.reach
    limits: dict[str, Any] = {
        "constraints": {"type": "ineq", "fun": lambda w: 1 - w @ w, "jac": lambda w: -2 * w}
    }
    if game.domain == "box":
        limits = {"bounds": [(-side, side)] * game.dimension}
    if game.domain == "simplex":
        on_plane = {"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like}
        limits = {"bounds": [(0, 1)] * game.dimension, "constraints": on_plane}
    options = {"ftol": 1e-14, "maxiter": 300}
    return np.nan_to_num(
        minimize(objective, game.centre, jac=True, method="SLSQP", options=options, **limits).x
    )


def _descend(game: ConvexGame, total: Any, point: np.ndarray, step: float) -> np.ndarray:
    """Projected gradient descent: SciPy has no solver for a ball or a simplex whose memory is linear in d."""
    value, gradient = total(point)
    for _ in range(2000):
        trial = project(game, point - step * gradient)
        if not gradient @ (point - trial) > 1e-13 * max(1.0, abs(value)):
            break
        new_value, new_gradient = total(trial)
        if new_value <= value - gradient @ (point - trial) / 2:
            point, value, gradient, step = trial, new_value, new_gradient, 2 * step
        else:
            step /= 2
    return point
