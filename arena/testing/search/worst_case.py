"""`arena worst-case`: the moves that give a player the most regret, or bring a bound nearest to failing."""

import itertools
import re
import tempfile
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from arena.engine.entrant import Entrant
from arena.engine.result import Result
from arena.errors import InputError, MatchError, unknown
from arena.guarantees import Verdict
from arena.testing import betting
from arena.testing.attempts import Closest, Search, final_share, key_of
from arena.testing.budget import Budget, check_budget
from arena.testing.exact.limits import ExactSearch, Limits
from arena.testing.layout import as_csv, as_lines
from arena.testing.lineup import Lineup
from arena.testing.search.local_search import LocalSearch, Scores, shares
from arena.testing.search.move_table import MoveTable
from arena.testing.search.on_average import Race
from arena.testing.search.stages import tables_for
from arena.testing.stall import stopping_stalls
from arena.testing.trial import Trial

BUDGET = 10.0
MOST_CELLS = 10**7
_SCORE = "score"
_LEAST_SEEDS = 8


@attrs.frozen(eq=False)
class WorstCase:
    """`table` has a row of the opponent's moves for each round, and `result` is the match that replayed it.

    `opponent` plays the table or, if the match `is_random`, the plan that does best on average. The table then
    does its harm only under this seed, and `mean_regret` is the plan's over others. In `guarantees`, a bound
    that holds on average has its means over seeds against `opponent`. `limits` has the ceiling and the minimax regret.
    """

    table: np.ndarray = attrs.field(repr=False)
    result: Result = attrs.field(repr=False)
    regret: float | None
    opponent: Any = attrs.field(repr=False)
    is_exhaustive: bool
    is_random: bool
    mean_regret: float | None
    matches: int
    hurried: bool
    guarantees: list[Verdict] = attrs.field(repr=False)
    limits: Limits = attrs.field(repr=False)
    _header: list[str] = attrs.field(repr=False)

    @property
    def is_sound(self) -> bool:
        return all(verdict.status != "violated" for verdict in self.guarantees)

    def save(self, path: str | Path) -> None:
        """Write the table as CSV, for the opponent `loss-table`, `forecasts` (advice) or else `move-table`."""
        text = as_csv(self._header, self.table)
        check_target(Path(path), text[: text.index("\n") + 1])
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")

    def lines(self) -> list[str]:
        return as_lines(self._header, self.table)

    def to_json(self) -> dict[str, Any]:
        match = attrs.evolve(self.result, guarantees=self.guarantees).to_json()
        return {
            **{key: match[key] for key in ("player", "rounds", "seed", "regret", "guarantees", "game")},
            "exhaustive": self.is_exhaustive,
            "random": self.is_random,
            "mean_regret": self.mean_regret,
            "matches": self.matches,
            "hurried": self.hurried,
            **attrs.asdict(self.limits),
        }


def check_target(path: Path, header: str | None = None) -> None:
    """Refuse to write over anything but an empty file or a table with this `header` or a usual one."""
    if path.suffix.lower() in (".gz", ".parquet", ".xlsx"):
        raise InputError(f"{path}: the table is written as CSV; end the name in .csv")
    if header is not None and path.exists():
        with path.open("rb") as file:
            first = file.readline(len(header) + 100).decode(errors="replace")
        if first not in ("", header) and not re.match(r'(action|expert)_0[,\n]|"?[\w.]+\[0[],]', first):
            raise InputError(f"{path} exists, and is not a table that a search wrote; choose another name")


