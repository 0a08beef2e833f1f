import numpy as np
import pytest
from scipy.linalg import expm, logm
from scipy.optimize import brentq

import arena

X = np.random.default_rng(3).standard_normal((40, 5)) * [4, 2, 1, 0.5, 0.5]
X /= np.linalg.norm(X, axis=1, keepdims=True)


class Fixed(arena.SubspacePlayer):
    def __init__(self, matrix):
        self.matrix = matrix

    def act(self, context):
        return self.matrix


def play(player, data=X, **options):
    return arena.play(player, arena.opponents["vectors"](data=data, **options), {"rank": 2}, compile=False)


@pytest.mark.slow
def test_online_pca_follows_the_matrix_formula_and_is_compared_with_batch_pca():
    density, losses = np.eye(5) / 5, []
    for x in X:
        losses.append(3 * x @ density @ x)
        values, vectors = np.linalg.eigh(expm(logm(density).real - 0.3 * np.outer(x, x)))
        scale = brentq(lambda s, values=values: np.minimum(s * values, 1 / 3).sum() - 1, 0, 1e6, xtol=1e-14)
        density = vectors * np.minimum(scale * values, 1 / 3) @ vectors.T
    match = play(arena.players["online-pca"](eta=0.3))
    assert np.linalg.eigvalsh(density)[-1] == pytest.approx(1 / 3)
    assert match.log["expected_loss"].to_numpy() == pytest.approx(losses)
    assert match.best_loss == pytest.approx((np.linalg.svdvals(X)[2:] ** 2).sum())
    assert match.guarantees[0].status == "held"


def test_the_engine_draws_a_projection_of_rank_k_with_the_given_mean():
    weights = np.array([1.0, 2, 4, 8]) / 15
    match = play(Fixed(np.diag([0.9, 0.6, 0.5, 0])), np.sqrt(weights)[None], epochs=2000)
    codes = np.rint(15 * (1 - match.log["loss"].to_numpy())).astype(int)
    kept = codes[:, None] >> np.arange(4) & 1
    assert (kept.sum(axis=1) == 2).all()
    assert kept.mean(axis=0) == pytest.approx([0.9, 0.6, 0.5, 0], abs=0.04)


@pytest.mark.parametrize(
    "matrix",
    [
        np.eye(5),
        np.diag([2.0, 0, 0, 0, 0]),
        np.full((5, 5), np.nan),
        np.diag([1.0, 1, 0, 0, 0]) + np.eye(5, k=1),
    ],
)
def test_a_matrix_that_is_no_mean_projection_is_refused(matrix):
    with pytest.raises(arena.MatchError, match=r"player 'Fixed', round 1: .*trace 2"):
        play(Fixed(matrix))


def test_huge_vectors_void_the_theorem_and_break_nothing():
    match = play("online-pca", np.vstack([1e30 * X[:3], X]), normalise=False)
    assert (match.guarantees[0].status, np.isfinite(match.player.projection).all()) == (
        "not-applicable",
        True,
    )
