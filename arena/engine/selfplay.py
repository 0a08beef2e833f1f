"""`arena.selfplay`: a learner in every seat of a game in strategic form."""

import contextlib
import copy
import functools
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from arena.engine.log import checkpoints
from arena.engine.match import cause_of, random_stream, spokesman, theorems_of
from arena.engine.pairing import Entrant
from arena.engine.play import MOST_SEED
from arena.engine.result import jsonable
from arena.engine.watch import Watch
from arena.errors import InputError, MatchError, unknown
from arena.games.actions.chooser import IllegalStrategy, fault_in
from arena.games.actions.protocol import ActionGame, ActionOpponent, interval
from arena.games.history import VectorsWanted
from arena.games.matrix import sources
from arena.games.matrix.circle import Circle, seat_for
from arena.games.matrix.equilibria import GAPS, gaps, marginals
from arena.games.matrix.protocol import MatrixGame
from arena.games.seats import runner_for
from arena.guarantees import Verdict
from arena.machine import clock
from arena.machine.runner import Runner
from arena.parameters import convert_all

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_ROUNDS = 100_000
_KEYS = (
    "matrix",
    "opponent_matrix",
    "payoffs",
    "header",
    "actions",
    "opponent_actions",
    "matrix_seed",
    "loss_range",
)
_MOST_ROWS, _STRETCH_CELLS = 2**14, 2**28
_CHEAP_PRODUCTS = 10**6


@attrs.frozen(eq=False)
class Seat:
    """How one seat fared, in losses. `strategy` is its average, and `trail` its strategy in `trail_rounds`."""

    player: str
    actions: list[str]
    strategy: np.ndarray
    average_loss: float
    regret: float
    guarantees: list[Verdict] = attrs.field(repr=lambda verdicts: repr({v.name: v.status for v in verdicts}))
    plugin: Any = attrs.field(repr=False)
    trail: np.ndarray = attrs.field(repr=False)
    trail_rounds: np.ndarray = attrs.field(repr=False)


@attrs.frozen(eq=False, slots=False)
class SelfPlay:
    """`joint` is the time average of the product of the seats' strategies. `metrics` has its gaps."""

    rounds: int
    seed: int
    seats: list[Seat]
    metrics: dict[str, float | None]
    seconds: float
    joint: np.ndarray = attrs.field(repr=False)
    _rows: list[dict[str, Any]] = attrs.field(repr=False)

    @functools.cached_property
    def log(self) -> "pa.Table":
        """A row for each seat at each checkpoint."""
        import pyarrow as pa

        numbers = [(name, pa.float64()) for name in ("average_loss", "regret", *GAPS)]
        keys = [("round", pa.int64()), ("seat", pa.int64()), ("player", pa.string())]
        return pa.Table.from_pylist(
            self._rows, pa.schema([*keys, *numbers, ("strategy", pa.list_(pa.float64()))])
        )

    def _repr_html_(self) -> str:
        from arena.analysis.notebook import selfplay_to_html

        return selfplay_to_html(self)

    def to_json(self) -> dict[str, Any]:
        shown = ("player", "actions", "strategy", "average_loss", "regret")
        seats = [
            {name: getattr(seat, name) for name in shown}
            | {"guarantees": list(map(attrs.asdict, seat.guarantees))}
            for seat in self.seats
        ]
        summary = {"rounds": self.rounds, "seed": self.seed, "seconds": self.seconds}
        return jsonable({**summary, "seats": seats, "metrics": self.metrics})


