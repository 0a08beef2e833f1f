"""Shows a counterexample: the opponent's moves, and the guarantee's value against its bound in each round."""

import io
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from arena.guarantees import Guarantee
from arena.testing.attempts import Failure
from arena.testing.layout import as_lines
from arena.testing.search.move_table import MoveTable, recorded_moves
from arena.testing.shrinking import Counterexample
from arena.testing.trial import Trial, recast, subclass

Curves = dict[str, np.ndarray]  # "value" and "bound", with a number for each round
_MOST_SHOWN_ROUNDS, _MOST_SEEDS = 5000, 40


def curves_of(failure: Failure) -> Curves:
    """Up to the bad round. For a bound that holds on average, they are means over seeds, or exact ones."""
    trial, verdict = failure.trial, failure.verdict
    if not verdict:
        return {}
    seeds = min(_MOST_SEEDS, max(1, int(0.5 / trial.price)))
    trials = [trial.but(seed=seed) for seed in range(seeds)] if failure.is_on_average else [trial]
    outcomes = failure.outcomes or [(1.0, each) for each in trials]
    matches = [_sides(each, verdict.name)[:, : verdict.round] for _, each in outcomes]
    rounds = min(sides.shape[1] for sides in matches)
    if rounds < (verdict.round or 1):
        return {}
    value, bound = np.average([sides[:, :rounds] for sides in matches], 0, [chance for chance, _ in outcomes])
    column = np.nan_to_num(bound[-1] - value[-1] if verdict.lower else value[-1] - bound[-1]).argmax()
    value, bound = value[:, column], bound[:, column]
    # A check works in the player's units, and a verdict in the user's.
    unit = verdict.bound / bound[-1] if verdict.bound and bound[-1] else 1.0
    return {"value": value * unit, "bound": bound * unit}


def _sides(trial: Trial, name: str) -> np.ndarray:
    """What a guarantee's check returned in one match: 2 x rounds x claims."""
    stretches: dict[int, np.ndarray] = {}

    def noting(theorem: Guarantee) -> Guarantee:
        def check(history: Any) -> Any:
            sides = theorem.check(history)
            value, bound, _ = np.broadcast_arrays(*(np.asarray(side, float).T for side in sides), history.t)
            stretches[history.t[0]] = np.stack([value.T, bound.T]).reshape(2, len(history.t), -1)
            return sides

        is_wanted = trial.pairing.game.guarantee_name(theorem.name) == name
        return Guarantee(**{**attrs.asdict(theorem, recurse=False), "check": check}) if is_wanted else theorem

    def watched(plugin: Any) -> Any:
        cls = type(plugin)

        def guarantees(self: Any, game: Any) -> list[Guarantee]:
            declared = cls.guarantees(self, game)
            return [noting(each) for each in ([declared] if isinstance(declared, Guarantee) else declared)]

        return recast(plugin, subclass(cls, guarantees=guarantees))

    if trial.rounds <= 20 * _MOST_SHOWN_ROUNDS:  # the watched plugin runs as plain Python
        trial.play(watched)
    return np.concatenate(list(stretches.values()), axis=1) if stretches else np.zeros((2, 0, 1))


def lines_of(example: Counterexample, curves: Curves, tables: Sequence[MoveTable]) -> list[str]:
    """The plan in words, if a search made one, and a short table of the moves up to the bad round."""
    trial, verdict = example.failure.trial, example.failure.verdict
    words = next(filter(None, (moves.describe(trial) for moves in tables)), [])
    if example.moves and example.table is not None:
        header, table = example.moves.header(trial), example.table
    elif verdict and not words and trial.rounds <= _MOST_SHOWN_ROUNDS and (recorded := recorded_moves(trial)):
        header, table = recorded[0].header(), recorded[1]
        words = ["The opponent's moves" + (f" under seed {trial.seed}:" if verdict.round is None else ":")]
    else:
        return words
    table = table[: verdict.round if verdict else None]
    prefix = "mean " * example.failure.is_on_average
    if not curves.keys().isdisjoint(header):  # the game has a move called `value` or `bound`
        prefix += "guarantee's "
    totals = {prefix + name: curve for name, curve in curves.items() if len(curve) >= len(table)}
    return [*words, *as_lines(header, table, totals)]


def plot_of(failure: Failure, curves: Curves) -> bytes:
    """A PNG of the value and the bound."""
    from matplotlib.figure import Figure

    assert failure.verdict
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes, rounds = figure.subplots(), np.arange(1, len(curves["value"]) + 1)
    prefix, marker = "mean " * failure.is_on_average, "o" if len(rounds) <= 30 else ""
    axes.plot(rounds, curves["value"], marker=marker, label=f"{prefix}value")
    axes.plot(rounds, curves["bound"], "--", marker=marker, color="black", label=f"{prefix}bound")
    axes.set_title(f"{failure.trial.subject.label}: {failure.verdict.name}"[-70:], parse_math=False)
    axes.set_xlabel("round")
    axes.locator_params("x", integer=True)
    axes.legend()
    figure.savefig(image := io.BytesIO(), format="png", dpi=120)
    return image.getvalue()
