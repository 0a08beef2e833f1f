"""Finds a ceiling on a player's regret: by the game's own method, or by playing every table of moves."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from arena.errors import MatchError
from arena.testing.budget import Budget
from arena.testing.exact.methods import Ceiling, NotExact
from arena.testing.exact.randomness import RandomnessWatch, holds_generator, is_unused
from arena.testing.interceptors import MoveRecorder
from arena.testing.layout import Layout
from arena.testing.regions import Choices
from arena.testing.search.move_table import MoveTable
from arena.testing.trial import Trial


def find_ceiling(moves: MoveTable, trial: Trial, budget: Budget) -> Ceiling:
    """Raises NotExact if there is none."""
    try:
        return trial.trials.exact.ceiling(trial, budget) or _of_every_table(moves, trial, budget)
    except NotExact:
        raise
    except Exception as error:  # these methods copy the player, and call it outside a match
        raise NotExact(f"it could not be worked out: {type(error).__name__}: {error}") from error


def witnesses(moves: MoveTable, trial: Trial, ceiling: Ceiling) -> list[Trial]:
    """The trial against the ceiling's table, and then against its adaptive opponent."""
    fixed = [] if ceiling.table is None else [moves.scripted(trial, ceiling.table)]
    return fixed + ([trial.against(ceiling.adaptive, trial.rounds)] if ceiling.adaptive else [])


def of_look_ahead(replay: Trial, table: np.ndarray) -> Ceiling:
    """The ceiling that a search proves, when its look-ahead on copies has covered all 0/1 losses."""
    watch, match = RandomnessWatch(replay, ["player"]), replay.play()
    watch.check_process()
    if holds_generator(match.player):
        raise NotExact("the player holds a generator of its own")
    assumptions = [
        "every loss is 0 or 1",
        "the player does not react to the game's draws, as it did not under several seeds",
    ]
    return Ceiling(match.regret, assumptions, table, is_exhaustive=True)


def _of_every_table(moves: MoveTable, trial: Trial, budget: Budget) -> Ceiling:
    """If nothing is random, an adaptive opponent does no more than some table does."""
    layout, game = moves.layout(trial), trial.pairing.game
    if not layout.per_column("is_discrete").all():
        raise NotExact("the opponent's moves are not finite, and this game has no method for them")
    if game.is_users("feedback") or game.is_users("comparator"):
        raise NotExact("a feedback or a comparator may make draws of its own")
    columns = _values_by_column(layout)
    if trial.rounds * sum(math.log(len(values)) for values in columns) > math.log(budget.work / trial.price):
        raise NotExact("there are too many tables of moves for this budget")
    trial.play()  # the first match may compile, which can use a generator
    watch = RandomnessWatch(trial, ["player"])
    best: tuple[float, np.ndarray] = (-math.inf, np.zeros(0))
    for cells in itertools.product(*columns * trial.rounds):
        table = np.reshape(cells, (trial.rounds, -1)).astype(float)
        recorder = MoveRecorder(scripted := moves.scripted(trial, table).but(role="opponent"))
        try:
            match = scripted.play(recorder)
        except MatchError as error:
            if error.role == "opponent":  # the rules refuse a move that its space allows
                continue
            raise
        if any(len(made) > trial.rounds for made in recorder.moves.values()):
            raise NotExact("the opponent's moves do not make one row a round")
        watch.check("player", match.player)
        if not is_unused(match.rng, trial.seed, "engine"):
            raise NotExact("the draws of this game cannot be enumerated")
        if match.regret is None:
            raise NotExact("this game has no regret")
        best = max(best, (match.regret, table), key=lambda entry: entry[0])
    watch.check_process()
    assumptions = ["the opponent makes each of its moves at most once a round, within its declared space"]
    return Ceiling(best[0], assumptions, best[1], is_exhaustive=True)


def _values_by_column(layout: Layout) -> list[Sequence[float]]:
    columns: list[Sequence[float]] = []
    for region in filter(None, (move.region for move in layout.moves)):
        values = (
            region.values.tolist()
            if isinstance(region, Choices)
            else range(int(region.low), int(region.high) + 1)
        )
        columns += [values] * region.size
    return columns
