"""The losses of the game `convex`, as functions of z = a·w. Each takes numbers or arrays, plain or compiled."""

from typing import Any

import numpy as np

NAMES = ("linear", "square", "logistic", "log")
LINEAR, SQUARE, LOGISTIC, LOG = range(len(NAMES))
DOMAINS = ("ball", "box", "simplex", "space")
BALL, BOX, SIMPLEX, SPACE = range(len(DOMAINS))


def loss_of(kind: int, z: Any, target: Any) -> Any:
    if kind == SQUARE:
        return (z - target) ** 2
    if kind == LOGISTIC:
        return np.maximum(-z, 0.0) + np.log1p(np.exp(-np.abs(z)))
    return -np.log(z) if kind == LOG else z


def slope_of(kind: int, z: Any, target: Any) -> Any:
    if kind == SQUARE:
        return 2 * (z - target)
    if kind == LOGISTIC:
        return (np.tanh(z / 2) - 1) / 2
    return -1 / z if kind == LOG else z * 0 + 1.0
