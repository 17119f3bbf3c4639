"""Arithmetic on eight numbers at once, for kernels whose loops are short.

LLVM vectorises only the bulk of a loop, and a mixture's few Gaussians or a window's few dozen rows
have none. So a kernel steps by `WIDTH` through an array's last axis. Nothing checks that the last
lanes fit, so that axis must be `padded`; with NUMBA_DISABLE_JIT=1 a fault is an IndexError.
The body of an `_instruction` says what it does, and runs only if numba is switched off.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import float32, float64, int64, none, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from driftmix.core.arrays import Floats, Singles
from driftmix.core.compiling import Function, row_kernel

Lanes: TypeAlias = Any  # `WIDTH` floats. In arithmetic, a plain number counts for each of them.

WIDTH = 8
ZERO = np.float32(0)  # spread, it starts a sum in single precision
_LANE_NUMBERS = np.arange(float(WIDTH))
_VECTOR, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_T = tuple(1 / math.factorial(power) for power in range(13))  # Taylor's series of exp


class LanesType(types.Type):  # type: ignore[misc]
    """If they are `fused`, a product and a sum of them may be one instruction in any kernel."""

    def __init__(self, dtype: Any, width: int = WIDTH, fused: bool = False) -> None:
        self.dtype, self.width, self.flags = dtype, width, ["contract"] * fused
        super().__init__(f"{width} lanes of {dtype}{', fused' * fused}")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        number = manager[kind.dtype].get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.width))


def _lanes(*kinds: Any) -> LanesType:
    """The type of the lanes at hand. New ones take the precision of their array or number."""
    precision = getattr(kinds[0], "dtype", kinds[0]) if kinds else None
    new = LanesType(float32 if precision == float32 else float64)
    return next((kind for kind in kinds if isinstance(kind, LanesType)), new)


def _of_operator(first: Any, second: Any) -> LanesType | None:
    return _lanes(first, second) if LanesType in (type(first), type(second)) else None


def _lowered(emit: Callable[..., Any], context: Any, builder: Any, call: Any, values: Any) -> Any:
    """`emit(builder, ...)`, with each number as lanes, and an array and index as an address."""
    given, operands, own = iter(zip(call.args, values, strict=True)), [], _lanes(*call.args)
    vector = context.get_value_type(own)
    for kind, value in given:
        if isinstance(kind, types.Array):
            array, index = context.make_array(kind)(context, builder, value), next(given)[1]
            index = cgutils.unpack_tuple(builder, index) if kind.ndim > 1 else [index]
            address = cgutils.get_item_pointer(context, builder, kind, array, index)
            operands.append(builder.bitcast(address, vector.as_pointer()))
        elif kind == own:
            operands.append(value)
        else:
            number, lanes = context.cast(builder, value, kind, own.dtype), vector(None)
            for lane in range(own.width):
                lanes = builder.insert_element(lanes, number, cgutils.int32_t(lane))
            operands.append(lanes)
    return emit(builder, *operands)


def _instruction(emit: Callable[..., Any], result: Any = None) -> Callable[[Function], Function]:
    """The result is lanes, or with `float` one of their numbers, or else of the type given."""

    def typer(*kinds: Any) -> Any:
        return _lanes(*kinds).dtype if result is float else result or _lanes(*kinds)

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: wraps(function)(partial(typer)))
        lower_builtin(function, types.VarArg(types.Any))(partial(_lowered, emit))
        return function

    return register


def _call(name: str, builder: Any, *operands: Any) -> Any:
    """One of LLVM's functions. It may reduce the lanes to a number in any order."""
    vector = operands[-1].type
    result, flags = (vector.element, ["reassoc"]) if "reduce" in name else (vector, [])
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    full_name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, operands, fastmath=flags + ["nnan"] * ("min" in name))


def _arithmetic(name: str, context: Any, builder: Any, call: Any, values: Any) -> Any:
    emit = partial(getattr(ir.IRBuilder, name), flags=call.return_type.flags)
    return _lowered(emit, context, builder, call, values)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in getattr(operator, _name), getattr(operator, f"i{_name}"):
        type_callable(_operator)(lambda _: _of_operator)
        for _kinds in (LanesType, types.Any), (types.Number, LanesType):
            lower_builtin(_operator, *_kinds)(partial(_arithmetic, _emit))


