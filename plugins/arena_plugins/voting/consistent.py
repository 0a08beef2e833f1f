import attrs

import arena
from arena.numerics import argmin
from arena_plugins.voting.base import SOME_EXPERT_IS_PERFECT, Voter, mistake_bound


@arena.compiled
@attrs.define
class Consistent(Voter):
    """Follows the first expert that has never erred.

    Rule: predict as the first expert with the fewest mistakes does.

    Guarantee: if some expert is perfect, M ≤ N - 1.

    Weakness: a mistake may rule out only one expert, where `halving` rules out half.

    Paper: folklore.

    >>> arena.play(Consistent(), "perfect-expert", game={"experts": 64}).metrics["mistakes"]
    2
    """

    def act(self, context: arena.Context) -> float:
        return context.advice[argmin(self.awake_totals(context))]

    def guarantees(self, game: arena.PredictionGame) -> list[arena.Guarantee]:
        return mistake_bound(
            lambda best: game.experts - 1,
            assumes=SOME_EXPERT_IS_PERFECT,
            statement="M ≤ N - 1",
            source="folklore",
        )
