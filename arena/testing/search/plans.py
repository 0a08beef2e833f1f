"""A plan is a short programme for an adversary: a few phases, each with a tactic. It suits any N and T.

Worst cases tend to have this shape. That of Hedge keeps two halves level and then lets one run away; that
of a learner whose weights underflow starves an action and then makes it the best.
"""

from typing import Any, NamedTuple

import numpy as np

(
    FAVOUR,  # the group loses nothing
    ALTERNATE,  # the halves of the group lose in turn
    ROTATE,  # one member loses, in turn
    PUNISH_TOP,  # the likeliest member loses
    PUNISH_LIKELY,  # the members that are likelier than their mean lose
    SPARE_UNLIKELY,  # all lose but the least likely member
    PUNISH_RISING,  # the members that gained weight lose
    PROPORTIONAL,  # each member loses in proportion to its weight
    SHIELD_FIRST,  # the likeliest member loses, unless it is the first
    HALVE,  # half of the leaders lose, and so do all the others
    FAVOUR_LEADER,  # the member with the least total loses nothing
    COINS,  # members flip coins, and the first has an edge
    NOISE,  # the same with uniform losses
    COVER,  # Cover's minimax adversary on the first two members
) = TACTICS = range(14)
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


def reversal(share: float, first: float = 0.0, then: float = LAST) -> Plan:
    """One action is the best for a share of the match, and another for the rest."""
    return Phase(FAVOUR, share, ONE, first), Phase(FAVOUR, 1 - share, ONE, then)


def openings(rounds: int) -> list[Plan]:
    """The plans to try first, the most telling at the front."""
    dash = min(0.5, 2.5 / rounds**0.5)  # about what a tuned learner needs to settle on a leader
    slight = min(0.5, rounds**-0.5)  # a gap of twice this costs more than Hedge's bound, if overlooked

    def then_dash(phase: Phase, share: float = dash) -> Plan:
        return phase._replace(length=1 - share), Phase(FAVOUR_LEADER, share)

    return [
        then_dash(Phase(PUNISH_LIKELY)),
        (Phase(FAVOUR, size=ONE, first=LAST),),
        reversal(0.3),
        then_dash(Phase(ALTERNATE)),
        (Phase(PUNISH_TOP),),
        (Phase(COVER, size=ONE),),
        (Phase(COINS),),
        (Phase(FAVOUR, size=ONE),),
        BAD_START,
        (Phase(FAVOUR, size=ONE, first=LAST, high=0.5 + slight, low=0.5 - slight),),
        (Phase(HALVE),),
        (Phase(NOISE, edge=0.1, first=LAST),),
        reversal(0.45, LAST, 0.0),
        then_dash(Phase(ALTERNATE, period=2)),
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
        (Phase(FAVOUR, dash, 0.5), Phase(PUNISH_LIKELY, 1 - dash)),
        then_dash(Phase(ALTERNATE, period=max(3, round(rounds**0.5))), 0.2),
        then_dash(Phase(ROTATE), 0.3),
        (Phase(FAVOUR, 0.5), Phase(FAVOUR, 0.5, ONE, LAST)),
        (Phase(FAVOUR, 0.5, low=1.0), Phase(PUNISH_LIKELY, 0.5)),
        (Phase(ALTERNATE, high=0.51, low=0.49),),
        tuple(Phase(FAVOUR, 1.0, ONE, first) for first in (0.0, LAST, 0.5, 0.0)),
    ]


def endurance() -> list[Plan]:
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
        newcomer = _tweak(phase._replace(tactic=int(rng.choice(TACTICS)), length=phase.length * share), rng)
        phases.insert(at + int(rng.integers(2)), newcomer)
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
