"""Numbers as people read them, and users' text made harmless for each place where it is shown."""

import contextlib
import contextvars
import math
import re
from collections.abc import Iterator
from typing import Any

from arena.analysis.statistics import Estimate
from arena.engine.result import digits_apart

MISSING = "–"
# Control characters, marks that change the direction of text, and code points that XML cannot hold.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_COMMANDS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega pm times cdot leq geq neq approx infty surd ell to"
)
# pdfLaTeX refuses these characters, in text or in a formula.
_SYMBOLS = {"−": "-"} | {
    symbol: "\\" + name
    for symbol, name in zip("αβγδεζηθικλμνξπρστφχψωΓΔΘΛΞΠΣΦΨΩ±×·≤≥≠≈∞√ℓ→", _COMMANDS.split(), strict=True)
}
_IN_FORMULA = str.maketrans({symbol: f"{command} " for symbol, command in _SYMBOLS.items()})
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as part of it.
    | {character: "{" + character + "}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--"}
    | {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
)
_SPELLINGS = {"nash": "Nash", "rmse": "RMSE", "uas": "UAS", "aer": "AER", "bleu": "BLEU", "f1": "F1"}
_FORMULA = re.compile(r"(\$[^$]+\$)")
_typesets = contextvars.ContextVar("typesets", default=False)


@contextlib.contextmanager
def mathematics(is_wanted: bool) -> Iterator[None]:
    """Within this, figures and LaTeX tables typeset what a label has between dollar signs."""
    token = _typesets.set(is_wanted)
    try:
        yield
    finally:
        _typesets.reset(token)


def split_formulas(text: str) -> list[str]:
    """Text and formulas in turn. Unless `mathematics` is wanted, all of it is text."""
    return _FORMULA.split(visible(text)) if _typesets.get() else [visible(text)]


def visible(text: str) -> str:
    r"""Text on one line, in which no character can drive a terminal or break a file.

    >>> print(visible("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since labels from one sweep differ at the end.

    >>> shortened("follow-the-perturbed-leader(eta=0.1)", 20)
    'follow-the…(eta=0.1)'
    """
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def for_latex(text: str) -> str:
    def formula(part: str) -> str:
        return re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", part.translate(_IN_FORMULA))  # these would break the row

    parts = enumerate(split_formulas(text))
    return "".join(formula(part) if index % 2 else part.translate(_LATEX) for index, part in parts)


def for_spreadsheet(text: str) -> str:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    text = visible(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def in_words(name: str) -> str:
    """
    >>> in_words("test_rmse"), in_words("pseudo_regret")
    ('test RMSE', 'pseudo-regret')
    """
    return " ".join(_SPELLINGS.get(word, word) for word in name.replace("pseudo_", "pseudo-").split("_"))


def as_heading(name: str) -> str:
    words = in_words(name)
    return words[:1].upper() + words[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def _decimals(size: float) -> int | None:
    """Enough for four digits, or None where an exponent reads better."""
    return max(0, 3 - math.floor(math.log10(size))) if 1e-4 <= size < 1e10 else None


def number(value: float) -> str:
    """
    >>> [number(value) for value in (1234567, 43.2199, -0.5, 12.0, 1.5e-7, 0.0)]
    ['1,234,567', '43.22', '-0.5', '12', '1.5e-07', '0']
    """
    if value == 0 or isinstance(value, int):
        return f"{int(value):,}"
    if (decimals := _decimals(abs(value))) is None:
        return f"{value:.3g}"
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"


def brief(value: float) -> str:
    """For a crowded table.

    >>> [brief(value) for value in (9000.0, 104.5, 43.21, 1.234, 0.0123, -2.5e7)]
    ['9k', '104', '43', '1.2', '0.012', '-25M']
    """
    unit, suffix = next(
        pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if pair[0] <= max(1, abs(value))
    )
    return f"{value / unit:.{3 if abs(value) / unit >= 99.5 else 2}g}{suffix}".replace("1e+03", "1000")


class Share(float):
    """A fraction that is shown as a percentage."""


class Fixed(float):
    """A number that is shown with so many decimals, like the others of its column."""

    decimals: int


def in_step(value: float, size: float) -> float:
    """A number, to be shown to the decimal place of the fourth digit of `size`.

    >>> shown(in_step(1.08, 0.25)), shown(in_step(60400.4, 1500))
    ('1.0800', '60,400')
    """
    if (decimals := _decimals(size)) is None or abs(value) >= 1e10:
        return float(value)
    fixed = Fixed(value)
    fixed.decimals = decimals
    return fixed


class _Precise(float):
    digits: int


def told_apart(value: float | None, bound: float | None) -> list[float | None]:
    """Two numbers, to be shown with as many digits as it takes to see that they differ.

    >>> [shown(side) for side in told_apart(10.7912, 10.7908) + told_apart(12.0, 10.123456)]
    ['10.7912', '10.7908', '12', '10.12']
    """
    if value is None or bound is None:
        return [value, bound]
    sides, digits = [_Precise(value), _Precise(bound)], digits_apart(value, bound, 4)
    for side in sides:
        side.digits = digits
    return [value, bound] if digits == 4 and number(value) != number(bound) else [*sides]


def shown(value: Any) -> str:
    """Any entry of a table.

    >>> shown(Estimate(43.2199, 1.2345)), shown(Share(0.397)), shown(None)
    ('43.2 ± 1.2', '39.7%', '–')
    """
    match value:
        case None:
            return MISSING
        case Share():
            return f"{value:,.1%}"
        case _Precise():
            return f"{value:,.{value.digits}g}"
        case Fixed():
            return f"{value:,.{value.decimals}f}"
        case Estimate(mean, margin) if margin:
            if (decimals := _decimals(max(abs(mean), margin))) is None:
                return f"{mean:.3g} ± {margin:.2g}"
            decimals = min(decimals, max(0, 1 - math.floor(math.log10(margin))))  # later digits are noise
            return f"{mean:,.{decimals}f} ± {margin:,.{decimals}f}"
        case Estimate(mean, _):
            return number(mean)
        case int() | float():
            return number(value)
    return visible(str(value))


def as_file_name(name: str) -> str:
    """
    >>> as_file_name("../regret by_η")
    'regret-by-η'
    """
    return re.sub(r"[\W_]+", "-", name).strip("-")[:80] or "figure"
