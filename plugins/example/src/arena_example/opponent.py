import numpy as np

import arena


class Opponent(arena.ActionOpponent):
    """Charges every action that the player favours above the average."""

    def respond(self, strategy: np.ndarray) -> np.ndarray:
        losses = (strategy > strategy.mean()).astype(float)
        losses[np.argmax(strategy)] = 1.0
        return losses
