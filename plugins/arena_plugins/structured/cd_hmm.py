from typing import Any

import attrs
import numpy as np

import arena
from arena_plugins.structured.mixtures import component_scores, fit_mixture, shares_of
from arena_plugins.tasks.chains import viterbi
from arena_plugins.tasks.frames import FrameSpace, in_latest_units


@attrs.define(kw_only=True)
class CdHmm(arena.StructuredPlayer):
    """A hidden Markov model with Gaussian mixtures, trained online to make fewer mistakes.

    Rule: with z = (x, 1), each of a state's `components` is a matrix Φ = ΛΛᵀ. A path scores
    S = Σ ln(transition) + Σ ln Σ_c exp(-½ zᵀΦ_c z), and Viterbi finds the best, ŝ. The first epoch fits the
    model by maximum likelihood, to the sequences seen so far. In later epochs a mistake moves Λ by
    η ∇[S(x, y) - S(x, ŝ)] / (1 + Σ‖z‖² over the wrong frames).

    Parameters:
      eta         the rate η; at 0 it keeps the maximum-likelihood model
      components  the number of Gaussians in each state
      averaged    decode held-out sequences by the mean of Φ over the later epochs

    Guarantee: none. Φ stays positive semidefinite.

    Weakness: the objective is not convex, and transitions keep their maximum-likelihood values. Fewer errors in
    training need not carry over: on the test files of the scenario `occupancy` it is slightly worse than η = 0.

    Paper: Cheng, Sha and Saul 2009.

    >>> table = {"level": [0.1, 0.0, 0.2, 5.0, 5.2, 5.1], "state": ["off"] * 3 + ["on"] * 3}
    >>> arena.play(CdHmm(), arena.opponents["frames"](data=table, test=table)).metrics["test_accuracy"]
    1.0
    """

    deterministic = True

    eta: float = attrs.field(default=0.001, validator=arena.within(0, 1, "[]"))
    components: int = attrs.field(default=1, validator=arena.within(1, 256, "[]"))
    averaged: bool = True

    def refuses(self, game: arena.StructuredGame) -> str | None:
        return (
            None
            if isinstance(game.space, FrameSpace)
            else "it needs sequences of real vectors, as `frames` gives"
        )

    def start(self, game: arena.StructuredGame, rng: np.random.Generator) -> None:
        states, size = len(game.space.states), len(game.space.columns) + 1
        # Λ and the sum of Φ over rounds, by state and component.
        self.roots, self.form_total = np.zeros((2, states, self.components, size, size))
        self.transitions = np.zeros((states, states))  # logarithms, with a row for each later state
        self.seen: list[tuple[np.ndarray, np.ndarray]] = []
        self.round = 0
        self.warm_up = min(game.epoch or game.rounds, game.rounds)

    @property
    def forms(self) -> np.ndarray:
        return self.roots @ self.roots.swapaxes(-1, -2)

    def decode(self, forms: np.ndarray, x: np.ndarray) -> np.ndarray:
        scores = np.ascontiguousarray(np.logaddexp.reduce(component_scores(forms, _with_one(x)), axis=-1))
        return viterbi(scores, self.transitions.ravel(), np.zeros(len(x), np.int64), len(forms))

    def act(self, x: np.ndarray) -> np.ndarray:
        return self.decode(self.forms, x)

    def predict(self, x: np.ndarray) -> np.ndarray:
        trained = self.round - self.warm_up
        return self.decode(self.form_total / trained if self.averaged and trained > 0 else self.forms, x)

    def observe(self, x: np.ndarray, prediction: np.ndarray, gold: Any) -> None:
        self.round += 1
        if self.round <= self.warm_up:
            self.seen.append((x.copy(), gold.copy()))
            if self.round & (self.round - 1) == 0 or self.round == self.warm_up:
                self.fit()
            return
        if (wrong := prediction != gold).any():
            self.correct(_with_one(x[wrong]), gold[wrong], prediction[wrong])
        self.form_total += self.forms

    def fit(self) -> None:
        inputs, paths = zip(*self.seen, strict=True)
        z, states = _with_one(in_latest_units(inputs)), np.concatenate(paths)
        counts = np.ones(self.transitions.shape)
        for _, path in self.seen:
            np.add.at(counts, (path[1:], path[:-1]), 1)
        self.transitions = np.log(counts / counts.sum(axis=0))
        for label in range(len(counts)):
            forms = fit_mixture(z[states == label] if label in states else z, self.components)
            forms[:, -1, -1] += 0 if label in states else 1e6  # a state not yet seen is not predicted
            self.roots[label] = np.linalg.cholesky(forms)
        if self.round == self.warm_up:
            self.seen = []

    def correct(self, z: np.ndarray, gold: np.ndarray, predicted: np.ndarray) -> None:
        """One step on the wrong frames, since the others cancel. ∇_Λ of a frame's score is -share × zzᵀΛ."""
        states = np.eye(len(self.roots))
        pulls = (states[gold] - states[predicted])[:, :, None] * shares_of(component_scores(self.forms, z))
        gradient = -np.einsum("tsc,ti,tj->scij", pulls, z, z, optimize=True) @ self.roots
        self.roots += self.eta * gradient / (1 + np.sum(z**2))


def _with_one(x: np.ndarray) -> np.ndarray:
    return np.hstack([x, np.ones((len(x), 1))])
