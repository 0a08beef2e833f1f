"""Runs the blocks of each page in order, in an empty folder. docs/architecture.md gives the conventions."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import pytest

from arena import registry
from arena.parameters import parameters_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHOWN_ONLY = ("text", "json", "csv")
EXEMPT = re.compile(r"\bpip install\b|\buv (run|sync)\b|\bbenchmarks/")


class Block(NamedTuple):
    language: str
    code: str
    line: int
    file: str | None


def blocks_of(text):
    for found in re.finditer(r"(?ms)^```(\w*)\n(.*?)^```$", text):
        before = text[: found.start()]
        named = re.search(r"\b[Aa]s\s`([\w./-]+\.\w+)`:\s*\Z", before)
        yield Block(found[1], found[2], before.count("\n") + 1, named and named[1])


def needs_data(block):
    scenarios = [
        name for name in re.findall(r'arena[ .]run[ ("]+([\w-]+)', block.code) if name in registry.scenarios
    ]
    texts = [block.code, *(registry.scenarios[name].read_text(encoding="utf-8") for name in scenarios)]
    return block.language in ("python", "sh") and re.search(r"""["'= ]data:\w|ARENA_DATA""", "".join(texts))


def run_python(block, page, names):
    known = set(names)
    exec(compile("\n" * block.line + block.code, page, "exec"), names)
    for name in sorted(names.keys() - known):
        if name.startswith("test_") and callable(names[name]):
            names[name]()


def run_commands(block, page):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    lines = [line for line in block.code.replace("\\\n", " ").splitlines() if not EXEMPT.search(line)]
    script = re.sub(
        r"(.*)# exits with (\d).*", r"status=0; \1 || status=$?; test $status = \2", "\n".join(lines)
    )
    done = subprocess.run(
        ["bash", "-exc", script], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    problem = f"{page}:{block.line}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    assert done.returncode == 0, problem
    assert "Traceback" not in done.stderr, problem


def check_scenario(block):
    """Most are fragments, which cannot be played. Their plugins and parameters must exist."""
    table = tomllib.loads(block.code)
    for role in ("player", "opponent"):
        for entry in table.get(f"{role}s", ()):
            entry = {"plugin": entry} if isinstance(entry, str) else entry
            if "*" in entry["plugin"]:
                continue
            accepted = parameters_of(registry.load(role, entry["plugin"]))
            if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
                given = {*entry, *entry.get("sweep", ()), *entry.get("params", ())}
                assert given - {"plugin", "label", "sweep", "params", *accepted} == set()


def run_page(page):
    names = {"__name__": "__main__"}
    for block in blocks_of(page.read_text(encoding="utf-8")):
        if needs_data(block) and "ARENA_DATA" not in os.environ:
            pytest.skip(f"from line {block.line} on, it needs ARENA_DATA")
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.code, encoding="utf-8")
        if block.language == "python":
            run_python(block, page, names)
        elif block.language == "sh":
            run_commands(block, page)
        elif block.language == "toml":
            check_scenario(block)
        else:
            assert block.language in SHOWN_ONLY, f"{page}:{block.line}: mark it python, sh, toml or text"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        run_page(page)
    finally:
        plt.close("all")


@pytest.mark.parametrize(
    "text",
    [
        "```python\nx = 1\n```\n```python\ndef test_it():\n    assert x == 2\n```",
        "As `a.txt`:\n\n```text\nright\n```\n```sh\ngrep wrong a.txt\ngrep right a.txt\n```",
        "```sh\ntrue  # exits with 1\n```",
        '```toml\n[[players]]\nplugin = "hedge"\nsweep.etta = [1]\n```',
        "```\narena list\n```",
    ],
)
def test_a_wrong_page_fails(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(text, encoding="utf-8")
    with pytest.raises(AssertionError):
        run_page(Path("page.md"))
