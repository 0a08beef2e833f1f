"""A test of bounds that hold in expectation or with high probability, sound for any distribution.

If X has mean at most 0 and never falls below -floor, then the wealth ∏(1 + λX/floor) of a bettor with a
stake λ in [0, 1] is a non-negative supermartingale, and so is its mean over several stakes. By Ville's
inequality it ever reaches 1/α with probability at most α. So we may stop as soon as it does.
"""

import itertools
import math
from collections.abc import Iterator

import attrs
import numpy as np

from arena.engine.over_seeds import FALSE_ALARM_RATE
from arena.guarantees import Verdict
from arena.testing.attempts import Closest, Failure, Key, Search, final_share, key_of
from arena.testing.budget import Budget
from arena.testing.trial import Trial

_LOOKS = 3  # the tests that a check may make of one guarantee, which share that rate
_STAKES = np.array([0.999, 0.7, 0.4, 0.2, 0.1, 0.03])
_ELIMINATIONS = ((36, 3), (8, 12), (3, 36))  # how many suspects are left, and how many seeds each gets
_OVERTIME = 40.0  # the budgets more that a test may spend while it is on course to refute
_FEW_SEEDS = range(12)  # the seeds on which a smaller counterexample is tried


class Bettor:
    """Bets against the claim that the mean is at most 0.

    >>> bettor = Bettor(floor=1.0)
    >>> [bettor.bet(1.0) for _ in range(30)].index(True) + 1
    23
    """

    def __init__(self, floor: float, rate: float = FALSE_ALARM_RATE) -> None:
        self.floor, self.rate, self.log_wealth = floor, rate, np.zeros(len(_STAKES))
        self.count, self.total, self.squares = 0, 0.0, 0.0

    def bet(self, excess: float) -> bool:
        """Whether the claim now stands refuted. A value below the floor voids the test for good."""
        self.log_wealth += np.log1p(_STAKES * excess / self.floor) if excess >= -self.floor else -np.inf
        self.count, self.total, self.squares = self.count + 1, self.total + excess, self.squares + excess**2
        return self.log_evidence >= -math.log(self.rate)

    def is_promising(self, bets: float) -> bool:
        """Whether the mean is plainly above 0, and so many more bets are likely to prove it.

        This only decides how long to go on, which cannot change the rate of false alarms.
        """
        needed = math.log(len(_STAKES) / self.rate) - self.log_wealth.max()
        is_plain = self.total > 1.5 * math.sqrt(self.squares)
        return is_plain and self.log_wealth.max() / self.count * bets > needed / 2

    @property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce(self.log_wealth)) - math.log(len(_STAKES))


def _excess(verdict: Verdict) -> float:
    """A number whose mean is at most 0 if the guarantee is true."""
    assert verdict.value is not None
    assert verdict.bound is not None
    excess = (verdict.value - verdict.bound) * (-1 if verdict.lower else 1) - 1e-9 * max(
        1, abs(verdict.bound)
    )
    return excess if verdict.delta is None else (excess > 0) - verdict.delta


def _about(verdict: Verdict, action: int | None) -> Verdict:
    if action is None or not verdict.by_action:
        return verdict
    value, bound = verdict.by_action[action]
    return attrs.evolve(verdict, value=value, bound=bound)


def _compiled(trial: Trial) -> Trial:
    return trial.but(compiles_rival=True)


@attrs.define
class _Suspect:
    trial: Trial = attrs.field(converter=_compiled)
    verdicts: list[Verdict]
    least_value: float | None = math.inf  # under any seed, if the game knew it in every match
    action: int | None = None  # of claims about every action, the one under test

    def hardest_action(self) -> int | None:
        """The claim with the greatest mean excess. The mean of each match's greatest would be larger."""
        if self.action is not None or not all(verdict.by_action for verdict in self.verdicts):
            return self.action
        values, bounds = np.array([verdict.by_action for verdict in self.verdicts]).mean(axis=0).T
        return int((bounds - values if self.verdicts[0].lower else values - bounds).argmax())

    @property
    def claims(self) -> list[Verdict]:
        action = self.hardest_action()
        return [_about(verdict, action) for verdict in self.verdicts]

    @property
    def sides(self) -> np.ndarray:
        return np.array([(verdict.value, verdict.bound) for verdict in self.claims], float)

    @property
    def floor(self) -> float:
        """A round moves a regret by at most the range of the losses, and a mistake count by 1.

        Where the game knows a higher floor, as for a pseudo-regret, the claim is refuted on far fewer seeds.
        """
        if (delta := self.verdicts[0].delta) is not None:
            return delta
        values, bounds = np.abs(self.sides).T
        if self.least_value is None:
            fall = max(self.trial.rounds * self.trial.trials.loss_span(self.trial), values.max())
        else:
            fall = 1e-6 + max(0.0, -self.least_value)
        return float(fall + bounds.max() + 3 * np.ptp(bounds))

    @property
    def means(self) -> Verdict:
        value, bound = self.sides.mean(axis=0).tolist()
        return attrs.evolve(self.verdicts[0], value=value, bound=bound)

    @property
    def gain(self) -> float:
        """What a bettor would win in a match, as a share of the stake."""
        return float(np.mean([_excess(verdict) for verdict in self.claims])) / self.floor

    @property
    def merit(self) -> float:
        """How fast a bettor would gain for its work, if at all; else how near the bound the mean lies."""
        return self.gain / self.trial.price if self.gain > 0 else min(final_share(self.means) or 0.0, 1.0) - 1


