"""Random choices that a plugin makes for itself."""

import numpy as np


def draw(distribution: np.ndarray, uniform: float) -> int:
    """The index that a uniform number in [0, 1) selects. It is never one of probability zero.

    >>> draw(np.array([0.25, 0.0, 0.75]), 0.25)
    2
    """
    chosen = 0
    for i in range(len(distribution)):
        if (distribution[i] > 0) & (uniform >= 0):
            chosen = i
        uniform -= distribution[i]
    return chosen
