"""The search of a whole check: many forms and sizes of game, and then the most promising of them again."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import cast

import numpy as np

from arena.engine.entrant import Entrant
from arena.plugin import runs_compiled
from arena.testing.attempts import Key, Search
from arena.testing.budget import Budget, round_price
from arena.testing.lineup import Lineup
from arena.testing.search.local_search import LocalSearch
from arena.testing.search.move_table import MoveTable, Size
from arena.testing.search.on_average import Race
from arena.testing.trial import Trial

_LEAST_WORK = 0.12  # that is worth spending on one size
# A race for a bound in expectation gets more work for each of these shares of the bound that it has passed.
_NEAR_SHARES, _PLAINLY_FALSE, _MOST_OVERTIME = (0.75, 0.85, 0.9, 0.95), 1.1, 5.0
_USUAL_ROUNDS, _LONGEST = 60, 2_000_000


def tables_for(lineup: Lineup, subject: Entrant) -> list[tuple[MoveTable, Trial]]:
    """The tables in which a player can be searched, each with a trial to vary."""
    if lineup.role != "player" or not lineup.is_open:
        return []
    key, found = lineup.trials.presumed, dict[Hashable, tuple[MoveTable, Trial]]()
    tables = lineup.trials.move_tables(lineup)
    for moves in [MoveTable(game) for game in lineup.games] if tables is None else tables:
        if (
            key
            and key not in lineup.chosen
            and moves.settings.get(key) not in [g.get(key) for g in lineup.games]
        ):
            continue
        sizes = [{moves.size_key: size} for size in (2, 5)] if moves.size_key else [{}]
        tries = (lineup.trial(subject, moves.first_opponent(), {**moves.settings, **s}, 8) for s in sizes)
        if not (trial := next(filter(None, tries), None)):
            continue
        if obstacle := moves.obstacle(trial):
            lineup.obstacle = obstacle
        else:
            # The user's own settings may have made two tables the same.
            limits = [moves.layout(trial).per_column(end)[0] for end in ("low", "high")]
            found.setdefault((repr(trial.settings), *limits), (moves, trial.but(compiles_rival=True)))
    return list(found.values())


def _resized(lineup: Lineup, trial: Trial, size: Size, rng: np.random.Generator) -> Trial:
    settings = {**trial.settings, **size[0], **lineup.chosen}
    return trial.but(settings=settings, rounds=size[1], seed=int(rng.integers(2**31)))


def _split(work: float, subjects: Sequence[Entrant]) -> list[float]:
    """The first variant is the one that users meet, so it gets a double share."""
    return [work * (2 if index == 0 else 1) / (len(subjects) + 1) for index in range(len(subjects))]


def _sizes(lineup: Lineup, moves: MoveTable, subject: Entrant, rounds: int | None) -> list[Size]:
    sizes = [(settings, rounds or horizon) for settings, horizon in moves.sizes(subject.build())]
    distinct = {
        repr(({**settings, **lineup.chosen}, horizon)): (settings, horizon) for settings, horizon in sizes
    }
    return list(distinct.values())[: 4 if rounds else None]


def vary_the_closest(search: Search, lineup: Lineup, budget: Budget, rounds: int | None) -> None:
    """Each rival has met only a few of the stock games, so the one that came closest now meets the others."""
    near = [each.trial for each in search.closest.values() if each.trial and (each.share or 0) > 0.5]
    for closest, game in itertools.product(near, lineup.games):
        if not search.can_spend(budget):
            return
        if trial := lineup.trial(closest.subject, closest.rival, game, rounds or lineup.trials.horizons[-1]):
            search.attempt(trial.but(seed=closest.seed), budget)


def search_sizes(
    search: Search, lineup: Lineup, work: float, rng: np.random.Generator, rounds: int | None = None
) -> None:
    searches: list[tuple[LocalSearch, float]] = []
    for subject, share in zip(lineup.subjects, _split(work * 0.7, lineup.subjects), strict=True):
        tables, count = tables_for(lineup, subject), max(2, int(share / _LEAST_WORK))
        # The first table is the usual one, and takes every size. The others share a second pass.
        cases = [(*first, size) for first in tables[:1] for size in _sizes(lineup, first[0], subject, rounds)]
        cases = cases[:count]
        others = range(max(len(tables) - 1, len(cases) // 2))[: count + count // 2]
        for number, (moves, trial) in zip(others, itertools.cycle(tables[1:])):
            sizes = _sizes(lineup, moves, subject, rounds)
            cases.append(
                (moves, trial, sizes[number % len(sizes) if moves.size_key else number // len(others)])
            )
        resized = [(moves, _resized(lineup, trial, size, rng)) for moves, trial, size in cases]
        made = [LocalSearch(search, moves, trial, rng) for moves, trial in resized if not trial.refusal()]
        weights = np.sqrt([each.trial.price for each in made])
        searches += zip(made, share * weights / weights.sum(), strict=True)
    for each, allowance in sorted(searches, key=lambda entry: entry[0].trial.rounds):
        _explore(each, allowance)
    explored = [each for each, _ in searches]
    for key, met in [(key, closest.trial) for key, closest in search.closest.items() if closest.trial]:
        is_searched = any(key in each.best for each in explored)
        if not is_searched and (extra := _in_rivals_game(search, lineup, met, rng, rounds)):
            _explore(extra, work * 0.2)
            explored.append(extra)
    if not search.failure:
        _refine(search, explored, work * 0.3)


def _explore(local: LocalSearch, work: float) -> None:
    if not local.search.failure:
        local.try_openings(budget := Budget(work * 0.75))
        local.look_ahead(work * (1.0 if local.layout.per_column("is_discrete").all() else 0.25))
        local.climb(budget)


def _in_rivals_game(
    search: Search, lineup: Lineup, met: Trial, rng: np.random.Generator, rounds: int | None
) -> LocalSearch | None:
    """Some theorems, such as one on dynamic regret, are declared only under the comparator that a rival brings."""
    if not (comparator := met.opponent.build().implies().get("comparator")):
        return None
    for moves, trial in tables_for(lineup, met.subject)[:1]:
        trial = _resized(lineup, trial, ({"comparator": comparator}, rounds or _USUAL_ROUNDS), rng)
        if not trial.refusal():
            return LocalSearch(search, moves, trial, rng)
    return None


def _refine(search: Search, searches: list[LocalSearch], work: float) -> None:
    """Go on where each guarantee came nearest to failing, in short, middling and long matches."""
    leaders: dict[tuple[Hashable, int], LocalSearch] = {}
    for each in searches:
        for key, best in each.best.items():
            place = key, int(np.searchsorted([20, 300], each.trial.rounds))
            if place not in leaders or best[0].score > leaders[place].best[key][0].score:
                leaders[place] = each
    promise = {place: max(0.05, each.best[place[0]][0].score) ** 2 for place, each in leaders.items()}
    races: dict[Hashable, list[Race]] = defaultdict(list)
    for place, each in leaders.items():
        budget, key = Budget(work * promise[place] / sum(promise.values())), place[0]
        if (verdict := search.closest[cast(Key, key)].verdict).holds == "expectation":
            races[key].append(Race(each, key, itertools.count(2**30 + each.trial.seed // 2), verdict.name))
            races[key][-1].run(budget)
        else:
            each.refine(budget, key)
    for key, group in races.items():
        race = max(group, key=lambda race: race.score)
        for share in _NEAR_SHARES:
            if race.score > share and not race.is_plainly_above(_PLAINLY_FALSE):
                race.run(Budget(min(_MOST_OVERTIME, 10 * work)))
        if race.champion:
            search.closest[cast(Key, key)].worst_mean = race.score, race.champion.trial


def play_long(search: Search, lineup: Lineup, work: float, rng: np.random.Generator) -> bool:
    """Play the game's plans for long matches. False if it has none."""
    has_plans = False
    for subject, share in zip(lineup.subjects, _split(work, lineup.subjects), strict=True):
        is_compiled = runs_compiled(subject.build())
        for moves, trial in tables_for(lineup, subject)[:1]:
            for plan, choices, part in moves.long_plans()[: None if work > 1 else 2]:
                has_plans = True
                for settings in choices:  # a player too slow for one, or that refuses it, gets the next
                    price = round_price(is_compiled, settings.get(moves.size_key or "", 10))
                    rounds = int(float(f"{min(_LONGEST, max(500, share * part / price)):.2g}"))
                    long = moves.planned(_resized(lineup, trial, (settings, rounds), rng), plan)
                    if search.failure or search.attempt(long, Budget(share * part)):
                        break
    return has_plans
