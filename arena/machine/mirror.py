"""A machine copy of a Python object: its arrays shared, its other fields copied in and back out."""

import functools
import inspect
import struct
from typing import Any

import numpy as np
from numba.core import types

from arena.machine import fields, held_by, is_compiled, record
from arena.machine.survey import MISSING, Survey, digest, method_named

_records: dict[tuple[Any, ...], record.Record] = {}


def classes_within(instance: object, found: dict[int, type] | None = None) -> frozenset[type]:
    """The class of an object, and those of the compiled objects that it holds."""
    found = {} if found is None else found
    found[id(instance)] = type(instance)
    for value in held_by(instance):
        if is_compiled(type(value)) and id(value) not in found:
            classes_within(value, found)
    return frozenset(found.values())


@functools.cache
def _declared_fields(cls: type, program: Survey) -> frozenset[str]:
    names = set()
    for name in program.names:
        if method_named(cls, name):
            record.declare_method(name)
        elif name in fields.annotations(cls) or inspect.getattr_static(cls, name, MISSING) is not MISSING:
            names.add(name)
    return frozenset(names)


class Mirror:
    """Holds only the fields whose names `program` mentions, so the others may be anything."""

    def __init__(self, instance: Any, program: Survey, mirrors: dict[int, "Mirror"]) -> None:
        self.instance = instance
        self._values: dict[str, Any] = {}  # keeps alive all that the record points to
        cls, kinds, unusable = instance.__class__, {}, {}
        names = _declared_fields(cls, program) | (program.names & set(getattr(instance, "__dict__", ())))
        for name in sorted(names):
            try:
                self._values[name], kinds[name] = self._typed(name, program, mirrors)
            except fields.Unusable as problem:
                unusable[name] = str(problem)
        self.kind = _record_type(cls, program, kinds, unusable)
        self._fill()
        mirrors[id(instance)] = self

    def _typed(self, name: str, program: Survey, mirrors: dict[int, "Mirror"]) -> tuple[Any, Any]:
        hint = fields.annotations(self.instance.__class__).get(name)
        value = getattr(self.instance, name, MISSING)
        if value is MISSING:
            value = fields.first_value(hint)
        items = value if isinstance(value, list) and value else [value]
        if not is_compiled(type(items[0])):
            return fields.typed(value, hint)
        parts = [mirrors.get(id(item)) or Mirror(item, program, mirrors) for item in items]
        if items is not value:
            return parts[0].address, parts[0].kind
        if len({part.kind for part in parts}) > 1:
            raise fields.Unusable("holds objects of different types")
        return np.array([part.address for part in parts]), types.Array(parts[0].kind, 1, "C", readonly=True)

    def _fill(self) -> None:
        layout = "="
        words: list[Any] = []
        self._owned: list[str] = []
        for name, (kind, _, _) in self.kind.fields.items():
            value = self._values[name]
            if isinstance(kind, types.Array):
                layout += f"{5 + 2 * kind.ndim}q"
                words.extend(fields.array_words(value))
            elif kind in fields.SCALAR_FORMATS or isinstance(kind, record.Record):
                layout += fields.SCALAR_FORMATS.get(kind, "q")
                words.append(value)
            else:
                layout += f"{8 * fields.words_in(kind)}x"
                self._owned.append(name)
        self._memory = np.frombuffer(bytearray(struct.pack(layout + "8x", *words)), np.int64)
        self.address: int = self._memory.ctypes.data
        for name in self._owned:
            self._transfer(name, fields.WRITE)

    def _transfer(self, name: str, operation: int) -> Any:
        kind, offset, _ = self.kind.fields[name]
        return fields.transfer(kind)(self.address + offset, self._values[name], operation)

    def pull(self, final: bool = False) -> None:
        """Bring the Python object up to date. After the final pull, the record must not be used."""
        operation = fields.TAKE if final else fields.READ
        for name, (kind, offset, assigned) in self.kind.fields.items():
            if isinstance(getattr(kind, "dtype", kind), record.Record):
                continue  # it has a mirror of its own
            if name in self._owned:
                value = self._transfer(name, operation)
                if isinstance(kind, types.ListType) and isinstance(getattr(self.instance, name), list):
                    setattr(self.instance, name, list(value))
                elif assigned:
                    setattr(self.instance, name, value)
            elif assigned and isinstance(kind, types.Array):
                self._pull_array(name, offset // 8, operation)
            elif assigned:
                (value,) = struct.unpack_from(fields.SCALAR_FORMATS[kind], self._memory.data, offset)
                if value != getattr(self.instance, name, MISSING):
                    setattr(self.instance, name, value)

    def _pull_array(self, name: str, start: int, operation: int) -> None:
        array = self._values[name]
        words = fields.array_words(array)
        if tuple(self._memory[start : start + len(words)].tolist()) != words:
            # The new array may be a view of memory that dies with the match.
            array = self._transfer(name, operation).copy()
        if array is not getattr(self.instance, name, MISSING):
            setattr(self.instance, name, array)


def _record_type(
    cls: type, program: Survey, kinds: dict[str, Any], unusable: dict[str, str]
) -> record.Record:
    key = (cls, program, *kinds, *map(id, kinds.values()), *unusable.items())
    if key not in _records:
        layout, offset = {}, 0
        for name, kind in kinds.items():
            layout[name] = (kind, offset, name in program.assigned)
            offset += 8 * fields.words_in(kind)
        identity = digest(
            program.digest, cls.__qualname__, [(name, kind.name) for name, kind in kinds.items()]
        )
        kind = _records[key] = record.Record(f"{cls.__name__}#{identity}", layout)
        record.classes[kind.name], record.unusable_fields[kind.name] = cls, unusable
    return _records[key]
