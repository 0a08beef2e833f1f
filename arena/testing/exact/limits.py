"""The exact side of `arena worst-case`: how much room lies above the regret found, and how little any player needs."""

import attrs
import numpy as np

from arena.guarantees import Verdict
from arena.testing.budget import Budget
from arena.testing.exact import ceilings
from arena.testing.exact.expectations import Enumeration, enumerate_draws
from arena.testing.exact.methods import Ceiling, NotExact
from arena.testing.search.move_table import MoveTable
from arena.testing.trial import Trial

_EXACT = 1e-6  # the regret found is exact if it is within this share of the ceiling
_ROUNDING = 1e-9


@attrs.frozen(kw_only=True)
class Limits:
    """Each field is a key of the JSON. Where the match is random, they speak of the mean regret."""

    ceiling: float | None
    ceiling_assumptions: list[str]
    no_ceiling_reason: str | None
    exact: bool  # the regret found meets the ceiling
    exact_mean: bool  # the mean regret is over every way that the draws can fall
    table_mean_regret: float | None  # if so: that of the worst table that is fixed in advance
    minimax: float | None
    minimax_ratio: float | None

    def lines(self) -> list[str]:
        if self.ceiling is None:
            lines = [f"No ceiling: {self.no_ceiling_reason}."]
        else:
            met = ", so the figure found is exact" * self.exact
            lines = [
                f"Ceiling: {self.ceiling:.7g}{met}. It assumes that {'; '.join(self.ceiling_assumptions)}."
            ]
        if self.table_mean_regret is not None:
            mean = f"{self.table_mean_regret:.7g}"
            lines.append(f"The table below is the worst fixed one, with a mean regret of exactly {mean}.")
        if self.minimax is not None:
            ratio = (
                ""
                if self.minimax_ratio is None
                else f"; the figure found is {self.minimax_ratio:.4g} times that"
            )
            lines.append(f"Minimax: no player's worst case is below {self.minimax:.7g}{ratio}.")
        return lines


class ExactSearch:
    """Works out the ceiling before the search begins. Its `witnesses` are trials from which the search may start."""

    def __init__(self, moves: MoveTable, trial: Trial, work: float) -> None:
        self.moves, self.trial = moves, trial
        self.ceiling: Ceiling | None = None
        self.reason: str | None = None
        self.witnesses: list[Trial] = []
        self.enumerations: list[Enumeration] = []
        try:
            ceiling = ceilings.find_ceiling(moves, trial, Budget(work))
            self.witnesses = ceilings.witnesses(moves, trial, ceiling)
            if ceiling.adaptive:
                self.enumerations = [enumerate_draws(witness) for witness in self.witnesses]
            self.ceiling = ceiling
        except NotExact as error:
            self.reason = str(error)

    def winner(self, guarantee: str | None) -> Enumeration | None:
        """If the regret is random: the witness with the greatest mean, or else one that refutes the `guarantee`."""
        random = [each for each in self.enumerations if np.ptp(each.regrets) > _ROUNDING]
        if guarantee is not None:
            refuting = (
                each for each in random for verdict in each.verdicts() if _refutes(verdict, guarantee)
            )
            return next(refuting, None)
        most = max((each.mean_regret for each in self.enumerations), default=0.0)
        return next((each for each in random if each.mean_regret > most - _ROUNDING), None)

    def verdict(self, verdict: Verdict) -> Verdict | None:
        """The exact verdict on the same claim, against whichever witness is the worse for it."""
        exact = (each for enumeration in self.enumerations for each in enumeration.verdicts())
        same = [each for each in exact if each.name == verdict.name]
        return max(same, key=lambda each: (each.status == "violated", each.used or 0.0), default=None)

    def is_met(self, regret: float) -> bool:
        """The test is relative, or any regret would be exact in a game of tiny losses."""
        return self.ceiling is not None and regret >= self.ceiling.value - _EXACT * abs(self.ceiling.value)

    def adopt_look_ahead(self, replay: Trial, table: np.ndarray) -> None:
        if self.ceiling is None:
            try:
                self.ceiling, self.reason = ceilings.of_look_ahead(replay, table), None
            except NotExact as error:
                self.reason = str(error)

    def limits(self, regret: float | None, is_random: bool, is_enumerated: bool) -> Limits:
        """`regret` is what the search found in real matches: the mean, if they are random."""
        reason = self.reason or self._contradiction(None if is_random else regret)
        ceiling = None if reason else self.ceiling
        if ceiling and is_random and not ceiling.adaptive:
            ceiling, reason = None, "the match is random in a way that cannot be enumerated"
        minimax = self.trial.trials.exact.minimax(self.trial.pairing.game)
        is_known = regret is not None and (is_enumerated or not is_random)
        of_mean = ["the regret is averaged over the draws"] * is_random
        return Limits(
            ceiling=ceiling.value if ceiling else None,
            ceiling_assumptions=[*ceiling.assumptions, *of_mean] if ceiling else [],
            no_ceiling_reason=reason,
            exact=bool(ceiling and is_known and self.is_met(regret or 0.0)),
            exact_mean=is_enumerated,
            table_mean_regret=self.enumerations[0].mean_regret if is_enumerated else None,
            minimax=minimax,
            minimax_ratio=regret / minimax if minimax and regret is not None else None,
        )

    def _contradiction(self, regret: float | None) -> str | None:
        """Real matches have the last word on a ceiling."""
        assert self.ceiling
        value, slack = self.ceiling.value, _ROUNDING * max(1.0, self.ceiling.value)
        if regret is not None and regret > value + slack:
            return f"{value:.7g} was proved, assuming that {'; '.join(self.ceiling.assumptions)}; but a match gave more"
        if self.ceiling.is_exhaustive and self.witnesses:
            played = (
                self.enumerations[-1].mean_regret if self.enumerations else self.witnesses[0].play().regret
            )
            if abs(played - value) > 10 * slack:
                return "the player's copies do not play as it does in a match"
        return None


def _refutes(verdict: Verdict, guarantee: str) -> bool:
    return verdict.name == guarantee and verdict.status == "violated"
