"""Makes a library's object from what a scenario file can hold: names, tables and lists."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np

import arena


def make(library: str, model: Any, parameters: Mapping[str, Any]) -> Any:
    """`model` is a class, or its name within the library; a table with `class` and parameters; or an object.

    A parameter that is such a table is made too.

    >>> make("sklearn", "linear_model.SGDRegressor", {"alpha": 0.5})
    SGDRegressor(alpha=0.5)
    """
    if isinstance(model, Mapping) and "class" in model:
        own = {name: value for name, value in model.items() if name != "class"}
        return make(library, model["class"], {**own, **parameters})
    if isinstance(model, str):
        model = _class_named(library, model)
    if not inspect.isclass(model):
        if parameters:
            raise arena.InputError(
                "parameters cannot be added to a model that is already made; give its name"
            )
        return model
    arguments = {name: _argument(library, value) for name, value in parameters.items()}
    signature = inspect.signature(model)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise arena.InputError(
            f"{model.__name__}: {error}; it takes {', '.join(signature.parameters)}"
        ) from None
    return model(**arguments)


def _argument(library: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_argument(library, item) for item in value]
    return make(library, value, {}) if isinstance(value, Mapping) and "class" in value else value


def _class_named(library: str, name: str) -> type:
    path = f"{library}.{name.removeprefix(f'{library}.')}"
    try:
        found = pkgutil.resolve_name(path)
    except (AttributeError, ValueError):
        found = None
    # A name can come from a saved player, and must not reach what the library merely imports.
    if not (inspect.isclass(found) and found.__module__.startswith(f"{library}.")):
        raise arena.InputError(
            f'there is no class {path}; give its module too, as in "linear_model.Perceptron"'
        )
    return found


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))
