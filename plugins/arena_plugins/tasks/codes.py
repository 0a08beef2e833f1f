"""Features of words as 64-bit codes, worked out for a whole corpus at once. They are the same on any machine."""

import functools
import itertools
import unicodedata
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_ODD = np.uint64(0x9E3779B97F4A7C15)


def code(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def mix(left: Any, right: Any) -> Any:
    """A code for the pair of two codes, both np.uint64. Products wrap around."""
    product = (left ^ right) * _ODD
    return product ^ (product >> np.uint64(29))


def fold(word: str) -> str:
    """A word in lower case. Python would leave the dot of the Turkish İ behind, as a mark."""
    return word.replace("İ", "i").lower()


def shape(word: str) -> str:
    """The run of Unicode categories in a word. A letter without case gives its script, and a mark nothing.

    >>> shape("Δx-10"), shape("食べる"), shape("हिन्दी")
    ('LuLlPdNd', 'CJKHIRAGANA', 'DEVANAGARI')
    """
    return "".join(kind for kind, _ in itertools.groupby(filter(None, map(_kind, word))))


@functools.cache
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Lo":
        return unicodedata.name(character, category).split()[0]
    return "" if category in ("Mn", "Mc", "Me", "Cf", "Lm") else category


class Tokens:
    """The tokens of many sentences, end to end. An attribute gives each a code."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.ends = np.cumsum(lengths, dtype=np.int64)
        self.sentence = np.repeat(np.arange(len(lengths)), lengths)
        self.attributes: dict[str, np.ndarray] = {}

    def describe(self, texts: list[str], views: Mapping[str, Callable[[str], str]]) -> None:
        """Add an attribute for each view of the tokens' texts. Each distinct text is looked at once."""
        kinds = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        numbers = np.fromiter(map(kinds.__getitem__, texts), np.int64, len(texts))
        normal = [unicodedata.normalize("NFC", text) for text in kinds]
        for name, view in views.items():
            self.attributes[name] = np.array([code(view(text)) for text in normal], np.uint64)[numbers]

    def conjoin(self, template: str, salt: int = 0) -> np.ndarray:
        """Each token's code for a template such as "tag:-1 word": attributes, each at an offset."""
        codes = np.full(len(self.sentence), code(template) << 32 | salt, np.uint64)
        for term in template.split():
            name, _, offset = term.partition(":")
            values = self.attributes[name]
            if offset:
                places = np.arange(len(values)) + int(offset)
                inside = places.clip(0, len(values) - 1)
                is_near = (inside == places) & (self.sentence[inside] == self.sentence)
                values = np.where(is_near, values[inside], np.uint64(0))
            codes = mix(codes, values)
        return codes

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array with a row a token, as one array a sentence."""
        return [rows[start:end] for start, end in itertools.pairwise([0, *self.ends.tolist()])]


def table_size(features: int) -> int:
    """A length, a power of 2, for the weights of about so many hashed features."""
    return 1 << min(max(features.bit_length(), 8), 24)
