"""Random draws as hashes of a seed and a position, so a model needs no generator state."""

import numpy as np

from driftmix.core.compiling import kernel


@kernel
def mix(key: int, value: int | np.int64) -> int:
    """A new key from `key` and `value`, by the SplitMix64 finaliser."""
    bits = np.uint64(key) + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def draw(key: int, n: int) -> int:
    """An index below `n`, uniform over the keys that `mix` returns."""
    return ((key >> 32) * n) >> 31
