"""Pronouncing dictionaries: CMUdict, and files of a word, a tab and its phones."""

import re

import attrs

from arena.errors import InputError
from arena.readers.lines import Text, read_lines, words_of

_COMMENT = re.compile(r"^;;;.*|^#(\s.*)?$|\s#\s.*")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_HEADER = re.compile(
    r"(word|spelling|grapheme)s?\s+(phone|phoneme|pronunciation|transcription|ipa)s?", re.IGNORECASE
)


@attrs.frozen
class Pronunciation:
    word: str
    phones: tuple[str, ...]
    place: str
    separator: str


def read_pronunciations(source: Text, *, need_phones: bool = True) -> list[Pronunciation]:
    """Every entry, in order. A variant such as `read(2)` is one more entry for `read`.

    >>> [(entry.word, entry.phones) for entry in read_pronunciations([";;; 0.7", "a  AH0", "a(2) EY1 # letter"])]
    [('a', ('AH0',)), ('a', ('EY1',))]
    """
    lines = read_lines(source)
    entries: list[Pronunciation] = []
    has_tabs = any("\t" in text.strip() for text in lines.texts[:1000])
    for number, line in enumerate(lines.texts):
        text = (_COMMENT.sub("", line) if "#" in line or ";" in line else line).replace("\u00a0", " ").strip()
        if not text or (not entries and _HEADER.fullmatch(text)):
            continue
        word, separator, rest = text.partition(
            "\t" if "\t" in text or (has_tabs and not need_phones) else " "
        )
        phones = tuple(words_of(rest.partition("\t")[0]))
        if need_phones and not phones:
            raise InputError(f"{lines.place(number)}: {word[:40]!r} has no phones after it")
        entries.append(
            Pronunciation(_VARIANT.sub("", word.strip()), phones, lines.place(number), separator or "\t")
        )
    if not entries:
        raise InputError(f"{lines.name}: holds no words")
    if need_phones and len(entries) > 20 and all(len(entry.phones) == 1 for entry in entries):
        raise InputError(f"{entries[0].place}: every word has one phone; put spaces between the phones")
    return entries
