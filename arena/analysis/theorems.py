"""What became of each guarantee, over the seeds of each cell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import attrs

from arena.analysis.study import Cell, Study
from arena.engine.over_seeds import judge
from arena.guarantees import Verdict

STATUSES = ("violated", "held", "undecided", "not-applicable")


@attrs.frozen
class Finding:
    """One guarantee in one cell. `verdict` is from the match that tells most, which had `seed`.

    A guarantee that must hold in every match is violated if one match violates it, and `used` is the
    largest share of the bound in any round. The other kinds are judged over the seeds together; `value`
    and `bound` are then means at the horizon, or in the round that refutes them, `used` is their ratio,
    and `seed` is None.
    """

    cell: Cell
    verdict: Verdict
    status: str
    value: float | None
    bound: float | None
    used: float | None
    seed: int | None

    @property
    def owner(self) -> str:
        return self.cell.player if self.verdict.role == "player" else self.cell.setting.opponent


def findings_of(study: Study) -> list[Finding]:
    return [finding for cell in study.cells for finding in _findings(cell)]


def _findings(cell: Cell) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[tuple[Verdict, int]]] = defaultdict(list)
    for result in cell.finished:
        for verdict in result.guarantees:
            groups[verdict.role, verdict.name].append((verdict, result.seed))
    for group in groups.values():
        verdicts = [verdict for verdict, _ in group]
        if verdicts[0].holds == "always":
            verdict, seed = min(
                group, key=lambda pair: (STATUSES.index(pair[0].status), -(pair[0].used or 0))
            )
            used = None if verdict.status == "not-applicable" else verdict.used
            yield Finding(cell, verdict, verdict.status, verdict.value, verdict.bound, used, seed)
            continue
        judged = judge(verdicts)
        verdict = next((verdict for verdict in verdicts if verdict.reason), verdicts[0])
        value, bound = judged["value"], judged["bound"]
        if judged["status"] == "violated":
            verdict = attrs.evolve(verdict, round=judged["round"] or cell.finished[0].rounds)
        lesser, greater = (bound, value) if verdict.lower else (value, bound)
        used = lesser / greater if greater is not None and greater > 0 else None
        yield Finding(cell, verdict, judged["status"], value, bound, used, None)


def mean_bound(cell: Cell) -> float | None:
    """Of the player's guarantee named `regret`, at the horizon. A violation keeps another round's bound."""
    verdicts = [
        v for result in cell.finished for v in result.guarantees if (v.role, v.name) == ("player", "regret")
    ]
    bounds = [v.bound for v in verdicts if v.bound is not None and v.status != "violated"]
    return sum(bounds) / len(bounds) if bounds and len(bounds) == len(verdicts) else None


def most_used(findings: Iterable[Finding]) -> float | None:
    return max((finding.used for finding in findings if finding.used is not None), default=None)


def tally(findings: Iterable[Finding | Verdict]) -> str:
    """Such as "1 violated, 3 held"."""
    counts = Counter(finding.status for finding in findings)
    return ", ".join(
        f"{counts[status]:,} {status.replace('-', ' ')}" for status in STATUSES if counts[status]
    )
