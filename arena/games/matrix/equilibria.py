"""The value of a matrix, and how far a record of play is from each kind of equilibrium."""

import hashlib
from typing import NamedTuple

import numpy as np

GAPS = ("duality_gap", "nash_gap", "correlated_gap", "coarse_correlated_gap")
MOST_SOLVED_ENTRIES = 1_000_000
_KEPT_SOLUTIONS = 2**14
_FEWEST_ROWS = 200
_BLOCK_CELLS = 2**22


class Solution(NamedTuple):
    """min_p max_q pᵀAq, with a p and a q that attain it."""

    value: float
    row: np.ndarray
    column: np.ndarray


_solutions: dict[tuple[tuple[int, ...], bytes], Solution] = {}


def solve(losses: np.ndarray) -> Solution:
    """Solve a zero-sum game. A process solves each matrix once.

    >>> value, row, column = solve(np.array([[0.0, 3.0], [1.0, 0.0]]))
    >>> round(value, 9), row.round(9).tolist(), column.round(9).tolist()
    (0.75, [0.25, 0.75], [0.75, 0.25])
    """
    key = losses.shape, hashlib.sha256(losses.tobytes()).digest()
    if key not in _solutions:
        if len(_solutions) >= _KEPT_SOLUTIONS:
            _solutions.clear()
        unit = (losses - losses.min()) / (np.ptp(losses) or 1)  # the solver's tolerances are absolute
        row, column = _optimal(unit) if losses.shape[1] <= losses.shape[0] else _optimal(1 - unit.T)[::-1]
        row.flags.writeable = column.flags.writeable = False
        value = float((_product(row, losses) * column).sum())
        _solutions[key] = Solution(0.0 if abs(value) < 1e-15 * np.ptp(losses) else value + 0.0, row, column)
    return _solutions[key]


def _optimal(losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Few rows of a tall matrix matter. Solve for some, and add the best replies until no other does better."""
    batch = max(_FEWEST_ROWS, 2 * losses.shape[1])
    kept = np.sort(losses.max(axis=1).argsort(kind="stable")[:batch])
    while True:
        mix, column = _programme(losses[kept])
        replies = _product(column, losses.T)
        better = np.flatnonzero(replies < replies[kept].min() - 1e-12)
        if not len(better):
            return np.bincount(kept, mix, len(losses)), column
        kept = np.union1d(kept, better[replies[better].argsort(kind="stable")[:batch]])


def _programme(losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With A > 0, maximise Σx subject to Aᵀx ≤ 1. Then p ∝ x, and q is proportional to the dual solution."""
    from scipy.optimize import linprog

    rows, columns = losses.shape
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "presolve": False}
    method = "highs-ipm" if columns > 200 else "highs-ds"
    result = linprog(-np.ones(rows), A_ub=1 + losses.T, b_ub=np.ones(columns), method=method, options=tight)
    if not result.success:
        raise ArithmeticError(f"the matrix's linear programme failed: {result.message}")
    row, column = np.maximum(result.x, 0), np.maximum(-result.ineqlin.marginals, 0)
    return row / row.sum(), column / column.sum()


def is_constant_sum(losses: np.ndarray) -> bool:
    """Whether two seats' losses, stacked, have the same sum everywhere, up to rounding."""
    return len(losses) == 2 and bool(np.ptp(losses.sum(axis=0)) <= 1e-12 * np.abs(losses).max())


def marginals(joint: np.ndarray) -> list[np.ndarray]:
    """Each seat's distribution under a distribution over profiles."""
    return [joint.sum(axis=tuple(np.delete(range(joint.ndim), seat))) for seat in range(joint.ndim)]


def by_seat(tensor: np.ndarray, seat: int) -> np.ndarray:
    """The tensor as a matrix: a row for each profile of the others, and a column for each of the seat's actions."""
    return np.moveaxis(tensor, seat, -1).reshape(-1, tensor.shape[seat])


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right. BLAS would wake its threads, which on a busy machine takes milliseconds."""
    return np.einsum("...i,ij->...j", left, right)


def gaps(losses: np.ndarray, joint: np.ndarray, with_correlated: bool = True) -> dict[str, float]:
    """The most that any one seat gains by deviating, when profiles are drawn from `joint`.

    Nash: from the product of the marginals. Coarse correlated: to a fixed action. Correlated: by any map
    from the action that it drew to another. For two seats of constant sum, the duality gap is the sum of
    their Nash gains.

    >>> chicken = -np.array([[[6, 2], [7, 0]], [[6, 7], [2, 0]]])
    >>> found = gaps(chicken, np.array([[2, 1], [1, 0]]) / 4)
    >>> found["correlated_gap"], found["nash_gap"]
    (0.0, 0.1875)
    """
    averages = marginals(joint)
    nash, correlated, coarse = [], [], []
    for seat, tensor in enumerate(losses):
        own, mass = by_seat(tensor - tensor.min(), seat), by_seat(joint, seat)
        others = np.ones(1)
        for average in averages[:seat] + averages[seat + 1 :]:
            others = np.outer(others, average).ravel()
        replies, incurred = _product(others, own), (mass * own).sum()
        nash.append(averages[seat] @ replies - replies.min())
        coarse.append(incurred - _product(mass.sum(axis=1), own).min())
        if with_correlated:
            blocks = np.array_split(mass.T, -(-(own.shape[1] ** 2) // _BLOCK_CELLS))
            correlated.append(incurred - sum(_product(block, own).min(axis=1).sum() for block in blocks))
    found = {"nash_gap": max(nash), "coarse_correlated_gap": max(coarse)}
    if with_correlated:
        found["correlated_gap"] = max(correlated)
    if is_constant_sum(losses):
        found["duality_gap"] = sum(nash)
    return {name: max(0.0, float(gap)) for name, gap in found.items()}
