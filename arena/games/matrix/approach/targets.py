"""Closed convex sets, each known by its nearest-point map."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from arena.errors import InputError, unknown
from arena.parameters import convert_all, parameters_of

Projection = Callable[[np.ndarray], np.ndarray]


def projection(target: Any, dimensions: int) -> Projection:
    """The map of a `target` table: a box, a ball or an intersection of half-spaces.

    >>> projection({"normals": [[1, 1]], "offsets": [1]}, 2)(np.array([3.0, 1.0])).round(9).tolist()
    [1.5, -0.5]
    """
    shapes = {key: shape for shape in (_box, _ball, _polyhedron) for key in list(parameters_of(shape))[1:]}
    if not isinstance(target, Mapping) or not target:
        raise InputError(
            "`target` must be a table with `low` or `high`, with `centre` and `radius`, or with `normals` and `offsets`"
        )
    if (first := next(iter(target))) not in shapes:
        raise InputError(unknown("key of `target`", first, shapes))
    shape: Callable[..., Projection] = shapes[first]
    return shape(**convert_all(shape, {**target, "dimensions": dimensions}, Path(), "key of `target`"))


def _vector(key: str, values: list[float], length: int, may_be_infinite: bool = False) -> np.ndarray:
    if len(values) != length:
        raise InputError(f"`target.{key}` has {len(values)} numbers, and needs {length}")
    if not (may_be_infinite or np.isfinite(values).all()):
        raise InputError(f"`target.{key}` must be finite")
    return np.array(values)


def _box(dimensions: int, low: list[float] | None = None, high: list[float] | None = None) -> Projection:
    least = np.full(dimensions, -np.inf) if low is None else _vector("low", low, dimensions, True)
    most = np.full(dimensions, np.inf) if high is None else _vector("high", high, dimensions, True)
    if ((least > most) | (least == np.inf) | (most == -np.inf)).any():
        raise InputError("`target` is empty: no number lies between `low` and `high`")
    return lambda point: np.minimum(np.maximum(point, least), most)


def _ball(dimensions: int, centre: list[float], radius: float) -> Projection:
    middle = _vector("centre", centre, dimensions)
    if radius < 0:
        raise InputError(f"`target.radius` must be at least 0, not {radius}")

    def project(point: np.ndarray) -> np.ndarray:
        length = np.linalg.norm(point - middle)
        return point if length <= radius else middle + (point - middle) * (radius / length)

    return project


def _polyhedron(dimensions: int, normals: list[list[float]], offsets: list[float]) -> Projection:
    """{x: normals @ x <= offsets}. Lawson and Hanson turn the least step into it into non-negative least squares."""
    from scipy.optimize import nnls

    faces = np.array([_vector("normals", normal, dimensions) for normal in normals]).reshape(-1, dimensions)
    lengths = np.linalg.norm(faces, axis=1)
    if not len(faces) or not lengths.all():
        raise InputError("`target.normals` needs at least one normal, and none may be zero")
    faces, limits = faces / lengths[:, None], _vector("offsets", offsets, len(faces)) / lengths
    wanted = np.eye(dimensions + 1)[-1]

    def project(point: np.ndarray) -> np.ndarray:
        excess = faces @ point - limits
        if (scale := excess.max()) <= 1e-14 * np.abs(point).max():
            return point
        system = np.vstack([-faces.T, excess / scale])
        residual = system @ nnls(system, wanted)[0] - wanted
        if residual[-1] > -1e-12:
            raise InputError("`target` is empty: its half-spaces have no point in common")
        return point - scale * residual[:-1] / residual[-1]

    return project