def worst_case(
    player: Any,
    parameters: Mapping[str, Any] | None = None,
    *,
    actions: int | None = None,
    rounds: int,
    guarantee: str | None = None,
    game: Mapping[str, Any] | None = None,
    budget: float = BUDGET,
    seed: int = 0,
) -> WorstCase:
    """Search, within `budget` seconds of work, for the moves that maximise a player's regret.

    With `guarantee`, maximise the share of that bound that is used; above 1, it is violated. The game is the
    player's own, unless `game` has a `kind`. Give `actions` if it has actions or experts.

    >>> worst = worst_case("follow-the-leader", actions=2, rounds=4, budget=0.1)
    >>> worst.regret, worst.is_exhaustive
    (2.0, True)
    """
    check_budget(budget, seed)
    _check_size(rounds, 1 if actions is None else actions)
    subject, rng = Entrant.of("player", player, parameters), np.random.default_rng(seed)
    settings = {**(game or {}), **({} if actions is None else {"actions": actions})}
    with tempfile.TemporaryDirectory() as folder, stopping_stalls():
        lineup = Lineup([subject], Path(folder), settings)
        moves, trial = _first_table(lineup, rounds, seed)
        search, is_random = Search(stops=False), _is_random(moves, trial)
        local = LocalSearch(search, moves, trial, rng, _scores(trial, guarantee))
        exact = ExactSearch(moves, trial, budget)
        opponent: Trial | None
        mean_regret: float | None
        if winner := exact.winner(guarantee):
            opponent, mean_regret, is_random = winner.trial, winner.mean_regret, True
            local.offer(exact.witnesses[0], Budget(1))  # the worst fixed table
        else:
            local.offer(trial, Budget(1), moves.first_plans()[0])
            for witness in exact.witnesses:
                local.offer(witness, Budget(1))
            _try_rivals(local, lineup, Budget(budget * 0.1))
            opponent, mean_regret = (
                _best_on_average(local, budget, guarantee) if is_random else _best(local, budget, guarantee)
            )
        if search.failure and not search.failure.verdict:
            role = "game" if search.failure.is_games_fault else "player"
            raise MatchError(f"{search.failure.message}; at {search.failure.trial}", role)
        if not local.best or (table := moves.table_of(local.best[_SCORE][0].trial)) is None:
            raise InputError(_why_nothing(search, guarantee))
        replay = moves.scripted(trial, table)
        result, opponent = replay.play().result, opponent or replay
        verdicts = [
            (winner and exact.verdict(verdict)) or _over_seeds(verdict, opponent, budget)
            for verdict in result.guarantees
        ]
        is_exhaustive = local.is_exhaustive and guarantee is None and bool(np.isin(table, (0, 1)).all())
        if is_exhaustive:
            exact.adopt_look_ahead(replay, table)
        limits = exact.limits(mean_regret if is_random else result.regret, is_random, winner is not None)
    return WorstCase(
        table,
        result,
        result.regret,
        opponent.opponent.build(),
        is_exhaustive,
        is_random,
        mean_regret,
        search.matches,
        search.was_hurried,
        verdicts,
        limits,
        moves.header(trial),
    )


def _check_size(rounds: int, width: int) -> None:
    if min(rounds, width) < 1 or rounds * width > MOST_CELLS:
        raise InputError(
            f"rounds and actions must be at least 1, and the table at most {MOST_CELLS:,} numbers"
        )


def _first_table(lineup: Lineup, rounds: int, seed: int) -> tuple[MoveTable, Trial]:
    if not (tables := tables_for(lineup, lineup.subjects[0])):
        unknown_moves = f"the search does not know the moves of a game of `{lineup.kind}`"
        raise InputError(lineup.obstacle or next(iter(lineup.refusals), unknown_moves))
    moves, trial = tables[0]
    lineup.require(moves.size_key)
    # A size that the user left open has the game's default, as it will when the table is replayed.
    open_sizes = lineup.trials.smallest.keys() - lineup.chosen.keys()
    trial = trial.but(rounds=rounds, seed=seed)
    usual = trial.but(settings={key: value for key, value in trial.settings.items() if key not in open_sizes})
    trial = trial if usual.refusal() or moves.obstacle(usual) else usual
    if refusal := trial.refusal():
        raise InputError(refusal)
    _check_size(rounds, moves.layout(trial).width)
    return moves, moves.planned(trial, moves.first_plans()[0])


def _why_nothing(search: Search, guarantee: str | None) -> str:
    if reasons := [found.verdict.reason for key, found in search.closest.items() if key[0] == guarantee]:
        return f"no trial met the assumption of `{guarantee}`: {reasons[0]}"
    if search.matches:
        return "this game has no comparator, and so no regret; name a `guarantee` to aim at"
    return ": ".join(["no match ended", *search.rival_errors[:1]])


def _played(trial: Trial) -> Result | None:
    """None if the opponent failed, as when the rules refuse a move that its space allows."""
    try:
        return trial.play().result
    except MatchError as error:
        if error.role != "opponent":
            raise MatchError(f"{error}; at {trial}", error.role) from error
        return None


