"""The one way in which a model's parts are saved, checked and restored.

A declaration is a function that names a part's fields to a `Walker`, with their shapes and bounds.
The same function serves `save` and `load`, so a field that it has named has its value in both, and
may size the next. Kernels check neither bounds nor types, so every stored number must pass here.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGEST = float(np.finfo(float).max)
SMALLEST = float(np.finfo(float).tiny)
UNBOUNDED: dict[str, Any] = {"low": -np.inf, "high": np.inf}

Stored = dict[str, Any]
Conversion = Callable[[Any], Any]
Declaration = Callable[..., Any]


def require(condition: Any, expected: str) -> None:
    if not condition:
        raise ValueError(f"expected {expected}")


def numbers(
    values: Any,
    *shape: int,
    low: float = -LARGEST,
    high: float = LARGEST,
    whole: bool = False,
    gaps: bool = False,
) -> Any:
    """Numbers from a file, if they have this shape and range. `gaps` allows NaN."""
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in ("bi" if whole else "bif"):
        raise ValueError(f"{array.dtype} of shape {array.shape} stands where {shape} belongs")
    given = array[~np.isnan(array)] if gaps else array
    if given.size and not low <= given.min().item() <= given.max().item() <= high:
        raise ValueError(f"a number is out of the range from {low} to {high}")
    return np.require(array, np.int64 if whole else float, ["C", "W"]) if shape else array.item()


def indices(values: Any, *shape: int, low: int = 0, below: int = 2**62) -> Any:
    return numbers(values, *shape, low=low, high=below - 1, whole=True)


def fill(target: NDArray[Any], values: Any, **bounds: Any) -> None:
    whole = target.dtype.kind == "i"
    largest = 2**62 if whole else float(np.finfo(target.dtype).max)
    bounds = {"low": -largest, "high": largest} | bounds
    target[...] = numbers(values, *target.shape, whole=whole, **bounds)


def _same(value: Any) -> Any:
    return value


def _keys_and_attributes(names: str) -> Iterator[tuple[str, str]]:
    for name in names.split():
        key, _, attribute = name.partition("=")
        yield key, attribute or key


class Walker:
    """Carries the fields of `holder` to the dict `stored` or, if `loading`, back from it.

    `names` lists attributes. One that the file knows by another name is written `key=attribute`.
    In a shape, a word stands for any length, which must be the same wherever this part uses it.
    """

    def __init__(self, holder: Any, stored: Stored, loading: bool = True) -> None:
        self.holder = holder
        self.stored = stored
        self.loading = loading
        self._lengths: dict[str, int] = {}

    def beside(self, holder: Any) -> "Walker":
        """For the fields of another object, which the file keeps among these."""
        return Walker(holder, self.stored, self.loading)

    def inside(self, key: str, holder: Any) -> "Walker":
        """For the fields of an object that exists already, which the file keeps under `key`."""
        return Walker(holder, self.stored.setdefault(key, {}), self.loading)

    def each(self, key: str, holders: Sequence[Any]) -> list["Walker"]:
        """As `inside`, for a list of objects."""
        entries = self.stored.setdefault(key, [{} for _ in holders])
        return [Walker(*pair, self.loading) for pair in zip(holders, entries, strict=True)]

    def length(self, key: str, in_use: Any) -> int:
        """How many entries a field has: `in_use`, unless the file is to say."""
        return len(self.stored[key]) if self.loading else in_use

    def value(self, key: str, value: Any) -> Any:
        """A value that is no attribute. Returns it as the file has it, for the caller to check."""
        if not self.loading:
            self.stored[key] = value
        return self.stored[key]

    def fields(self, names: str, restore: Conversion = _same, describe: Conversion = _same) -> Any:
        """Attributes that loading sets. Returns the last one's value."""
        for key, attribute in _keys_and_attributes(names):
            if self.loading:
                setattr(self.holder, attribute, restore(self.stored[key]))
            else:
                self.stored[key] = describe(getattr(self.holder, attribute))
        return getattr(self.holder, attribute)

    def _shaped(self, check: Declaration, shape: Any, bounds: Stored, values: Any) -> Any:
        lengths = [
            self._lengths.setdefault(wanted, found) if isinstance(wanted, str) else wanted
            for wanted, found in zip(shape, np.shape(values), strict=False)
        ]
        require(len(lengths) == len(shape), f"an array of shape {shape}")
        return check(values, *lengths, **bounds)

    def floats(self, names: str, *shape: int | str, **bounds: Any) -> Any:
        return self.fields(names, partial(self._shaped, numbers, shape, bounds))

    def ints(self, names: str, *shape: int | str, **bounds: Any) -> Any:
        return self.fields(names, partial(self._shaped, indices, shape, bounds))

    def flags(self, names: str, length: int) -> Any:
        return self.fields(names, lambda values: indices(values, length, below=2).astype(bool))

    def view(self, key: str, array: NDArray[Any], **bounds: Any) -> None:
        """An array that exists already, and gives the shape and type. Loading fills it."""
        if self.loading:
            fill(array, self.stored[key], **bounds)
        else:
            self.stored[key] = array[()]  # a number, if it has no axes

    def arrays(self, names: str, used: Any = ..., **bounds: Any) -> Any:
        """As `view`, for the `used` entries of (dotted) attributes. Returns the last one's."""
        for key, attribute in _keys_and_attributes(names):
            array = attrgetter(attribute)(self.holder)
            self.view(key, entries := np.asarray(array[used]), **bounds)
            if self.loading:
                array[used] = entries  # some kinds of index give a copy
        return array[used]

    def part(
        self,
        names: str,
        kind: Callable[..., Any],
        declare: Declaration,
        *sizes: int,
        optional: bool = False,
        many: bool = False,
    ) -> Any:
        """An object, or a list of `many`, which loading makes by calling `kind` with its fields."""

        def walked(given: Any) -> Any:
            if optional and given is None:
                return None
            if not self.loading:
                return described(given, declare, *sizes)
            declare(Walker(blank := SimpleNamespace(), given), *sizes)
            return kind(**vars(blank))

        convert = (lambda parts: [*map(walked, parts)]) if many else walked
        return self.fields(names, convert, convert)


def described(holder: Any, declare: Declaration, *sizes: Any) -> Stored:
    declare(walk := Walker(holder, {}, loading=False), *sizes)
    return walk.stored


def declare_codes(walk: Walker) -> None:
    """A model's codes for "no value", column by column."""
    by_column = walk.fields(
        "no_value_codes=_no_values",
        restore=lambda columns: [numbers(codes, len(codes)) for codes in columns],
        describe=lambda columns: [codes.tolist() for codes in columns],
    )
    require(len(by_column) == walk.holder.n_features_in_, "codes for each column")
