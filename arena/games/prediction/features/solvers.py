"""Linear predictors in hindsight, from scikit-learn. Each solver returns several candidates, a row each.

The theorems hold for every predictor, so an inexact solution weakens a check and cannot raise a false alarm.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from arena.games.archive import solved_once
from arena.games.comparison import rows_by_group
from arena.games.prediction.protocol import PredictionGame


def candidates(game: PredictionGame, features: Any, outcomes: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """Weights by candidate, output, task and feature: first those that all tasks share, then separate ones."""
    targets = np.where(outcomes == np.arange(game.classes), 1.0, -1.0) if game.classes > 2 else outcomes
    return solved_once(_fit_all, features, targets, tasks, game.tasks, game.loss == "zero-one")


def _fit_all(
    features: Any, targets: np.ndarray, tasks: np.ndarray, count: int, are_labels: bool
) -> np.ndarray:
    def fit_each(features: Any, targets: np.ndarray) -> np.ndarray:
        return np.stack([fit(features, column, are_labels) for column in targets.T], axis=1)

    shared = fit_each(features, targets)[:, :, None].repeat(count, axis=2)
    if count == 1:
        return shared
    separate = shared.copy()
    for task, rows in rows_by_group(tasks):
        separate[:, :, task] = fit_each(features[rows], targets[rows])
    return np.concatenate([shared, separate])


def fit(features: Any, targets: np.ndarray, are_labels: bool) -> np.ndarray:
    """Two candidates: a short one, which tends to give the tightest bound, and the one that fits best."""
    weights = np.zeros((2, features.shape[1]))
    used: Any = np.s_[:]
    if sparse.issparse(features):  # the solvers' time and memory grow with the width, used or not
        used, places = np.unique(features.indices, return_inverse=True)
        parts = (features.data, places.astype(np.int32), features.indptr.astype(np.int32))
        features = sparse.csr_array(parts, (len(targets), len(used)))
    radius = np.sqrt((features * features).sum(axis=1).max())
    if radius > 1e-50:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of slow convergence and ill conditioning
            scaled = features / radius
            weights[:, used] = (
                _separate(scaled, targets) if are_labels else _regress(scaled, targets)
            ) / radius
    return weights


def _separate(features: Any, labels: np.ndarray) -> np.ndarray:
    from sklearn.svm import LinearSVC

    if np.ptp(labels) == 0:  # the library wants both labels, and a row of zeros changes no solution
        stack = sparse.vstack if sparse.issparse(features) else np.vstack
        short, close = _separate(stack([features, 0 * features[:1]]), np.append(labels, -labels[0]))
    else:
        machines = (
            LinearSVC(
                C=1.0, loss="hinge", dual=True, tol=0.1, max_iter=50, fit_intercept=False, random_state=0
            ),
            LinearSVC(C=1e4, dual=False, tol=1e-6, max_iter=30, fit_intercept=False),
        )
        short, close = (machine.fit(features, labels).coef_[0] for machine in machines)
    margin = (labels * (features @ close)).min()
    return np.array([short, close / margin if margin > 1e-3 else close])  # which then has no hinge loss


def _regress(features: Any, targets: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import Ridge

    ridges = (Ridge(alpha, fit_intercept=False, tol=1e-8, max_iter=1000) for alpha in (1.0, 1e-12))
    return np.array([ridge.fit(features, targets).coef_ for ridge in ridges])
