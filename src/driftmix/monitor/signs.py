"""Each variable's signals, and the rows at which one of them first breaks its records."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import kernel, row_kernel
from driftmix.monitor.records import Records, no_records, scan

KINDS = ("level", "jump", "spread", "season", "stuck", "missing")
LEVEL, JUMP, SPREAD, SEASON, STUCK, MISSING = range(len(KINDS))
# A signal is a kind, and the power of three of the values that it averages. Two more follow runs.
SIGNALS = (
    *((LEVEL, power) for power in (0, 2, 4)),  # only the first sees wild values
    *((JUMP, power) for power in (0, 1, 2, 3, 4)),
    *((SPREAD, power) for power in (2, 3, 4)),
    *((SEASON, power) for power in (2, 3)),
)
ALL_SIGNALS = (*SIGNALS, (STUCK, 0), (MISSING, 0))
RAW, TAMED, RESIDUAL = range(3)  # the last is the tamed value less what the season expects
LEVELS, STEPS, RESIDUALS = range(3)
LASTING, ENDED = range(2)  # a run's length is tested while it lasts, and learned when it ends
N_SCALES, LONGEST = 5, 81  # the powers of three
LAG = 3  # a signal is learned this many values after it has none in common with the one tested
RECALLED = 6 * LONGEST + LAG  # the values that the signals reach back
CYCLE_ROWS = 12_288  # kept for the seasons
QUIET = 16  # values without a broken record, after which the next one is a new sign
WILD = 100.0  # median steps from the last value
RUN_SLACK, RUN_WEIGHT = 8.0, 0.35  # runs vary by chance far more than means do
PROGRESS = np.dtype(
    [(name, float) for name in ["last", "step"]]
    + [
        (name, np.int64)
        for name in ["steps", "wild", "equal", "absent", "calm", "sudden", "period"]
    ]
    + [("overdue", np.int64, 2)]
)


class Signs(NamedTuple):
    progress: NDArray[Any]  # a record for each variable
    rows: Floats  # variable × row, as a ring
    recalled: Floats  # variable × (RAW, TAMED, RESIDUAL) × value
    records: Records


class Work(NamedTuple):
    """Scratch for one variable. The first three begin with its recalled values."""

    series: Floats  # (RAW, TAMED, RESIDUAL) × value
    means: Floats  # (LEVELS, STEPS, RESIDUALS) × power × value
    jumps: Floats
    runs: Floats  # (equal values, gaps) × (LASTING, ENDED) × row
    rows: Ints  # of the new values
    scores: Floats
    best: Floats  # each row's strongest score
    signals: Ints  # that gave it


def no_signs(d: int) -> Signs:
    progress = np.zeros(d, PROGRESS)
    progress["last"] = np.nan
    progress["calm"] = RECALLED
    recalled = np.full((d, 3, RECALLED), np.nan)
    return Signs(progress, np.zeros((d, CYCLE_ROWS)), recalled, no_records(d, len(ALL_SIGNALS)))


@row_kernel
def _tamed(now: Any, value: float) -> float:
    """The last value in place of a wild one, unless wild ones keep coming."""
    step = abs(value - now["last"])
    if step > WILD * now["step"] and now["steps"] > QUIET and now["wild"] < QUIET:
        now["wild"] += 1
        return now["last"]
    if step > 0:  # a running median, which starts from the least of the first steps
        now["steps"] += 1
        rate = max(1 / (now["steps"] + 1), 0.01)
        now["step"] *= 1 + math.copysign(rate, step - now["step"])
        if now["steps"] == 1 or (now["steps"] <= 4 and step < now["step"]):
            now["step"] = step
    now["wild"] = 0
    now["last"] = value
    return value


@row_kernel
def _seasonal(ring: Floats, row: int, period: int) -> float:
    """The median of the values one, two and three periods ago; NaN if there is none."""
    if period == 0 or row < 3 * period:
        return np.nan
    a = ring[(row - period) % CYCLE_ROWS]
    b = ring[(row - 2 * period) % CYCLE_ROWS]
    c = ring[(row - 3 * period) % CYCLE_ROWS]
    if math.isnan(a + b + c):
        return b if math.isnan(a) else a
    return max(min(a, b), min(max(a, b), c))


@row_kernel
def _take_in(signs: Signs, X: Floats, j: int, first: int, work: Work) -> int:
    """Append the variable's values to the recalled ones, and measure its runs. Count the values."""
    now = signs.progress[j]
    ring = signs.rows[j]
    series = work.series
    equal, gaps = work.runs[0], work.runs[1]
    n = 0
    for t in range(len(X)):
        value = X[t, j]
        expected = _seasonal(ring, first + t, now["period"])
        ring[(first + t) % CYCLE_ROWS] = value
        work.best[t] = 0.0
        equal[LASTING, t] = equal[ENDED, t] = gaps[LASTING, t] = gaps[ENDED, t] = np.nan
        if math.isnan(value):
            now["absent"] += 1
            gaps[LASTING, t] = now["absent"]
            continue
        gaps[ENDED, t] = now["absent"]
        now["absent"] = 0
        if value == series[RAW, RECALLED + n - 1]:
            now["equal"] += 1
            equal[LASTING, t] = now["equal"]
        else:
            equal[ENDED, t] = now["equal"]
            now["equal"] = 0
        tamed = _tamed(now, value)
        series[RAW, RECALLED + n] = value
        series[TAMED, RECALLED + n] = tamed
        series[RESIDUAL, RECALLED + n] = tamed - expected
        work.rows[n] = t
        n += 1
    return n


