"""A pattern is a short description of one side's moves, which suits any space and any horizon.

Worst cases tend to have this shape: a few passages, each of which repeats one or two extreme moves. That of
gradient descent drives the learner to one side, holds it there with opposite moves, and then reverses.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from arena.context import Context
from arena.plugin import Opponent, Player
from arena.testing.game_trials import trials_of
from arena.testing.layout import Layout


class Passage(NamedTuple):
    """`motif` numbers the moves to repeat: 0 is the centre, k an extreme move, and -k its opposite.

    With an empty `motif`, each round has a new random move.
    """

    motif: tuple[int, ...]
    length: float = 1.0  # against the other passages
    scale: float = 1.0  # below 1, the moves are drawn in toward the centre
    is_shuffled: bool = False  # each round takes one of the motif's moves at random


Pattern = tuple[Passage, ...]
MOST_MOVE = 12


@functools.lru_cache(maxsize=1024)
def _numbered_move(layout: Layout, number: int) -> np.ndarray:
    """Move 1 is high in every column, the next few in one column each, and the rest lie in random directions."""
    if not number:
        return layout.centre()
    rank, width = abs(number), layout.width
    direction = np.random.default_rng(rank).normal(size=width)
    if rank == 1:
        direction = 1 + np.linspace(1e-15, 0, width)  # the tilt makes a simplex's two ends differ
    elif rank - 2 < min(width, 4):
        direction = (np.arange(width) == rank - 2) * 1.0
    return layout.extreme(direction * np.sign(number))


def table_of(pattern: Any, layout: Layout, rounds: int, rng: np.random.Generator) -> np.ndarray:
    passages = [Passage(*passage) for passage in pattern]
    lengths = np.cumsum([passage.length for passage in passages])
    counts = np.diff(np.rint(lengths / lengths[-1] * rounds), prepend=0).astype(int)
    parts = []
    for (motif, _, scale, is_shuffled), count in zip(passages, counts, strict=True):
        if motif:
            order = rng.integers(len(motif), size=count) if is_shuffled else np.arange(count) % len(motif)
            rows = np.array([_numbered_move(layout, number) for number in motif])[order]
        else:
            rows = layout.sample(count, rng)
        parts.append(rows if scale == 1 else scale * rows + (1 - scale) * layout.centre())
    return layout.nearest(np.concatenate(parts))


def openings(rounds: int) -> list[Pattern]:
    """The patterns to try first, the most telling at the front."""
    settle = min(0.3, rounds**-0.5)  # about the share of a match in which a tuned learner crosses its domain

    def along(move: int) -> list[Pattern]:
        up, down, both = (move,), (-move,), (-move, move)
        return [
            (Passage(up, 0.2 * settle), Passage(both, 1 - 1.3 * settle), Passage(down, 1.1 * settle)),
            (Passage(up),),
            (Passage(both, 1 - settle / 2), Passage(up, settle / 2)),
            (Passage(both, 1 - 3 * settle), Passage(up, 3 * settle)),  # a cautious learner takes longer
            (Passage(down),),
            (Passage(up, 0.3), Passage(down, 0.7)),
            (Passage(both),),
            (Passage(down, 0.45), Passage(up, 0.55)),
            (Passage(both, is_shuffled=True),),
            (Passage(up, 0.05), Passage((0,), 0.4), Passage(down, 0.55)),
        ]

    mixed = [
        (Passage(()),),
        (Passage((2, 3)),),
        (Passage((2, 3), 1 - settle), Passage((3,), settle)),
        (Passage((2,), 0.3), Passage((3,), 0.7)),
        (Passage(tuple(range(2, MOST_MOVE))),),
        (Passage(tuple(range(-MOST_MOVE, MOST_MOVE)), is_shuffled=True),),
        (Passage((1, 1, -1), is_shuffled=True),),
        (Passage((2,), scale=0.1),),
    ]
    return [each for rank in itertools.zip_longest(along(2), mixed, along(1)) for each in rank if each]


def mutate(pattern: Pattern, rng: np.random.Generator) -> Pattern:
    passages, at, roll = list(pattern), int(rng.integers(len(pattern))), rng.random()
    passage = passages[at]
    known = [number for each in pattern for number in each.motif]

    def new_motif() -> tuple[int, ...]:
        number, other = (int(rng.choice([*known, int(rng.integers(MOST_MOVE)), 0])) for _ in range(2))
        number *= int(rng.choice([-1, 1]))
        motifs = (
            (number,),
            (number, -number),
            (number, other),
            (*passage.motif[:8], number),
            passage.motif[::-1],
        )
        return motifs[rng.integers(len(motifs))]

    if roll < 0.2 and len(pattern) < 6:
        share = rng.random() ** 3
        passages[at] = passage._replace(length=passage.length * (1 - share))
        passages.insert(at + int(rng.integers(2)), Passage(new_motif(), passage.length * share))
    elif roll < 0.27 and len(pattern) > 1:
        del passages[at]
    elif roll < 0.65 and len(pattern) > 1:
        factor = float(np.exp(rng.normal() * rng.choice([0.1, 0.6])))
        passages[at] = passage._replace(length=passage.length * factor)
    elif roll < 0.88:
        passages[at] = passage._replace(motif=new_motif())
    elif roll < 0.97:
        passages[at] = passage._replace(scale=float(rng.choice([1.0, rng.random(), passage.scale / 2])))
    else:
        passages[at] = passage._replace(is_shuffled=not passage.is_shuffled)
    return tuple(passages)


@attrs.define(slots=False)
class _FollowsPattern:
    """Plays a pattern in any game. Its methods are made in `start`, from the spaces of its side's moves."""

    any_game, role = True, ""

    pattern: Any = ([[]],)

    @classmethod
    def examples(cls, folder: Path) -> list[dict[str, Any]]:
        coins = [list(range(-MOST_MOVE, MOST_MOVE)), 1.0, 1.0, True]
        return [{"pattern": pattern} for pattern in ([coins], [[[1]]], [[[-1]]], [[[1, -1]]])]

    def refuses(self, game: Any) -> str | None:
        spaces = trials_of(game.kind).move_spaces(game, self.role)
        if contexts := [name for name, space in spaces.items() if space is None]:
            return f"`{contexts[0]}` returns a Context, which has no space to draw from"
        return None if spaces or game.rules() else "the game declares no moves"

    def start(self, game: Any, rng: np.random.Generator) -> None:
        if not (spaces := trials_of(game.kind).move_spaces(game, self.role)):
            return
        layout, fields = Layout.of(spaces), dict[str, dict[str, Iterator[Any]]]()
        for name, rows in layout.split(table_of(self.pattern, layout, game.rounds, rng)).items():
            method, _, field = name.partition(".")
            fields.setdefault(method, {})[field] = itertools.cycle(rows)
        vars(self).update({method: _next_move(streams) for method, streams in fields.items()})


def _next_move(streams: dict[str, Iterator[Any]]) -> Callable[..., Any]:
    if "" in streams:
        return lambda *shown: next(streams[""])
    return lambda: Context(**{field: next(rows) for field, rows in streams.items()})


class PatternPlayer(_FollowsPattern, Player):
    role = "player"


@attrs.define(slots=False)
class PatternOpponent(_FollowsPattern, Opponent):
    """`game` is the kind that `assert_holds` is to play."""

    role, oblivious = "opponent", True

    game: Any = None
