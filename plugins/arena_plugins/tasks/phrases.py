"""A phrase table and a language model from parallel text, after Koehn, Och and Marcu 2003."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from arena_plugins.tasks.word_pairs import WordPairs, Words

LONGEST_PHRASE, OPTIONS = 4, 8
EDGE, UNKNOWN = 0, 1  # the language model's words for the ends of a sentence, and for any word that it lacks
_DISCOUNT, _LINKED = 0.75, 0.25


def phrase_table(
    sources: Sequence[Words], targets: Sequence[Words]
) -> tuple[list[tuple[str, str]], np.ndarray]:
    """The likeliest translations of each source phrase, and for each: ln p both ways, lexical weights, rarity."""
    cells = WordPairs(sources, targets)
    links = np.sqrt(np.prod(cells.posteriors(), axis=0))
    shared = np.bincount(cells.pair, links)[cells.pair]
    lexical = np.stack(
        [(shared + 1e-3) / (np.bincount(words, links)[words] + 1) for words in cells.words], axis=1
    )
    counts: Counter[tuple[str, str]] = Counter()
    weights = {}
    for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
        for rows, columns in _boxes(cells.grid(links, number) > _LINKED):
            pair = " ".join(source[rows]), " ".join(target[columns])
            counts[pair] += 1
            if pair not in weights:
                box = cells.grid(lexical, number)[rows, columns]
                weights[pair] = np.log(box[:, :, 0].max(axis=0)).sum(), np.log(box[:, :, 1].max(axis=1)).sum()
    totals: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    options = defaultdict(list)
    for pair, count in counts.items():
        totals[0][pair[0]] += count
        totals[1][pair[1]] += count
        options[pair[0]].append(pair)
    ranked = (
        sorted(pairs, key=lambda pair: (-counts[pair], -sum(weights[pair]))) for pairs in options.values()
    )
    kept = [pair for pairs in ranked for pair in pairs[:OPTIONS]]
    measures = [
        [
            *(math.log(counts[pair] / totals[side][pair[side]]) for side in (0, 1)),
            *weights[pair],
            1 / counts[pair],
        ]
        for pair in kept
    ]
    return kept, np.array(measures).reshape(len(kept), 5)


def _boxes(links: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Each pair of spans that holds a link and that no link leaves. The target's may take in an unlinked word."""
    partners = [np.flatnonzero(row).tolist() for row in links]
    column_links = links.sum(axis=0).tolist()
    for start in range(len(links)):
        inside: list[int] = []
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(links)) + 1):
            inside += partners[end - 1]
            left, right = min(inside, default=0), max(inside, default=-1) + 1
            if inside and right - left <= LONGEST_PHRASE + 1 and sum(column_links[left:right]) == len(inside):
                yield slice(start, end), slice(left, right)
                if left and not column_links[left - 1]:
                    yield slice(start, end), slice(left - 1, right)


def bigram_model(sentences: Sequence[Sequence[int]], words: int) -> tuple[np.ndarray, ...]:
    """Interpolated Kneser-Ney: the pairs seen and their discounted chances; each word's leftover, and its share."""
    flat = np.array([EDGE, *itertools.chain(*((*sentence, EDGE) for sentence in sentences))])
    keys, counts = np.unique(flat[:-1] * words + flat[1:], return_counts=True)
    earlier, later = np.divmod(keys, words)
    totals, followers = np.bincount(earlier, counts, words), np.bincount(earlier, minlength=words)
    leftovers = np.where(totals > 0, _DISCOUNT * followers / totals.clip(1), 1.0)
    shares = np.bincount(later, minlength=words) + 0.5
    return keys, (counts - _DISCOUNT) / totals[earlier], leftovers, shares / shares.sum()


def bigram_logs(model: Sequence[np.ndarray], earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """ln p(later | earlier), with NumPy's broadcasting."""
    keys, chances, leftovers, shares = model
    wanted = earlier * len(shares) + later
    places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return np.log(np.where(keys[places] == wanted, chances[places], 0.0) + leftovers[earlier] * shares[later])
