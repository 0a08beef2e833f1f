"""Lowers planned calls, joining each formula into the one that uses it where that changes no result."""

import collections
import math
import operator
from typing import Any

import numpy as np
from numba.core import cgutils, ir, lowering, types
from numba.core.typing.arraydecl import get_array_index_type

from arena.jit.array_access import View, apart_from, release
from arena.jit.formula import Formula, Loops, in_memory
from arena.jit.indexing import plan_put
from arena.jit.numpy_functions import Plan, dtype_of, plan_assignment
from arena.jit.substitutes import Planned, function_key, present

_HARMLESS_CALLS = (len, float, int, min, max, abs, slice)
_STORES = (ir.SetItem, ir.StaticSetItem)


def _arguments(expression: Any) -> dict[int | str, Any]:
    """An operator's or a call's variables, by position and keyword."""
    if expression.op == "call":
        return {**dict(enumerate(expression.args)), **dict(expression.kws)}
    if expression.op == "getitem":
        return {0: expression.value, 1: expression.index}
    return dict(
        enumerate([expression.value] if expression.op == "unary" else [expression.lhs, expression.rhs])
    )


class CheckingLower(lowering.Lower):
    def fail_if(self, condition: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, error, (message,))

    def value_as(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _callee(self, expression: Any) -> Any:
        """The `function_key` of what an expression calls, or None if it is no call."""
        return function_key(self.typeof(expression.func.name)) if expression.op == "call" else None

    def view_of(self, variable: Any) -> View:
        kind = present(self.typeof(variable.name))
        return View.of(self.context, self.builder, kind, self.value_as(variable, kind))

    @property
    def loops(self) -> Loops:
        return Loops(self.context, self.builder, self.fail_if)


class FormulaLower(CheckingLower):
    def init(self) -> None:
        super().init()
        for call, signature in list(self.fndesc.calltypes.items()):
            if isinstance(signature, Planned) and call.op == "call" and call.vararg:
                self._leave_to_numba(call)
        self._reads: collections.Counter[str] = collections.Counter()
        self._writes: collections.Counter[str] = collections.Counter()
        for statement in (statement for block in self.blocks.values() for statement in block.body):
            self._reads.update(variable.name for variable in read_by(statement))
            self._writes.update([statement.target.name] if isinstance(statement, ir.Assign) else [])
        self._put_off = {name for block in self.blocks.values() for name in self._can_wait(block.body)}
        self._summed = self._find_summed()
        self._waiting: dict[str, Formula] = {}
        self._deletions: list[Any] = []  # of arrays that a waiting formula may still read
        self._totals: dict[str, Any] = {}  # of the vectors that surely have not changed since they were made
        self._replaced: dict[str, Any] = {}

    def _leave_to_numba(self, call: Any) -> None:
        kinds = [*(self.typeof(variable.name) for variable in call.args), *self.typeof(call.vararg.name)]
        keywords = {name: self.typeof(variable.name) for name, variable in call.kws}
        del self.fndesc.calltypes[call]
        resolve = self.context.typing_context.resolve_function_type
        self.fndesc.calltypes[call] = resolve(self.typeof(call.func.name), kinds, keywords)

    def _planned(self, statement: Any) -> Any:
        """The signature of the planned call that a statement makes, or None."""
        value = statement.value if isinstance(statement, ir.Assign) else None
        signature = self.fndesc.calltypes.get(value) if isinstance(value, ir.Expr) else None
        return signature if isinstance(signature, Planned) else None

    def _assignment(self, statement: Any) -> Plan | None:
        """The plan for `array[index] = value`, or None."""
        if not isinstance(statement, _STORES) or not _index_of(statement):
            return None
        array, index, _ = self.fndesc.calltypes[statement].args
        found = get_array_index_type(array, index) if isinstance(array, types.Array) else None
        if found is None or not array.mutable:
            return None
        value = present(self.typeof(statement.value.name))
        return plan_put(array, index, value) if found.advanced else plan_assignment(found.result, value)

    def _is_method(self, statement: Any) -> bool:
        value = statement.value if isinstance(statement, ir.Assign) else None
        is_lookup = isinstance(value, ir.Expr) and value.op == "getattr"
        return is_lookup and isinstance(self.typeof(statement.target.name), types.BoundFunction)

    def _can_wait(self, body: list[Any]) -> set[str]:
        """The arrays that only one later formula reads, with nothing in between that could change an operand."""
        found: set[str] = set()
        wanted: dict[str, int] = {}  # with the number of axes of the loop that would compute it
        for statement in reversed(body):
            planned, assignment = self._planned(statement), self._assignment(statement)
            name = statement.target.name if isinstance(statement, ir.Assign) else ""
            is_wanted = name in wanted and self._reads[name] == self._writes[name] == 1
            if is_wanted and self._is_method(statement):
                wanted[statement.value.value.name] = wanted[name]
            elif is_wanted and planned and planned.plan.is_lazy and planned.return_type.ndim == wanted[name]:
                found |= {name} if self.typeof(name) == planned.return_type else set()
            if not self._is_harmless(statement):
                wanted = {}
            if assignment and assignment.fuses:
                wanted[statement.value.name] = assignment.result.ndim
            elif planned and planned.plan.fuses:
                rank = max(getattr(kind, "ndim", 0) for kind in (planned.return_type, *planned.args))
                wanted |= {
                    variable.name: rank for variable in self._operands(statement, skip_out=True) if variable
                }
        return found

    def _find_summed(self) -> dict[str, list[str]]:
        """The arrays that are summed, each with the variables through which that is done."""
        found = collections.defaultdict(list)
        for statement in (statement for block in self.blocks.values() for statement in block.body):
            if self._is_method(statement) and statement.value.attr == "sum":
                found[statement.value.value.name].append(statement.target.name)
            elif self._planned(statement) and self._callee(statement.value) is np.sum:
                name = self._operands(statement)[0].name
                found[name].append(name)
        return found

    def _is_harmless(self, statement: Any) -> bool:
        """Whether a statement surely neither changes nor frees an array."""
        if not isinstance(statement, ir.Assign):
            return isinstance(statement, ir.Del)
        value, planned = statement.value, self._planned(statement)
        if self._writes[statement.target.name] > 1 or isinstance(value, ir.Yield):
            return False
        if planned or not isinstance(value, ir.Expr):
            return not planned or planned.plan.out is None
        if value.op == "call":
            key = self._callee(value)
            is_ufunc = isinstance(key, np.ufunc) and len(_arguments(value)) == key.nin
            return is_ufunc or key in _HARMLESS_CALLS or getattr(key, "__module__", None) == math.__name__
        if value.op == "getattr":  # a property runs the user's code, and may be another class's field
            shapes = getattr(present(self.typeof(value.value.name)), "shapes", ())
            return all(value.attr in shape.fields for shape in shapes)
        return value.op in ("binop", "unary", "getitem", "static_getitem", "build_tuple")

    def _operands(self, statement: Any, skip_out: bool = False) -> list[Any]:
        """The variable for each argument of a planned call, or None for one that is left out."""
        call, planned = statement.value, self._planned(statement)
        variables = _arguments(call)
        if call.op == "call" and isinstance(self.typeof(call.func.name), types.BoundFunction):
            variables = {0: call.func} | {
                key + 1 if isinstance(key, int) else key: v for key, v in variables.items()
            }
        skipped = planned.plan.out if skip_out else None
        return [None if i == skipped else variables.get(source) for i, source in enumerate(planned.order)]

    def _value(self, variable: Any, kind: Any) -> Any:
        if isinstance(self.typeof(variable.name), types.BoundFunction):  # it is held as its array
            return self.loadvar(variable.name)
        return self.value_as(variable, kind)

    def _formula(self, variable: Any, kind: Any) -> Any:
        """An array or a number as a formula; anything else as its value."""
        if variable.name in self._waiting:
            return self._waiting.pop(variable.name)
        value, dtype = self._value(variable, kind), dtype_of(kind)
        if dtype and isinstance(kind, types.Array):
            formula = in_memory(View.of(self.context, self.builder, kind, value))
            formula.total = self._totals.get(variable.name)
            return formula
        return (
            Formula(dtype, [], number=self.context.cast(self.builder, value, kind, dtype)) if dtype else value
        )

    def _lower_planned(self, statement: Any, planned: Any) -> None:
        plan, name, variables = planned.plan, statement.target.name, self._operands(statement)
        load = self._value if plan.takes_values else self._formula
        loaded: dict[str, Any] = {}
        for variable, kind in zip(variables, planned.args, strict=True):
            if variable and variable.name not in loaded:
                loaded[variable.name] = load(variable, kind)
        operands = [loaded[variable.name] if variable else None for variable in variables]
        result = plan.emit(self.loops, *operands)
        if name in self._put_off:
            self._waiting[name] = result
            return
        if plan.out is not None:
            self.loops.assign(result, operands[plan.out].view)
            is_none = plan.result == types.none
            result = (
                self.context.get_dummy_value() if is_none else self._value(variables[plan.out], plan.result)
            )
            self.incref(plan.result, result)
        elif plan.is_lazy and plan.result == types.float64[::1] and name in self._summed:
            result, total = self.loops.computed_and_summed(result)
            self._totals |= dict.fromkeys(self._summed[name], total)
        elif plan.is_lazy:
            result = self.loops.computed(result)
        self.storevar(self.context.cast(self.builder, result, plan.result, self.typeof(name)), name)

    def _lower_assignment(self, statement: Any, plan: Plan) -> None:
        array, index, _ = self.fndesc.calltypes[statement].args
        value = present(self.typeof(statement.value.name))
        values = self.value_as(statement.target, array), self.value_as(_index_of(statement), index)
        if plan.takes_values:
            plan.emit(self.loops, *values, self.value_as(statement.value, value))
            return
        part = self.context.get_function(operator.getitem, plan.result(array, index))(self.builder, values)
        formula = self._formula(statement.value, value)
        self.loops.assign(formula, View.of(self.context, self.builder, plan.result, part))
        self.decref(plan.result, part)

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Del):
            self._deletions += [] if statement.value in self._put_off else [statement]
        elif self._is_method(statement) and statement.value.value.name in self._waiting:
            self._waiting[statement.target.name] = self._waiting.pop(statement.value.value.name)
            self._put_off.add(statement.target.name)
        elif planned := self._planned(statement):
            self._lower_planned(statement, planned)
        elif plan := self._assignment(statement):
            self._lower_assignment(statement, plan)
        else:
            self._lower_without_overlap(statement)
        if self._totals and not self._is_harmless(statement):
            self._totals.clear()
        while self._deletions and not self._waiting:
            super().lower_inst(self._deletions.pop())

    def _lower_without_overlap(self, statement: Any) -> None:
        """Numba writes an operation's result while it still reads the operands, even where they share memory."""
        context, builder, owners = self.context, self.builder, []
        target, *sources = self._changed_and_read(statement) or [None]
        for source in sources:
            if source.name != target.name and self._is_array(source) and self._is_array(target):
                moved, owner = apart_from(context, builder, self.view_of(source), self.view_of(target))
                kind = self.typeof(source.name)
                array = context.make_array(present(kind))(
                    context, builder, self.value_as(source, present(kind))
                )
                array.data = moved.data
                self._replaced[source.name] = context.cast(builder, array._getvalue(), present(kind), kind)
                owners.append(owner)
        super().lower_inst(statement)
        self._replaced.clear()
        for owner in owners:
            release(self.context, self.builder, owner)

    def _changed_and_read(self, statement: Any) -> list[Any]:
        value = statement.value if isinstance(statement, ir.Assign) else None
        if isinstance(value, ir.Expr) and value.op == "inplace_binop":
            return [value.lhs, value.rhs]
        if isinstance(value, ir.Expr) and value.op == "call":
            key = self._callee(value)
            if isinstance(key, np.ufunc) and len(value.args) == key.nin + 1:
                return value.args[::-1]
        return []

    def _is_array(self, variable: Any) -> bool:
        kind = present(self.typeof(variable.name))
        return getattr(kind, "ndim", 0) > 0 and isinstance(kind.dtype, types.Number | types.Boolean)

    def loadvar(self, name: str) -> Any:
        return self._replaced.get(name) or super().loadvar(name)


def _index_of(store: Any) -> Any:
    return store.index_var if isinstance(store, ir.StaticSetItem) else store.index


def read_by(statement: Any) -> list[Any]:
    if not isinstance(statement, ir.Assign):
        return statement.list_vars()
    value = statement.value
    return [value] if isinstance(value, ir.Var) else value.list_vars() if isinstance(value, ir.Inst) else []
