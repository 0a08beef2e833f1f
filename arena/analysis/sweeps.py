"""Lines through the cells of a run that differ in one number, and how fast a quantity grows along them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.analysis.statistics import Estimate, bends, power_law
from arena.analysis.study import Cell, Setting, Study, is_number
from arena.engine.entrant import default_label
from arena.errors import InputError, unknown
from arena.parameters import convert

Line = dict[float, Cell]
Range = tuple[float | None, float | None]


class Sweep(NamedTuple):
    """A number that varies: `key` of the "game", the "player" or the "opponent".

    `lines` holds, for each setting and player with that key left out, a cell for each of its values.
    """

    owner: str
    key: str
    lines: dict[Setting, dict[str, Line]]


class _GrowthFields(NamedTuple):
    player: str
    setting: Setting
    sizes: list[float]
    exponent: Estimate | None


class Growth(_GrowthFields):
    """The quantity is about `factor * size ** exponent`. The exponent is None if a mean is not positive.

    `is_straight` is False if a power law fits badly, and None with fewer than three sizes.
    """

    factor: float | None = None  # these two are not in the tuple, which programs unpack into four names
    is_straight: bool | None = None


def find_sweeps(study: Study) -> list[Sweep]:
    found: dict[tuple[str, str], Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    families = {role: _families(study, role) for role in ("player", "opponent")}
    for cell in study.cells:
        if not cell.finished:
            continue
        for key, value in cell.setting.swept:
            if is_number(value):
                found["game", key][cell.setting.without(key)][cell.player][value] = cell
        for key, value, family in families["player"][cell.player]:
            found["player", key][cell.setting][family][value] = cell
        for key, value, family in families["opponent"][cell.setting.opponent]:
            found["opponent", key][Setting(family, cell.setting.swept)][cell.player][value] = cell
    sweeps = []
    for (owner, key), settings in found.items():
        lines = {
            setting: {name: dict(sorted(line.items())) for name, line in players.items() if len(line) > 1}
            for setting, players in settings.items()
        }
        if any(lines.values()):
            sweeps.append(Sweep(owner, key, {setting: kept for setting, kept in lines.items() if kept}))
    return sweeps


def _families(study: Study, role: str) -> dict[str, list[tuple[str, float, str]]]:
    """For each entrant and numeric parameter: its value, and a name for the entrants that differ in it alone."""
    labels = study.players if role == "player" else dict.fromkeys(s.opponent for s in study.settings)
    entrants = {label: study.entrant(role, label) for label in labels}
    alike = defaultdict(list)
    for entrant in entrants.values():
        alike[entrant["plugin"]].append(entrant["parameters"])

    varying = {
        (plugin, key)
        for plugin, group in alike.items()
        for key in {key for parameters in group for key in parameters}
        if any(parameters.get(key) != group[0].get(key) for parameters in group)
    }

    def memberships(plugin: str, parameters: dict[str, Any]) -> Iterator[tuple[str, float, str]]:
        telling = {key: value for key, value in parameters.items() if (plugin, key) in varying}
        for key, value in telling.items():
            if is_number(value):
                others = {k: v for k, v in telling.items() if k != key and v is not None}
                yield key, value, default_label(plugin, others)

    return {label: list(memberships(e["plugin"], e["parameters"])) for label, e in entrants.items()}


def sweep_over(study: Study, key: str) -> Sweep:
    """The sweep of a key, such as "rounds" or "eta"; or "player.eta" where two owners share the name."""
    sweeps = find_sweeps(study)
    for sweep in sweeps:
        if key in (sweep.key, f"{sweep.owner}.{sweep.key}"):
            return sweep
    raise InputError(unknown("swept key", key, [sweep.key for sweep in sweeps]))


def growth_exponents(
    source: Any, over: str = "rounds", metric: str = "regret", *, fit: Range | None = None
) -> list[Growth]:
    """Fit metric ∝ size ** exponent across separate matches, for each player and setting.

    Prefixes of one match would mislead: a learner tuned to its horizon does not grow at its true rate
    on the way there. `fit` is the least and the greatest size to use, either of which may be None.
    """
    study = Study.of(source)
    study.check_metric(metric)
    return growth_along(sweep_over(study, over), metric, fit)


def growth_along(sweep: Sweep, metric: str, fit: Range | None = None) -> list[Growth]:
    low, high = limits_of(sweep, fit)
    return [
        _growth(player, setting, {size: cell for size, cell in line.items() if low <= size <= high}, metric)
        for setting, lines in sweep.lines.items()
        for player, line in lines.items()
    ]


def limits_of(sweep: Sweep, fit: Range | None) -> tuple[float, float]:
    """The ends of a range to fit over, which must hold two of the swept values."""
    if fit is None:
        return -np.inf, np.inf
    try:
        low, high = convert(fit, tuple[float | None, float | None], Path())
    except TypeError:
        raise InputError(f"`fit` must be the least and the greatest {sweep.key}, not {fit!r:.60}") from None
    low, high = -np.inf if low is None else low, np.inf if high is None else high
    sizes = sorted({size for lines in sweep.lines.values() for line in lines.values() for size in line})
    if sum(low <= size <= high for size in sizes) < 2:
        listed = ", ".join(f"{size:g}" for size in sizes)
        raise InputError(
            f"a fit needs two values of `{sweep.key}` from {low:g} to {high:g}; there are {listed:.200}"
        )
    return low, high


def _growth(player: str, setting: Setting, line: Line, metric: str) -> Growth:
    rows, sizes = [cell.by_seed(metric) for cell in line.values()], np.array(list(line), float)
    seeds = sorted(set(rows[0]).intersection(*rows)) if len(rows) > 1 else []
    values = np.array([[row[seed] for seed in seeds] for row in rows], float)
    if not seeds or sizes.min() <= 0 or values.mean(axis=1).min() <= 1e-9:  # anything smaller is rounding
        return Growth(player, setting, list(line), None)
    growth = Growth(player, setting, list(line), exponent := power_law(sizes, values))
    with np.errstate(over="ignore"):
        growth.factor = float(np.exp(np.mean(np.log(values.mean(axis=1)) - exponent.value * np.log(sizes))))
    growth.is_straight = None if (is_bent := bends(sizes, values)) is None else not is_bent
    return growth
