"""The features of a link between two words, after Taskar, Lacoste-Julien and Klein 2005. None needs a dictionary."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from arena_plugins.tasks.word_pairs import WordPairs, Words

DENSE, COMMON = (
    40,
    20,
)  # the number of measured features; of the commonest words, whose pairs have a weight each
_STEMS = (None, 5, 3)  # counts are of whole words, and of their first letters


def link_features(text: Sequence[tuple[Words, Words]], wanted: Sequence[int]) -> list[np.ndarray]:
    """For the wanted pairs of a text: source words × target words × DENSE values, then the pair's own index."""
    plain = [[[_plain(word) for word in pair[side]] for pair in text] for side in (0, 1)]
    counts = [Counter(word for words in side for word in words) for side in plain]
    ranks = [{word: rank for rank, (word, _) in enumerate(side.most_common(COMMON))} for side in counts]
    statistics = []
    for stem in _STEMS:
        cells = WordPairs(*([[word[:stem] for word in words] for words in side] for side in plain))
        statistics += [cells.dice(), *cells.posteriors()]
    measured, grids = np.stack([cells.offset, *statistics], axis=1), []
    for number in wanted:
        pair = plain[0][number], plain[1][number]
        if not (pair[0] and pair[1]):
            grids.append(np.zeros((*map(len, pair), DENSE + 1), np.float32))
            continue
        logs = [np.log([count[word] for word in words]) for count, words in zip(counts, pair, strict=True)]
        rank = [
            np.array([side.get(word, COMMON) for word in words])
            for side, words in zip(ranks, pair, strict=True)
        ]
        offset, *evidence = np.moveaxis(cells.grid(measured, number), 2, 0)
        layers = _layers(offset, evidence, _spelling(*pair), np.abs(logs[0][:, None] - logs[1]))
        grids.append(
            np.stack([*layers, DENSE + rank[0][:, None] * (COMMON + 1) + rank[1]], axis=2, dtype=np.float32)
        )
    return grids


def _layers(
    offset: np.ndarray, evidence: list[np.ndarray], spelling: list[np.ndarray], rarity_gap: np.ndarray
) -> list[np.ndarray]:
    agreed = [np.sqrt(evidence[k + 1] * evidence[k + 2]) for k in range(0, len(evidence), 3)]
    belief = np.maximum(sum(agreed) / len(agreed), spelling[0] ** 2)
    around = np.pad(belief, 2)
    around[1, 1] = around[-2, -2] = 1.0  # the two starts are linked, and so are the two ends
    height, width = belief.shape
    steps = (
        (-1, -1),
        (1, 1),
        (-1, 1),
        (1, -1),
        (0, -1),
        (0, 1),
        (-1, 0),
        (1, 0),
        (-2, -2),
        (2, 2),
        (-1, -2),
        (1, 2),
        (-2, -1),
        (2, 1),
    )
    neighbours = [around[2 + i : 2 + i + height, 2 + j : 2 + j + width] for i, j in steps]
    return [
        *(np.ones_like(offset), offset, np.sqrt(offset), offset * belief, rarity_gap / 4),
        *(*evidence, *agreed, *spelling, *neighbours),
        *(neighbours[0] * neighbours[1], neighbours[2] * neighbours[3], _drift(belief)),
        *(belief.max(axis=1, keepdims=True) - belief, belief.max(axis=0) - belief),
    ]


def _drift(belief: np.ndarray) -> np.ndarray:
    """How much of the belief close to a cell lies on or beside its diagonal."""
    rows, columns = (np.exp(-np.abs(np.arange(size)[:, None] - np.arange(size)) / 2) for size in belief.shape)
    return (rows @ belief @ columns - belief) / 2


def _spelling(source: Words, target: Words) -> list[np.ndarray]:
    """The share of letter pairs in common; whether the words are one; whether both, or just one, are punctuation."""
    left, right = (
        [set(zip(f" {word}", f"{word} ", strict=True)) for word in side] for side in (source, target)
    )
    shared = np.array([[2 * len(a & b) / (len(a) + len(b)) for b in right] for a in left])
    marks = [np.array([not any(map(str.isalnum, word)) for word in side]) for side in (source, target)]
    return [shared, shared == 1, marks[0][:, None] & marks[1], marks[0][:, None] ^ marks[1]]


def _plain(word: str) -> str:
    return "".join(
        letter
        for letter in unicodedata.normalize("NFKD", word.casefold())
        if not "\u0300" <= letter <= "\u036f"
    )
