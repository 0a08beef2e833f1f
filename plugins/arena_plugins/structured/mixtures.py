"""Gaussian mixtures as matrices: with z = (x, 1), a component's density is exp(-½ zᵀΦz), up to one constant."""

import numpy as np

_RIDGE, _ITERATIONS = 1e-3, 15


def component_scores(forms: np.ndarray, z: np.ndarray) -> np.ndarray:
    """-½ zᵀΦz for each frame and each matrix Φ, with the frames first."""
    return np.moveaxis(-0.5 * np.sum((z @ forms) * z, axis=-1), -1, 0)


def shares_of(scores: np.ndarray) -> np.ndarray:
    """Each component's share of its mixture's density."""
    return np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))


def fit_mixture(z: np.ndarray, components: int) -> np.ndarray:
    """The maximum-likelihood mixture, by EM from equal slices along the direction of most spread."""
    x = z[:, :-1] - z[:, :-1].mean(axis=0)
    ranks = (x @ np.linalg.eigh(x.T @ x)[1][:, -1]).argsort().argsort()
    forms = _forms(z, np.eye(components)[ranks * components // len(z)])
    for _ in range(_ITERATIONS if components > 1 else 0):
        forms = _forms(z, shares_of(component_scores(forms, z)))
    return forms


def _forms(z: np.ndarray, shares: np.ndarray) -> np.ndarray:
    x, size = z[:, :-1], z.shape[1] - 1
    forms = np.empty((shares.shape[1], size + 1, size + 1))
    for form, weights in zip(forms, shares.T + 1e-12, strict=True):
        mean = np.average(x, axis=0, weights=weights)
        covariance = (weights * (x - mean).T) @ (x - mean) / weights.sum() + _RIDGE * np.eye(size)
        centre = np.hstack([np.eye(size), -mean[:, None]])
        form[...] = centre.T @ np.linalg.solve(covariance, centre)
        # Measuring the determinant against the ridge's own keeps this corner positive, and so Φ semidefinite.
        form[-1, -1] += np.linalg.slogdet(covariance / _RIDGE)[1] - 2 * np.log(weights.mean() / (1 + 1e-6))
    return forms
