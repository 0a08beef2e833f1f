"""Loops over an array four floats at a time, written once and compiled as a main loop and a tail.

In a single loop, every `load` and `store` would test in every turn whether the array ends there.
With the last turn peeled off, LLVM removes those tests.
"""

import ast
import inspect
import linecache
import textwrap
from types import CodeType, FunctionType

from arena.machine.lanes import WIDTH

_PEELED = """
_length, {index} = {length}, 0
while _length - {index} >= {width}:
    {index} += {width}
if {index} < _length:
    pass
"""


def strips(length: int) -> range:
    """Write `for i in strips(len(array))`. The body may neither `break` nor `continue`, nor nest another."""
    return range(0, length, WIDTH)


class _Peeler(ast.NodeTransformer):
    def visit_For(self, loop: ast.For) -> ast.AST | list[ast.stmt]:
        match loop:
            case ast.For(target=ast.Name(id=index), iter=ast.Call(func=ast.Name(id="strips"), args=[length])):
                peeled = ast.parse(_PEELED.format(index=index, length=ast.unparse(length), width=WIDTH))
                for node in ast.walk(peeled):
                    ast.copy_location(node, loop)
                setup, main, tail = peeled.body
                assert isinstance(main, ast.While)
                assert isinstance(tail, ast.If)
                main.body, tail.body = loop.body + main.body, loop.body
                return [setup, main, tail]
        return self.generic_visit(loop)


def peeled_code(function: FunctionType) -> CodeType:
    """A function's code, with the last turn of each loop over `strips` peeled off."""
    code = function.__code__
    if "strips" not in code.co_names or function.__globals__.get("strips") is not strips:
        return code
    # inspect.getsource would first search every loaded module for the code's home.
    source = "".join(inspect.getblock(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]))
    tree = ast.increment_lineno(ast.parse(textwrap.dedent(source)), code.co_firstlineno - 1)
    module = compile(_Peeler().visit(tree), code.co_filename, "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))
