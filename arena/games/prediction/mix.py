"""The best fixed convex mix of the experts, in hindsight."""

from typing import Any

import numpy as np

from arena.games.archive import MOST_ENTRIES, MOST_ROWS, off_the_clock, solved_once
from arena.games.prediction.losses import LOG, NAMES, PINBALL, SQUARE, loss_of

_MOST_NEWTON_STEPS = 100


def best_mix(loss: str, quantile: float, advice: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The distribution w for which the forecasts `advice @ w` have the least total loss.

    >>> best_mix("square", 0.5, np.array([[0.0, 4.0], [1.0, 5.0]]), np.array([1.0, 2.0])).round(9)
    array([0.75, 0.25])
    """
    kind, errors = NAMES.index(loss), advice - outcomes[:, None]
    if kind == SQUARE:
        return _shortest_mix(errors)
    if kind == LOG:
        return _likeliest_mix(advice, outcomes)
    return _pinball_mix(errors, quantile if kind == PINBALL else 0.5)


def _unit_of(errors: np.ndarray) -> float:
    """The size of the best expert's errors, in which the solvers' absolute tolerances make sense."""
    return float(np.abs(errors).mean(axis=0).min())


def _shortest_mix(errors: np.ndarray) -> np.ndarray:
    """The w that minimises ‖Ew‖ is in proportion to the u ≥ 0 that minimises ‖Eu‖² + (1 - Σu)²."""
    from scipy.optimize import nnls

    if not (unit := _unit_of(errors) * np.sqrt(len(errors))):
        return _flawless(errors)
    rows = np.vstack([np.linalg.qr(errors / unit, mode="r"), np.ones(errors.shape[1])])
    weights = nnls(rows, np.append(np.zeros(len(rows) - 1), 1), maxiter=30 * errors.shape[1])[0]
    return weights / weights.sum()


def _pinball_mix(errors: np.ndarray, quantile: float) -> np.ndarray:
    """By the dual programme, which has a constraint for each expert and not for each round.

    It maximises v over slopes s in [-q, 1 - q], with v ≤ s·E_i for every i. The multipliers are the weights.
    """
    from scipy.optimize import linprog

    if not (unit := _unit_of(errors)):
        return _flawless(errors)
    rounds, experts = errors.shape
    # The solver refuses coefficients near 1e15, and errors past this size leave an expert no weight anyway.
    scaled = np.clip(errors / unit, -1e9, 1e9)
    solution = linprog(
        np.append(np.zeros(rounds), -1),
        np.column_stack([-scaled.T, np.ones(experts)]),
        np.zeros(experts),
        bounds=[(-quantile, 1 - quantile)] * rounds + [(None, None)],
        method="highs-ipm",
    )
    weights = np.maximum(-solution.ineqlin.marginals, 0)
    return weights / weights.sum()


def _flawless(errors: np.ndarray) -> np.ndarray:
    return 1.0 * (np.arange(errors.shape[1]) == np.abs(errors).sum(axis=0).argmin())


def _likeliest_mix(advice: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Newton's method. Near s = 1, -ln s is (s - 2)²/2 and a constant, so each step is a shortest mix."""
    shares = np.concatenate([outcomes, 1 - outcomes])
    chances = np.vstack([advice, 1 - advice])[shares > 0].clip(1e-15)
    roots = np.sqrt(shares[shares > 0, None])

    def total(weights: np.ndarray) -> float:
        return loss_of(LOG, 0.5, (advice @ weights).clip(0, 1), outcomes).sum()

    weights = np.full(advice.shape[1], 1 / advice.shape[1])
    for _ in range(_MOST_NEWTON_STEPS):
        aim = _shortest_mix(roots * (chances / (chances @ weights)[:, None] - 2))
        better = min((weights + step * (aim - weights) for step in (1, 0.9, 0.5, 0.1, 0.01)), key=total)
        if not total(better) < total(weights):
            break
        weights = better
    return weights


class MixComparator:
    """The loss of the best mix after each round. In a mix, a sleeping expert says what the player said.

    The mix is solved for whenever the rounds have doubled, and at the horizon. Once the kept rounds reach
    their limit the last mix stays, so memory is flat in T.
    """

    def __init__(self, game: Any) -> None:
        self.game, self.most_rounds = game, min(game.rounds, MOST_ROWS, MOST_ENTRIES // game.experts + 1)
        self.kept: list[np.ndarray] = []  # stretches of advice, with the outcomes as a last column
        self.weights, self.total, self.fitted_rounds = np.zeros(0), 0.0, 0

    def totals(self, advice: np.ndarray, predictions: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Take in the next stretch."""
        rows = np.column_stack([np.where(np.isnan(advice), predictions[:, None], advice), outcomes])
        if self.fitted_rounds < self.most_rounds:
            self.kept.append(rows)
            if sum(map(len, self.kept)) >= min(2 * self.fitted_rounds, self.most_rounds):
                self._refit(len(rows))
        totals = self.total + self._losses(rows).cumsum()
        self.total = totals[-1]
        return totals

    def _refit(self, latest: int) -> None:
        rows = np.concatenate(self.kept)
        with off_the_clock():
            self.weights = solved_once(
                best_mix, self.game.loss, self.game.quantile, rows[:, :-1], rows[:, -1]
            )
        self.fitted_rounds, self.total = len(rows), self._losses(rows[:-latest]).sum()
        self.kept = [rows] if len(rows) < self.most_rounds else []

    def _losses(self, rows: np.ndarray) -> np.ndarray:
        advice = rows[:, :-1]
        forecasts = np.clip(advice @ self.weights, advice.min(axis=1), advice.max(axis=1))
        return self.game.loss_of(forecasts, rows[:, -1])
