"""What all stream kernels agree on.

A model's kernel walks through rows in order. For each, it writes the class probabilities (left
at zero if it cannot tell yet), then learns the label, and sets one bit for each event.
"""

from driftmix.core.arrays import Floats
from driftmix.core.compiling import inner, kernel

UNLABELLED = -1  # the row is predicted, and the state is not touched

EVENTS = ("warning", "drift", "retrained", "created", "removed")
WARNING, DRIFT, RETRAINED, CREATED, REMOVED = (1 << bit for bit in range(len(EVENTS)))
NORMAL = 0


@kernel
def check_signal(signal: int) -> int:
    if not NORMAL <= signal <= DRIFT:
        raise ValueError("The detector's step raised, or did not return 0, 1 or 2. Try `signals`.")
    return signal


@inner
def to_probabilities(masses: Floats) -> None:
    """Divide by the sum. It is taken in order, so that a class yet to appear changes no digit."""
    total = 0.0
    for label in range(len(masses)):
        total += masses[label]
    for label in range(len(masses)):
        masses[label] /= total
