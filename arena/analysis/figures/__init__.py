"""The report's figures, a module each. A module here is found by being here.

It defines `figures(study)`, which yields a `Chart` or a `Table` for each thing that it has to show, and
nothing for a run that lacks what it needs. Modules appear in the order of their `ORDER`, by default 50.
Every report imports every module, so import anything heavy only once there is something to draw.
"""

import importlib
import pkgutil
from collections.abc import Iterator

from arena.analysis.drawing import Chart
from arena.analysis.study import Study
from arena.analysis.tables import Table


def all_figures(study: Study) -> Iterator[Chart | Table]:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    for module in sorted(modules, key=lambda module: getattr(module, "ORDER", 50)):
        yield from module.figures(study)
