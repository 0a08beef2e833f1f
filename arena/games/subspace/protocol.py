"""The plugins and the settings of the game `subspace`."""

from typing import Literal

import attrs
import numpy as np

from arena.errors import InputError
from arena.games.base import Game, Match, Referee
from arena.games.context import Context
from arena.games.history import History
from arena.parameters import within
from arena.plugin import Opponent, Player

MOST_DIMENSIONS = 2048


class SubspacePlayer(Player):
    """A learner that keeps k of n dimensions, and loses the square of what it drops of a vector."""

    __slots__ = ()
    kind = "subspace"

    def act(self, context: Context) -> np.ndarray:
        """A projection of rank k, or the mean of a random one: a symmetric n x n matrix with eigenvalues in
        [0, 1] and trace k. The engine draws a projection with that mean.
        """
        raise NotImplementedError("a player must define `act`")

    def observe(self, vector: np.ndarray) -> None:
        """Learn from this round's vector."""


class SubspaceOpponent(Opponent):
    """Sees the mean projection but not the draw, and gives a vector."""

    __slots__ = ()
    kind = "subspace"

    def respond(self, projection: np.ndarray) -> np.ndarray:
        raise NotImplementedError("an opponent must define `respond`")


class SubspaceHistory(History):
    """Totals up to and including each round."""

    loss: np.ndarray
    expected_loss: np.ndarray
    best_loss: np.ndarray  # of batch PCA on all rounds up to the next checkpoint
    regret: np.ndarray
    radius: np.ndarray  # the greatest ‖x‖ so far
    trace: np.ndarray  # of that round


@attrs.frozen(kw_only=True)
class SubspaceGame(Game):
    """Each round the player gives a projection P of `rank` k, and the opponent a vector x. The loss is ‖x - Px‖²."""

    kind = "subspace"

    dimension: int = attrs.field(default=10, validator=within(2, ends="[)"))
    rank: int = attrs.field(default=1, validator=within(1, ends="[)"))
    feedback: Literal["full"] = "full"
    comparator: Literal["batch-pca"] = "batch-pca"

    def __attrs_post_init__(self) -> None:
        if self.dimension > MOST_DIMENSIONS:
            raise InputError(
                f"a move is a matrix of `dimension` squared, so that is at most {MOST_DIMENSIONS:,}, not "
                f"{self.dimension:,}; reduce the data first, as by a random projection"
            )
        if self.rank >= self.dimension:
            raise InputError(f"`rank` must be less than the dimension, {self.dimension}")

    def referee(self, match: Match) -> Referee:
        from arena.games.subspace.referee import SubspaceReferee  # imports Numba

        return SubspaceReferee(match)
