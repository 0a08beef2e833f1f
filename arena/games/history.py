"""What guarantees read: running totals over one stretch of rounds."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from arena.games.hindsight import best_swap_losses


class VectorsWanted(Exception):
    """A guarantee asked for per-action figures after the referee had stopped recording them."""


class History:
    """Arrays with a row a round. A game passes its own totals as keywords, and they become attributes.

    The engine adds `t`, the round numbers; `game`; and `facts`, which the opponent declared.
    """

    t: np.ndarray
    game: Any
    facts: Mapping[str, Any]
    carried: dict[str, Any]

    def __init__(self, **totals: Any) -> None:
        vars(self).update(totals)

    def running(self, name: str, values: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """The running sum (or, with `np.maximum`, maximum) of per-round values, from round 1 on.

        Call it in every stretch: `name` is how it finds the total that the last stretch ended on.
        """
        first, before, last = self.carried.get(name, (None, None, None))
        if first != self.t[0]:  # so that a second call in one stretch starts from the same total
            before = last
        totals = combine.accumulate(values, axis=0)
        if before is not None:
            totals = combine(totals, before)
        self.carried[name] = (self.t[0], before, totals[-1].copy())
        return totals


class ExpertHistory(History):
    """The history of a comparison with the best action or expert, in the units that the plugin sees.

    Totals up to and including each round, unless they are said to be of that round.
    """

    trace: np.ndarray  # what the player's `trace` returned after that round
    actions: np.ndarray  # the action or expert drawn in that round
    has_slept: bool  # whether any action has slept so far
    acyclic_bounds: (
        np.ndarray
    )  # m of that round's graph, or more; this and the next only if the graph changes
    have_self_loops: np.ndarray  # whether in that round's graph every action reveals its own loss
    predictions: np.ndarray  # this and the next two in the game `prediction` only
    outcomes: np.ndarray
    is_randomised: bool  # whether any label so far was left to chance
    _compared: np.ndarray | None = None
    _policy_regrets: np.ndarray | None = None

    def __init__(self, ledger: Any, rounds: int, low: float = 0.0, span: float = 1.0, **totals: Any) -> None:
        super().__init__(**totals)
        self._ledger, self._rounds, self._low, self._span = ledger, rounds, low, span

    def _difference(self, column: np.ndarray) -> np.ndarray:
        return column[: self._rounds] if self._span == 1 else column[: self._rounds] / self._span

    def _total(self, column: np.ndarray) -> np.ndarray:
        return self._difference((column[: self._rounds].T - self._low * self.t).T if self._low else column)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        if not self._ledger.recording[0]:
            raise VectorsWanted
        self._ledger.is_wanted = True
        return rows[: self._rounds]

    @cached_property
    def loss(self) -> np.ndarray:
        """The loss that was drawn. Under the zero-one loss, the mistakes."""
        return self._total(self._ledger.cumulative_loss)

    @cached_property
    def expected_loss(self) -> np.ndarray:
        """The mean loss under the player's distributions."""
        return self._total(self._ledger.cumulative_expected_loss)

    @cached_property
    def best_loss(self) -> np.ndarray:
        """L*, the least loss of any action."""
        return self._total(self._ledger.best_loss)

    @cached_property
    def regret(self) -> np.ndarray:
        """expected_loss - best_loss."""
        return self._difference(self._ledger.regret)

    @cached_property
    def realised_regret(self) -> np.ndarray:
        """loss - best_loss."""
        return self.loss - self.best_loss

    @cached_property
    def pseudo_regret(self) -> np.ndarray:
        """The regret in the opponent's declared `means`; NaN if it declares none."""
        return self._difference(self._ledger.pseudo_regret)

    @cached_property
    def strategies(self) -> np.ndarray:
        """The player's distribution in that round, a column an action."""
        return self._vectors(self._ledger.strategies)

    @cached_property
    def losses(self) -> np.ndarray:
        """Each action's loss in that round. A sleeping action is charged the player's."""
        return self._difference(self._vectors(self._ledger.losses) - self._low)

    @cached_property
    def spreads(self) -> np.ndarray:
        """The greatest loss of that round less the least."""
        return self._difference(self._vectors(self._ledger.spreads))

    @cached_property
    def round_regrets(self) -> np.ndarray:
        """r_i, the player's expected loss in that round less each action's."""
        mixed = self._ledger.expected_loss[: self._rounds, None]
        return self._difference(mixed - self._vectors(self._ledger.losses))

    @cached_property
    def action_regrets(self) -> np.ndarray:
        """R_i, the sum of r_i."""
        return self._difference(self._vectors(self._ledger.action_regrets))

    @cached_property
    def action_variances(self) -> np.ndarray:
        """V_i, the sum of the squares of r_i."""
        return self._vectors(self._ledger.action_variances) / self._span**2

    @cached_property
    def action_losses(self) -> np.ndarray:
        """L_i, each action's loss."""
        return self.expected_loss[:, None] - self.action_regrets

    @cached_property
    def policy_regrets(self) -> np.ndarray:
        """The regret against each row of the context's advice or, with no such advice, each action."""
        return self.action_regrets if self._policy_regrets is None else self._difference(self._policy_regrets)

    @cached_property
    def comparator_regret(self) -> np.ndarray:
        """The regret against the game's `comparator`. `regret` is always against the best action."""
        return self.regret if self._compared is None else self._difference(self._compared)

    @property
    def swap_regret(self) -> np.ndarray:
        """The regret against the best way to replace each action by another. Read it in every stretch."""
        if self.game.comparator == "best-swap":
            return self.comparator_regret
        strategies = self.strategies
        first, totals, regret = self.carried.get("swap_regret") or (
            0,
            np.zeros(strategies.shape[1:] * 2),
            None,
        )
        if regret is None or first != self.t[0]:
            # Measured from the player's own loss, the totals stay small and so precise.
            regret = -best_swap_losses(strategies, -self.round_regrets, totals)
            self.carried["swap_regret"] = (self.t[0], totals, regret)
        return regret
