"""How a run and a match display in a notebook."""

from typing import Any

from arena.analysis import summaries
from arena.analysis.drawing import house_style
from arena.analysis.figures import regret
from arena.analysis.report import templates
from arena.analysis.standings import meaning_of_score, standings_table
from arena.analysis.study import Study
from arena.analysis.theorems import findings_of


def to_html(source: Any) -> str:
    """The standings of a run, or the numbers of a match; anything that went wrong; and the first curves."""
    study = Study.of(source)
    findings = findings_of(study)
    if len(study.finished) == len(study.results) == 1:
        tables = [summaries.regrets_table(study, findings), summaries.metrics_table(study)]
        tables.append(summaries.theorems_table(findings))
    else:
        tables = [standings_table(study, findings)]
    tables += [summaries.violations_table(findings), summaries.failures_table(study)]
    with house_style():
        chart = next(regret.figures(study), None)
    return (
        templates()
        .get_template("notebook.html")
        .render(
            tables=[table for table in tables if table and table.rows],
            chart=chart,
            missing=study.run.missing,
            meaning=meaning_of_score(study),
        )
    )
