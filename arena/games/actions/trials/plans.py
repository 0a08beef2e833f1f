"""A plan is a short programme for an adversary: a few phases, each with a tactic. It suits any N and T.

Worst cases tend to have this shape. That of Hedge keeps two halves level and then lets one run away; that
of a learner whose weights underflow starves an action and then makes it the best.
"""

from typing import Any, NamedTuple

import numpy as np

# In each tactic a group of the actions is treated as it says, and the others always lose.
_TACTICS = (
    "none loses",
    "two halves lose in turn",
    "each loses in turn",
    "the likeliest loses",
    "those likelier than their mean lose",
    "all lose but the least likely",
    "those that gained weight lose",
    "each loses in proportion to its weight",
    "the likely ones lose, but never the first",
    "half of the leaders lose, and so do all the others",
    "all lose but the one with the least total",
    "each loses by a coin flip",
    "each has a uniform random loss",
    "Cover's minimax adversary plays the first two",
)
(
    FAVOUR,
    ALTERNATE,
    ROTATE,
    PUNISH_TOP,
    PUNISH_LIKELY,
    SPARE_UNLIKELY,
    PUNISH_RISING,
    PROPORTIONAL,
    SHIELD_FIRST,
    HALVE,
    FAVOUR_LEADER,
    COINS,
    NOISE,
    COVER,
) = TACTICS = range(len(_TACTICS))
BLIND = {FAVOUR, ALTERNATE, ROTATE, HALVE, FAVOUR_LEADER, COINS, NOISE}  # they never look at the player


class Phase(NamedTuple):
    """Every field but `tactic` and `period` is a fraction, so that a plan can be resized."""

    tactic: int
    length: float = 1.0  # against the other phases
    size: float = 1.0  # of the group, as a share of the actions; the others lose
    first: float = 0.0  # where the group starts
    period: int = 1
    high: float = 1.0  # the loss of one that loses
    low: float = 0.0  # the loss of one that does not
    edge: float = 0.0
    chance: float = 0.5


Plan = tuple[Phase, ...]
ONE, LAST = 0.0, 0.999999
# The best action often starts as badly as the others, and a bandit that is greedy never tries it again.
BAD_START = (Phase(COINS, size=ONE, first=LAST, chance=1.0, edge=0.5),)


def schedule(plan: Any, actions: int, rounds: int) -> np.ndarray:
    """A row a phase, with its last round in place of `length`, and its group in whole actions."""
    rows = np.array(plan, float)
    rows[:, 1] = np.rint(np.cumsum(rows[:, 1]) / rows[:, 1].sum() * rounds)
    rows[:, 2] = np.maximum(np.rint(rows[:, 2] * actions), 1 + (rows[:, 0] != FAVOUR)).clip(1, actions)
    rows[:, 3] = np.floor(rows[:, 3] * actions)
    return rows


def total_spread(plan: Any, rounds: int) -> float:
    """The most that the rounds' greatest losses can exceed their least ones, in all."""
    _, ends, _, _, _, high, low, _, _ = schedule(plan, 1, rounds).T
    return float(np.diff(ends, prepend=0) @ np.abs(high - low))


def describe(plan: Any, actions: int, rounds: int) -> list[str]:
    """A line a phase.

    >>> describe(reversal(0.3), 2, 10)[1]
    'rounds 4-10: of action 1, none loses; the rest lose'
    """
    lines, start = [], 1
    for tactic, end, size, first, period, high, low, edge, chance in schedule(plan, actions, rounds):
        last = (first + size - 1) % actions
        group = f"action {first:.0f}" if size == 1 else f"actions {first:.0f} to {last:.0f}"
        notes = {
            "the rest lose": size < actions,
            f"a turn lasts {period:.0f} rounds": period > 1 and tactic in (ALTERNATE, ROTATE),
            f"the chance is {chance:g}": tactic == COINS,
            f"the first has an edge of {edge:g}": edge and tactic in (COINS, NOISE),
            f"to lose costs {high:g}, and not to {low:g}": (high, low) != (1, 0),
        }
        if end >= start:
            deeds = [_TACTICS[int(tactic)], *(note for note, applies in notes.items() if applies)]
            lines.append(f"rounds {start}-{end:.0f}: of {group}, {'; '.join(deeds)}")
        start = int(end) + 1
    return lines


def reversal(share: float, first: float = 0.0, then: float = LAST) -> Plan:
    """One action is the best for a share of the match, and another for the rest."""
    return Phase(FAVOUR, share, ONE, first), Phase(FAVOUR, 1 - share, ONE, then)


def then_one_leads(phase: Phase, share: float) -> Plan:
    """A phase, and for the last share of the match the leader alone loses nothing."""
    return phase._replace(length=1 - share), Phase(FAVOUR_LEADER, share)


