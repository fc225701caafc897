"""Checks on a recording: one clock, one unit of time, and no stretch of it twice.

Files seldom state when nobody was listening, so that is read from the silences of all units.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data.dataset import Dataset
from fdc_tracking.data.recordings.recording import (
    Floats,
    Mask,
    Recording,
    Spikes,
    Traces,
    merged,
    tolerance,
    touching,
    within,
)
from fdc_tracking.data.table import Table
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted

BELIEVABLE = 20  # spikes; a silence in which so many are due may still be chance
SHORTEST_SILENCE = 0.05  # seconds; shorter ones are not kept track of
PAUSE_SECONDS, PAUSE_RATIO = 10, 10  # the latter to the 99th percentile of the silences
FEWEST_TRIALS = 6  # to see that spikes were kept only inside them
LOWEST_RATE = 0.1  # per unit and second; milliseconds that are read as seconds give less
DAY = 86_400

MOST_OUTSIDE = 0.9  # of the rows; with more beyond the spikes, the clocks differ
MOST_CUT_OFF = 0.1  # of the trials; to leave out more for being short would bias the rest

MOST_SHARED = 0.5  # of a window; with more, one row is largely a copy of another
LONGEST_WINDOW = 30  # seconds; a longer one that overlaps so much was meant in milliseconds
PROBED_CHANNELS = 4  # in which to look for samples that rows share
FEWEST_SHARED = 20  # samples that must be equal, for two rows to overlap by their values alone


@dataclass(frozen=True, eq=False)
class Coverage:
    """When spikes were being recorded, to judge by all units together."""

    first: float  # spike
    last: float
    margin: float  # the time in which BELIEVABLE spikes usually fall
    longest: float  # silence that is no pause
    silences: Floats  # those longer than the margin
    trials: tuple[str, Floats] | None  # the table outside whose intervals no spike was kept
    signal: str = "spikes"  # or samples, whose times are known exactly

    def __str__(self) -> str:
        return f"{self.signal} from {self.first:g} to {self.last:g} s"

    def outside(self, edges: Floats, stated: Floats | None = None) -> Mask:
        """Return the bins beyond all spikes. Time that the file states is believed for longer."""
        start = max(self.first - self.margin, 0 if self.first >= 0 else -np.inf)
        stop = self.last + self.margin
        if stated is not None and len(stated):
            start = -np.inf if self.first - np.nanmin(stated) < self.longest else start
            stop = np.inf if np.nanmax(stated) - self.last < self.longest else stop
        return ~within(np.array([[start, stop]]), edges)

    def between_trials(self, edges: Floats) -> Mask:
        if self.trials is None:
            return np.zeros(edges[..., 1:].shape, dtype=bool)
        return ~within(self.trials[1], edges)

    def in_pauses(self, edges: Floats) -> dict[str, Mask]:
        """Return the bins in pauses that the file does not state, by the words for them."""
        pauses = self.silences[np.ptp(self.silences, axis=1) > self.longest]
        if not len(pauses):
            return {}
        start, stop = pauses[np.ptp(pauses, axis=1).argmax()]
        words = f"in pauses in which all units are silent, as from {start:g} to {stop:g} s"
        inner = pauses + np.array([self.margin, -self.margin])
        return {words: within(pauses, edges) | touching(inner, edges)}


def find_coverage(
    name: str, recording: Recording, signal: Spikes | Traces, edges: Floats
) -> Coverage:
    """Return when the signal was recorded, and refuse times that cannot be seconds."""
    if isinstance(signal, Traces):
        return Coverage(signal.start, signal.stop, 0, np.inf, signal.pauses(), None, "samples")
    silences, count = _silences(signal, len(recording.names))
    if not count:
        raise DataError(f"{name}: no unit has a spike. Use the file with the sorted spikes.")
    first, last, silences = silences[0, 1], silences[-1, 0], silences[1:-1]
    lengths = np.sort(np.ptp(silences, axis=1))[::-1]
    usual = lengths[count // 100] if count // 100 < len(lengths) else 0
    longest = max(PAUSE_SECONDS, PAUSE_RATIO * usual)
    active = last - first - lengths[lengths > longest].sum()
    start, stop = np.nanmin(edges), np.nanmax(edges)
    is_sparse = count < LOWEST_RATE * len(recording.names) * active
    if is_sparse and active > min(100 * (stop - start), DAY):
        raise DataError(
            f"{name}: the spike times run from {first:g} to {last:g}, and the rows from {start:g} "
            f"to {stop:g} s. A unit would fire only every "
            f"{len(recording.names) * active / count:.3g} s, so they look like milliseconds or "
            "samples. Save all times in seconds."
        )
    margin = BELIEVABLE * active / count
    kept_in = (
        (path, _padded_trials(merged(table.spans()), silences, first, last, count))
        for path, table in recording.intervals.items()
    )
    trials = next(((path, spans) for path, spans in kept_in if spans is not None), None)
    long = silences[np.ptp(silences, axis=1) > margin]
    return Coverage(first, last, margin, longest, long, trials)


def _silences(spikes: Spikes, n_units: int) -> tuple[Floats, int]:
    """Return the intervals without any spike, from -inf to inf, and the number of spikes."""
    starts, stops, count = np.array([-np.inf]), np.array([np.inf]), 0
    for times in map(spikes.read, range(n_units)):
        count += len(times)
        runs = np.diff(np.searchsorted(times, np.column_stack([starts, stops]).ravel()))
        inside = times[np.repeat(np.arange(len(runs)) % 2 == 0, runs)]  # every other is a silence
        starts, stops = (np.sort(np.r_[ends, inside], kind="stable") for ends in (starts, stops))
        is_long = stops - starts > SHORTEST_SILENCE
        starts, stops = starts[is_long], stops[is_long]
    return np.column_stack([starts, stops]), count


def _padded_trials(
    trials: Floats, silences: Floats, first: float, last: float, count: int
) -> Floats | None:
    """Return the trials, widened to hold every spike, if too many are missing between them."""
    if len(trials) < FEWEST_TRIALS or not len(silences):
        return None
    stops, starts = trials[:-1, 1], trials[1:, 0]
    middles = (stops + starts) / 2
    around = silences[np.searchsorted(silences[:, 0], middles) - 1]
    is_silent = (around[:, 0] <= middles) & (middles <= around[:, 1])
    since, until = np.where(is_silent, around.T, middles)
    before = max(0, trials[0, 0] - first, *(starts - until))
    after = max(0, last - trials[-1, 1], *(since - stops))
    rests = np.maximum(starts - stops - before - after, 0)
    rate = count / (trials[-1, 1] + after - trials[0, 0] + before - rests.sum() + SHORTEST_SILENCE)
    if not np.median(rests) or rate * rests.sum() < 2 * BELIEVABLE:
        return None
    slack = BELIEVABLE / 2 / rate / len(trials)  # no spike need fall on the very edge
    return trials + np.array([-before - slack, after + slack])


def refuse_other_clock(
    name: str, what: str, row: str, lie: str, outside: Mask, coverage: Coverage
) -> None:
    """Raise if nearly all rows are outside the spikes. ``lie`` says where they are."""
    if outside.sum() > MOST_OUTSIDE * len(outside):
        raise DataError(
            f"{what} is outside the recording in {'' if outside.all() else 'nearly '}every {row} "
            f"of {name}: {lie}, and its {coverage}. "
            "Give all times in seconds, on one clock, or keep the recorded part with dataset.where."
        )


def refuse_cut_off(name: str, edges: Floats, onsets: Floats, coverage: Coverage) -> None:
    """Raise if many windows reach beyond trials, outside which no spike was kept."""
    cut_off = coverage.between_trials(edges).any(axis=1)
    if coverage.trials and cut_off.sum() > MOST_CUT_OFF * len(edges):
        path, spans = coverage.trials
        own = spans[np.maximum(np.searchsorted(spans[:, 0], onsets, side="right") - 1, 0)]
        start, stop = np.nanmax(own[:, 0] - onsets), np.nanmin(own[:, 1] - onsets)
        raise DataError(
            f"{name} has spikes only inside {path!r}, and dataset.window reaches outside in "
            f"{cut_off.sum():,} of {counted(len(edges), 'trials')}, where the time that nobody "
            f"recorded would count as silence. Keep it within about {start:.2f} to {stop:.2f} s."
        )


def segment_starts(samples: NDArray[Any], stated: Floats | None = None) -> Floats:
    """Return where on one clock, in samples, each of segments × channels × time starts.

    Epochs that were made from arrays have made-up onsets, so the values have the last word.
    """
    length, pairs = samples.shape[-1], []
    if stated is not None:
        order = np.argsort(stated)
        shifts = np.rint(np.diff(stated[order])).astype(int)
        pairs = [(order[at], order[at + 1], k) for at, k in enumerate(shifts) if k < length - 2]
        if pairs and np.mean([_agree(samples[a], samples[b], k) for a, b, k in pairs]) > 0.5:
            return stated
    steps = np.full(len(samples) - 1, length)
    bends = np.diff(samples, 2)  # which neither a baseline nor a trend changes
    slack = 1e-5 * np.fmax.reduce(np.abs(samples), axis=(0, 2))[:, None]  # as in float32
    for shift in range(1, length - FEWEST_SHARED):
        meet = np.abs(bends[:-1, :, shift : shift + 3] - bends[1:, :, :3]) <= slack
        rows = np.flatnonzero(meet.all(axis=(1, 2)) & (steps == length))
        shared = bends[rows, :, shift:]
        same = (np.abs(shared - bends[rows + 1, :, :-shift]) <= slack).all(axis=(1, 2))
        steps[rows[same & ((np.abs(shared) > 10 * slack).sum(axis=(1, 2)) >= FEWEST_SHARED)]] = (
            shift
        )
    if stated is not None and not pairs and (steps == length).all():
        return stated
    return np.r_[0.0, np.cumsum(steps)]


def _agree(earlier: NDArray[Any], later: NDArray[Any], shift: int) -> float:
    """Return the share of channels in which two segments are much closer with this shift."""
    rest = earlier.shape[-1] - shift
    shifted, plain = (np.var(earlier[:, k : k + rest] - later[:, :rest], 1) for k in (shift, 0))
    return float(np.mean(shifted <= plain / 2))


def overlap_notes(table: Table, groups: NDArray[Any] | None, target: Any) -> list[str]:
    """Return a note on windows that overlap, and refuse near copies that give the target away."""
    if table.spans is None:
        return []
    files = np.zeros(len(table.rows)) if table.origins is None else table.origins.astype(str)
    order = np.lexsort((table.spans[:, 0], files))
    before, after = order[:-1], order[1:]
    starts, stops = table.spans.T
    shares = (stops[before] - starts[after] - tolerance(stops)) / (stops - starts)[after]
    shares[files[before] != files[after]] = 0
    if groups is not None:
        shares[groups[before] == groups[after]] = 0
    if not (count := int(np.sum(shares > 0))):
        return []
    near, in_seconds = shares > MOST_SHARED, table.time_unit == "s"
    is_long = in_seconds and stops[0] - starts[0] > LONGEST_WINDOW
    if near.any() and (is_long or _alike(target, before[near], after[near])):
        worst = int(shares.argmax())
        raise DataError(
            f"{table.file_of(before[worst])}: {table.line(before[worst])} and "
            f"{table.line(after[worst])} share {shares[worst]:.0%} of their windows, so the same "
            "activity would be on both sides of a split. Shorten dataset.window"
            f"{', which is in seconds' if in_seconds else ''}, or keep such trials together with "
            "dataset.groups."
        )
    return [
        f"The windows of {counted(count, 'trials')} overlap the one before, by up to "
        f"{shares.max():.0%}. What they share counts in both."
    ]


def _alike(target: Any, before: NDArray[np.intp], after: NDArray[np.intp]) -> bool:
    """Return whether these pairs of trials share their target more often than others do.

    In a rapid stream of stimuli in random order they do not, and a neighbour tells nothing.
    """
    if target is None:
        return False
    if target.ndim > 1 or target.dtype.kind == "f":
        return True
    chance = np.sum((np.unique(target, return_counts=True)[1] / len(target)) ** 2)
    alike = np.mean(target[before] == target[after])
    return bool(alike > chance + 3 * np.sqrt(chance * (1 - chance) / len(before)))


def refuse_shared_trials(files: Mapping[str, Dataset], way_out: str) -> None:
    """Raise if two recordings hold the same trial. Spike counts may be equal by chance."""
    trials = {}
    for label, data in files.items():
        X = data.X.select_dtypes("number").to_numpy()
        rows = np.flatnonzero((X % 1 > 0).any(axis=1))
        trials[label] = {hash((X[r].tobytes(), data.y is None or str(data.y[r]))) for r in rows}
    for one, other in combinations(trials, 2):
        if count := len(trials[one] & trials[other]):
            raise DataError(
                f"{one} and {other} share {counted(count, 'trials')}, as the parts of one file "
                f"do, so a model would be tested on its training rows. {way_out}"
            )
