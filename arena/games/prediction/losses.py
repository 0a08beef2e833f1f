"""The losses of the game `prediction`. Each formula takes numbers or arrays, plain or compiled."""

import math
from typing import Any

import numpy as np

NAMES = ("zero-one", "absolute", "square", "log", "pinball")
ZERO_ONE, ABSOLUTE, SQUARE, LOG, PINBALL = range(len(NAMES))

# A probability q counts as q + _FLOOR * (1 - q), so a sure forecast that fails costs 34.5 and not
# infinity. Unlike clipping this is linear in q, which keeps the aggregating algorithm's bound exact.
_FLOOR = 1e-15


def loss_of(kind: int, quantile: float, forecast: Any, outcome: Any) -> Any:
    error = forecast - outcome
    if kind == ZERO_ONE:
        return (error != 0) * 1.0
    if kind == ABSOLUTE:
        return np.abs(error)
    if kind == SQUARE:
        return error * error
    if kind == PINBALL:
        return np.maximum(-quantile * error, (1 - quantile) * error)
    for_one, for_zero = forecast + _FLOOR * (1 - forecast), 1 - forecast + _FLOOR * forecast
    return 0.0 - outcome * np.log(for_one) - (1 - outcome) * np.log(for_zero)


def slope_of(kind: int, quantile: float, forecast: float, outcome: float) -> float:
    """A subgradient of the loss in the forecast."""
    error = forecast - outcome
    if kind == SQUARE:
        return 2 * error
    if kind == LOG:
        for_one, for_zero = forecast + _FLOOR * (1 - forecast), 1 - forecast + _FLOOR * forecast
        return (1 - _FLOOR) * ((1 - outcome) / for_zero - outcome / for_one)
    if error == 0:
        return 0.0
    if kind == PINBALL:
        return 1 - quantile if error > 0 else -quantile
    return 1.0 if error > 0 else -1.0


def lowest_tangent(kind: int, quantile: float, highest_loss: float) -> float:
    """How far the tangent at a mix of forecasts can fall at any of them, if none loses more than this."""
    if kind == SQUARE:
        return -3 * highest_loss
    if kind == LOG:
        return -math.expm1(min(highest_loss, -math.log(_FLOOR)))
    if kind == PINBALL:
        return -highest_loss * max(quantile / (1 - quantile), (1 - quantile) / quantile)
    return -highest_loss


def is_legal(kind: int, value: Any) -> Any:
    """Whether a forecast or an outcome lies in the domain of a loss."""
    if kind == ZERO_ONE:
        return np.abs(value) == 1
    if kind == LOG:
        return (value >= 0) & (value <= 1)
    return np.abs(value) <= 1e70  # whose squared square loss is still finite


def domain_of(kind: int) -> str:
    return {ZERO_ONE: "-1 or 1", LOG: "a probability, in [0, 1]"}.get(
        kind, "a finite number, at most 1e70 in size"
    )


def held_out_metrics(loss: str, mean: float) -> dict[str, float]:
    """The mean loss on the test items, and the figure that is usual for that loss."""
    if loss == "zero-one":
        return {"test_loss": mean, "test_accuracy": 1 - mean}
    return {"test_loss": mean, "test_rmse": math.sqrt(mean)} if loss == "square" else {"test_loss": mean}
