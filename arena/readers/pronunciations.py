"""Pronouncing dictionaries: CMUdict, and files of a word, a tab and its phones."""

import csv
import re

import attrs

from arena.errors import InputError
from arena.readers.lines import Lines, Text, read_lines, unquoted, words_of

_COMMENT = re.compile(r"^;;;.*|^#(\s.*)?$|\s#\s.*")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_NUMBER = re.compile(r"\d+(\.\d+)?(e-\d+)?")
_TABBED_NUMBERS = re.compile(rf"^({_NUMBER.pattern}\t)+(?=[^\t]*[^\d\s.])")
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

    A number between each word and its phones, which counts its variants or is a probability, is no phone.

    >>> [(entry.word, entry.phones) for entry in read_pronunciations([";;; 0.7", "a  AH0", "a(2) EY1 # letter"])]
    [('a', ('AH0',)), ('a', ('EY1',))]
    """
    lines = _with_tabs(unquoted(read_lines(source)))
    entries: list[Pronunciation] = []
    filled = [text for text in map(str.strip, lines.texts[:1000]) if text]
    has_tabs = 2 * sum("\t" in text for text in filled) > len(filled)
    is_list = 2 * sum(" " in text for text in filled) < len(filled)
    for number, line in enumerate(lines.texts):
        text = (_COMMENT.sub("", line) if "#" in line or ";" in line else line).replace("\u00a0", " ").strip()
        is_title = need_phones and has_tabs and "\t" not in text and " " in text
        if not text or (not entries and (is_title or _HEADER.fullmatch(text))):
            continue
        is_whole = not need_phones and (has_tabs or is_list)  # so that a new word may hold a space
        word, separator, rest = text.partition("\t" if "\t" in text or is_whole else " ")
        phones = tuple(words_of(_TABBED_NUMBERS.sub("", rest).partition("\t")[0]))
        if need_phones and not phones:
            raise InputError(f"{lines.place(number)}: {word[:40]!r} has no phones after it")
        entries.append(
            Pronunciation(_VARIANT.sub("", word.strip()), phones, lines.place(number), separator or "\t")
        )
    if not entries:
        raise InputError(f"{lines.name}: holds no words")
    if all(_NUMBER.fullmatch(entry.phones[0]) for entry in entries if entry.phones) and not all(
        _NUMBER.fullmatch(phone) for entry in entries for phone in entry.phones
    ):
        entries = [attrs.evolve(entry, phones=entry.phones[1:]) for entry in entries]
    if need_phones and len(entries) > 20 and all(len(entry.phones) == 1 for entry in entries):
        raise InputError(f"{entries[0].place}: every word has one phone; put spaces between the phones")
    return entries


def _with_tabs(lines: Lines) -> Lines:
    """A dictionary in which a comma or a semicolon follows every word, with a tab there in its place."""
    filled = [text for text in lines.texts if text.strip(" ,;") and not _COMMENT.match(text)]
    for separator in ",;":
        if filled and all(separator in text.strip()[1:-1] and "\t" not in text for text in filled):
            try:
                rows = [next(csv.reader([text], delimiter=separator)) for text in lines.texts]
            except csv.Error as error:
                raise InputError(f"{lines.name}: cannot be read as a table: {error}") from None
            pairs = zip(lines.texts, rows, strict=True)
            return Lines(lines.name, ["" if _COMMENT.match(text) else "\t".join(row) for text, row in pairs])
    return lines
