"""Plays trials within a budget, and remembers the first failure and how close each bound came to failing."""

import math
from collections import defaultdict
from collections.abc import Sequence

import attrs

from arena.engine.result import Result, digits_apart
from arena.errors import MatchError
from arena.guarantees import Verdict
from arena.testing.budget import MATCH_PRICE, Budget, MatchTimer, TooSlow
from arena.testing.trial import Trial

_SUSPECTS_A_HORIZON = 6

Key = tuple[str, str]  # a guarantee's name and statement, which may differ between a plugin's variants


def key_of(verdict: Verdict) -> Key:
    return verdict.name, verdict.statement


@attrs.frozen
class Failure:
    """A match in which the subject broke a rule or, if there is a `verdict`, a guarantee."""

    trial: Trial
    message: str
    verdict: Verdict | None = None
    seeds: int = 1  # how many matches it takes to show
    is_games_fault: bool = False  # the error came from a user's rules, feedback or comparator
    is_timeout: bool = False
    outcomes: Sequence[tuple[float, Trial]] = ()  # if every draw was enumerated: each way, with its chance

    @classmethod
    def of(cls, trial: Trial, error: MatchError) -> "Failure":
        is_timeout = isinstance(error.__cause__, TimeoutError)
        return cls(trial, str(error), is_games_fault=error.role == "game", is_timeout=is_timeout)

    @property
    def is_on_average(self) -> bool:
        return self.verdict is not None and self.verdict.holds != "always"


@attrs.define
class Closest:
    """The largest `share` of one guarantee's bound that was used, and the `trial` that used it.

    One match cannot refute a bound that holds on average, so its worst trials are kept as `suspects`. They are
    grouped by horizon, and by whether a local search tuned them. Tuned ones are fitted to one seed's luck, and
    would crowd out the plain plans that hurt under every seed.
    """

    verdict: Verdict
    matches: int = 0  # those in which its assumptions held for at least a round
    share: float | None = None
    trial: Trial | None = None
    worst_mean: tuple[float, Trial] | None = None  # the greatest mean share that a race found, and its trial
    exact_mean: tuple[float, Trial] | None = None  # the same, of the trials whose draws were enumerated
    suspects: dict[tuple[int, bool], list[tuple[float, Trial]]] = attrs.field(
        factory=lambda: defaultdict(list)
    )

    @property
    def suspicion(self) -> float:
        """The largest share in any one match, of a bound that holds only on average."""
        return max(suspects[0][0] for suspects in self.suspects.values())


def final_share(verdict: Verdict) -> float | None:
    """The share of the bound that the last round used."""
    if verdict.value is None or verdict.bound is None:
        return None
    return share_of_bound(verdict.value, verdict.bound, verdict.lower)


def share_of_bound(value: float, bound: float, is_lower: bool) -> float:
    """Above 1, the bound is broken."""
    lesser, greater = (bound, value) if is_lower else (value, bound)
    return lesser / greater if greater > 1e-9 else 2.0 * (lesser > greater + 1e-9)


class Search:
    """What has been played so far. With `stops`, a refuted guarantee ends it, as an error always does."""

    def __init__(self, stops: bool = True) -> None:
        self.stops = stops
        self.closest: dict[Key, Closest] = {}
        self.failure: Failure | None = None
        self.matches = self.rounds = self.longest = 0
        self.was_hurried = False
        self.rival_errors: list[str] = []

    def can_spend(self, budget: Budget) -> bool:
        self.was_hurried |= bool(budget.seconds <= 0 < budget.work)
        return bool(budget) and not (self.failure and (self.stops or not self.failure.verdict))

    def attempt(self, trial: Trial, budget: Budget, is_tuned: bool = False) -> Result | None:
        """Play a trial and take note of it. None if it could not be played to the end."""
        if trial.refusal():
            budget.work -= MATCH_PRICE
            return None
        budget.work -= trial.price
        timer = MatchTimer(trial.rounds, budget.seconds)
        try:
            result = trial.play(progress=timer.check).result
        except TooSlow:
            self.was_hurried = True
            return None
        except MatchError as error:
            self.note_error(trial, error)
            return None
        finally:
            budget.seconds -= timer.read()
        self.matches, self.rounds = self.matches + 1, self.rounds + trial.rounds
        self.longest = max(self.longest, trial.rounds)
        for verdict in result.guarantees:
            if verdict.role == trial.role:
                self._note(trial, verdict, is_tuned)
        return result

    def note_error(self, trial: Trial, error: MatchError) -> None:
        if error.role not in (trial.role, "game"):
            self.rival_errors.append(str(error))
        elif not self.failure or self.failure.verdict:
            self.failure = Failure.of(trial, error)

    def _note(self, trial: Trial, verdict: Verdict, is_tuned: bool) -> None:
        closest = self.closest.setdefault(key_of(verdict), Closest(verdict))
        if verdict.status == "violated" and not self.failure:
            self.failure = Failure(trial, describe(verdict), verdict)
        if verdict.holds != "always":
            if (share := final_share(verdict)) is not None:
                closest.matches += 1
                suspects = closest.suspects[trial.rounds.bit_length(), is_tuned]
                suspects.append((share, trial))
                suspects.sort(key=lambda suspect: -suspect[0])
                del suspects[_SUSPECTS_A_HORIZON:]
        elif verdict.status != "not-applicable" or verdict.used is not None:
            closest.matches += 1
            if verdict.used is not None and (closest.share is None or verdict.used > closest.share + 1e-12):
                closest.share, closest.trial = verdict.used, trial


def describe(verdict: Verdict) -> str:
    value, bound = (math.nan if side is None else side for side in (verdict.value, verdict.bound))
    digits = digits_apart(value, bound, 6)
    relation = "below" if verdict.lower else "above"
    return f"in {verdict.place()} the value {value:.{digits}g} is {relation} the bound {bound:.{digits}g}"