def selfplay(
    game: Any,
    *players: Any,
    rounds: int = DEFAULT_ROUNDS,
    seed: int = 0,
    compile: bool = True,
    progress: Callable[[int], None] | None = None,
) -> SelfPlay:
    """Seat the players in order, or copies of one player in every seat.

    `game` is what `matrix` takes, which here may have more than two seats, or a mapping with the keys of
    a matrix game. `progress` receives the number of rounds played so far.
    Raises InputError before any play, and MatchError if a player fails.

    >>> play = selfplay("prisoners-dilemma", "regret-matching", rounds=1000)
    >>> [seat.strategy.round(2).tolist() for seat in play.seats], round(play.metrics["nash_gap"], 2)
    ([[0.0, 1.0], [0.0, 1.0]], 0.0)
    """
    numbers = convert_all(_numbers, {"rounds": rounds, "seed": seed}, Path(), "argument")
    if not 0 <= numbers["seed"] <= MOST_SEED:
        raise InputError(f"`seed` must be a whole number from 0 to 2^63 - 1, not {seed}")
    form, games = _settle(dict(game) if isinstance(game, dict) else {"matrix": game}, numbers["rounds"])
    if len(players) not in (1, len(games)):
        raise InputError(
            f"the game has {len(games)} seats; give that many players, or one, not {len(players)}"
        )
    entrants = [player if isinstance(player, Entrant) else Entrant.of("player", player) for player in players]
    entrants *= len(games) // len(entrants)
    for number, (entrant, seat_game) in enumerate(zip(entrants, games, strict=True), 1):
        try:
            seat_game.admit(plugin := entrant.build(), ActionOpponent())
            if plugin.feedback == "graph" and seat_game.feedback != "full":
                raise InputError("self-play gives full or bandit feedback, and no graph")
            if reason := plugin.refuses(seat_game):
                raise InputError(reason)
        except InputError as error:
            raise InputError(f"{entrant.label!r} cannot take seat {number}: {error}") from None
    try:
        return _Sitting(form, games, entrants, numbers["seed"]).play(compile, False, progress)
    except VectorsWanted:  # a guarantee first asked for them late; play repeats, so we play again
        return _Sitting(form, games, entrants, numbers["seed"]).play(compile, True, progress)


def _numbers(rounds: int, seed: int) -> None:
    """The arguments of `selfplay` that are checked by their annotations."""


def _settle(settings: dict[str, Any], rounds: int) -> tuple[sources.Form, Sequence[ActionGame]]:
    """Each seat's losses, and the game as each seat sees it."""
    for key in settings.keys() - _KEYS:
        raise InputError(unknown("key of self-play", key, _KEYS))
    if "matrix" not in settings:
        raise InputError("the game key `matrix` is missing")
    source = sources.located(settings["matrix"], Path())
    if sources.is_strategic(source):
        form = sources.load(source, settings.get("payoffs"))
        if len(form.losses) != 2 and settings.keys() <= {"matrix", "payoffs"}:
            return form, [
                ActionGame(rounds=rounds, actions=own.shape[seat], loss_range=interval(own.min(), own.max()))
                for seat, own in enumerate(form.losses)
            ]
    first = MatrixGame.settle({**settings, "rounds": rounds}, ActionOpponent(), Path())
    if len(first.matrices) > 1:
        raise InputError("self-play takes one matrix; for several, play a match against `learner`")
    if first.graph is not None or first.comparator != "best-action":
        raise InputError("self-play takes no `graph` and no `comparator`; play a match against `learner`")
    losses = np.concatenate([first.matrices, first.opponent_matrices])
    return sources.Form(losses, first.labels, first.holds_payoffs), [first, first.swapped()]


