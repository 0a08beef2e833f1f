import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import arena
from arena_plugins.files.base import DataOpponent, read_once


def _words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", text.casefold())))


@attrs.frozen(eq=False)
class Corpus:
    """Text i has the words `words[starts[i] : starts[i + 1]]`, as numbers from the vocabulary."""

    texts: list[str]
    labels: np.ndarray
    vocabulary: dict[str, int]
    words: np.ndarray
    starts: np.ndarray


def _read(source: Any, text_column: Any, label_column: Any, positive: Any, header: bool | None) -> Corpus:
    data = arena.readers.read_labelled_text(
        source, text_column=text_column, label_column=label_column, positive=positive, header=header
    )
    vocabulary: dict[str, int] = {}
    rows = [[vocabulary.setdefault(word, len(vocabulary)) for word in _words_of(text)] for text in data.texts]
    words = np.fromiter((word for row in rows for word in row), np.int64)
    return Corpus(data.texts, data.labels, vocabulary, words, np.cumsum([0, *map(len, rows)]))


def _advise(words: np.ndarray, no: float, advice: np.ndarray) -> np.ndarray:
    """The first half of the experts say yes when their word occurs, and the second half no."""
    half = len(advice) // 2
    advice[:half].fill(no)
    advice[half:].fill(1.0)
    for word in words:
        advice[word], advice[half + word] = 1.0, no
    return advice


@arena.compiled
@attrs.define(slots=False, eq=False)
class Text(DataOpponent, arena.PredictionOpponent):
    """Replays labelled texts, with each word as an expert.

    A word's expert says `positive` when the word occurs, and its twin says the opposite. With "always" and
    "never", n words make 2n + 2 experts. Words are runs of letters and digits, in any letter case.
    `text_column` and `label_column` are names or 0-based numbers.

    Weakness: a vote of these experts competes only with the best one-word rule.

    >>> mail = {"label": ["spam", "ham", "spam", "ham"], "text": ["win it", "see it", "win big", "big day"]}
    >>> arena.play("halving", Text(data=mail, positive="spam")).metrics["best_expert"]
    'has win'
    """

    text_column: str | int | None = None
    label_column: str | int | None = None
    positive: str | int | float | bool | None = None
    header: bool | None = None
    words: np.ndarray = attrs.field(init=False, repr=False)
    starts: np.ndarray = attrs.field(init=False, repr=False)
    labels: np.ndarray = attrs.field(init=False, repr=False)
    advice: np.ndarray = attrs.field(init=False, repr=False)
    no: float = attrs.field(init=False, repr=False)
    row: int = attrs.field(init=False, repr=False)

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, Any]]:
        texts = {"label": ["spam", "ham", "spam", "ham"], "text": ["win it", "see it", "win big", "big day"]}
        return [{"data": texts, "positive": "spam", "epochs": 50}]

    def read(self, source: Any) -> Corpus:
        return read_once(_read, source, self.text_column, self.label_column, self.positive, self.header)

    @functools.cached_property
    def corpus(self) -> Corpus:
        return self.read(self.source)

    def row_count(self) -> int:
        return len(self.corpus.labels)

    def implies(self) -> dict[str, Any]:
        return {**super().implies(), "actions": 2 * len(self.corpus.vocabulary) + 2}

    def refuses(self, game: arena.PredictionGame) -> str | None:
        if self.test is not None and self.positive is None:
            return "with `test`, set `positive`, so that both files agree on it"
        if self.test is not None:
            self.read(self.test)
        return None

    def facts(self) -> dict[str, Any]:
        words = self.corpus.vocabulary
        return {
            "names": [
                *(f"has {word}" for word in words),
                "never",
                *(f"lacks {word}" for word in words),
                "always",
            ]
        }

    def start(self, game: arena.PredictionGame, rng: np.random.Generator) -> None:
        super().start(game, rng)
        self.words, self.starts, self.labels = self.corpus.words, self.corpus.starts, self.corpus.labels
        self.advice, self.no = np.empty(game.experts), game.labels[0]

    def context(self) -> arena.Context:
        self.row = row = self.next_row()
        return arena.Context(
            advice=_advise(self.words[self.starts[row] : self.starts[row + 1]], self.no, self.advice)
        )

    def respond(self, prediction: float) -> float:
        return 1.0 if self.labels[self.row] > 0 else self.no

    def test_items(self) -> Iterator[tuple[arena.Context, float]]:
        if self.test is not None:
            known, held_out = self.corpus.vocabulary, self.read(self.test)
            for text, label in zip(held_out.texts, held_out.labels, strict=True):
                words = np.array([known[word] for word in _words_of(text) if word in known], np.int64)
                yield arena.Context(advice=_advise(words, self.no, self.advice)), max(label, self.no)
