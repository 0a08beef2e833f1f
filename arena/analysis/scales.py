"""Chooses the scale and the ticks of each axis.

Ticks are plain text, since Matplotlib is slow to typeset mathematics.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from arena.analysis.text import number

_FAR_APART = 15  # a line this many times as high as the typical one would flatten the others


def set_scales(
    ax: Axes,
    x: np.ndarray,
    lines: Sequence[np.ndarray],
    bounds: Sequence[np.ndarray],
    scales: tuple[str, str],
) -> None:
    """`lines` and `bounds` hold the heights of each line."""
    _scale_x(ax, x, scales[0])
    _scale_y(ax, lines, bounds, scales[1])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _tick(value)))
        axis.set_minor_locator(ticker.NullLocator())


def _tick(value: float) -> str:
    if abs(value) >= 1e5 or 0 < abs(value) < 1e-3:
        digits, exponent = f"{value:.5e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"
    return f"{value:,g}" if value else number(value)


def _scale_x(ax: Axes, x: np.ndarray, scale: str) -> None:
    if x.min() > 0 and (scale == "log" or (scale == "auto" and x.max() >= 20 * x.min())):
        ax.set_xscale("log")
        points = np.unique(x)
        are_apart = np.diff(np.log(points)).min(initial=np.inf) >= np.log(x.max() / x.min()) / 5.5
        ax.xaxis.set_major_locator(ticker.FixedLocator(points.tolist()) if are_apart else _log_ticks(x))
    else:
        ax.xaxis.set_major_locator(
            ticker.MaxNLocator(4, integer=bool((x % 1 == 0).all()), steps=[1, 2, 2.5, 5, 10])
        )


def _log_ticks(values: np.ndarray) -> ticker.Locator:
    decades = math.log10(values.max() / values.min())
    if decades < 0.7:
        return ticker.MaxNLocator(4)
    return ticker.LogLocator(subs=(1, 2, 5) if decades < 2 else (1,), numticks=7)


def _scale_y(ax: Axes, lines: Sequence[np.ndarray], bounds: Sequence[np.ndarray], scale: str) -> None:
    y, drawn = np.concatenate(lines), np.concatenate([*lines, *bounds])
    drawn = drawn[np.isfinite(drawn)]
    peaks = sorted(peak for line in lines if (peak := np.abs(line).max()) > 1e-9)
    typical, reach = peaks[(len(peaks) - 1) // 2] if peaks else math.inf, np.abs(drawn).max()
    # One learner with linear regret, or one loose bound, would flatten all the other lines.
    are_far_apart = reach > _FAR_APART * typical and (
        peaks[-1] > _FAR_APART * typical or reach > 6 * peaks[-1]
    )
    needs_log = scale in ("log", "auto") and are_far_apart
    if (scale == "log" and y.min() > 1e-9) or (needs_log and y.min() > typical / 3):
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(_log_ticks(drawn[drawn > 0]))
        ax.autoscale_view()
        ax.set_ylim(bottom=max(ax.get_ylim()[0], drawn[drawn > 0].min() / 3))  # a band may reach down to zero
    elif needs_log:  # values near or below zero need a linear stretch
        knee = 10.0 ** round(math.log10(typical))
        decades = math.ceil(math.log10(reach / knee))
        ax.set_yscale("symlog", linthresh=knee, linscale=max(1, decades / 3))
        powers = knee * 10.0 ** np.arange(0, decades + 1, math.ceil(decades / 6))
        ax.yaxis.set_major_locator(ticker.FixedLocator([*-powers[::-1], -knee / 2, 0, knee / 2, *powers]))
        ax.autoscale_view()  # the margins were taken on the linear scale
        ax.set_ylabel(f"{ax.get_ylabel()} (log scale past {_tick(knee)})")
    else:
        ax.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        if scale == "cut":
            _cut_top(ax, lines, bounds, _FAR_APART * typical)


def _cut_top(ax: Axes, lines: Sequence[np.ndarray], bounds: Sequence[np.ndarray], limit: float) -> None:
    """Fit the axis to the lines that stay under a limit, and to their bounds, unless those are very loose."""
    tops = [line.max() for line in lines]
    if not (kept := [top for top in tops if 0 < top <= limit]):
        return
    every = [*tops, *(np.nanmax(bound) for bound in bounds)]
    top = max(height for height in every if height <= 6 * max(kept))
    if top < max(every):
        bottom = min(0, *(line.min() for line in lines))
        ax.set_ylim(bottom - 0.05 * (top - bottom), top + 0.25 * (top - bottom))