def _scores(trial: Trial, guarantee: str | None) -> Scores:
    if guarantee is None:
        return lambda result: {} if result.regret is None else {_SCORE: result.regret}
    if (first := _played(trial)) and guarantee not in (declared := [each.name for each in first.guarantees]):
        raise InputError(unknown("guarantee", guarantee, declared))

    def scores(result: Result) -> dict[Hashable, float]:
        named = [verdict for verdict in result.guarantees if verdict.name == guarantee]
        found = shares(attrs.evolve(result, guarantees=named)).values()
        return {_SCORE: max(found) + (named[0].status == "violated")} if found else {}

    return scores


def _is_random(moves: MoveTable, trial: Trial) -> bool:
    """Whether the player's loss changes with the seed while the opponent's moves stay the same."""
    if getattr(trial.player.build(), "samples", False):
        return True
    short = trial.but(rounds=min(trial.rounds, 200))
    noise = moves.planned(trial if short.refusal() else short, moves.first_plans()[-1])
    if not _played(noise) or (table := moves.table_of(noise)) is None:
        return False
    results = (_played(moves.scripted(noise, table).but(seed=seed)) for seed in range(3))
    return len({result.expected_loss for result in results if result}) > 1


def _try_rivals(local: LocalSearch, lineup: Lineup, budget: Budget) -> None:
    """Start from what each stock adversary plays: all once, and then again while the budget lasts."""
    trial = local.trial
    lineup.games = [trial.settings]
    for index, meeting in enumerate(lineup.pairings(local.rng, [trial.rounds])):
        is_first_lap = index < len(lineup.rivals)
        if not budget and not (is_first_lap and budget.work > -10 * budget.initial):
            break
        budget.work -= meeting.price
        if local.moves.obstacle(meeting) or local.moves.layout(meeting).width != local.layout.width:
            continue
        table = local.moves.table_of(meeting.but(seed=trial.seed) if is_first_lap else meeting)
        if table is not None and len(table) == trial.rounds and local.layout.are_legal(table).all():
            local.offer_table(table, budget)


def _best(local: LocalSearch, work: float, guarantee: str | None) -> tuple[None, None]:
    local.try_openings(Budget(work * 0.3))
    local.look_ahead(work * 0.5)
    if local.best:
        # Where every table of extreme moves has been tried, one of fractions may still give more.
        is_settled, before = local.is_exhaustive and guarantee is None, local.best[_SCORE][0]
        local.refine(Budget(work * (0.2 if is_settled else 0.5)), _SCORE)
        if is_settled and local.best[_SCORE][0].score < before.score + 1e-9:
            local.best[_SCORE][0] = before  # the plainer of equals
    return None, None


def _best_on_average(local: LocalSearch, work: float, guarantee: str | None) -> tuple[Trial, float | None]:
    """The opponent that does best in a random match, and its mean regret.

    It is chosen under other seeds, or the search would learn by heart the draws on which it is scored.
    """
    trial, seeds = local.trial, itertools.count(local.trial.seed + 1)
    (race := Race(local, _SCORE, seeds, guarantee)).run(Budget(work * 0.7))
    winner = race.champion.trial if race.champion else trial
    local.offer(winner.but(seed=trial.seed), Budget(work))
    count = max(_LEAST_SEEDS, int(work * 0.2 / winner.price))
    results = (_played(winner.but(seed=seed)) for seed in itertools.islice(seeds, count))
    regrets = [result.regret for result in results if result and result.regret is not None]
    return winner, float(np.mean(regrets)) if regrets else None


def _over_seeds(verdict: Verdict, trial: Trial, work: float) -> Verdict:
    """For a bound that holds on average, the means over fresh seeds and the betting test's answer."""
    if verdict.holds == "always" or verdict.role != "player" or verdict.status == "not-applicable":
        return verdict
    search, closest = Search(), Closest(verdict)
    closest.suspects[0, False].append((0.0, trial))
    budget = Budget(max(work * 0.4, 6 * _LEAST_SEEDS * trial.price))
    means = betting.judge(search, closest, budget, itertools.count(2**50 + trial.seed))
    if means is None:
        return attrs.evolve(verdict, used=None)
    means = attrs.evolve(means, used=final_share(means), by_action=None, by_round=None)
    if search.failure and search.failure.verdict and key_of(search.failure.verdict) == key_of(verdict):
        return attrs.evolve(means, status="violated", reason=search.failure.message)
    is_above = means.holds == "expectation" and (means.used or 0) > 1
    return attrs.evolve(means, reason="that may be chance: a larger budget can tell" if is_above else None)
