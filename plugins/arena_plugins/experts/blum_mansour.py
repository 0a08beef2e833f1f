import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import arena
from arena.numerics import dot, normalise
from arena_plugins.experts.base import Game, Learner, log_count
from arena_plugins.experts.hedge import Hedge

MOST_ACTIONS = 1000  # a round takes about N³/3 steps
_SOURCE = "Blum and Mansour 2007"


@arena.compiled
@attrs.define
class BlumMansour(Learner):
    """Turns any learner with low regret into one with low swap regret.

    Rule: run N copies of `base`, made with `parameters`. Row i of Q is copy i's distribution. Play a p
    with p = pQ, and give copy i the losses p_i ℓ. `eta` is short for `parameters.eta`; for `hedge` it
    defaults to √(8 N ln N / T). Players that all use it approach the set of correlated equilibria.

    Guarantee, on the swap regret S, which is at least the regret:
      over any base                   S ≤ the sum of the copies' regrets
      over a base with R ≤ bound(t)   S ≤ N bound(t)
      over `hedge` at a fixed rate    S ≤ N ln N/η + ηt/8, which is √(T N ln N / 2) at T when tuned

    Weakness: a round takes time N³, and each copy learns from a fraction of the loss.

    Paper: Blum and Mansour 2007, "From external to internal regret".

    >>> match = arena.play(BlumMansour(), "punish-leader", game={"actions": 3}, rounds=1000)
    >>> {verdict.name: verdict.status for verdict in match.guarantees}
    {'regret': 'held', 'swap-regret': 'held', 'reduction': 'held'}
    """

    base: str | Path | arena.ActionPlayer = "hedge"
    eta: float | None = attrs.field(default=None, validator=arena.within(0))
    parameters: dict[str, Any] | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.instance_of(dict))
    )
    copies: list[Any] = attrs.field(init=False, repr=False)
    rows: np.ndarray = attrs.field(init=False, repr=False)
    scratch: np.ndarray = attrs.field(init=False, repr=False)
    share: np.ndarray = attrs.field(init=False, repr=False)
    copies_excess: float = attrs.field(init=False, repr=False)  # their summed loss, less the player's
    has_bandits: bool = attrs.field(init=False, repr=False)
    rng: np.random.Generator = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self.copies = [self._copy(self.eta)]
        if not isinstance(self.copies[0], arena.ActionPlayer):
            raise ValueError(f"`base` must play the game `actions`, and {self.base!r} does not")

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, Any]]:
        return [{"base": "regret-matching"}]

    def _copy(self, eta: float | None) -> Any:
        return arena.make_player(self.base, **{**({"eta": eta} if eta else {}), **(self.parameters or {})})

    @property
    def samples(self) -> bool:  # type: ignore[override]
        return self.copies[0].samples

    def refuses(self, game: Game) -> str | None:
        if game.actions > MOST_ACTIONS:
            return f"it takes at most {MOST_ACTIONS} actions, since a round takes time N³"
        return self.copies[0].refuses(game)

    def start(self, game: Game, rng: np.random.Generator) -> None:
        super().start(game, rng)
        count, model, eta = game.actions, self.copies[0], self.eta
        if _is_fixed_hedge(model) and model.eta is None:
            eta = math.sqrt(8 * count * log_count(game) / game.rounds)
        self.copies = [self._copy(eta) for _ in range(count)]
        self.has_bandits = model.feedback != "full"
        if self.has_bandits:
            game = arena.ActionGame(rounds=game.rounds, actions=count, feedback="bandit")
        for copy, stream in zip(self.copies, rng.spawn(count), strict=True):
            copy.start(game, stream)
        self.rows, self.scratch, self.share = (
            np.empty((count, count)),
            np.empty((count, count)),
            np.empty(count),
        )
        self.copies_excess, self.rng = 0.0, rng

    def act(self, context: arena.Context) -> np.ndarray:
        for i in range(len(self.copies)):
            normalise(self.copies[i].act(context), self.rows[i])
        return stationary(self.rows, self.scratch, self.strategy)

    def observe(self, action: int, losses: np.ndarray) -> None:
        share = self.share
        self.copies_excess -= dot(self.strategy, losses)
        for i in range(len(self.copies)):
            for j in range(len(share)):
                share[j] = self.strategy[i] * losses[j]
            self.copies_excess += dot(self.rows[i], share)
            if self.has_bandits:  # their estimates are right only for a draw of their own
                action = _keep_one(share, self.rows[i], self.rng.random())
            self.copies[i].observe(action, share)

    def trace(self) -> float:
        return self.copies_excess

    def guarantees(self, game: Game) -> list[arena.Guarantee]:
        def reduction(history: arena.ExpertHistory) -> tuple[np.ndarray, np.ndarray]:
            return history.swap_regret, history.swap_regret + history.trace

        # With sleepers, the distribution that is played is not the one that solves p = pQ.
        awake = {"no action sleeps": lambda history: not history.has_slept}
        statement = "S ≤ the sum of the copies' regrets"
        always = [arena.Guarantee("reduction", reduction, assumes=awake, statement=statement, source=_SOURCE)]
        if not (known := self._swap_bound(game)):
            return always
        bound, formula = known
        swap = arena.Guarantee(
            "swap-regret",
            lambda history: (history.swap_regret, bound(history.t)),
            assumes=awake,
            statement=f"S ≤ {formula}",
            source=_SOURCE,
        )
        return [arena.RegretBound(bound, statement=f"R ≤ {formula}", source=_SOURCE), swap, *always]

    def _swap_bound(self, game: Game) -> tuple[Any, str] | None:
        model, count = self.copies[0], game.actions
        if _is_fixed_hedge(model):
            eta = model.rate
            return lambda t: count * math.log(count) / eta + eta / 8 * t, "N ln N/η + ηt/8"
        for theorem in model.guarantees(game):
            is_sure = (theorem.holds, theorem.at, theorem.assumes, theorem.lower) == (
                "always",
                "all",
                {},
                False,
            )
            if isinstance(theorem, arena.RegretBound) and is_sure and not model.samples:
                return (
                    lambda t, check=theorem.check: count * check(arena.History(t=t, regret=0.0))[1],
                    "N times the base's bound",
                )
        return None