@row_kernel
def _average(means: Floats, end: int) -> None:
    """From the values in `means[0]`, write their moving means over 3, 9, 27 and 81."""
    for power in range(1, len(means)):
        scale = 3 ** (power - 1)
        finer = means[power - 1]
        own = means[power]
        for t in range(2 * scale):
            own[t] = np.nan
        newest = finer[2 * scale : end]
        middle = finer[scale:end]
        written = own[2 * scale :]
        for t in range(len(newest)):
            written[t] = (newest[t] + middle[t] + finer[t]) * (1 / 3)


@row_kernel
def _smooth(series: Floats, end: int, means: Floats) -> None:
    """Write the moving means of the tamed values, of their steps, and of their residuals."""
    values, residuals = series[TAMED], series[RESIDUAL]
    for t in range(end):
        means[LEVELS, 0, t] = values[t]
    for t in range(end):
        means[RESIDUALS, 0, t] = residuals[t]
    means[STEPS, 0, 0] = np.nan
    for t in range(end - 1):
        means[STEPS, 0, t + 1] = abs(values[t + 1] - values[t])
    for source in range(len(means)):
        _average(means[source], end)


@row_kernel
def _jumps(means: Floats, scale: int, out: Floats) -> None:
    """Each mean less that of the four stretches before it."""
    own = means[4 * scale : len(out)]
    written = out[4 * scale :]
    a = means[3 * scale :]
    b = means[2 * scale :]
    c = means[scale:]
    for t in range(len(own)):
        written[t] = own[t] - (a[t] + b[t] + c[t] + means[t]) / 4


@row_kernel
def _score_values(records: Records, j: int, work: Work, n: int) -> None:
    """Write the strongest score of each row that has a value, and its kind."""
    end = RECALLED + n
    _smooth(work.series, end, work.means)
    for signal in range(len(SIGNALS)):
        kind, power = SIGNALS[signal]
        scale = 3**power
        source = STEPS if kind == SPREAD else RESIDUALS if kind == SEASON else LEVELS
        values = work.series[RAW] if signal == 0 else work.means[source, power]
        if kind == JUMP:
            _jumps(values, scale, work.jumps[:end])
            values = work.jumps
        learned = values[RECALLED - scale - LAG :]
        if not scan(records, j, signal, scale, 0.0, values[RECALLED:end], learned, work.scores):
            continue
        for k in range(n):
            if abs(work.scores[k]) > abs(work.best[work.rows[k]]):
                work.best[work.rows[k]] = work.scores[k]
                work.signals[work.rows[k]] = signal


@row_kernel
def _score_runs(signs: Signs, j: int, margin: float, work: Work) -> None:
    """A run that is too long counts for as long as it also disturbs the other signals."""
    now = signs.progress[j]
    for k in range(2):
        lasting, ended = work.runs[k, LASTING], work.runs[k, ENDED]
        scan(signs.records, j, len(SIGNALS) + k, 1, RUN_SLACK, lasting, ended, work.scores)
        for t in range(len(lasting)):
            if not math.isnan(ended[t]):
                now["overdue"][k] = 0
            elif RUN_WEIGHT * work.scores[t] > margin:
                now["overdue"][k] += 1
                if now["overdue"][k] <= LONGEST:
                    work.best[t] = RUN_WEIGHT * work.scores[t]
                    work.signals[t] = len(SIGNALS) + k


@row_kernel
def _copy(source: Floats, first: int, target: Floats) -> None:
    for part in range(len(source)):
        for t in range(RECALLED):
            target[part, t] = source[part, first + t]


@kernel
def find_signs(
    signs: Signs, X: Floats, first: int, margin: float, sizes: Floats, kinds: Ints
) -> None:
    """Write the size and the kind of each sign, row × variable. `first` rows came before `X`."""
    n_rows = len(X)
    work = Work(
        np.empty((3, RECALLED + n_rows)),
        np.empty((3, N_SCALES, RECALLED + n_rows)),
        np.empty(RECALLED + n_rows),
        np.empty((2, 2, n_rows)),
        np.empty(n_rows, np.int64),
        np.empty(n_rows),
        np.empty(n_rows),
        np.empty(n_rows, np.int64),
    )
    for j in range(X.shape[1]):
        _copy(signs.recalled[j], 0, work.series)
        n = _take_in(signs, X, j, first, work)
        _copy(work.series, n, signs.recalled[j])
        _score_values(signs.records, j, work, n)
        _score_runs(signs, j, margin, work)
        now = signs.progress[j]
        for t in range(n_rows):
            if abs(work.best[t]) > margin:
                kind, power = ALL_SIGNALS[work.signals[t]]
                # A spike lingers in the long signals, whose breaking is then only its echo.
                if now["calm"] >= max(QUIET, now["sudden"] * 5 * 3**power):
                    now["sudden"] = power <= 1
                    sizes[t, j] = work.best[t] / margin
                    kinds[t, j] = kind
                now["calm"] = 0
            elif not math.isnan(X[t, j]) or now["overdue"][1] > LONGEST:
                now["calm"] += 1
