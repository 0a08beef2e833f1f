"""The two products that a round of a matrix game spends its time on, in vector instructions."""

import numpy as np

from arena.jit import compiled
from arena.jit.hints import unchecked
from arena.jit.simd import WIDTH, greater, lesser, load, splat, store

_BLOCK = 4 * WIDTH


@compiled
class Mixer:
    """Averages the rows of one of several matrices, passing over those of weight zero.

    Rows are padded to whole vectors. Results are kept within [low, high], which rounding could leave.
    """

    def __init__(self, matrices: np.ndarray, low: float, high: float) -> None:
        self.count, rows, columns = matrices.shape
        self.columns, self.stride = columns, columns + -columns % WIDTH
        self.entries = np.pad(matrices, [(0, 0), (0, 0), (0, self.stride - columns)]).ravel()
        self.starts, self.shares = np.zeros(rows, np.int64), np.zeros(rows)
        self.low, self.high = float(low), float(high)

    @unchecked
    def mix(self, matrix: int, weights: np.ndarray, out: np.ndarray) -> None:
        entries, starts, shares, stride = self.entries, self.starts, self.shares, self.stride
        if not (0 <= matrix < self.count and len(weights) == len(shares) and len(out) == self.columns):
            raise ValueError("the vectors do not fit the matrix")  # every index below rests on this test
        used = np.uintp(0)  # an unsigned index spares each access the test for a negative one
        for row in range(len(weights)):
            starts[used], shares[used] = (matrix * len(weights) + row) * stride, weights[row]
            used += np.uintp(weights[row] != 0)
        column = 0
        while column + _BLOCK <= stride:  # four sums at once, so that none waits for the last addition
            a = b = c = d = splat(0.0)
            for k in range(used):
                at, share = starts[k] + column, shares[k]
                a += load(entries, at, 0.0, WIDTH) * share
                b += load(entries, at + WIDTH, 0.0, WIDTH) * share
                c += load(entries, at + 2 * WIDTH, 0.0, WIDTH) * share
                d += load(entries, at + 3 * WIDTH, 0.0, WIDTH) * share
            for sums in (a, b, c, d):
                store(out, column, lesser(greater(sums, self.low), self.high))
                column += WIDTH
        while column < stride:
            a = splat(0.0)
            for k in range(used):
                a += load(entries, starts[k] + column, 0.0, WIDTH) * shares[k]
            store(out, column, lesser(greater(a, self.low), self.high))
            column += WIDTH


@compiled
class Joint:
    """Sums the outer products of two distributions."""

    def __init__(self, rows: int, columns: int) -> None:
        self.columns, self.stride = columns, columns + -columns % WIDTH
        self.sums, self.padded = np.zeros(rows * self.stride), np.zeros(self.stride)

    def enter(self, left: np.ndarray, right: np.ndarray, weight: float) -> None:
        sums, padded = self.sums, self.padded
        if len(left) * self.stride != len(sums):  # the loads and stores below are not checked
            raise ValueError("the vectors do not fit the matrix")
        for column in range(0, len(padded), WIDTH):
            store(padded, column, load(right, column, 0.0) * weight, WIDTH)
        for row in range(len(left)):
            share, start = left[row], row * self.stride
            if share != 0:
                for column in range(0, len(padded), WIDTH):
                    at = start + column
                    added = load(padded, column, 0.0, WIDTH) * share
                    store(sums, at, load(sums, at, 0.0, WIDTH) + added, WIDTH)

    def average(self, shape: tuple[int, ...]) -> np.ndarray:
        sums = self.sums.reshape(-1, self.stride)[:, : self.columns]
        return (sums / sums.sum()).reshape(shape)
