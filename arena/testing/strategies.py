"""Hypothesis strategies for `arena.testing.assert_holds`. A size is a number, or a strategy for one."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from arena.games.actions.protocol import ActionOpponent
from arena.games.prediction.protocol import PredictionOpponent
from arena.testing.search import plans
from arena.testing.search.tactician import AdviceScript, AdviceTactician, LossScript, Tactician

__all__ = ["advice", "loss_sequences", "matrices", "opponents"]
Size = int | st.SearchStrategy[int]
_FEW, _MANY = st.integers(1, 6), st.integers(1, 100)
_FRACTIONS = st.floats(0, 1, allow_subnormal=False)
_CELLS = st.sampled_from([0.0, 1.0, 0.5]) | _FRACTIONS


def _size(draw: st.DrawFn, size: Size) -> int:
    return draw(size) if isinstance(size, st.SearchStrategy) else size


def _rows(cells: st.SearchStrategy[float], columns: int, least: int, most: int) -> st.SearchStrategy[Any]:
    return st.lists(st.lists(cells, min_size=columns, max_size=columns), min_size=least, max_size=most)


def _table(draw: st.DrawFn, cells: st.SearchStrategy[float], columns: int, rounds: int) -> np.ndarray:
    """Passages that each repeat a short motif. Independent cells would almost never hurt a learner."""
    table, starts = np.empty((rounds, columns)), draw(st.lists(st.integers(0, rounds - 1), max_size=4))
    for start in sorted({0, *starts}):
        table[start:] = np.resize(draw(_rows(cells, columns, 1, 4)), (rounds - start, columns))
    return table


@st.composite
def loss_sequences(draw: st.DrawFn, actions: Size = _FEW, rounds: Size = _MANY) -> ActionOpponent:
    """Opponents that replay losses in [0, 1]. `data` is the table, with a row a round."""
    return LossScript(_table(draw, _CELLS, _size(draw, actions), _size(draw, rounds)))


@st.composite
def advice(
    draw: st.DrawFn, experts: Size = _FEW, rounds: Size = _MANY, labels: bool = True
) -> PredictionOpponent:
    """Opponents that replay advice and outcomes: the labels -1 and 1, or else numbers in [0, 1].

    `data` is the table, with the outcome in its last column. For numbers, set the game's `loss`.
    """
    cells = st.sampled_from([1.0, -1.0]) if labels else _CELLS
    return AdviceScript(_table(draw, cells, _size(draw, experts) + 1, _size(draw, rounds)))


@st.composite
def matrices(draw: st.DrawFn, rows: Size = _FEW, columns: Size = _FEW) -> np.ndarray:
    """Loss matrices with entries in [0, 1], for the game's key `matrix`. Ties and equal rows are common."""
    count = _size(draw, rows)
    return np.array(draw(_rows(_CELLS, _size(draw, columns), count, count)))


def opponents(kind: str = "actions") -> st.SearchStrategy[Any]:
    """Adaptive opponents for the game "actions" or "prediction", of any size. Each follows a few tactics in turn."""
    maker = {"actions": Tactician, "prediction": AdviceTactician}[kind]
    phases = st.builds(
        plans.Phase,
        tactic=st.sampled_from(plans.TACTICS),
        length=st.floats(0.01, 1),
        size=st.sampled_from([1.0, plans.ONE, 0.5]),
        first=st.floats(0, plans.LAST),
        period=st.just(1) | st.integers(1, 30),
        high=st.just(1.0) | _FRACTIONS,
        low=st.just(0.0),
        edge=st.sampled_from([0.0, 0.1]),
        chance=st.just(0.5),
    )
    return st.lists(phases, min_size=1, max_size=4).map(maker)
