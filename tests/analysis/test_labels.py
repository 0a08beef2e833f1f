"""Labels from templates, with mathematics, and in other scripts."""

import io
import warnings

import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

import arena
from arena.analysis import lettering
from arena.analysis.figures import regret
from arena.analysis.study import Study
from arena.analysis.text import for_latex, mathematics
from arena.tournament.scenario import read_scenario


def labels(label, **sweep):
    entry = {"plugin": "hedge", "label": label, "sweep": sweep}
    return [spec.label for spec in read_scenario({"players": [entry], "opponents": ["bernoulli"]}).players]


def test_a_template_places_swept_values_and_leaves_other_braces():
    assert labels(r"$\eta_{t} = {eta:.2f}$", eta=[0.5, 2]) == [r"$\eta_{t} = 0.50$", r"$\eta_{t} = 2.00$"]
    assert labels("$10^{{k}}$", k=[3], on=[True]) == ["$10^{3}$(on=true)"]
    assert labels("h", eta=[1]) == ["h(eta=1)"]
    with pytest.raises(arena.InputError, match=r"cannot show 'auto' as \{eta:\.2f\}"):
        labels("{eta:.2f}", eta=["auto"])
    with pytest.raises(arena.InputError, match="two players have the label"):
        labels("{eta:.0f}", eta=[0.1, 0.2])


def legend_of(run, **options):
    ax = arena.plot.regret(run, ax=Figure().subplots(), **options)
    ax.figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_formulas_are_typeset_only_on_request(run_of, caplog):
    run = run_of({(label, "x"): [1] for label in (r"$\eta_t$ for $5", r"$\nosuch{$")})
    assert legend_of(run, math=True) == [r"$\eta_t$ for \$5", r"\$\nosuch{\$"]
    assert "cannot typeset" in caplog.text
    assert legend_of(run) == [r"\$\eta_t\$ for \$5", r"\$\nosuch{\$"]
    with mathematics(True):
        assert for_latex(r"a_b $\eta_t$ 5%") == r"a\_b $\eta_t$ 5\%"
    assert for_latex("$x$") == r"\$x\$"


def test_latex_gets_commands_for_symbols_and_no_formula_breaks_its_row():
    assert for_latex("Δ ≤ √T") == r"$\Delta$ $\leq$ $\surd$T"
    with mathematics(True):
        assert for_latex(r"$ηt < 5%$ $a \& b$") == r"$\eta t < 5\%$ $a \& b$"


def test_an_installed_cjk_font_is_used(run_of, caplog):
    files = (file for file in font_manager.findSystemFonts() if "emoji" not in file.lower())
    if not any(font_manager.get_font(file).get_char_index(ord("学")) for file in files):
        pytest.skip("needs a CJK font")
    run = run_of({("学习", "对手"): [1], (r"学习 $\eta$", "对手"): [2]})
    with mathematics(True):
        (chart,) = regret.figures(Study(run))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Matplotlib warns of each missing glyph
        for figure in (chart.figure, arena.plot.regret(run, ax=Figure().subplots()).figure):
            figure.savefig(io.BytesIO(), format="png")
    assert "glyph" not in caplog.text  # beside a formula it logs them instead


def test_a_character_that_no_font_has_is_reported_once(run_of, caplog, monkeypatch):
    monkeypatch.setattr(lettering, "_family_with", lambda character: None)
    lettering._warn_of_boxes.cache_clear()
    list(regret.figures(Study(run_of({("学习", "对手"): [1]}))))
    assert caplog.text.count("show boxes") == 1
