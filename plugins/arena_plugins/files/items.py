"""Rows of features, as the contexts that an opponent shows."""

from typing import Any

import numpy as np

import arena
from arena.numerics import prefetch
from arena_plugins.files.rows import read_only


def _task_column(tasks: np.ndarray | None, rows: int) -> np.ndarray:
    return np.zeros((rows, 0), np.int64) if tasks is None else tasks.astype(np.int64).reshape(rows, 1)


@arena.compiled
class DenseItems:
    """From an array with a vector, or a matrix of views, for each item."""

    def __init__(self, array: np.ndarray, tasks: np.ndarray | None = None) -> None:
        self.array, self.task_of = read_only(array.view()), _task_column(tasks, len(array))

    def shown(self, row: int) -> arena.Context:
        return arena.Context(features=self.array[row], task=self.task_of[row])

    def expect(self, row: int) -> None:
        prefetch(self.array[row])


@arena.compiled
class SparseItems:
    """From a SciPy CSR array."""

    def __init__(self, matrix: Any) -> None:
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self.entries, self.starts = read_only(matrix.data.view()), matrix.indptr
        self.positions = matrix.indices.astype(np.int32, copy=False)

    def shown(self, row: int) -> arena.Context:
        start, end = self.starts[row], self.starts[row + 1]
        return arena.Context(features=self.entries[start:end], indices=self.positions[start:end])

    def expect(self, row: int) -> None:
        start, end = self.starts[row], self.starts[row + 1]
        prefetch(self.entries[start:end])
        prefetch(self.positions[start:end])


def unit_rows(features: Any) -> Any:
    """Each row scaled to length 1, unless it is 0."""
    from sklearn.preprocessing import normalize

    return normalize(features)
