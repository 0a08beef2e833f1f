"""`arena new`: start a plugin package."""

import keyword
import re
import shlex
import string
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import output
from arena.errors import InputError

_TEMPLATE = Path(__file__).with_name("template")
_PLACES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "gitignore": ".gitignore",
    "__init__.py": "src/$module/__init__.py",
    "player.py": "src/$module/player.py",
    "opponent.py": "src/$module/opponent.py",
    "test_plugins.py": "tests/test_plugins.py",
}


def command(
    name: Annotated[Path, typer.Argument(help="The package's name, which is also its new folder.")],
) -> None:
    """Start a plugin package with a player, an opponent and tests."""
    names = _names(name.resolve().name)
    if name.exists() and not (name.is_dir() and not any(name.iterdir())):
        raise InputError(f"{name} exists and is not an empty folder; choose another name")
    for source, place in _PLACES.items():
        path = name / string.Template(place).substitute(names)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (_TEMPLATE / f"{source}.in").read_text(encoding="utf-8")
        path.write_text(string.Template(text).substitute(names), encoding="utf-8")
    steps = [
        f"cd {shlex.quote(str(name))}",
        'pip install -e ".[test]"',
        "pytest",
        f"arena check {names['name']}-player",
    ]
    print(output.printable("\n  ".join([f"Wrote {name}. Next:", *steps])), file=output.answer())


def _names(given: str) -> dict[str, str]:
    """The distribution's name and its module's.

    >>> _names("My Learners")
    {'name': 'my-learners', 'module': 'my_learners'}
    """
    import importlib.util

    name = re.sub(r"[-_. ]+", "-", given).lower()
    module = name.replace("-", "_")
    if not re.fullmatch(r"[a-z]([a-z0-9-]*[a-z0-9])?", name) or keyword.iskeyword(module):
        raise InputError(f"{given!r} cannot name a package: use a letter, then letters, digits and hyphens")
    spec = importlib.util.find_spec(module)
    if module in sys.stdlib_module_names or name == "regret-arena" or (spec and spec.origin):
        raise InputError(f"Python already has a package named {module!r}; choose another name")
    return {"name": name, "module": module}
