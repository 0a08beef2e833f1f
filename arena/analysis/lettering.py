"""Users' text in figures: escaped or typeset, and in a font that has its characters."""

import contextlib
import functools
import logging
from pathlib import Path
from typing import Any

from arena.analysis.text import shortened, split_formulas


def plain(text: str, most: int = 60) -> str:
    """A user's text, for Matplotlib to draw as it stands. One with formulas to typeset is never shortened."""
    parts = split_formulas(text)
    if len(parts) > 1 and all(map(_can_typeset, parts[1::2])):
        return "".join(part if index % 2 else part.replace("$", r"\$") for index, part in enumerate(parts))
    return shortened("".join(parts), most).replace("$", r"\$")


@functools.cache
def _can_typeset(formula: str) -> bool:
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(formula)
    except (ValueError, RecursionError):
        logging.getLogger("arena").warning(
            "Matplotlib cannot typeset %.80s, so figures show it as text", formula
        )
        return False
    return True


def add_fallback_fonts(artist: Any) -> None:
    """For each text in a figure or axes, add installed fonts for the characters that its own font lacks."""
    from matplotlib import cbook, font_manager
    from matplotlib.text import Text

    for text in artist.findobj(Text):
        if text.get_text().isascii():
            continue
        own = _characters(font_manager.findfont(text.get_fontproperties()))
        lacking = sorted(character for character in set(text.get_text()) if ord(character) not in own)
        if any(character.isprintable() and not _family_with(character) for character in lacking):
            _warn_of_boxes()
        if families := list(filter(None, map(_family_with, lacking))):
            # Beside a formula, Matplotlib draws all the text in the first font, and never tries the next.
            first = [] if cbook.is_math_text(text.get_text()) else text.get_fontfamily()
            text.set_fontfamily(list(dict.fromkeys([*first, *families, *text.get_fontfamily()])))


@functools.cache  # once is enough
def _warn_of_boxes() -> None:
    logging.getLogger("arena").warning(
        "no installed font has all the characters of the labels, so PNG and PDF figures show boxes for some"
    )


@functools.cache
def _family_with(character: str) -> str | None:
    """Searches the system's files: Matplotlib's own list misses any font installed since it first ran."""
    return next((_register(file) for file in _system_fonts() if ord(character) in _characters(file)), None)


@functools.cache
def _system_fonts() -> list[str]:
    """Regular sans-serif faces come first, to match the other text."""
    from matplotlib import font_manager

    def preference(file: str) -> tuple[bool, bool, int, str]:
        name = Path(file).stem.lower()
        return "sans" not in name, "regular" not in name, len(name), name

    return sorted(font_manager.findSystemFonts(), key=preference)


@functools.lru_cache(maxsize=256)
def _characters(file: str) -> frozenset[int]:
    from matplotlib import font_manager

    with contextlib.suppress(RuntimeError, OSError):  # a damaged file, or a font of bitmaps
        if (font := font_manager.get_font(file)).scalable and "lastresort" not in Path(file).name.lower():
            return frozenset(font.get_charmap())
    return frozenset()


@functools.cache
def _register(file: str) -> str:
    from matplotlib import font_manager

    font_manager.fontManager.addfont(file)
    return font_manager.get_font(file).family_name
