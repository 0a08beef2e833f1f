"""Everything that a user's program can name, a line each. `python tests/promises/surface.py` prints it."""

import importlib
import inspect

import attrs
import typer

import arena
from arena import registry
from arena.cli import app
from arena.parameters import parameters_of
from arena.tournament import scenario

MODULES = ["arena", *(f"arena.{name}" for name in ("analysis", "numerics", "plot", "readers", "testing"))]
MODULES += ["arena.testing.strategies"]


def public_names():
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            if not inspect.ismodule(value := getattr(module, name)):
                yield f"{module.__name__}.{name}", value


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty, default=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def python_lines():
    for name, value in public_names():
        if inspect.isfunction(value) or (inspect.isclass(value) and attrs.has(value)):
            yield name + arguments(value)
        else:
            yield name
        if inspect.isclass(value) and issubclass(value, (arena.Player, arena.Opponent, arena.OutputSpace)):
            methods = inspect.getmembers(value, inspect.isfunction)
            own = [(key, method) for key, method in methods if key in vars(value) and key[0] != "_"]
            yield from (f"{name}.{key}{arguments(method)}" for key, method in own)


def command_lines():
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        yield " ".join(["command", name, *("/".join(parameter.opts) for parameter in command.params)])


def scenario_lines():
    yield f"scenario keys {' '.join(scenario._KEYS)}"
    yield f"entrant keys {' '.join(scenario._RESERVED)}"
    for role, catalogue in (("player", registry.players), ("opponent", registry.opponents)):
        for name in sorted(catalogue):
            if catalogue[name].__module__.startswith("arena_plugins"):
                yield f"{role} {name}({', '.join(parameters_of(catalogue[name]))})"


def lines():
    return [*python_lines(), *command_lines(), *scenario_lines()]


if __name__ == "__main__":
    print("\n".join(lines()))
