"""`arena check`: the stages of a check, in order."""

import itertools
import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena import registry
from arena.errors import InputError, LoadError, MatchError
from arena.plugin import Opponent, runs_compiled
from arena.testing import betting, explain, hints, replay
from arena.testing.attempts import Closest, Search, key_of
from arena.testing.budget import Budget, check_budget, round_price
from arena.testing.conformance import CHECKS, Fault, Unchecked
from arena.testing.exact.refutation import refute_by_enumeration
from arena.testing.lineup import Lineup
from arena.testing.report import Finding, Report, counted, joined
from arena.testing.search import stages
from arena.testing.shrinking import shrink
from arena.testing.stall import stopping_stalls
from arena.testing.trial import Trial
from arena.testing.variants import variants

BUDGET = 15.0


class NothingToCheck(InputError):
    pass


def check(
    plugin: Any,
    parameters: Mapping[str, Any] | None = None,
    *,
    game: Mapping[str, Any] | None = None,
    against: Sequence[Any] = (),
    budget: float = BUDGET,
    seed: int = 0,
    save: str | Path | None = None,
) -> Report:
    """Check a player's or an opponent's conformance, and then its guarantees.

    `plugin` is a name, "file.py:Class", a class or an instance. A class without `parameters` is tried with
    its defaults, its `examples`, and each of its choices and switches. `game` fixes game settings, and
    `against` the rivals. `budget` is in seconds of work. A counterexample is saved under the folder `save`.
    A name that both a player and an opponent have stands for each of them that the other arguments suit.
    """
    reports, refusals = [], []
    for role in roles_of(plugin):
        with tempfile.TemporaryDirectory() as folder, stopping_stalls():
            try:
                lineup = Lineup(variants(role, plugin, parameters, Path(folder)), Path(folder), game, against)
                checker = Checker(lineup, budget, seed, save)
            except InputError as error:
                refusals.append(error)
                continue
            checker.conformance()
            checker.guarantees()
            reports.append(checker.report())
    if not reports:
        raise refusals[0]
    return reports[0] if len(reports) == 1 else joined(reports)


def roles_of(plugin: Any) -> list[str]:
    """One role, or both for a name that a player and an opponent share."""
    if isinstance(plugin, str):
        if ":" not in plugin and not registry.split_path(plugin):
            names = plugin, plugin.strip().lower().replace("_", "-")
            catalogues = registry.players, registry.opponents
            return [found.role for found in catalogues if any(name in found for name in names)] or ["player"]
        try:
            plugin = registry.load("player", plugin)
        except LoadError as error:
            if "defines 0 players" not in str(error):
                raise
            plugin = registry.load("opponent", plugin)
    cls = plugin if isinstance(plugin, type) else type(plugin)
    return ["opponent" if issubclass(cls, Opponent) else "player"]


