"""Building blocks for per-round methods.

Each runs as the NumPy code shown here in a plain plugin, and as vector instructions in a compiled one.
Those that take `out` write their result there and return it, so that a round allocates nothing.
"""

from arena.numerics.blocks import block_add, block_sums, max_plus, sum_product
from arena.numerics.minimax import cover_weight
from arena.numerics.sampling import draw
from arena.numerics.vectors import add, argmax, argmin, dot, flip, normalise, one_hot, softmax, where

__all__ = [
    "add",
    "argmax",
    "argmin",
    "block_add",
    "block_sums",
    "cover_weight",
    "dot",
    "draw",
    "flip",
    "max_plus",
    "normalise",
    "one_hot",
    "softmax",
    "sum_product",
    "where",
]
