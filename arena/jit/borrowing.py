"""Leaves out the counting of references to an array or a list that something else surely keeps alive.

Numba's own pass for this gives up at a check of bounds, and a count costs far more than the access it guards.
"""

from typing import Any

from numba.core import ir, types

from arena.jit.formula_lowering import FormulaLower, read_by


class BorrowingLower(FormulaLower):
    def init(self) -> None:
        super().init()
        self._borrowed = {
            statement.target.name
            for block in (() if self.generator_info else self.blocks.values())
            for place, statement in enumerate(block.body)
            if isinstance(statement, ir.Assign) and self._can_borrow(statement, block.body[place + 1 :])
        }

    def _can_borrow(self, statement: Any, rest_of_block: list[Any]) -> bool:
        """The caller keeps an argument alive, and an object the value of a field until that is assigned to."""
        name, value, kind = statement.target.name, statement.value, self.typeof(statement.target.name)
        if not isinstance(kind, types.Array | types.List) or self._writes[name] > 1:
            return False
        if isinstance(value, ir.Arg):
            return kind == self.fndesc.argtypes[value.index]
        if not (isinstance(value, ir.Expr) and value.op == "getattr"):
            return False
        owner = self.typeof(value.value.name)
        shapes = getattr(owner, "shapes", [])
        if len(shapes) != 1 or shapes[0].is_made or value.attr not in shapes[0].fields:
            return False
        return kind == self.context.typing_context.resolve_getattr(owner, value.attr) and (
            not owner.schema.can_change(owner.numbers[0], value.attr)
            or self._reads_before_a_field_can_change(name, rest_of_block) == self._reads[name]
        )

    def _reads_before_a_field_can_change(self, name: str, statements: list[Any]) -> int:
        reads = 0
        for statement in statements:
            is_store = isinstance(statement, ir.SetItem) and self._is_array(statement.target)
            if not (is_store or self._planned(statement) or self._is_harmless(statement)):
                break
            reads += sum(variable.name == name for variable in read_by(statement))
        return reads

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and (name := statement.target.name) in self._borrowed:
            if isinstance(statement.value, ir.Arg):
                value = self.fnargs[statement.value.index]
            else:  # LLVM removes a reference that is dropped as soon as it is taken
                self.decref(self.typeof(name), value := self.lower_assign(self.typeof(name), statement))
            self.storevar(value, name, argidx=1)  # as for an argument, which has no earlier value to release
        elif not (isinstance(statement, ir.Del) and statement.value in self._borrowed):
            super().lower_inst(statement)
