"""`arena show`: one plugin's rule, guarantees and parameters, or one scenario's file."""

import json
from typing import Annotated, Any

import typer

from arena.cli import output
from arena.errors import InputError, unknown


def command(name: Annotated[str, typer.Argument(help="A name from `arena list`, or file.py:Class.")]) -> None:
    """Show a plugin's rule, guarantees, paper and parameters, or a scenario's file."""
    from arena import registry
    from arena.analysis.catalogue import CATALOGUES, describe_entry, describe_plugin

    pages = [_page(found.role, describe_entry(found, name)) for found in CATALOGUES if name in found]
    if not pages and (":" in name or name.endswith(".py")):
        from arena.testing.checker import roles_of

        (role,) = roles_of(name)
        pages = [_page(role, describe_plugin(name, registry.load(role, name)))]
    if not pages:
        known = {known for catalogue in CATALOGUES for known in catalogue}
        raise InputError("; ".join([unknown("plugin or scenario", name, known), *registry.problems()]))
    print(output.printable("\n\n".join(pages)), file=output.answer())


def _page(role: str, entry: dict[str, Any]) -> str:
    if role == "scenario":
        return entry["description"].rstrip()
    title = f"{entry['name']}: {role}" + (f" of the game `{entry['kind']}`" if role != "game" else "")
    lines = [
        title + (f" ({', '.join(entry['traits'])})" if entry["traits"] else ""),
        "",
        *([entry["description"], ""] if entry["description"] else []),
    ]
    lines.append("Parameters:" if entry["parameters"] else "Parameters: none")
    width = max((len(parameter["name"]) for parameter in entry["parameters"]), default=0)
    for parameter in entry["parameters"]:
        default = (
            "optional" if parameter["default"] is None else f"default {json.dumps(parameter['default'])}"
        )
        lines.append(
            f"  {parameter['name']:<{width}}  {parameter['type']}; {'required' if parameter['required'] else default}"
        )
    return "\n".join(lines)
