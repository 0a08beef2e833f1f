"""Joins the rules of a match to its plugins and its logs, and compiles what can be compiled."""

import functools
import itertools
from typing import Any

import attrs
import numpy as np

from arena.context import Context
from arena.engine.contexts import NO_CONTEXTS, ContextBuffer, arrays_in
from arena.engine.generated import IllegalMove, block, generated_class
from arena.engine.proxy import TRACE, BoundPlugin, defines
from arena.engine.recorder import Recording, layout_of
from arena.engine.rehearsal import runner_for
from arena.game import Foul
from arena.jit import is_compiled
from arena.jit.handover import WrongShape
from arena.jit.rehearsal import StretchRehearsal
from arena.jit.runner import Runner
from arena.protocol import Method, Protocol, Value, is_built_in, resolve
from arena.spaces import Space


@functools.cache
def _rounds_class(parameters: tuple[str, ...], can_pause: bool) -> type:
    """`clock` holds the number of the round in play, and how many rows of the stretch are filled."""
    arguments = ", ".join(f"self.{name}" for name in parameters)
    before, after = ["self.recorder.clear()"], ["self.recorder.record(clock[1])"]
    if "logs" in parameters:
        each_seat = (
            "for seat in range(len(self.recorders)):"  # an iterator would count references to the list
        )
        before = block(each_seat, ["self.recorders[seat].clear()"])
        after = block(each_seat, ["self.recorders[seat].record(clock[1])"])
    body = ["clock[0] += 1", *before, f"self.rules.round({arguments})", *after, "clock[1] += 1"]
    if can_pause:
        body += block("if self.rules.must_pause():", ["break"])
    lines = ["clock = self.clock", *block("for _ in range(rounds):", body)]
    return generated_class("Rounds(Steps)", *block("def run(self, rounds):", lines))


def _logged_numbers(real: Any, twin: Any, rounds: int) -> list[np.ndarray]:
    """What two copies of a `Rounds` have written in the first log, in the rounds that the second completed."""
    recorders = (each.recorders[0] if hasattr(each, "logs") else each.recorder for each in (real, twin))
    return [recorder.table[:, : twin.clock[1]] for recorder in recorders]


def parts_of(match: Any, rules: Any, protocol: Protocol) -> list[tuple[str, str, Any, Any]]:
    """The name, role, plugin and settings of each part that the rules call through a proxy."""
    if rules._calls_plugins:
        return []
    parts = [(side.name, side.role, side.plugin, side.game) for side in match.sides]
    if "feedback" in protocol.methods:
        chooses = hasattr(rules, "choose_feedback")
        feedback = rules.choose_feedback(match) if chooses else match.make_part("feedback")
        parts.append(("feedback", "feedback", feedback, match.game))
    return parts


def _outline(spaces: dict[str, Space]) -> list[Any]:
    return [(name, type(space), attrs.astuple(space, recurse=False)) for name, space in spaces.items()]


