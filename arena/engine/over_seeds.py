"""Judges over a pairing's seeds the guarantees that one match cannot refute."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from arena.engine.result import Result
from arena.guarantees import Verdict

FALSE_ALARM_RATE = 1e-6  # for each guarantee, in one run or one check


def judge_over_seeds(results: Iterable[Result]) -> list[dict[str, Any]]:
    """One entry for each pairing and guarantee that holds in expectation or with high probability.

    Each is judged at the horizon. It is `violated` if the seeds refute it at the false-alarm rate, `held`
    if their mean (or share of failures) is within the claim, and `undecided` between the two.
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
    """The status of one guarantee over independent matches, with its mean value and bound."""
    # Leaving out the seeds on which an assumption failed would bias the rest.
    if reason := next((verdict.reason for verdict in verdicts if verdict.reason), None):
        return {"status": "not-applicable", "value": None, "bound": None, "p_value": None, "reason": reason}
    values, bounds, claims = _hardest_claim(verdicts)
    if np.isnan(values + bounds).any():
        return {"status": "undecided", "value": None, "bound": None, "p_value": None, "reason": None}
    excess = (bounds - values if verdicts[0].lower else values - bounds) - 1e-9 * np.maximum(
        1, np.abs(bounds)
    )
    if (delta := verdicts[0].delta) is None:
        is_within, p_value = excess.mean() <= 0, min(1.0, claims * _mean_test(excess))
    else:
        is_within, p_value = (excess > 0).mean() <= delta, _failure_test(excess, delta)
    status = "violated" if p_value <= FALSE_ALARM_RATE else "held" if is_within else "undecided"
    return {"status": status, "value": values.mean().item(), "bound": bounds.mean().item()} | {
        "p_value": p_value,
        "reason": None,
    }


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

    if np.ptp(excess) == 0:  # no spread to measure: only the count of like signs is evidence
        return 0.5 ** len(excess) if excess[0] > 0 else 1.0
    statistic = excess.mean() / excess.std(ddof=1) * math.sqrt(len(excess))
    return float(special.stdtr(len(excess) - 1, -statistic))


def _failure_test(excess: np.ndarray, delta: float) -> float:
    """The exact binomial chance of this many failures or more."""
    from scipy import special

    return float(special.bdtrc(int((excess > 0).sum()) - 1, len(excess), delta))