def judge(search: Search, closest: Closest, budget: Budget, seeds: Iterator[int]) -> Verdict | None:
    """Compare a guarantee's suspects on fresh seeds, then test the worst on seeds that are fresh again.

    Return its mean value and bound. If they refute the guarantee, that is the search's `failure`.
    """
    key, ranks = key_of(closest.verdict), itertools.zip_longest(*closest.suspects.values())
    suspects = [_Suspect(entry[1], []) for rank in ranks for entry in rank if entry]
    seems_false = False
    if closest.worst_mean:  # a longer comparison than this one chose it
        seems_false = closest.worst_mean[0] > 1
        suspects = [_Suspect(closest.worst_mean[1], []), *([] if seems_false else suspects)]
    for count, matches in _ELIMINATIONS:
        suspects = suspects[:count]
        stage = Budget(budget.work / 6)
        for _, suspect in itertools.product(range(matches), suspects):
            if not search.can_spend(stage):
                break
            _sample(search, key, suspect, stage, next(seeds))
        suspects = sorted((each for each in suspects if each.verdicts), key=lambda each: -each.merit)
    if not suspects:
        return None
    worst = suspects[0]
    if seems_false or worst.merit > 0:
        worst = _test(search, key, worst, Budget(budget.work), seeds)
    closest.share, closest.trial = final_share(worst.means), worst.trial
    return worst.means


def rough_gain(failure: Failure, budget: Budget) -> float:
    """A rough figure of how plainly a failure shows. Below 0, it does not."""
    pilot = _pilot(Search(), failure, budget)
    return pilot.gain if pilot else -math.inf


def confirm(failure: Failure, budget: Budget) -> Failure | None:
    """Test a failure's trial in full, on seeds that played no part in its choice."""
    assert failure.verdict
    if pilot := _pilot(search := Search(), failure, budget):
        _test(search, key_of(failure.verdict), pilot, budget, itertools.count(2**50))
    return search.failure


def _pilot(search: Search, failure: Failure, budget: Budget) -> _Suspect | None:
    assert failure.verdict
    key, pilot = key_of(failure.verdict), _Suspect(failure.trial, [])
    return pilot if all(_sample(search, key, pilot, budget, seed) for seed in _FEW_SEEDS) else None


def _sample(search: Search, key: Key, suspect: _Suspect, budget: Budget, seed: int) -> Verdict | None:
    trial = suspect.trial.but(seed=seed)
    result = search.attempt(trial, budget)
    for verdict in result.guarantees if result else ():
        if verdict.role == trial.role and key_of(verdict) == key:
            if final_share(verdict) is None:
                return None
            suspect.verdicts.append(verdict)
            is_plain = not (verdict.lower or verdict.by_action or suspect.least_value is None)
            least = trial.trials.least_value(trial, result, verdict.value or 0.0) if is_plain else None
            suspect.least_value = least if least is None else min(least, suspect.least_value or 0.0)
            return verdict
    return None


def _test(search: Search, key: Key, pilot: _Suspect, budget: Budget, seeds: Iterator[int]) -> _Suspect:
    bettor = Bettor(pilot.floor, FALSE_ALARM_RATE / _LOOKS)
    suspect = _Suspect(pilot.trial, [], action=pilot.hardest_action())
    overtime = Budget(budget.work * _OVERTIME)
    while bettor.log_evidence > -2.5:
        paying = overtime if not budget and bettor.is_promising(overtime.work / pilot.trial.price) else budget
        if not search.can_spend(paying):
            break
        # Skipping a seed on which an assumption fails would bias the rest.
        if not (verdict := _sample(search, key, suspect, paying, next(seeds))):
            break
        if bettor.bet(_excess(_about(verdict, suspect.action))):
            search.failure = Failure(
                suspect.trial, _describe(suspect, bettor.floor), suspect.means, len(suspect.verdicts)
            )
    return suspect if suspect.verdicts else pilot


def _describe(suspect: _Suspect, floor: float) -> str:
    means, seeds, proviso = suspect.means, len(suspect.verdicts), ""
    if means.delta is None:
        found = f"the mean value over {seeds} seeds is {means.value:.6g}, and the bound {means.bound:.6g}"
        if suspect.least_value is None:  # the floor is a guess, which a game with rare windfalls breaks
            proviso = f", if no match can have over {floor:.3g} to spare"
    else:
        failures = sum(_excess(verdict) > 0 for verdict in suspect.verdicts)
        found = f"the bound fails on {failures} of {seeds} seeds, where a share of {means.delta:g} may"
    return f"{found} (false-alarm rate {FALSE_ALARM_RATE:g}{proviso})"