class Checker:
    """With `rounds`, every match has that horizon. With `keeps_rounds`, so has a shrunk counterexample."""

    def __init__(
        self,
        lineup: Lineup,
        budget: float,
        seed: int,
        save: str | Path | None,
        rounds: int | None = None,
        keeps_rounds: bool = False,
    ) -> None:
        check_budget(budget, seed)
        if rounds is not None and rounds < 1:
            raise InputError(f"`rounds` must be at least 1, not {rounds}")
        self.lineup, self.budget, self.save, self.rounds = lineup, budget, save, rounds
        self.keeps_rounds = keeps_rounds
        self.rng = np.random.default_rng(seed)
        self.fresh_seeds = itertools.count(2**31 + int(self.rng.integers(2**40)))  # the search's are smaller
        self.search = Search()
        self.findings: dict[str, Finding] = {}
        self.broken: Finding | None = None
        if not next(lineup.pairings(np.random.default_rng(0), [rounds or 2]), None):
            reason = lineup.refusals[0] if lineup.refusals else f"no rival is registered for `{lineup.kind}`"
            raise NothingToCheck(f"nothing can be checked: {reason}. Name a rival, or give game settings")

    def conformance(self) -> None:
        lineup, search = self.lineup, self.search
        few = max(len(lineup.subjects), 2 if self.budget < 5 else 6)
        short = min(lineup.trials.horizons[0], 12 if self.budget < 5 else 30)
        pairings = itertools.islice(lineup.pairings(self.rng, [short]), 8 * few)
        playable = (trial for trial in pairings if not self._has_foul() and search.attempt(trial, Budget(1)))
        trials = list(itertools.islice(playable, 3 * few))
        if trials and not self._has_foul():
            self._run_checks(trials[:few], trials[few:])
        self._close("legal moves")
        if self._is_over():
            return
        before = search.matches
        reached: dict[str, Any] = {}
        for horizon, extra in (
            (1, None),
            (1, lineup.trials.smallest),
            (short, lineup.trials.smallest),
            (2, None),
        ):
            for trial in itertools.islice(lineup.pairings(self.rng, [horizon], extra), few):
                if search.attempt(trial, Budget(1)):  # the user's settings may rule the smallest out
                    game = trial.pairing.game
                    reached |= {
                        k: v
                        for k, v in lineup.trials.smallest.items()
                        if np.array_equal(v, np.asarray(getattr(game, k, v)))
                    }
        smallest = "".join(f"{key} = {value}, " for key, value in reached.items())
        self._close("smallest games", f"{search.matches - before} matches with {smallest}rounds = 1 or 2")

    def _run_checks(self, trials: list[Trial], others: list[Trial]) -> None:
        for each in (*CHECKS, *self.lineup.trials.conformance_checks()):
            try:
                if detail := each.check(trials, others):
                    self.findings[each.name] = Finding(each.name, "passed", detail)
            except Unchecked as reason:
                self.findings[each.name] = Finding(each.name, "unchecked", str(reason))
            except Fault as fault:
                self.findings[each.name] = Finding(
                    each.name, "failed", str(fault), str(fault.trial), each.hint
                )
                if each.name == "same seed, same play":
                    return  # the other checks compare matches, and would fail for this reason alone
            except MatchError as error:
                if error.role in (self.lineup.role, "game"):
                    name = hints.GAME_STAGE if error.role == "game" else each.name
                    hint = hints.GAME if error.role == "game" else each.hint
                    self.findings[name] = Finding(name, "failed", str(error), None, hint)

    def guarantees(self) -> None:
        lineup, search, budget = self.lineup, self.search, self.budget
        if self._is_over():
            return
        can_search = any(stages.tables_for(lineup, subject) for subject in lineup.subjects)
        if lineup.obstacle and not can_search:
            self.findings["search"] = Finding("search", "unchecked", lineup.obstacle)
        self._meet_rivals(Budget(budget * (0.1 if can_search else 0.4)), Budget(budget * 0.4))
        stages.vary_the_closest(search, lineup, Budget(budget * 0.05), self.rounds)
        refute_by_enumeration(search, lineup, budget * 0.3, self.rounds)
        self._bet(budget * 0.1)
        if can_search and not search.failure:
            stages.search_sizes(
                search, lineup, budget * (0.55 if search.closest else 0.1), self.rng, self.rounds
            )
        self._bet(budget * 0.2)
        self._close("legal moves")
        if not self.rounds and not self._is_over():
            search.longest = 0
            if not stages.play_long(search, lineup, budget * 0.35, self.rng):
                self._play_long_with_rivals(budget * 0.3)
            self._close("long runs", f"up to {search.longest:,} rounds" if search.longest else None)
        self._bet(budget * 0.4, is_last=True)
        self._close("legal moves")

    def _meet_rivals(self, usual: Budget, extra: Budget) -> None:
        """The `extra` work is spent only while no rival has met some guarantee's assumptions."""
        lineup, search = self.lineup, self.search
        for trial in lineup.pairings(self.rng, [self.rounds] if self.rounds else lineup.trials.horizons):
            is_unmet = any(not closest.matches for closest in self._theorems())
            if not search.can_spend(budget := extra if is_unmet and not usual else usual):
                break
            search.attempt(trial, budget)

    def _theorems(self) -> list[Closest]:
        """A theorem's name follows the comparator. One that was met under any name is not listed as unmet."""
        seen = self.search.closest.values()
        met = {each.verdict.statement for each in seen if each.matches} - {""}
        return [each for each in seen if each.matches or each.verdict.statement not in met]

    def _bet(self, work: float, is_last: bool = False) -> None:
        """Test the bounds that one match cannot refute. Before the last look, only those that seem false."""
        on_average = [closest for closest in self.search.closest.values() if closest.suspects]
        for closest in sorted(on_average, key=lambda closest: -closest.suspicion):
            if not self._is_over() and (is_last or closest.suspicion > 1.25):
                share = 1 / math.sqrt(len(on_average)) if closest.suspicion > 0.9 else 0.2 / len(on_average)
                betting.judge(self.search, closest, Budget(work * share), self.fresh_seeds)

    def _play_long_with_rivals(self, work: float) -> None:
        lineup, matches = self.lineup, 1 if self.budget < 5 else 4
        is_compiled = runs_compiled(lineup.plugin) and self.budget >= 5
        affordable = work / matches / round_price(is_compiled) / lineup.trials.effort
        rounds = max(lineup.trials.horizons[-1], min(lineup.trials.longest, int(affordable)))
        for trial in itertools.islice(lineup.pairings(self.rng, [rounds]), matches):
            if not self.search.failure:
                self.search.attempt(trial.but(compiles_rival=is_compiled), Budget(work / matches))

    def _has_foul(self) -> bool:
        return bool(self.search.failure and not self.search.failure.verdict)

    def _is_over(self) -> bool:
        return bool(self.search.failure) or any(found.status == "failed" for found in self.findings.values())

    def _close(self, stage: str, detail: str | None = None) -> None:
        """End a stage. An illegal move or a crash is reported under the name of the stage that found it."""
        if self.search.failure and self._has_foul() and not self.broken:
            stage = hints.GAME_STAGE if self.search.failure.is_games_fault else stage
            self.findings[stage] = self.broken = self._explain(stage)
        elif detail and not self.search.failure:
            self.findings[stage] = Finding(stage, "passed", detail)

    def _explain(self, name: str) -> Finding:
        failure = self.search.failure
        assert failure
        tables: list[Any] = []
        for moves, _ in stages.tables_for(self.lineup, failure.trial.subject):
            if (form := attrs.evolve(moves, settings={})) not in tables:  # the failure has its own settings
                tables.append(form)
        work = min(3.0, max(0.3, self.budget / 6))
        example = shrink(failure, tables, work, self.lineup.chosen, self.keeps_rounds)
        shrunk, curves = example.failure, explain.curves_of(example.failure)
        saved = replay.save(example, curves, Path(self.save)) if self.save else replay.Saved()
        return Finding(
            name,
            "failed",
            shrunk.message,
            str(shrunk.trial),
            hints.hint_for(shrunk, name),
            moves=explain.lines_of(example, curves, tables),
            **saved._asdict(),
        )

    def _finding(self, closest: Closest) -> Finding:
        verdict, failure = closest.verdict, self.search.failure
        if closest.exact_mean and closest.exact_mean[0] > (closest.share or 0.0):
            closest.share, closest.trial = closest.exact_mean
        if failure and failure.verdict and key_of(failure.verdict) == key_of(verdict):
            found = self._explain(verdict.name)
        elif not closest.matches and "are numbers" in (verdict.reason or ""):
            found = Finding(
                verdict.name, "failed", "its value or its bound is NaN in every trial", mend=hints.BOUND
            )
        elif not closest.matches:
            found = Finding(verdict.name, "unchecked", f"no trial met its assumption: {verdict.reason}")
        elif self._is_over():
            found = Finding(verdict.name, "unchecked", "the check stopped at the failure")
        else:
            how = "held" if verdict.holds == "always" else "was not refuted"
            detail = f"{how} in {counted(closest.matches)}"
            if closest.share is not None:
                detail += (
                    f"; closest {'approach' if verdict.holds == 'always' else 'mean'} {closest.share:.1%}"
                )
                if verdict.holds == "expectation" and closest.share > 1:
                    detail += ", which may be chance: a larger budget can tell"
            found = Finding(verdict.name, "passed", detail, str(closest.trial) if closest.trial else None)
        share = closest.share if closest.share is not None and math.isfinite(closest.share) else None
        return attrs.evolve(found, statement=verdict.statement, holds=verdict.holds, share=share)

    def report(self) -> Report:
        search, subjects = self.search, self.lineup.subjects
        legal = Finding("legal moves", "passed", counted(search.matches))
        if not search.matches and search.failure:  # the first match failed, and another finding says how
            legal = Finding("legal moves", "unchecked", "the check stopped at the failure")
        elif not search.matches:
            reason = search.rival_errors[0] if search.rival_errors else "it is too slow"
            legal = Finding(
                "legal moves", "failed", f"no match could be finished, so nothing was checked: {reason}"
            )
        checks = list({"legal moves": legal, **self.findings}.values())
        guarantees = [self._finding(closest) for closest in self._theorems()]
        labels = [subject.label for subject in subjects]
        name = labels[0].partition("(")[0] if len(labels) > 1 else labels[0]
        return Report(
            name,
            self.lineup.role,
            labels,
            checks,
            guarantees,
            search.matches,
            search.rounds,
            search.was_hurried,
        )
