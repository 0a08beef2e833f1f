"""Intervals and tests. The seed is the unit of chance: matches that share one are not independent."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
_ROUNDING = 1e-9  # a share of a number's size; any smaller difference is rounding


class Estimate(NamedTuple):
    """A value, and half the width of its 95% confidence interval, or None where there is no interval."""

    value: float
    margin: float | None = None


def margin_of(error: Any, freedom: int) -> Any:
    """Half the width of Student's interval, from a standard error and its degrees of freedom."""
    from scipy import special  # scipy.stats takes several times as long to import

    return error * special.stdtrit(freedom, (1 + CONFIDENCE) / 2)


def mean_of(values: Sequence[float] | np.ndarray) -> Estimate:
    """The mean of independent values.

    >>> np.round(mean_of([1, 2, 3]), 2).tolist()
    [2.0, 2.48]
    """
    sample = np.asarray(values, float)
    mean = sample.mean()
    return _with_margin(mean, (sample - mean) / len(sample))


def mean_of_rows(scores: np.ndarray) -> Estimate | None:
    """The mean of the rows' means, where a column is a seed and NaN is a gap."""
    scores = scores[~np.isnan(scores).all(axis=1)][:, ~np.isnan(scores).all(axis=0)]
    if not scores.size:
        return None
    means, counts = np.nanmean(scores, axis=1, keepdims=True), (~np.isnan(scores)).sum(axis=1, keepdims=True)
    if counts.max() == 1:
        return Estimate(float(means.mean()))
    return _with_margin(means.mean(), np.nansum((scores - means) / counts, axis=0) / len(scores))


def _with_margin(value: float, shifts: np.ndarray) -> Estimate:
    """`shifts` holds how far each seed moved the estimate."""
    if (seeds := len(shifts)) < 2:
        return Estimate(float(value))
    error = math.hypot(*shifts.tolist()) * math.sqrt(seeds / (seeds - 1))
    is_exact = error <= _ROUNDING * abs(value) / seeds
    return Estimate(float(value), 0.0 if is_exact else float(margin_of(error, seeds - 1)))


def paired_test(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Student's two-sided paired test along the last axis, leaving out pairs with a NaN.

    Returns the number of pairs, the mean difference, and the p-value, which is NaN under two pairs.
    """
    from scipy import special  # importing scipy.stats for `ttest_rel` would add a fifth to a short run

    first, second = np.broadcast_arrays(first, second)
    is_shared = ~np.isnan(first - second)
    counts = is_shared.sum(axis=-1)
    noise = _ROUNDING * np.maximum(abs(first), abs(second)).max(axis=-1, where=is_shared, initial=1)

    def varies(values: np.ndarray) -> np.ndarray:
        highest = values.max(axis=-1, where=is_shared, initial=-np.inf)
        return highest - values.min(axis=-1, where=is_shared, initial=np.inf) > noise

    with np.errstate(invalid="ignore"):
        mean = (first - second).sum(axis=-1, where=is_shared) / counts
    # Student's test needs differences that vary. If they do not, either chance plays no part, or only their
    # sign is evidence.
    p_values = np.where(varies(first), 0.5 ** (counts - 1.0), 0.0)
    if (tested := varies(first - second)).any():
        differences, pairs = ((first - second) / noise[..., None])[tested], counts[tested]
        t = np.nanmean(differences, axis=-1) * np.sqrt(pairs) / np.nanstd(differences, axis=-1, ddof=1)
        p_values[tested] = 2 * special.stdtr(pairs - 1, -abs(t))
    return counts, mean, np.select([counts < 2, abs(mean) <= noise], [np.nan, 1.0], p_values)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment, which bounds the chance of any false finding among all the tests.

    >>> holm(np.array([0.04, 0.01, np.nan, 0.03])).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    order = np.argsort(p_values)[: (~np.isnan(p_values)).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def bends(sizes: np.ndarray, values: np.ndarray) -> bool | None:
    """Whether log(mean value) is clearly not straight in log(size); None with fewer than three sizes.

    It is not if the slopes over the lower and the upper half of the sizes differ by 15% and by 0.02, or if a mean
    lies 20% off the fitted line. Either must also exceed the seeds' noise.

    >>> t = np.array([100, 1000, 10_000])
    >>> bends(t, np.sqrt(t)[:, None]), bends(t, np.log(t)[:, None])
    (False, True)
    """
    if (count := len(sizes)) < 3:
        return None
    x, means = np.log(sizes), values.mean(axis=1)
    y, shares, half = np.log(means), values / means[:, None] - 1, (count + 1) // 2
    whole, change = _slope_weights(x), np.zeros(count)
    change[-half:] += _slope_weights(x[-half:])
    change[:half] -= _slope_weights(x[:half])
    residuals = ((np.arange(count) == i) - 1 / count - (x[i] - x.mean()) * whole for i in range(count))
    # Each test is a weighted sum of the logarithms, with the least size that matters.
    tests = itertools.chain(
        [(change, max(0.02, 0.15 * abs(whole @ y)))], ((row, math.log(1.2)) for row in residuals)
    )
    found = ((_with_margin(row @ y, row @ shares / values.shape[1]), least) for row, least in tests)
    return any(abs(size.value) > max(least, size.margin or 0) for size, least in found)


def _slope_weights(x: np.ndarray) -> np.ndarray:
    """The least-squares slope of y on x is these times y."""
    return (x - x.mean()) / ((x - x.mean()) ** 2).sum()


def power_law(sizes: np.ndarray, values: np.ndarray) -> Estimate:
    """The least-squares slope of log(mean value) on log(size). `values` has a row a size, a column a seed.

    The interval is the seeds' noise, by the delta method. Where seeds do not differ, it is the scatter
    about the line, which needs three sizes.

    >>> round(power_law(np.array([1, 4, 16]), np.array([[3.0], [6.0], [12.0]])).value, 9)
    0.5
    """
    means = values.mean(axis=1)
    x, y = (np.log(side) - np.log(side).mean() for side in (sizes, means))
    weights = _slope_weights(x)
    slope, shares = float(weights @ y), values / means[:, None] - 1
    if abs(shares).max() > _ROUNDING:
        return _with_margin(slope, weights @ shares / values.shape[1])
    if (freedom := len(sizes) - 2) < 1:
        return Estimate(slope)
    error = math.sqrt(((y - slope * x) ** 2).sum() / freedom / (x @ x))
    return Estimate(slope, float(margin_of(error, freedom)) if error > _ROUNDING else 0.0)
