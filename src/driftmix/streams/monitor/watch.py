"""Feeding rows to the monitor's loop, and describing the changes that it finds."""

from typing import Any, NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.streams.monitor.blocks import (
    ADJUSTED,
    BLOCK,
    CORRELATION,
    COUNT,
    HISTORY,
    LEVEL,
    MOVES,
    PRODUCTS,
    SEASON,
    SPREAD,
    SQUARES,
    STEPS,
    TOTAL,
    empty_blocks,
)
from driftmix.streams.monitor.limits import empty_limits, normal_deviates
from driftmix.streams.monitor.loop import NONE, Signals, State, run
from driftmix.streams.monitor.seasons import fit_seasons

FALSE_ALARM_RATE = 1e-5
ASPECTS = ["level", "spread", "missing", "level", "correlation"]  # by group of signals
FIRST_SEASONS, LONGEST_FORECAST = 32, 128  # blocks
LONE_JUMP = 3.0  # times the largest other move between blocks


class Change(NamedTuple):
    row: int
    start: int
    variables: tuple[Any, ...]
    what: str
    size: float


class Unwatched(NamedTuple):
    variable: Any
    first_row: int
    last_row: int
    reason: str


class _Stretch(NamedTuple):
    """Each variable's statistics over some blocks."""

    mean: Floats
    season: Floats
    sd: Floats
    step: Floats  # the root mean square
    missing: Floats
    two_valued: Any
    correlation: Floats  # for each pair