def _places(index: Any) -> tuple[Any, ...]:
    *leading, first = np.atleast_1d(index)
    return (*leading, first + np.arange(WIDTH))


@_instruction(lambda b, address: b.load(address, align=4))
def load(array: Floats | Singles, index: Any) -> Lanes:
    """The entries from `index` on, along the last axis, which must be contiguous."""
    return array[_places(index)]


@_instruction(lambda b, to, x: b.store(x, to, align=4) and None, none)
def store(array: Floats | Singles, index: Any, x: Lanes) -> None:
    array[_places(index)] = x


@_instruction(lambda b: b.function.attributes.update(["optsize", "noimplicitfloat"]), none)
def short_loops() -> None:
    """Tell LLVM to neither unroll nor vectorise this kernel's loops, which would slow them."""


@_instruction(lambda _, x: x)
def spread(x: float | np.float32) -> Lanes:
    return np.full(WIDTH, x)


@_instruction(lambda b, x, y, *choices: b.select(b.fcmp_ordered("<", x, y), *choices))
def if_less(x: Lanes, y: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(x < y, then, otherwise)


@_instruction(lambda b, x: _call("vector.reduce.fadd", b, x.type.element(-0.0), x), float)
def total(x: Lanes) -> float:
    return float(x.sum())


@_instruction(lambda b, x: _call("vector.reduce.fmul", b, x.type.element(1.0), x), float)
def product(x: Lanes) -> float:
    return float(x.prod())


@_instruction(partial(_call, "vector.reduce.fmin"), float)
def least(x: Lanes) -> float:
    """The smallest lane. None may be NaN."""
    return float(x.min())


def _first_equal(builder: Any, x: Any, y: Any) -> Any:
    equal = builder.bitcast(builder.fcmp_ordered("==", x, y), ir.IntType(WIDTH))
    return builder.zext(builder.cttz(equal, cgutils.false_bit), ir.IntType(64))


@_instruction(_first_equal, int64)
def find(x: Lanes, number: float) -> int:
    """The first lane that holds this number, or `WIDTH`."""
    return [*x, number].index(number)


@_instruction(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
def lesser(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x < y, x, y)


@_instruction(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
def greater(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x > y, x, y)


@_instruction(partial(_call, "rint"))
def _rounded(x: Lanes) -> Lanes:
    return np.rint(x)


def _into_exponent(builder: Any, k: Any) -> Any:
    biased = builder.bitcast(builder.fadd(k, _VECTOR(2.0**52 + 1023)), _BITS)
    return builder.bitcast(builder.shl(biased, _BITS(52)), _VECTOR)


@_instruction(_into_exponent)
def _power_of_two(k: Lanes) -> Lanes:
    return 2.0**k


@row_kernel
def exp(x: Lanes, cutoff: float) -> Lanes:
    """exp(x) for doubles ≤ 0, as exact as x is; but 0 from `cutoff` down, which is −708 or more."""
    k = _rounded(x * (1 / math.log(2)))
    rest = x - k * math.log(2)
    square = rest * rest  # the terms go in groups, so that few steps wait for each other
    high = (_T[8] + _T[9] * rest) + square * ((_T[10] + _T[11] * rest) + square * _T[12])
    middle = (_T[4] + _T[5] * rest) + square * (_T[6] + _T[7] * rest)
    low = (1 + rest) + square * (_T[2] + _T[3] * rest)
    series = low + square * square * (middle + square * square * high)
    return if_less(cutoff, x, series * _power_of_two(k), 0.0)


@row_kernel
def positions(first: int) -> Lanes:
    """The indices from `first` on."""
    return first + load(_LANE_NUMBERS, 0)


@register_jitable
def padded(n: int) -> int:
    """The least multiple of `WIDTH` that holds `n`."""
    return n + -n % WIDTH


def singles(*shape: int) -> Singles:
    """Zeros in single precision, of which no lanes straddle two cache lines."""
    room = np.zeros((size := math.prod(shape)) + WIDTH, np.float32)
    return room[-room.ctypes.data % (4 * WIDTH) // 4 :][:size].reshape(shape)
