import math

import attrs

import arena
from arena_plugins.voting.base import SOME_EXPERT_IS_PERFECT, Voter, mistake_bound


@arena.compiled
@attrs.define
class Halving(Voter):
    """Follows the majority of the experts that have never erred.

    Rule: a vote among the experts with the fewest mistakes; a tie gives +1.

    Guarantee: if some expert is perfect, M ≤ ⌊log₂ N⌋, since each mistake halves the pool.

    Weakness: once every expert has erred, it is Follow the Leader and promises nothing.

    Paper: Barzdin and Freivalds 1972; Littlestone 1988.

    >>> adversary = arena.opponents["contrarian"](allowance=0)
    >>> arena.play(Halving(), adversary, game={"experts": 1024}).metrics["mistakes"]
    10
    """

    def act(self, context: arena.Context) -> float:
        return self.vote(context, math.inf)

    def guarantees(self, game: arena.PredictionGame) -> list[arena.Guarantee]:
        return mistake_bound(
            lambda best: game.experts.bit_length() - 1,
            assumes=SOME_EXPERT_IS_PERFECT,
            statement="M ≤ ⌊log₂ N⌋",
            source="Barzdin and Freivalds 1972; Littlestone 1988",
        )
