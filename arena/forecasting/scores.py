"""The errors of forecasts, and the choices that would have been best in hindsight."""

import numpy as np

from arena.forecasting.rules import mixed
from arena.games.prediction.losses import NAMES, loss_of
from arena.games.prediction.mix import best_mix

BEST_EXPERT, BEST_MIX = "best expert", "best fixed mix"


def errors_of(loss: str, quantile: float, forecasts: np.ndarray, outcomes: np.ndarray) -> dict[str, float]:
    """Over the rows that have both. A number that is undefined is NaN.

    >>> errors_of("square", 0.5, np.array([1.0, 5.0, 9.0]), np.array([2.0, 4.0, np.nan]))
    {'rows': 2, 'loss': 1.0, 'rmse': 1.0, 'mae': 1.0, 'mape': 0.375}
    """
    both = ~np.isnan(forecasts - outcomes)
    if not both.any():
        return {"rows": 0, **dict.fromkeys(("loss", "rmse", "mae", "mape"), np.nan)}
    forecasts, outcomes = forecasts[both], outcomes[both]
    sizes = np.abs(forecasts - outcomes)
    return {
        "rows": len(sizes),
        "loss": float(loss_of(NAMES.index(loss), quantile, forecasts, outcomes).mean()),
        "rmse": float(np.sqrt(np.mean(sizes**2))),
        "mae": float(sizes.mean()),
        "mape": float(np.mean(sizes / np.abs(outcomes))) if outcomes.all() else np.nan,
    }


def in_hindsight(
    loss: str, quantile: float, advice: np.ndarray, outcomes: np.ndarray, mean: np.ndarray
) -> tuple[int, np.ndarray, dict[str, np.ndarray]]:
    """The best expert, the best mix, and their forecasts. A blank counts as the row's plain `mean`.

    So both are scored on the same rows as the rules. The best expert is one of those that forecast at least
    half as many rows as any, or a rare one would win on the strength of the mean.
    """
    is_scored = ~np.isnan(outcomes - mean)
    filled = np.where(np.isnan(advice), mean[:, None], advice)[is_scored]
    counts = (~np.isnan(advice[is_scored])).sum(axis=0)
    totals = loss_of(NAMES.index(loss), quantile, filled, outcomes[is_scored, None]).sum(axis=0)
    expert = int(np.where(2 * counts >= counts.max(), totals, np.inf).argmin())
    weights = np.zeros(len(counts))
    weights[counts > 0] = best_mix(loss, quantile, filled[:, counts > 0], outcomes[is_scored])
    forecasts = np.full((2, len(advice)), np.nan)
    forecasts[:, is_scored] = filled[:, expert], mixed(filled, weights)
    return expert, weights, {BEST_EXPERT: forecasts[0], BEST_MIX: forecasts[1]}
