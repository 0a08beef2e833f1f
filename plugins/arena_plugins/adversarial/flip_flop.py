import attrs
import numpy as np

import arena


@arena.compiled
@attrs.define
class FlipFlop(arena.ActionOpponent):
    """The sequence that defeats Follow the Leader: (1/2, 0), (0, 1), (1, 0), (0, 1), ...

    The leader loses in every round, and each of the two actions only in every other. Any further actions
    always lose 1.

    >>> arena.play("follow-the-leader", FlipFlop(), rounds=4).log["loss"].to_pylist()
    [0.5, 1.0, 1.0, 1.0]
    """

    gives_losses = True
    oblivious = True

    losses: np.ndarray = attrs.field(init=False, repr=False)
    played: int = attrs.field(init=False, repr=False)

    def start(self, game: arena.ActionGame, rng: np.random.Generator) -> None:
        self.losses, self.played = np.ones(game.actions), 0

    def respond(self, strategy: np.ndarray) -> np.ndarray:
        for action in range(min(2, len(self.losses))):
            self.losses[action] = action == self.played % 2
        if self.played == 0:
            self.losses[0] = 0.5
        self.played += 1
        return self.losses
