"""The passes and options with which Numba compiles every function."""

from typing import Any

from numba.core import (
    callconv,
    compiler,
    compiler_machinery,
    cpu,
    errors,
    typed_passes,
    untyped_passes,
)

from arena.jit.arithmetic import ArithmeticLower
from arena.jit.borrowing import BorrowingLower
from arena.jit.bounds import BoundsLower
from arena.jit.code_digest import code_digest
from arena.jit.libraries import EntryLibrary, HelperLibrary
from arena.jit.python_passes import CheckUnboundLocals, NegativePowers, PowersUsedAsFloats
from arena.jit.substitutes import TypingContext


class _Convention(callconv.CPUCallConv):
    """Gives the errors that Numba's own code raises, such as IndexError, the line that is being lowered."""

    def set_static_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        place = (loc, func_name) if loc else getattr(builder, "place", (None, None))
        super().set_static_user_exc(builder, exc, exc_args, *place)


class _Context(cpu.CPUContext):
    call_conv = property(_Convention)


class _Lower(BoundsLower, BorrowingLower, ArithmeticLower):
    def init(self) -> None:
        super().init()
        self.context.__class__ = _Context  # this function's own copy of the context

    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        if self.flags.no_cpython_wrapper and not self.flags.forceinline:  # a helper that is `rarely_run`
            for attribute in ("noinline", "cold", "optsize"):
                self.function.attributes.add(attribute)

    def lower_inst(self, statement: Any) -> None:
        self.builder.place = statement.loc, self.func_ir.func_id.func.__name__
        try:
            super().lower_inst(statement)
        except errors.NumbaError:
            raise
        except Exception as error:  # which would not say where it arose
            raise errors.LoweringError(str(error), statement.loc) from error


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "arena_lowering"
    lowering_class = _Lower


# What runs in the place of Numba's passes. `inference` adds its own, since they compile with this pipeline.
OUR_PASSES: dict[type, type] = {typed_passes.NativeLowering: Lowering}


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.typingctx = TypingContext(state.typingctx)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        passes.add_pass_after(CheckUnboundLocals, untyped_passes.LiteralUnroll)
        passes.add_pass_after(NegativePowers, untyped_passes.LiteralPropagationSubPipelinePass)
        passes.add_pass_after(PowersUsedAsFloats, typed_passes.NopythonTypeInference)
        # Numba's own joining of array operations gives them the arithmetic of scalars, and is slow to compile.
        passes.passes = [
            (OUR_PASSES.get(each, each), description)
            for each, description in passes.passes
            if each is not typed_passes.NopythonRewrites
        ]
        passes.finalize()
        # A recursive call is not inlined: it needs the address of real machine code.
        if state.flags.no_cpython_wrapper and not code_digest(state.func_id.func.original).is_recursive:
            state.library = HelperLibrary(state.targetctx.codegen(), "helper")
        else:
            state.library = EntryLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        return [passes]


# No fastmath: it removes NaN checks, and lets a result depend on the processor's vector width.
OPTIONS = {"boundscheck": True, "error_model": "numpy", "fastmath": False, "pipeline_class": Pipeline}