class Watch:
    """The state of a monitor. Rows wait here until they fill a block."""

    def __init__(self, d: int, false_alarm_rate: float = FALSE_ALARM_RATE) -> None:
        blocks = empty_blocks(d)
        n_signals = CORRELATION * d + len(blocks.pairs)
        signals = Signals._make(np.zeros((len(Signals._fields), n_signals), np.int64))
        signals.suspected[:] = NONE
        scratch: list[Any] = [(3, blocks.sums.shape[1]), (d, BLOCK), (2, n_signals), n_signals]
        deviates = normal_deviates(false_alarm_rate, n_signals)
        self.state = State._make(
            [blocks, empty_limits(n_signals), signals, deviates, *map(np.zeros, scratch)]
        )
        self.first_row = 0  # the stream's number for the first row that is fed
        self.n_rows, self.unfinished = 0, np.zeros((BLOCK, d))
        self.seasons = np.full((FIRST_SEASONS, d), np.nan)  # for the blocks up to the next fit
        self.lapses = list[Unwatched]()

    def unwatched(self) -> list[Unwatched]:
        """The latest stretches in which a large step in a variable would have gone unreported."""
        return list(self.lapses)

    def hold(self, rows: Floats) -> bool:
        """Keep the rows if they fill no block. An interrupt leaves all of them kept, or none."""
        held = self.n_rows % BLOCK
        if held + len(rows) >= BLOCK:
            return False
        self.unfinished[held : held + len(rows)] = rows
        self.n_rows += len(rows)
        return True

    def feed(self, rows: Floats) -> list[Change]:
        now, held = divmod(self.n_rows, BLOCK)
        self.n_rows += len(rows)
        rows, changes = np.concatenate([self.unfinished[:held], rows]), []
        while len(rows) >= BLOCK:
            settled = self.state.signals.since.copy()
            done, split = run(self.state, rows[: BLOCK * len(self.seasons)], self.seasons, now)
            now, rows, self.seasons = now + done, rows[BLOCK * done :], self.seasons[done:]
            if split != NONE:
                changes.append(self._describe(split, now, settled))
            if now == FIRST_SEASONS:
                self._drop_early_jumps()
            if not len(self.seasons):
                self._fit_seasons(now)
        self.unfinished[: len(rows)] = rows
        return changes

    def dependence(self) -> float:
        """How many rows the most sluggish variable needs to say as much as one independent row."""
        variances = self._group(self.state.limits.variances[1], LEVEL)
        known = variances[np.isfinite(variances)]
        return float(known.max()) if len(known) else np.inf  # in the first rows, it may be anything

    def _group(self, sums: Floats, group: int) -> Floats:
        d = self.unfinished.shape[1]
        return sums[..., group * d : (group + 1) * d]

    def _drop_early_jumps(self) -> None:
        """A variable with one jump in its first blocks starts again, or that would seem usual."""
        blocks, limits, signals = self.state[:3]
        sums, d = blocks.sums[:FIRST_SEASONS], len(blocks.origin)
        means = self._group(sums, TOTAL) / np.maximum(self._group(sums, COUNT), 1)
        jumps = np.abs(means[2:] - means[:-2])  # one jump shows in up to three of these
        ordered, fresh = np.sort(jumps, axis=0), empty_limits(1)
        for j in np.flatnonzero(ordered[-1] > LONE_JUMP * ordered[-4]):
            own = j + d * np.array([LEVEL, SPREAD, ADJUSTED])
            signals.since[own], signals.suspected[own] = jumps[:, j].argmax() + 2, NONE
            blocks.typical[1, j] = min(blocks.typical[1, j], 2)
            for part, start in zip(limits, fresh, strict=True):
                part[..., own] = start

    def _fit_seasons(self, now: int) -> None:
        sums, kept = self.state.blocks.sums, np.arange(max(now - HISTORY, 0), now) % HISTORY
        totals, counts = self._group(sums, TOTAL)[kept], self._group(sums, COUNT)[kept]
        waves = fit_seasons(totals, counts, ahead=min(now // 2, LONGEST_FORECAST))
        self._group(sums, SEASON)[kept], self.seasons = (
            counts * waves[: len(kept)],
            waves[len(kept) :],
        )

    def _stretch(self, first: int, last: int) -> _Stretch:
        blocks = self.state.blocks
        sums = blocks.sums[np.arange(first, last) % HISTORY].sum(axis=0)
        count, steps = self._group(sums, COUNT), self._group(sums, STEPS)
        mean, squares = self._group(sums, TOTAL) / count, self._group(sums, SQUARES) / count
        # Every value of a 0/1 variable lies 0 or 1 from the first, and so does every step.
        ones = (np.abs(mean) == squares) & (steps == self._group(sums, MOVES))
        return _Stretch(
            mean=mean,
            season=np.nan_to_num(self._group(sums, SEASON) / count),
            sd=np.sqrt(np.maximum(squares - mean**2, 0)),
            step=np.sqrt(steps / count),
            missing=1 - count / (BLOCK * (last - first)),
            two_valued=ones & np.isin(blocks.origin, [0, 1]),
            correlation=sums[PRODUCTS * len(count) :] / np.sqrt(steps)[blocks.pairs].prod(axis=1),
        )

    @np.errstate(divide="ignore", invalid="ignore")  # a variable may be constant, or missing
    def _describe(self, split: int, now: int, settled: Ints) -> Change:
        moved, pairs, d = self.state.moved, self.state.blocks.pairs, self.unfinished.shape[1]
        signals = np.flatnonzero(moved).tolist()
        signals.sort(key=lambda signal: (signal >= CORRELATION * d, -moved[signal]))
        owners = np.vstack([np.tile(np.arange(d)[:, None], (CORRELATION, 2)), pairs])
        variables = list(dict.fromkeys(owners[signals].ravel().tolist()))
        what, j = ASPECTS[min(signals[0] // d, CORRELATION)], variables[0]

        earliest = min(max(settled[signals[0]], now - HISTORY), split - 1)
        nearby = max(split - 2 * (now - split), earliest) if what == "level" else earliest
        before, after = self._stretch(nearby, split), self._stretch(split + 1, now)
        if what == "correlation":
            size = (after.correlation - before.correlation)[signals[0] - CORRELATION * d]
        elif what == "missing":
            size = after.missing[j] - before.missing[j]
        elif before.two_valued[j] and after.two_valued[j]:
            what, size = "categories", after.mean[j] - before.mean[j]
        elif what == "spread" or (not before.step[j] and after.step[j]):
            what, size = "spread", after.step[j] / before.step[j] - 1
        else:
            move = (after.mean - after.season) - (before.mean - before.season)
            size = move[j] / self._stretch(earliest, split).sd[j]
        row, start = self.first_row + BLOCK * now - 1, self.first_row + BLOCK * split
        return Change(row, start, tuple(variables), what, float(size))
