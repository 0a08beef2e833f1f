"""A program written against a release keeps working, so the public surface changes only on purpose."""

import ast
import importlib.resources
import re
import runpy
from pathlib import Path

import arena

HERE = Path(__file__).parent
surface = runpy.run_path(str(HERE / "surface.py"))


def test_the_surface_is_the_pinned_one():
    """Add to surface.txt what is meant to be public for ever. Take nothing from it that was released."""
    assert surface["lines"]() == (HERE / "surface.txt").read_text(encoding="utf-8").splitlines()


def test_the_reference_has_every_public_name():
    page = (HERE.parents[1] / "docs/python.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(?:arena\.)?(?:\w+\.)*(\w+)[`(]", page))
    assert [name for name, _ in surface["public_names"]() if name.rpartition(".")[2] not in named] == []


def test_type_checkers_see_every_lazy_name():
    tree = ast.parse(Path(arena.__file__).read_text(encoding="utf-8"))
    guarded = next(node for node in tree.body if isinstance(node, ast.If))
    assert {alias.asname for node in guarded.body for alias in node.names} == set(arena.__all__)
    assert (importlib.resources.files("arena") / "py.typed").is_file()
