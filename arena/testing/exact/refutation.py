"""The stage of a check that refutes claims in expectation with certainty, in games small enough to enumerate."""

import contextlib
from collections.abc import Iterator

import attrs

from arena.testing.attempts import Closest, Failure, Search, final_share, key_of
from arena.testing.budget import Budget
from arena.testing.exact import ceilings
from arena.testing.exact.expectations import MOST_OUTCOMES, count_outcomes, enumerate_draws
from arena.testing.exact.methods import NotExact
from arena.testing.lineup import Lineup
from arena.testing.search.stages import tables_for
from arena.testing.trial import Trial

_WORK_FOR_ONE_SIZE = 4.0  # a size that the user names gets this much, whatever the budget
_NEAR = 0.7  # the share of a bound from which a witness is worth enumerating


def refute_by_enumeration(search: Search, lineup: Lineup, work: float, rounds: int | None) -> None:
    """It raises no false alarm, so it takes no share of the betting test's rate."""
    if search.failure or all(closest.verdict.holds == "always" for closest in search.closest.values()):
        return
    budget = Budget(max(work, _WORK_FOR_ONE_SIZE) if rounds else work)
    found = _worst_cases(lineup, budget, rounds) if lineup.is_open else _given_rivals(search)
    # Those that seem to fail come first, in the order of their sizes, and are enumerated at any price.
    for suspicion, trial in sorted(found, key=lambda entry: -min(entry[0], 1.0)):
        price = trial.price * count_outcomes(trial)
        if not (suspicion > 1 and lineup.is_open) and (
            price > budget.work or (suspicion < _NEAR and not rounds)
        ):
            continue
        budget.work -= price
        with contextlib.suppress(NotExact):
            enumeration = enumerate_draws(trial)
            search.matches += len(enumeration.results)
            search.rounds += len(enumeration.results) * trial.rounds
            for verdict in enumeration.verdicts():
                closest = search.closest.get(key_of(verdict))
                share = min(verdict.used or 0.0, 1.0)  # a tight claim may pass 1 by rounding
                if rounds and closest and verdict.delta is None and share > (closest.exact_mean or [0.0])[0]:
                    closest.exact_mean = share, trial
                if verdict.status == "violated":
                    search.closest.setdefault(key_of(verdict), Closest(verdict))
                    search.failure = Failure(
                        trial, verdict.reason or "", verdict, outcomes=enumeration.outcomes()
                    )
                    return


def _worst_cases(lineup: Lineup, budget: Budget, rounds: int | None) -> Iterator[tuple[float, Trial]]:
    """The losses with the greatest mean regret in each small game, and how near a bound they seem to come."""
    for subject in lineup.subjects:
        for moves, usual in tables_for(lineup, subject)[:1]:
            games = lineup.trials.exact.small_games
            sizes = [({**usual.settings, **settings, **lineup.chosen}, rounds or t) for settings, t in games]
            for settings, horizon in {repr(size): size for size in sizes}.values():
                trial = usual.but(settings=settings, rounds=horizon, compiles_rival=False)
                if not budget or trial.refusal() or count_outcomes(trial) > MOST_OUTCOMES:
                    continue
                with contextlib.suppress(NotExact):
                    ceiling = ceilings.find_ceiling(moves, trial, budget)
                    for witness in ceilings.witnesses(moves, trial, ceiling):
                        if (suspicion := _suspicion(witness, ceiling.value, budget)) is not None:
                            yield suspicion, witness


def _suspicion(trial: Trial, mean_regret: float, budget: Budget) -> float | None:
    """The greatest share of a bound in one match, or if the value were the mean regret. None if no claim applies."""
    result, shares = Search().attempt(trial, budget), []
    for verdict in result.guarantees if result else ():
        if verdict.role == trial.role and verdict.holds != "always" and verdict.value is not None:
            shares += [
                min(final_share(verdict) or 0.0, 1.0),
                final_share(attrs.evolve(verdict, value=mean_regret)) or 0.0,
            ]
    return max(shares, default=None)


def _given_rivals(search: Search) -> list[tuple[float, Trial]]:
    """Each short match that has been played against the user's own rivals, under whatever seed."""
    played = (
        entry for closest in search.closest.values() for group in closest.suspects.values() for entry in group
    )
    distinct = {
        str(trial.but(seed=0)): (1.0, trial) for _, trial in played if count_outcomes(trial) <= MOST_OUTCOMES
    }
    return list(distinct.values())