def openings(rounds: int) -> list[Plan]:
    """The plans to try first, the most telling at the front."""
    settle = min(0.5, 2.5 / rounds**0.5)  # about what a tuned learner needs to settle on a leader
    slight = min(0.5, rounds**-0.5)  # a gap of twice this costs more than Hedge's bound, if overlooked

    return [
        then_one_leads(Phase(PUNISH_LIKELY), settle),
        (Phase(FAVOUR, size=ONE, first=LAST),),
        reversal(0.3),
        then_one_leads(Phase(ALTERNATE), settle),
        (Phase(PUNISH_TOP),),
        (Phase(COVER, size=ONE),),
        (Phase(COINS),),
        (Phase(FAVOUR, size=ONE),),
        BAD_START,
        (Phase(FAVOUR, size=ONE, first=LAST, high=0.5 + slight, low=0.5 - slight),),
        (Phase(HALVE),),
        (Phase(NOISE, edge=0.1, first=LAST),),
        reversal(0.45, LAST, 0.0),
        then_one_leads(Phase(ALTERNATE, period=2), settle),
        (Phase(SHIELD_FIRST, first=LAST),),
        (Phase(SPARE_UNLIKELY),),
        (Phase(FAVOUR, size=ONE, first=0.5, low=0.9),),
        (Phase(FAVOUR, size=ONE, first=0.5),),
        (Phase(FAVOUR, size=ONE, first=LAST, high=0.1),),
        (Phase(FAVOUR, size=ONE, first=LAST, high=0.4),),
        (Phase(FAVOUR, size=ONE, first=LAST, low=0.6),),
        (Phase(COINS, edge=0.15, first=LAST),),
        (Phase(PUNISH_RISING),),
        (Phase(PROPORTIONAL),),
        (Phase(FAVOUR, settle, 0.5), Phase(PUNISH_LIKELY, 1 - settle)),
        then_one_leads(Phase(ALTERNATE, period=max(3, round(rounds**0.5))), 0.2),
        then_one_leads(Phase(ROTATE), 0.3),
        (Phase(FAVOUR, 0.5), Phase(FAVOUR, 0.5, ONE, LAST)),
        (Phase(FAVOUR, 0.5, low=1.0), Phase(PUNISH_LIKELY, 0.5)),
        (Phase(ALTERNATE, high=0.51, low=0.49),),
        tuple(Phase(FAVOUR, 1.0, ONE, first) for first in (0.0, LAST, 0.5, 0.0)),
        # Where every loss is large, a bandit's estimates are noisy, and its weights drift apart for no reason.
        then_one_leads(Phase(PUNISH_LIKELY, low=0.7), 0.15),
        then_one_leads(Phase(SPARE_UNLIKELY, low=0.5), 0.25),
        then_one_leads(Phase(PROPORTIONAL, low=0.4), 0.2),
    ]


def long_plans() -> list[Plan]:
    """Plans for long matches, which drive weights to underflow and to overflow, or add up tiny differences."""
    return [
        reversal(0.45),
        (Phase(FAVOUR, size=ONE, first=LAST, low=0.9),),
        (Phase(PUNISH_LIKELY, 0.97), Phase(FAVOUR_LEADER, 0.03)),
        (Phase(COINS, edge=0.1, first=LAST, chance=0.2),),
        (Phase(FAVOUR, size=ONE, first=LAST),),
        (Phase(FAVOUR, size=ONE, first=LAST, high=0.504, low=0.496),),
    ]


def mutate(plan: Plan, rng: np.random.Generator) -> Plan:
    phases, at, roll = list(plan), int(rng.integers(len(plan))), rng.random()
    phase = phases[at]
    if roll < 0.2 and len(plan) < 6:
        share = rng.random() ** 3
        phases[at] = phase._replace(length=phase.length * (1 - share))
        added = _tweak(phase._replace(tactic=int(rng.choice(TACTICS)), length=phase.length * share), rng)
        phases.insert(at + int(rng.integers(2)), added)
    elif roll < 0.27 and len(plan) > 1:
        del phases[at]
    elif roll < 0.6 and len(plan) > 1:
        phases[at] = phase._replace(
            length=phase.length * float(np.exp(rng.normal() * rng.choice([0.1, 0.6])))
        )
    else:
        phases[at] = _tweak(phase, rng)
    return tuple(phases)


def _tweak(phase: Phase, rng: np.random.Generator) -> Phase:
    fraction = round(rng.random(), 3)
    choices: dict[str, Any] = {
        "tactic": TACTICS,
        "size": [ONE, 0.5, 1.0, fraction],
        "first": [0.0, LAST, min(fraction, LAST)],
        "period": [1, phase.period + 1, 2 * phase.period, max(1, phase.period // 2), int(100**fraction)],
        "high": [1.0, fraction, phase.high / 2],
        "low": [0.0, fraction],
        "edge": [0.0, fraction**2 / 2, phase.edge / 2],
        "chance": [0.5, fraction],
    }
    name = str(rng.choice(["tactic", "size", *choices]))
    changed: dict[str, Any] = {name: rng.choice(choices[name]).item()}
    return phase._replace(**changed)
