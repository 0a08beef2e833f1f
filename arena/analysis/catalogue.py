"""Describes what is registered, from the plugins' own docstrings and signatures."""

import inspect
import re
from typing import Any

import attrs

from arena import registry
from arena.engine.result import jsonable
from arena.errors import InputError
from arena.parameters import describe, parameters_of

CATALOGUES = (registry.players, registry.opponents, registry.games, registry.scenarios)
_TRAITS = ("deterministic", "oblivious", "samples", "scale_free")


def describe_plugin(name: str, maker: Any) -> dict[str, Any]:
    """`description` is the docstring without its examples."""
    paragraphs = inspect.cleandoc(maker.__doc__ or "").split("\n\n")
    description = "\n\n".join(paragraph for paragraph in paragraphs if not paragraph.startswith(">>>"))
    traits = [trait for trait in _TRAITS if getattr(maker, trait, False) is True]
    if isinstance(feedback := getattr(maker, "feedback", None), str):
        traits.append(f"needs {feedback} feedback")
    if "__arena_compiled__" in vars(maker):
        traits.append("compiled")
    return {
        "name": name,
        "kind": getattr(maker, "kind", None),
        "summary": " ".join(paragraphs[0].split()),
        "description": description,
        "traits": traits,
        "parameters": [_describe_parameter(parameter) for parameter in parameters_of(maker).values()],
    }


def _describe_parameter(parameter: inspect.Parameter) -> dict[str, Any]:
    has_default = parameter.default is not parameter.empty and parameter.default is not attrs.NOTHING
    return {
        "name": parameter.name,
        "type": describe(parameter.annotation),
        "required": parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD,
        "default": jsonable(parameter.default) if has_default else None,
    }


def describe_entry(catalogue: registry.Catalogue, name: str) -> dict[str, Any]:
    if catalogue.role != "scenario":
        return describe_plugin(name, catalogue[name])
    text = catalogue[name].read_text(encoding="utf-8")
    opening = re.match(r"(#.*\n)*", text)
    comment = " ".join(re.sub(r"(?m)^#", "", opening[0] if opening else "").split())
    return {"name": name, "summary": re.split(r"(?<=\.) (?=[A-Z])", comment)[0], "description": text}


def describe_all() -> dict[str, Any]:
    """Every entry that loads, by role, and under `problems` the reason for each that does not."""
    found: dict[str, Any] = {f"{catalogue.role}s": [] for catalogue in CATALOGUES}
    problems = registry.problems()
    for catalogue in CATALOGUES:
        for name in catalogue:
            try:
                found[f"{catalogue.role}s"].append(describe_entry(catalogue, name))
            except (InputError, OSError) as error:
                if not any(str(error).startswith(known) for known in problems):
                    problems.append(f"the {catalogue.role} {name!r}: {error}")
    return {**found, "problems": problems}
