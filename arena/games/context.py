"""Side information: what the opponent shows before the player acts."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.machine import compiled


def _absent(dtype: type, dimensions: int = 1) -> Any:
    empty: np.ndarray = np.zeros((0,) * dimensions, dtype)
    empty.flags.writeable = False
    return attrs.field(default=empty)


@compiled
@attrs.define(kw_only=True, eq=False)
class Context:
    """Each field is an array, empty where absent. Those of round 1 set the shapes for the whole match.

    - `advice`: each expert's forecast or label; NaN for one that sleeps.
    - `awake`: which actions or experts may be played this round.
    - `features`, `graph`, `hint`, `task`: passed to the player as they are.
    """

    features: np.ndarray = _absent(float)
    advice: np.ndarray = _absent(float)
    awake: np.ndarray = _absent(bool)
    graph: np.ndarray = _absent(bool, 2)
    hint: np.ndarray = _absent(float)
    task: np.ndarray = _absent(np.int64)


class _Shown(NamedTuple):
    features: Any
    advice: Any
    awake: Any
    graph: Any
    hint: Any
    task: Any


def _show(
    features: Any = None,
    advice: Any = None,
    awake: Any = None,
    graph: Any = None,
    hint: Any = None,
    task: Any = None,
) -> _Shown:
    return _Shown(features, advice, awake, graph, hint, task)


# Compiled code cannot make an object, so there `Context(...)` makes a tuple with the same fields.
Context.__machine_form__ = _show  # type: ignore[attr-defined]