def _is_fixed_hedge(player: Any) -> bool:
    return type(player) is Hedge and player.schedule == "fixed"


def _keep_one(losses: np.ndarray, strategy: np.ndarray, uniform: float) -> int:
    """Draw an action, and hide the loss of every other."""
    action = 0
    for i in range(len(strategy)):
        if strategy[i] > 0 and uniform >= 0:
            action, uniform = i, uniform - strategy[i]
    loss = losses[action]
    losses.fill(np.nan)
    losses[action] = loss
    return action


def stationary(chain: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> np.ndarray:
    """A distribution p with p = p @ chain, by the elimination of Grassmann, Taksar and Heyman.

    It subtracts nothing, so it stays exact for tiny entries, and it takes chains with several solutions.

    >>> stationary(np.array([[0.5, 0.5], [1 / 6, 5 / 6]]), np.empty((2, 2)), np.empty(2))
    array([0.25, 0.75])
    """
    for i in range(len(out)):
        for j in range(len(out)):
            scratch[i, j] = chain[i, j]
    for k in range(len(out) - 1, 0, -1):  # watch the chain only while it is in a state below k
        exits = scratch[k, :k]
        scratch[k, k] = outflow = exits.sum()
        normalise(exits, exits)
        for i in range(k if outflow else 0):
            row, entry = scratch[i], scratch[i, k]
            for j in range(k):
                row[j] += entry * exits[j]
    out[0] = 1.0
    for k in range(1, len(out)):  # the flows into and out of state k must balance
        inflow, outflow = 0.0, scratch[k, k]
        for i in range(k):
            inflow += out[i] * scratch[i, k]
        rest, out[k] = (outflow / (inflow + outflow), inflow / (inflow + outflow)) if outflow else (0.0, 1.0)
        for i in range(k):
            out[i] *= rest
    return out
