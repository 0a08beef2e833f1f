import base64
import csv
import io
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import attrs
import pytest
from rich.console import Console

import arena
from arena.analysis.files import OwnFiles
from arena.analysis.report import write_report
from arena.analysis.standings import print_standings
from arena.analysis.text import for_latex
from arena.guarantees import Verdict

HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    "../x",
    "a_b%",
    "$x",
    r"$\bad{$",
    "_first",
    "[red]",
    "[/x]",
    "学习 η",
]


class Page(HTMLParser):
    """The tags, the runs of text, and the text in each figure."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.links, self.figures = set(), [], [], {}
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.tags.add(tag)
        self.links += [found[key] for key in ("src", "href") if key in found]
        if tag == "img":
            drawing = ElementTree.fromstring(base64.b64decode(found["src"].split(",")[1]))
            self.figures[found["alt"]] = [text.text for text in drawing.findall(".//{*}text")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def page_of(run, export=None):
    return Page(write_report(run, export).read_text(encoding="utf-8"))


def printed(run):
    console = Console(file=io.StringIO(), width=200)
    print_standings(run, console)
    return console.file.getvalue()


@pytest.fixture
def hostile(run_of):
    scores = {(player, r"$\bad{$<b>"): [place, place + 0.5] for place, player in enumerate(HOSTILE)}
    return run_of(scores | {("<i>\x1b[2J", r"$\bad{$<b>"): ["player"] * 2})


def test_labels_stay_text_in_the_page_figures_and_exports(hostile, tmp_path):
    page = page_of(hostile, tmp_path / "out")
    assert not page.tags & {"script", "i", "b"}
    assert all(link.startswith(("#", "data:")) for link in page.links)
    for texts in (page.texts, page.figures["Regret against round"], page.figures["Who beats whom"]):
        assert set(HOSTILE) <= set(texts)

    assert {path.name for path in tmp_path.iterdir()} == {"run", "out"}
    with (tmp_path / "out/players.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["Player"] for row in rows[:-1]] == [label.replace("=1", "'=1") for label in HOSTILE]
    assert float(rows[0]["Mean regret (95% low)"]) == pytest.approx(0.25 - 0.25 * 12.7062, abs=1e-4)
    assert r"a\_b\% &" in (tmp_path / "out/players.tex").read_text(encoding="utf-8")
    for name in ("regret", "heat-map", "who-beats-whom"):
        assert (tmp_path / f"out/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_labels_stay_text_in_the_terminal(hostile):
    text = printed(hostile)
    assert all(label in text for label in HOSTILE)
    assert "\x1b" not in text
    assert "Failed: 2 matches" in text


def test_latex_has_no_live_character():
    assert for_latex("η=1") == r"$\eta$=1"
    assert for_latex(r"[a]\b{$~^#&") == r"{[}a{]}\textbackslash{}b\{\$\textasciitilde{}\textasciicircum{}\#\&"


def test_a_narrow_violation_shows_enough_digits(run_of, result, tmp_path):
    verdict = Verdict("regret", "violated", 10.79123, 10.79118, round=37)
    run = run_of([result("a", "x", 4, 15.0, guarantees=[verdict])])
    assert "value 10.79123, bound 10.79118" in printed(run)
    assert {"10.79123", "10.79118"} <= set(page_of(run).texts)


def test_every_broken_entry_of_a_class_is_told_why(run_of, result):
    results = [
        attrs.evolve(result(name, "x", 0, "player"), error=f"player {name!r}, round 3: oops")
        for name in (f"O'Brien ({number}).py" for number in range(40))
    ]
    text = printed(run_of(results))
    assert all(f"by {each.player} (first against x, seed 0): round 3: oops" in text for each in results)


@pytest.mark.slow
def test_an_export_after_a_fix_keeps_no_old_failures(run_of, tmp_path):
    write_report(run_of({("a", "x"): ["player"]}), tmp_path / "marks")
    assert (tmp_path / "marks/failures.csv").exists()
    write_report(run_of({("a", "x"): [1.0]}), tmp_path / "marks")
    assert not list(tmp_path.glob("marks/failures.*"))


def test_violations_and_failures_come_first(run_of, result):
    verdict = Verdict("regret", "violated", 12.0, 10.0, used=1.2, round=37)
    run = run_of([result("a", "x", 4, 15.0, guarantees=[verdict]), result("b", "x", 4, "player")])
    texts = page_of(run).texts
    assert (
        texts.index("seed 4, round 37")
        < texts.index("b broke")
        < texts.index("Players")
        < texts.index("120.0%")
    )
    assert "seed 4, round 37: value 12, bound 10" in printed(run)


def test_a_run_without_regret_shows_loss_and_metrics(run_of, result):
    run = run_of([result("a", "x", 0, None, metrics={"test_accuracy": 0.875, "note": [1], "gap": None})])
    page = page_of(run)
    assert list(page.figures) == ["Cumulative loss against round"]
    assert {"Mean expected loss", "Test accuracy", "0.875"} <= set(page.texts)
    assert "0.875" in printed(run)


def test_a_sweep_of_horizons_gives_exponents(run_of, result):
    run = run_of([result("a", "x", seed, (seed + 1) * t**0.5, t) for t in (1, 100, 400) for seed in (0, 1)])
    page = page_of(run)
    assert page.texts[page.texts.index("1, 100, 400") + 1] == "0.5"
    assert "x, rounds=400" in page.figures["Regret against round"]
    assert "Regret against the horizon" in page.figures


def test_a_run_in_which_all_failed_drops_its_old_plot(run_of):
    write_report(run := run_of({("a", "x"): [1]}))
    assert (run.path / "regret.png").exists()
    failed = run_of({("a", "x"): ["opponent"]})
    assert "x broke" in page_of(failed).texts
    assert "x broke" in printed(failed)
    assert not (run.path / "regret.png").exists()


def test_only_our_own_unchanged_files_are_replaced(tmp_path):
    (tmp_path / "theirs.csv").write_text("theirs")
    (tmp_path / "link.csv").symlink_to(tmp_path / "nowhere")
    for data in (b"old", b"new"):
        names = [OwnFiles(tmp_path).write(name, data).name for name in ("theirs.csv", "link.csv", "ours.csv")]
        assert names == ["theirs.1.csv", "link.1.csv", "ours.csv"]
    assert (tmp_path / "ours.csv").read_text() == "new"
    (tmp_path / "ours.csv").write_text("edited")
    OwnFiles(tmp_path).write("ours.csv", b"newer")
    OwnFiles(tmp_path).remove("theirs.csv")
    assert [(tmp_path / name).read_text() for name in ("theirs.csv", "ours.csv")] == ["theirs", "edited"]


def test_export_keeps_out_of_the_log(run_of):
    run = run_of({("a", "x"): [1]})
    with pytest.raises(arena.InputError, match="break the log"):
        write_report(run, run.path / "rounds" / "figures")


_PROBE = """<iframe src="report.html" width="1200" height="800"></iframe><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  const cells = [...page.querySelectorAll(".heat td")];
  document.title = [
    page.scripts.length, [...page.images].filter(image => !image.naturalWidth).length, page.images.length,
    root.scrollWidth - root.clientWidth, cells.length, cells.filter(td => td.scrollWidth > td.clientWidth).length,
  ];
};
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on PATH")
@pytest.mark.slow
def test_sixty_entrants_in_a_browser(run_of, tmp_path):
    players = [*HOSTILE, "long" * 60, *(f"hedge(eta={n})" for n in range(47))]
    run = run_of(
        {(player, key): [1000.0 * n] * 2 for n, player in enumerate(players) for key in ("x", "<y>")}
    )
    write_report(run)
    (run.path / "probe.html").write_text(_PROBE)
    flags = [
        *(
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ),
        *("--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        "--allow-file-access-from-files",  # so that the probe can measure the page in its frame
    ]
    command = ["chromium", *flags, "--dump-dom", (run.path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    names = ("scripts", "broken images", "images", "overflow", "cells", "clipped cells")
    measured = dict(zip(names, map(int, re.search("<title>(.*)</title>", dom)[1].split(",")), strict=True))
    assert measured == {
        "scripts": 0,
        "broken images": 0,
        "images": 2,
        "overflow": 0,
        "cells": 116,
        "clipped cells": 0,
    }
