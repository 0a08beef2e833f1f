"""The outputs among which a player of `structured` chooses, and how weights score them."""

from typing import Any

import numpy as np

Sparse = tuple[np.ndarray, np.ndarray]  # indices and values; an index may repeat, and its values then add up


class OutputSpace:
    """The rules of one task. Output y of input x scores `weights · features(x, y)`.

    An output is a vector of integers. An input and a gold answer are whatever the task makes them. A space
    holds no gold answer and no state, so the player and the referee share it.
    """

    __slots__ = ()
    dimension: int  # the length of a weight vector

    def features(self, x: Any, y: np.ndarray) -> Sparse:
        """The joint feature vector f(x, y), as an array of indices and one of floats."""
        raise NotImplementedError("an output space must define `features`")

    def best(self, weights: np.ndarray, x: Any) -> np.ndarray:
        """An output with the highest score. The theorems need the search to be exact."""
        raise NotImplementedError("an output space must define `best`")

    def n_best(self, weights: np.ndarray, x: Any, count: int) -> list[np.ndarray]:
        """The `count` highest-scoring outputs, best first, or all if there are fewer. Optional."""
        raise NotImplementedError("this output space gives no N-best lists")

    def marginals(self, weights: np.ndarray, x: Any) -> tuple[float, np.ndarray, np.ndarray]:
        """ln Z, and the indices and values of the mean of f(x, Y), where P(y) = exp(score) / Z. Optional."""
        raise NotImplementedError("this output space gives no marginals")

    def log_loss(self, weights: np.ndarray, x: Any, y: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """-ln P(y), and the indices and values of its gradient, E f(x, Y) - f(x, y).

        It follows from `marginals`; define it only for speed. The two arrays may then be matrices, which stand
        for a sum of blocks as in `arena.numerics.block_add`.
        """
        (log_z, mean_indices, means), (indices, values) = self.marginals(weights, x), self.features(x, y)
        loss = log_z - np.sum(weights[indices] * values)
        return loss, np.concatenate((mean_indices, indices)), np.concatenate((means, -values))

    def cost(self, x: Any, gold: Any, y: np.ndarray) -> float:
        """The loss of an output, 0 or more. By default, the number of places where it differs from the gold."""
        return float(np.count_nonzero(y != gold))

    def target(self, weights: np.ndarray, x: Any, gold: Any) -> np.ndarray:
        """The output to learn toward. Define it if the gold answer is not itself an output."""
        return gold

    def is_output(self, x: Any, y: np.ndarray) -> bool:
        """Whether a vector of integers is an output for this input. The referee refuses any other move."""
        return True

    def initial_weights(self) -> np.ndarray:
        """Where learning starts."""
        return np.zeros(self.dimension)

    def offers(self, method: str) -> bool:
        """Whether the space defines "n_best" or "marginals"."""
        return getattr(type(self), method) is not getattr(OutputSpace, method)
