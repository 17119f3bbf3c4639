"""Handing a state to the main loop as one block of addresses.

numba unpacks each array of a state at every call, which for one row costs more than the work.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from driftmix.core.arrays import Ints
from driftmix.core.compiling import row_kernel
from driftmix.core.interrupts import sheltered
from driftmix.streams.driftmixture.scratch import Scratch, scratch_for
from driftmix.streams.driftmixture.state import EXPERTS, Options, State, start

WORDS = 1024  # about twice what the arrays' addresses and shapes take
_COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


class Pinned:
    """A state, its scratch, and the `block` that points into both for as long as this lives.

    The scratch is taken over from an `earlier` one that differs only in its mixture.
    """

    def __init__(self, state: State, earlier: "Pinned | None" = None) -> None:
        self.state, self.n_classes = state, len(state.lasting.means)
        fits = earlier and earlier.state.history is state.history
        self.scratch: Scratch = earlier.scratch if earlier and fits else scratch_for(state)
        self.block: Any = self.state, self.scratch
        if _COMPILED:
            sheltered(_pin, block := np.zeros(WORDS, np.int64), self.block)
            self.block = block


@cache
def _layout() -> Any:
    """The one type that a block holds. numba refuses to pin any other."""
    state = start(Options(1.0, True, True, True, True, True, 1024, 0), 2, 2, 2, 2, [*EXPERTS])
    return numba.typeof((state, scratch_for(state)))


def _place(context: Any, builder: Any, array_type: Any, block: Any, layout: Any) -> Any:
    assert context.get_abi_sizeof(context.get_value_type(layout)) <= 8 * WORDS
    data = context.make_array(array_type)(context, builder, block).data
    return builder.bitcast(data, context.get_value_type(layout).as_pointer())


@intrinsic
def _store(typing: Any, block: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], _place(context, builder, block, values[0], signature.args[1]))

    return numba.void(block, _layout()), generate


@intrinsic
def _load(typing: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_place(context, builder, block, values[0], signature.return_type))

    return _layout()(block), generate


@row_kernel
def _pin(block: Ints, arrays: tuple[State, Scratch]) -> None:
    _store(block, arrays)  # type: ignore[call-arg]  # numba supplies `typing`


unpin: Any = _load if _COMPILED else lambda block: block
