"""Operations on vectors of floats. A few have machine forms of their own, in arena/jit/kernels.py."""

import numpy as np

# These stand in for an infinite rate and for none, since 0 * inf is NaN.
STEEPEST_RATE, GENTLEST_RATE = 1e308, 1e-300


def softmax(scores: np.ndarray, rate: float, out: np.ndarray | None = None) -> np.ndarray:
    """The distribution proportional to exp(rate * scores). An infinite rate gives the leaders equal shares.

    >>> softmax(np.array([1000.0, 1001.0]), -np.log(3))
    array([0.75, 0.25])
    """
    best = scores.item(scores.argmax() if rate > 0 else scores.argmin())  # several times quicker than `max`
    weights = np.subtract(scores, best, out=out, dtype=float)
    if abs(rate) > 1e100:
        with np.errstate(over="ignore"):
            weights *= max(-STEEPEST_RATE, min(rate, STEEPEST_RATE))
    else:
        weights *= rate or -GENTLEST_RATE
    np.exp(weights, out=weights)
    weights /= weights.sum()
    return weights


def normalise(weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The distribution proportional to the positive parts of the weights; uniform if there are none.

    >>> normalise(np.array([3.0, -2.0, 1.0]))
    array([0.75, 0.  , 0.25])
    """
    shares = np.empty(len(weights)) if out is None else out
    total = np.maximum(weights, 0.0, out=shares).sum()
    if total == 0:
        shares[:] = 1 / len(shares)
    else:
        shares /= total
    return shares


def one_hot(index: int, out: np.ndarray | None = None, size: int = 0) -> np.ndarray:
    """The vector with 1 at an index and 0 elsewhere. Give its `size`, or `out`.

    >>> one_hot(1, size=3)
    array([0., 1., 0.])
    """
    vector = np.empty(size) if out is None else out
    vector.fill(0.0)
    vector[index] = 1.0
    return vector


def add(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> np.ndarray:
    """left + right."""
    return np.add(left, right, out=out)


def where(mask: np.ndarray, values: np.ndarray, otherwise: float, out: np.ndarray) -> np.ndarray:
    """The values where the mask is true, and one number elsewhere."""
    out[:] = np.where(mask, values, otherwise)
    return out


def flip(chances: np.ndarray, rng: np.random.Generator, out: np.ndarray | None = None) -> np.ndarray:
    """Independent draws of 1, each with its chance, or else 0.

    >>> flip(np.array([0.0, 1.0]), np.random.default_rng(0))
    array([0., 1.])
    """
    return np.less(rng.random(len(chances)), chances, out=np.empty(len(chances)) if out is None else out)


def dot(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product."""
    return left.dot(right)


def argmax(values: np.ndarray) -> int:
    """The lowest index of a greatest value."""
    return int(values.argmax())


def argmin(values: np.ndarray) -> int:
    """The lowest index of a least value."""
    return int(values.argmin())


def prefetch(values: np.ndarray) -> None:
    """A hint that a contiguous array will soon be read. Only compiled code gains by it."""
