"""Cover's solution of the game with two actions, which both its player and its adversary need."""

import math


def cover_weight(lead: float, left: int) -> float:
    """The minimax weight of the first of two actions: 1/2 + E clip(lead + S, -1, 1)/2.

    `lead` is the second's total loss less the first's, and S a sum of `left` fair signs, one for each round
    after this one.

    >>> [round(cover_weight(lead, 2), 12) for lead in (0.0, 1.0, -1.0, 3.0)]
    [0.5, 0.75, 0.25, 1.0]
    """
    size, mean = abs(lead), 0.0
    if size > 9 * math.sqrt(left) + 1:  # nine deviations: the chance of being caught is below rounding
        return 1.0 if lead > 0 else 0.0
    # The terms for S = s and S = -s cancel once s ≥ size + 1.
    s, chance = left % 2, _central_chance((left + 1) // 2)
    while s < size + 1 and s <= left:
        mean += chance * (min(size + s, 1.0) + (min(size - s, 1.0) if s else 0.0))
        chance *= (left - s) / (left + s + 2)
        s += 2
    return 0.5 + math.copysign(min(mean, 1.0), lead) / 2


def _central_chance(m: int) -> float:
    """binom(2m, m)/4^m. For large m a difference of log-gammas would lose more digits than the series."""
    if m < 200:
        return math.exp(math.lgamma(m + 0.5) - math.lgamma(m + 1.0)) / math.sqrt(math.pi)
    x = 1 / m
    return (1 - x / 8 + x**2 / 128 + 5 * x**3 / 1024 - 21 * x**4 / 32768) / math.sqrt(math.pi * m)