class _Sitting:
    def __init__(
        self, form: sources.Form, games: Sequence[ActionGame], entrants: list[Entrant], seed: int
    ) -> None:
        self.form, self.games, self.entrants, self.seed = form, games, entrants, seed
        self.plugins = [entrant.build() for entrant in entrants]
        self.runners: list[Runner] = []
        self.watches: list[list[tuple[Watch, dict[str, Any]]]] = []
        self.rows: list[dict[str, Any]] = []
        self.rounds, self.last_correlated = games[0].rounds, 0
        self.draws = random_stream(seed, "engine").spawn(len(games))

    def play(self, compile: bool, vectors: bool, progress: Callable[[int], None] | None) -> SelfPlay:
        try:
            self._open(compile, vectors)
            started = clock()
            for checkpoint in checkpoints(self.rounds).tolist():
                while self.circle.round < checkpoint:
                    self._play_until(checkpoint)
                    if progress:
                        progress(self.circle.round)
                self._log()
            seconds = clock() - started
        finally:
            for runner in self.runners:
                runner.pull(final=True)
        seats = [self._seat(number) for number in range(len(self.games))]
        return SelfPlay(self.rounds, self.seed, seats, self._metrics(), seconds, self.joint, self.rows)

    def _open(self, compile: bool, vectors: bool) -> None:
        seats, streams = [], random_stream(self.seed, "player").spawn(len(self.games))
        for number, (plugin, game) in enumerate(zip(self.plugins, self.games, strict=True)):
            with self._blaming(number, "before play"):
                seen, unused = game.seen_by(plugin), copy.deepcopy(streams[number])
                plugin.start(seen, streams[number])
                speaker = spokesman(plugin, self.entrants[number], seen, unused)
                self.runners.append(runner_for(seat := seat_for(plugin, game), compile))
                unit = float(np.ptp(np.array(game.loss_range)))
                self.watches.append(
                    [(Watch(each, "player", unit), {}) for each in theorems_of(speaker, seen)]
                )
            seats.append((seat, self.runners[-1].callee, game))
        rows = max(1, min(self.rounds, _MOST_ROWS, _STRETCH_CELLS // self.form.losses.size))
        self.circle = Circle(seats, self.form.losses, rows, vectors)
        self.runners.append(Runner(self.circle, "the rules of self-play"))

    def _play_until(self, checkpoint: int) -> None:
        places, played = self.circle.places, self.circle.round
        count = min(checkpoint - played, *(place.ledger.capacity(played) for place in places))
        for place, rng in zip(places, self.draws, strict=True):
            place.ledger.begin_stretch(played)
            rng.random(out=place.chooser.uniforms[:count])
        with self._blaming(None, None):
            try:
                self.runners[-1].run(count)
            finally:
                for runner in self.runners:
                    runner.pull()
        t = np.arange(played + 1, played + count + 1)
        for number, place in enumerate(places):
            history = place.history(count)
            history.t, history.game, history.facts = t, self.games[number], {}
            for watch, history.carried in self.watches[number]:
                with self._blaming(number, f"in the guarantee `{watch.guarantee.name}`"):
                    watch.follow(history)

    def _log(self) -> None:
        played, losses = self.circle.round, self.form.losses
        self.joint = self.circle.joint.average(losses.shape[1:])
        # A correlated gap costs as much as N rounds, so in a large game it waits until N have been played.
        actions = max(self.joint.shape)
        is_due = played >= min(self.last_correlated + actions, self.rounds)
        self.last_correlated = played if is_due else self.last_correlated
        self.gaps = gaps(losses, self.joint, is_due or self.joint.size * actions <= _CHEAP_PRODUCTS)
        for number, (place, strategy) in enumerate(
            zip(self.circle.places, marginals(self.joint), strict=True)
        ):
            self.rows.append(
                {"round": played, "seat": number + 1, "player": self.entrants[number].label, **self.gaps}
                | {"average_loss": place.ledger.expected_total / played, "regret": place.ledger.regret_total}
                | {"strategy": strategy}
            )

    def _seat(self, number: int) -> Seat:
        row, place = self.rows[number - len(self.games)], self.circle.places[number]
        names = self.form.labels[number] or [str(action) for action in range(self.games[number].actions)]
        return Seat(
            row["player"],
            names,
            row["strategy"],
            float(row["average_loss"]),
            float(row["regret"]),
            [watch.verdict() for watch, _ in self.watches[number]],
            self.plugins[number],
            place.trail,
            place.trail_rounds,
        )

    def _metrics(self) -> dict[str, float | None]:
        first, value = self.games[0], None
        if isinstance(first, MatrixGame) and first.is_constant_sum and first.is_solvable:
            value = first.solutions()[0].value
        payoff = {"payoff_value": None if value is None else 0.0 - value} if self.form.holds_payoffs else {}
        return {"value": value, **payoff, **{name: self.gaps.get(name) for name in GAPS}}

    @contextlib.contextmanager
    def _blaming(self, seat: int | None, when: str | None) -> Iterator[None]:
        try:
            yield
        except VectorsWanted:
            raise
        except (Exception, SystemExit) as error:
            seat = self.circle.turn if seat is None else seat
            if isinstance(error, IllegalStrategy):
                cause = fault_in(self.circle.places[seat].chooser.strategy)
            else:
                cause = cause_of(error, list(traceback.walk_tb(error.__traceback__)))
            who = f"player {self.entrants[seat].label!r} in seat {seat + 1}"
            raise MatchError(f"{who}, {when or f'round {self.circle.round}'}: {cause}", "player") from error
