"""A test of bounds that hold in expectation or with high probability, sound for any distribution.

If X has mean at most 0 and never falls below -floor, then the wealth ∏(1 + λX/floor) of a bettor with a
stake λ in [0, 1] is a non-negative supermartingale, and so is its mean over several stakes. By Ville's
inequality it ever reaches 1/α with probability at most α. So we may stop as soon as it does.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from arena.engine.over_seeds import FALSE_ALARM_RATE
from arena.engine.result import Result
from arena.guarantees import Verdict
from arena.testing.hunt import Approach, Failure, Hunt, Key, Purse, final_share, key_of
from arena.testing.trial import Trial

_LOOKS = 3  # the tests that a check may make of one guarantee, which share that rate
_STAKES = np.array([0.999, 0.7, 0.4, 0.2, 0.1, 0.03])
_HEATS = ((36, 3), (8, 12), (3, 36))  # how many suspects run, and on how many seeds
_OVERTIME = 5.0  # the purses more that a test may spend while its evidence is over _PROMISING
_PROMISING = math.log(20)
_GLANCE = range(12)  # the seeds on which a smaller counterexample is tried


class Bettor:
    """Bets against the claim that the mean is at most 0.

    >>> bettor = Bettor(floor=1.0)
    >>> [bettor.bet(1.0) for _ in range(30)].index(True) + 1
    23
    """

    def __init__(self, floor: float, rate: float = FALSE_ALARM_RATE) -> None:
        self.floor, self.rate, self.log_wealth = floor, rate, np.zeros(len(_STAKES))

    def bet(self, excess: float) -> bool:
        """Whether the claim now stands refuted. A value below the floor voids the test for good."""
        self.log_wealth += np.log1p(_STAKES * excess / self.floor) if excess >= -self.floor else -np.inf
        return self.log_evidence >= -math.log(self.rate)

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


@attrs.define
class _Suspect:
    trial: Trial
    verdicts: list[Verdict]
    scale: float = 1.0
    price: float = 1.0
    is_pseudo_regret: bool = True  # whether the value has been that in every match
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

        A pseudo-regret never falls, and so is refuted on far fewer seeds.
        """
        if (delta := self.verdicts[0].delta) is not None:
            return delta
        values, bounds = np.abs(self.sides).T
        fall = 1e-6 if self.is_pseudo_regret else max(self.trial.rounds * self.scale, values.max())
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
        return self.gain / self.price if self.gain > 0 else min(final_share(self.means) or 0.0, 1.0) - 1


def judge(hunt: Hunt, approach: Approach, purse: Purse, seeds: Iterator[int]) -> None:
    """Race the hunt's suspects on fresh seeds, then test the winner on seeds that are fresh again."""
    key, ranks = key_of(approach.verdict), itertools.zip_longest(*approach.suspects.values())
    field = [_Suspect(entry[1], []) for rank in ranks for entry in rank if entry]
    for runners, matches in _HEATS:
        field = field[:runners]
        heat = Purse(purse.work / 6)
        for _, suspect in itertools.product(range(matches), field):
            if not hunt.can_spend(heat):
                break
            _sample(hunt, key, suspect, heat, next(seeds))
        field = sorted((suspect for suspect in field if suspect.verdicts), key=lambda suspect: -suspect.merit)
    if not field:
        return
    winner = field[0]
    if winner.merit > 0:
        winner = _test(hunt, key, winner, Purse(purse.work), seeds)
    approach.share, approach.trial = final_share(winner.means), winner.trial


def glance(failure: Failure, purse: Purse) -> float:
    """A rough figure of how plainly a failure shows. Below 0, it does not."""
    pilot = _pilot(Hunt(), failure, purse)
    return pilot.gain if pilot else -math.inf


def confirm(failure: Failure, purse: Purse) -> Failure | None:
    """Test a failure's trial in full, on seeds that played no part in its choice."""
    assert failure.verdict
    if pilot := _pilot(hunt := Hunt(), failure, purse):
        _test(hunt, key_of(failure.verdict), pilot, purse, itertools.count(2**50))
    return hunt.failure


def _pilot(hunt: Hunt, failure: Failure, purse: Purse) -> _Suspect | None:
    assert failure.verdict
    key, pilot = key_of(failure.verdict), _Suspect(failure.trial, [])
    return pilot if all(_sample(hunt, key, pilot, purse, seed) for seed in _GLANCE) else None


def _sample(hunt: Hunt, key: Key, suspect: _Suspect, purse: Purse, seed: int) -> Verdict | None:
    trial = suspect.trial.but(seed=seed, compiles_rival=True)
    result = hunt.attempt(trial, purse)
    for verdict in result.guarantees if result else ():
        if verdict.role == trial.role and key_of(verdict) == key:
            if final_share(verdict) is None:
                return None
            suspect.verdicts.append(verdict)
            suspect.is_pseudo_regret &= _is_pseudo_regret(verdict, result)
            suspect.scale, suspect.price = _scale(trial), hunt.price(trial)
            return verdict
    return None


def _is_pseudo_regret(verdict: Verdict, result: Result | None) -> bool:
    pseudo_regret = result.metrics.get("pseudo_regret") if result and not verdict.lower else None
    return pseudo_regret is not None and math.isclose(verdict.value or 0, pseudo_regret, abs_tol=1e-9)


def _scale(trial: Trial) -> float:
    game = trial.pairing.game
    extremes: Sequence[float] | None = getattr(game, "loss_range", None)
    low, high = extremes or trial.opponent.build().loss_extremes(game) or (0.0, 1.0)
    return max(1.0, high - low)


def _test(hunt: Hunt, key: Key, pilot: _Suspect, purse: Purse, seeds: Iterator[int]) -> _Suspect:
    bettor = Bettor(pilot.floor, FALSE_ALARM_RATE / _LOOKS)
    suspect = _Suspect(pilot.trial, [], action=pilot.hardest_action())
    overtime = Purse(purse.work * _OVERTIME)
    while bettor.log_evidence > -2.5:
        paying = purse if purse or bettor.log_evidence < _PROMISING else overtime
        if not hunt.can_spend(paying):
            break
        # Skipping a seed on which an assumption fails would bias the rest.
        if not (verdict := _sample(hunt, key, suspect, paying, next(seeds))):
            break
        if bettor.bet(_excess(_about(verdict, suspect.action))):
            hunt.failure = Failure(suspect.trial, _describe(suspect), suspect.means, len(suspect.verdicts))
    return suspect if suspect.verdicts else pilot


def _describe(suspect: _Suspect) -> str:
    means, seeds = suspect.means, len(suspect.verdicts)
    if means.delta is None:
        found = f"the mean value over {seeds} seeds is {means.value:.6g}, and the bound {means.bound:.6g}"
    else:
        failures = sum(_excess(verdict) > 0 for verdict in suspect.verdicts)
        found = f"the bound fails on {failures} of {seeds} seeds, where a share of {means.delta:g} may"
    return f"{found} (false-alarm rate {FALSE_ALARM_RATE:g})"
