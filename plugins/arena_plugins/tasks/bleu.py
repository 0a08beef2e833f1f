"""BLEU, by sacrebleu, in its points from 0 to 100."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

Tokeniser = Literal["13a", "intl", "zh", "char", "none"]


@functools.cache
def _metric(lowercase: bool, tokenize: str, is_smoothed: bool) -> Any:
    from sacrebleu.metrics import BLEU

    smoothing: dict[str, Any] = {"smooth_method": "add-k", "effective_order": True} if is_smoothed else {}
    return BLEU(lowercase=lowercase, tokenize=tokenize, force=True, **smoothing)


def tokens(text: str, lowercase: bool, tokenize: str) -> list[str]:
    text = unicodedata.normalize("NFC", text)
    return _metric(lowercase, tokenize, False).tokenizer(text.lower() if lowercase else text).split()


@functools.lru_cache(maxsize=1024)
def sentence_bleu(text: str, references: tuple[str, ...], lowercase: bool, tokenize: str) -> float:
    """With one added to the counts of longer n-grams (Lin and Och 2004), so that near misses are told apart."""
    return _metric(lowercase, tokenize, True).sentence_score(text, references).score


def corpus_bleu(
    texts: Sequence[str], references: Sequence[Sequence[str]], lowercase: bool, tokenize: str
) -> float:
    """`references` has those of each sentence, which may differ in number."""
    streams = [
        [each[k] if k < len(each) else None for each in references] for k in range(max(map(len, references)))
    ]
    return _metric(lowercase, tokenize, False).corpus_score(texts, streams).score
