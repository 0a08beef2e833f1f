"""The engine's own vector code, which checks its lengths once and then no index."""

import numpy as np
import pytest

import arena
from arena.jit import game_kernels
from arena.jit.game_products import Joint, Mixer
from arena.jit.runner import Runner
from arena.numerics import rounds


@arena.compiled
class Products:
    def __init__(self, matrices, weights, out, joint_rows):
        self.mixer, self.joint = Mixer(matrices, 0, 1), Joint(joint_rows, matrices.shape[2])
        self.weights, self.out = weights, out

    def step(self, number):
        self.mixer.mix(number, self.weights, self.out)
        self.joint.enter(self.weights, self.out, 2.0)


def test_the_products_agree_with_numpy_and_write_nothing_past_the_end():
    rng, weights = np.random.default_rng(0), np.array([0.25, 0.0, 0.75])
    for columns in range(1, 75):
        matrices, room = rng.random((2, 3, columns)), np.full(columns + 32, -1.0)
        products = Products(matrices, weights, room[:columns], 3)
        Runner(products, "products").run(1)
        due = weights @ matrices[1]
        np.testing.assert_allclose(room, [*due, *[-1] * 32])
        np.testing.assert_allclose(products.joint.average((3, columns)), np.outer(weights, due) / due.sum())


@pytest.mark.parametrize(
    ("matrix", "rows", "columns", "joint_rows"),
    [(2, 3, 5, 3), (-1, 3, 5, 3), (0, 4, 5, 4), (0, 3, 4, 3), (0, 3, 5, 2)],
)
def test_vectors_that_do_not_fit_are_refused(matrix, rows, columns, joint_rows):
    products = Products(np.ones((2, 3, 5)), np.ones(rows), np.zeros(columns), joint_rows)
    with pytest.raises(ValueError, match="do not fit"):
        Runner(products, "products").run(matrix)


def test_one_value_out_of_range_is_found_at_any_place():
    is_within = arena.compiled(game_kernels.is_within)
    for length in range(20):
        assert is_within(np.linspace(1, 2, length), 1.0, 2.0)
        for place in range(length):
            for value in (0.5, 2.5, np.nan, np.inf):
                assert not is_within(np.where(np.arange(length) == place, value, 1.5), 1.0, 2.0)


def test_one_entry_is_shown_at_any_place():
    only_at = arena.compiled(game_kernels.only_at)
    for length in range(1, 20):
        for place in range(-length, length):
            machine, plain = np.zeros((2, length))
            np.testing.assert_array_equal(only_at(place, 0.5, machine), rounds.only_at(place, 0.5, plain))
