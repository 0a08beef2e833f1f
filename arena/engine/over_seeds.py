"""Judges over a pairing's seeds the guarantees that one match cannot refute."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from arena.engine.result import Result
from arena.guarantees import Verdict

FALSE_ALARM_RATE = 1e-6  # for each guarantee, in one run or one check
_HORIZONS_SHARE = 0.96  # of that rate, so that 20 like seeds still refute; earlier rounds share the rest


def judge_over_seeds(results: Iterable[Result]) -> list[dict[str, Any]]:
    """One entry for each pairing and guarantee that holds in expectation or with high probability.

    Each is judged at the horizon and at the rounds that its verdicts kept. It is `violated` if the seeds
    refute it at the false-alarm rate, `held` if their mean (or share of failures) is within the claim at
    all of those, and `undecided` between the two.
    """
    groups: dict[tuple[Any, ...], list[Verdict]] = defaultdict(list)
    for result in results:
        for verdict in result.guarantees:
            if verdict.holds != "always":
                game = repr(sorted(result.game.items()))
                groups[
                    result.player, result.opponent, result.rounds, game, verdict.role, verdict.name
                ].append(verdict)
    return [
        {"player": player, "opponent": opponent, "rounds": rounds, "role": role, "name": name}
        | {"holds": verdicts[0].holds, "seeds": len(verdicts), "source": verdicts[0].source}
        | judge(verdicts)
        for (player, opponent, rounds, _, role, name), verdicts in groups.items()
    ]


def judge(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The status of one guarantee over independent matches, with its mean value and bound.

    Those are of the horizon, unless an earlier `round` refutes the guarantee and the horizon does not.
    """
    unknown = dict.fromkeys(("value", "bound", "p_value", "reason", "round"))
    # Leaving out the seeds on which an assumption failed would bias the rest.
    if reason := next((verdict.reason for verdict in verdicts if verdict.reason), None):
        return {"status": "not-applicable", **unknown, "reason": reason}
    values, bounds, claims = _hardest_claim(verdicts)
    if np.isnan(values + bounds).any():
        return {"status": "undecided", **unknown}
    sides = {None: (values, bounds), **_earlier_rounds(verdicts)}
    tests = {round: _test(verdicts[0], *pair) for round, pair in sides.items()}
    p_values: dict[int | None, float] = {
        None: min(1.0, claims * tests[None][1] / (_HORIZONS_SHARE if len(tests) > 1 else 1))
    }
    for round in filter(None, tests):
        # Early values take few levels, on which a few seeds often agree. So these need a sign test's seeds.
        p = max(tests[round][1], 0.5 ** len(verdicts) if verdicts[0].delta is None else 0.0)
        p_values[round] = min(1.0, p * (len(tests) - 1) / (1 - _HORIZONS_SHARE))
    refuting = [round for round, p in p_values.items() if p <= FALSE_ALARM_RATE]
    is_within = all(within for within, _ in tests.values())
    shown = refuting[0] if refuting else None
    return {
        "status": "violated" if refuting else "held" if is_within else "undecided",
        "value": sides[shown][0].mean().item(),
        "bound": sides[shown][1].mean().item(),
        "p_value": min(p_values.values()),
        "reason": None,
        "round": shown,
    }


def _test(claim: Verdict, values: np.ndarray, bounds: np.ndarray) -> tuple[bool, float]:
    """Whether the seeds are within the claim, and the chance of seeds this bad if it is true."""
    excess = (bounds - values if claim.lower else values - bounds) - 1e-9 * np.maximum(1, np.abs(bounds))
    if claim.delta is None:
        return excess.mean() <= 0, _mean_test(excess)
    return (excess > 0).mean() <= claim.delta, _failure_test(excess, claim.delta)


def _earlier_rounds(verdicts: Sequence[Verdict]) -> dict[int | None, Any]:
    """The values and the bounds of each round that every seed kept."""
    kept = defaultdict(list)
    for verdict in verdicts:
        for round, *sides in verdict.by_round or ():
            kept[int(round)].append(sides)
    return {round: np.array(rows).T for round, rows in kept.items() if len(rows) == len(verdicts)}


def _hardest_claim(verdicts: Sequence[Verdict]) -> tuple[np.ndarray, np.ndarray, int]:
    """The values and bounds to judge, and how many claims they were picked from.

    A pseudo-regret is the greatest of the actions' means. The mean of each match's greatest is larger.
    """
    counts = {len(verdict.by_action or ()) for verdict in verdicts}
    if len(counts) > 1 or 0 in counts:
        values, bounds = np.array([(verdict.value, verdict.bound) for verdict in verdicts], float).T
        return values, bounds, 1
    values, bounds = np.array([verdict.by_action for verdict in verdicts]).T
    hardest = (bounds - values if verdicts[0].lower else values - bounds).mean(axis=1).argmax()
    return values[hardest], bounds[hardest], len(values)


def _mean_test(excess: np.ndarray) -> float:
    """Student's one-sided test, which takes the mean over seeds to be about normal."""
    from scipy import special

    if (
        np.ptp(excess) <= 1e-9 * np.abs(excess).max()
    ):  # no spread to measure: only the count of like signs is evidence
        return 0.5 ** len(excess) if excess[0] > 0 else 1.0
    statistic = excess.mean() / excess.std(ddof=1) * math.sqrt(len(excess))
    return float(special.stdtr(len(excess) - 1, -statistic))


def _failure_test(excess: np.ndarray, delta: float) -> float:
    """The exact binomial chance of this many failures or more."""
    from scipy import special

    return float(special.bdtrc(int((excess > 0).sum()) - 1, len(excess), delta))
