"""Sixteen float32 numbers as one value in a kernel, with ``+``, ``-``, ``*``, ``/``, ``max`` and ``math.sqrt``.

numba vectorises long loops, but it cannot keep a tile of sums in registers, which a small matrix product needs. These
are LLVM's own vectors, so they compile for any processor. A float32 operand stands for sixteen copies of itself.
Values from :func:`load_half` and :func:`half_copies` have eight lanes.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    """numba's name for the value."""

    def __init__(self, width: int) -> None:
        super().__init__(f"asrkit_lanes_{width}")
        self.vector = ir.VectorType(ir.FloatType(), width)


_LANES, _HALF = Lanes(WIDTH), Lanes(WIDTH // 2)
_RESULTS = {
    pair: kind for kind in (_LANES, _HALF) for pair in ((kind, kind), (kind, types.float32), (types.float32, kind))
}
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _instruction(typed: Callable[..., Any]) -> Any:
    """numba's ``intrinsic``. Kernels call the result without the first argument, which type checkers cannot follow."""
    return intrinsic(typed)


def _sources(kind: Lanes) -> tuple[Any, Any]:
    @_instruction
    def load(_: Any, array: Any, row: Any) -> Any:
        """A row of a C-ordered float32 array of (rows, lanes)."""

        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, kind), align=4)

        return kind(array, types.intp), code

    @_instruction
    def copies(_: Any, value: Any) -> Any:
        """``value`` in every lane."""
        return kind(types.float32), lambda context, builder, signature, values: _vector(builder, values[0], kind)

    return load, copies


(load, copies), (load_half, half_copies) = _sources(_LANES), _sources(_HALF)


@_instruction
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Write such a row."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, value), align=4)

    return types.void(array, types.intp, value), code


def _vector(builder: Any, value: Any, kind: Lanes) -> Any:
    if value.type == kind.vector:
        return value
    single = builder.insert_element(kind.vector(None), value, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, kind.vector.count)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, kind.vector.as_pointer()), [values[1]])


def _arithmetic(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @type_callable(function)
    def result(_: Any) -> Any:
        return lambda first, second: _RESULTS.get((first, second))

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return instruction(builder, *(_vector(builder, value, signature.return_type) for value in values))

    for operands in _RESULTS:
        lower_builtin(function, *operands)(code)


for _name, _functions in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub,),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv,),
}.items():
    for _function in _functions:
        _arithmetic(_function, partial(getattr(ir.IRBuilder, _name), flags=("contract",)))
_arithmetic(max, lambda builder, one, other: builder.select(builder.fcmp_ordered("<", one, other), other, one))


@type_callable(math.sqrt)
def _root_type(_: Any) -> Any:
    return lambda value: _LANES if value == _LANES else None


@lower_builtin(math.sqrt, Lanes)
def _root(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = ir.FunctionType(_LANES.vector, [_LANES.vector])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), values)