class Binding:
    """A proxy for each part, a recording for each player, and `runner`, which plays a number of rounds."""

    runner: Runner

    def __init__(self, match: Any, rules: Any, protocol: Protocol) -> None:
        self.match, self.rules, self.protocol, self.clock = match, rules, protocol, np.zeros(2, np.int64)
        self.bound: list[BoundPlugin] = []
        self.runners: list[Runner] = []
        self._in_binding: str | None = None  # the part that is being compiled
        self._rows: tuple[int, int] | None = None
        self._sizes: dict[str, Any] = {}  # the fields of the rules that spaces name

    def bind_plugins(self, parts: list[tuple[str, str, Any, Any]]) -> None:
        match, rules = self.match, self.rules
        buffers = rules._contexts or [self._first_context()]
        for (name, role, plugin, game), contexts in zip(parts, itertools.cycle(buffers)):
            space_of = functools.partial(self._space, role, game)
            self.bound.append(
                BoundPlugin(name, plugin, self._methods(role), space_of, contexts, rules._borrows_moves)
            )
        moves = {name: move for plugin in self.bound for name, move in plugin.moves().items()}
        for index, (plugin, (_, role, *_)) in enumerate(zip(self.bound, parts, strict=True)):
            self._in_binding = plugin.name
            compile = match.compile or (role == "feedback" and is_built_in(plugin.plugin))
            plugin.bind(match, index, role, compile, moves)
            self.runners += filter(None, [plugin.runner])
        self._in_binding = None
        self._held = {side.name: side.plugin for side in match.sides}
        self._held |= {plugin.name: plugin.proxy for plugin in self.bound}
        self.recordings = [self._recording(side) for side in match.sides if side.role == "player"]

    def allocate(self, rows: int, vector_rows: int) -> None:
        """Make room for a stretch, and then bind the rules, whose machine code points at that memory."""
        if self._rows == (rows, vector_rows):
            return
        if self._rows:
            self.runners.pop().pull(final=True)
        self._rows = rows, vector_rows
        for recording in self.recordings:
            recording.allocate(rows, vector_rows)
        self._bind_rules()

    def _bind_rules(self) -> None:
        match, rules = self.match, self.rules
        rounds = _rounds_class(self.protocol.parameters, hasattr(rules, "must_pause"))()
        recorders = [recording.recorder for recording in self.recordings]
        if self.protocol.has_seats:
            logs = [recorder.log for recorder in recorders]
            vars(rounds).update(players=list(self._held.values()), logs=logs, recorders=recorders)
        else:
            vars(rounds).update(self._held, log=recorders[0].log, recorder=recorders[0])
        vars(rounds).update(rules=rules, clock=self.clock)

        names, title, method = ["game"], f"the rules of `{match.game.kind}`", rules.round
        if rules._calls_plugins:  # so the two plugins are compiled with the rules, or not at all
            names, title, method = ["player", "opponent"], type(match.player).__name__, match.player.act
        rehearsal = functools.partial(StretchRehearsal, outputs=_logged_numbers, callees=self.runners)
        self.runner = runner_for(
            match, names, rounds, title, self.compiles_rules(), lambda _: method, None, rehearsal
        )
        self.runners.append(self.runner)
        if not self.runner.is_compiled:
            for plugin in self.bound:
                plugin.serve_plain_rules()

    def compiles_rules(self) -> bool:
        """`compile=False` is for debugging one's own code, so it spares the built-in rules."""
        rules, match = self.rules, self.match
        if rules._calls_plugins:
            return match.compile and rules.can_be_compiled()
        return is_compiled(type(rules)) and (match.compile or is_built_in(rules))

    def _methods(self, role: str) -> tuple[Method, ...]:
        return (TRACE,) * (role == "player") + self.protocol.methods[role]

    def _first_context(self) -> ContextBuffer:
        for method in self.protocol.methods.get("opponent", ()):
            if method.result.kind is Context and defines(self.match.opponent, method):
                return ContextBuffer(arrays_in(getattr(self.match.opponent, method.name)()))
        return NO_CONTEXTS

    def _space(self, role: str, game: Any, method: Method, value: Value) -> Space:
        chosen = self.rules.spaces.get(f"{role}.{method.name}") if value is method.result else None
        return resolve(chosen or value.space, self.rules, game, method.function, self._sizes)

    def _recording(self, side: Any) -> Recording:
        game, rules = self.match.game, self.rules
        names = {"player": side.name} | ({} if self.protocol.has_seats else {"opponent": "opponent"})
        stored = frozenset((*game.columns, *game.vector_columns))
        layout = layout_of(self.protocol, tuple((role, self._methods(role)) for role in names), stored)
        bound, shapes = {plugin.name: plugin for plugin in self.bound}, {}
        for column, (role, source) in layout.vectors.items():
            space = bound[names[role]].spaces[source.name] if role else None
            shapes[column] = (
                space or resolve(source.space, rules, side.game, rules.round, self._sizes)
            ).shape
        held = {role: self._held[name] for role, name in names.items()}
        recording = Recording(layout, shapes, side.plugin, held)
        for column, array in rules._log_arrays.items():
            setattr(recording.recorder.log, column, array)
        return recording

    def take_over(self, match: Any, rules: Any, protocol: Protocol, parts: list[Any]) -> bool:
        """Put another seed's rules and plugins in place of those of a match that is over, if they fit.

        Binding costs more than a thousand compiled rounds, so this is what makes short matches quick.
        """
        earlier = self.match
        is_alike = (
            protocol is self.protocol
            and (match.compile, match.vectors) == (earlier.compile, earlier.vectors)
            and not (earlier.reasons_for_plain or rules._calls_plugins or rules._log_arrays)
            and all(
                each is NO_CONTEXTS for each in (*rules._contexts, *(b.proxy.contexts for b in self.bound))
            )
            and _outline(rules.spaces) == _outline(self.rules.spaces)
            and all(np.array_equal(getattr(rules, name, ()), size) for name, size in self._sizes.items())
        )
        if not is_alike:
            return False
        if not (
            all(bound.take_over(part[2]) for bound, part in zip(self.bound, parts, strict=True))
            and self.runner.take_over("rules", rules)
        ):
            self.close()
            return False
        self.match, self.rules, self.clock[:] = match, rules, 0
        match.compiled_parts |= earlier.compiled_parts - {"comparator"}
        for recording in self.recordings:
            recording.reset()
        return True

    def explained(self, error: BaseException) -> BaseException:
        """What `runner` raised, or a `Foul` that says what it means."""
        self.runner.pull()  # which shows who was running
        if isinstance(error, IllegalMove):
            plugin, method = self.bound[error.args[0]], error.args[1]
            return Foul(plugin.name, plugin.fault(method))
        if not isinstance(error, WrongShape):
            return error
        advice = "; a context keeps the fields that it had in round 1" if error.args[1] == (0,) else ""
        if culprit := self.culprit():
            return Foul(culprit, f"{error}{advice * (culprit == 'opponent')}")
        return Foul(
            "game",
            f"`round` gave a plugin or the log {error.difference()}; see the size in its annotation{advice}",
        )

    def culprit(self) -> str | None:
        """After an exception: the part that was running, if any was."""
        if self.rules._calls_plugins:
            return self.rules.culprit()
        return next((plugin.name for plugin in self.bound if plugin.is_busy), self._in_binding)

    def close(self) -> None:
        for runner in self.runners:
            runner.pull(final=True)
