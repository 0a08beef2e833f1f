"""Theorems that a plugin declares, and what became of them."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs
import numpy as np

from arena.parameters import within

Status = Literal["held", "violated", "not-applicable", "undecided"]


def _as_mapping(assumes: Any) -> Mapping[str, Any]:
    if isinstance(assumes, str):
        return {assumes: True}
    if isinstance(assumes, bool | np.bool_):
        return {"its assumption is true": assumes}
    if callable(assumes):
        name = getattr(assumes, "__name__", "<lambda>").replace("<lambda>", "assumes")
        return {assumes.__doc__ or f"{name}(history) is true": assumes}
    if isinstance(assumes, list | tuple) and not any(isinstance(item, tuple) for item in assumes):
        return _numbered([item for part in assumes for item in _as_mapping(part).items()])
    return dict(assumes or {})


def _numbered(assumptions: list[tuple[str, Any]]) -> dict[str, Any]:
    """Nameless conditions get the same words, and none may hide another."""
    named: dict[str, Any] = {}
    for number, (words, condition) in enumerate(assumptions, 1):
        named[f"{words} (number {number})" if words in named else words] = condition
    return named


@attrs.frozen
class Guarantee:
    """A theorem: `check(history)` returns `(value, bound)`, and the claim is value <= bound.

    `check` is called once for each stretch of rounds, in order. Value and bound are numbers or arrays
    with a row a round. A theorem "for every action" gives them a column an action.

    - `holds`: "always", in "expectation", or with "probability" at least 1 - `delta`.
    - `at`: "all" rounds, or only the "horizon".
    - `assumes`: each assumption in words, mapped to a truth value or to a function of the history that
      gives one, for the stretch or for each round. From its first failure on, the theorem says nothing.
      Words, a truth value or a function may also stand alone, or in a list.
    - `lower`: the claim is value >= bound.
    - `statement`: the inequality in words or symbols, for `arena show` and reports.
    """

    name: str
    check: Callable[[Any], tuple[Any, Any]] = attrs.field(validator=attrs.validators.is_callable())
    source: str = attrs.field(default="", kw_only=True)
    holds: Literal["always", "expectation", "probability"] = attrs.field(
        default="always",
        kw_only=True,
        validator=attrs.validators.in_(("always", "expectation", "probability")),
    )
    at: Literal["all", "horizon"] = attrs.field(
        default="all", kw_only=True, validator=attrs.validators.in_(("all", "horizon"))
    )
    assumes: Mapping[str, Any] = attrs.field(default=None, kw_only=True, converter=_as_mapping)
    delta: float = attrs.field(default=0.05, kw_only=True, validator=within(0, 1))
    lower: bool = attrs.field(default=False, kw_only=True)
    statement: str = attrs.field(default="", kw_only=True)


class RegretBound(Guarantee):
    """The guarantee that regret <= bound(t), where t is an array of round numbers."""

    __slots__ = ()

    def __init__(self, bound: Callable[[np.ndarray], Any], *, name: str = "regret", **details: Any) -> None:
        super().__init__(name, lambda history: (history.regret, bound(history.t)), **details)


@attrs.frozen
class Verdict:
    """What one match showed of one guarantee. Fields read as attributes or, as in the JSON, as keys.

    `value` and `bound` are those of the last round or, once violated, of `round`, the first bad one.
    `used` is the largest share of the bound that any round reached. `reason` is the failed assumption.
    Of a claim about every action, `action` is the one that broke it; if the claim is in expectation,
    `by_action` has each one's value and bound, up to 1000. Any other claim that is left to chance and covers
    all rounds has, in `by_round`, the round, the value and the bound at rounds 1, 2, 4... before the last.
    """

    name: str
    status: Status
    value: float | None
    bound: float | None
    role: str = "player"
    used: float | None = None
    round: int | None = None
    reason: str | None = None
    holds: str = "always"
    delta: float | None = None
    lower: bool = False
    statement: str = ""
    source: str = ""
    by_action: list[list[float]] | None = None
    by_round: list[list[float]] | None = None
    action: int | None = None

    def place(self) -> str:
        """Words for where it was violated."""
        return f"round {self.round}" + ("" if self.action is None else f", for action {self.action}")

    def __getitem__(self, key: str) -> Any:
        return attrs.asdict(self)[key]
