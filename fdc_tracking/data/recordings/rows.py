"""From a recording to a table, whose rows are trials or bins of time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdc_tracking.data import limits
from fdc_tracking.data.columns.cells import read_column
from fdc_tracking.data.names import find_one_column, matches
from fdc_tracking.data.recordings import checks
from fdc_tracking.data.recordings.measures import SLACK, Measures, with_measurements
from fdc_tracking.data.recordings.recording import (
    Floats,
    Mask,
    MetadataTable,
    Recording,
    Samples,
    Spikes,
    Traces,
    clean,
    count_bins,
    rebin,
    rest_notes,
    tolerance,
    touching,
    within,
)
from fdc_tracking.data.recordings.selection import (
    NamedParts,
    find_parts,
    no_column,
    read_columns,
    with_columns,
)
from fdc_tracking.data.recordings.series import interpolator
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table
from fdc_tracking.data.where import matching_rows
from fdc_tracking.errors import DataError
from fdc_tracking.wording import counted, quoted

CELLS_AT_ONCE = 10_000_000
STATED_OF_TRIALS = "not observed throughout the window"
STATED_OF_BINS = "in which no unit was observed"


def table_of(source: FileSettings, recording: Recording) -> Table:
    """Return the rows that the settings ask for, with those that serve only as history."""
    parts = find_parts(source, recording)
    described = read_columns(source, recording.units, parts.of_units)
    units = np.flatnonzero(matching_rows(described, {n: source.where[n] for n in parts.of_units}))
    job = _Binning(source, recording, parts, units)
    if isinstance(signal := recording.signal, Samples):
        table = job.by_segment(signal)
    else:
        table = job.by_time(signal) if parts.targets else job.by_trial(signal)
    notes = (*recording.notes, *table.notes)
    return replace(table, of_units=frozenset(parts.of_units), notes=notes)


def describe(source: FileSettings, recording: Recording) -> Mapping[str, Table]:
    """Return for each name in ``where`` the table that has it. That of a series is of bins."""
    parts = find_parts(source, recording)
    tables = dict.fromkeys(parts.of_units, read_columns(source, recording.units, parts.of_units))
    if parts.trials:
        names = [name for name in source.where if name in parts.of_trials]
        tables |= dict.fromkeys(names, read_columns(source, parts.trials, names))
    if series := tuple(name for name in source.where if name not in tables):
        binned = source.model_copy(update={"where": {}, "conditions": series})
        tables |= dict.fromkeys(series, table_of(binned, recording))
    return tables


@dataclass(frozen=True, eq=False)
class _Binning:
    """The three ways to make rows of the ``units`` that are kept."""

    source: FileSettings
    recording: Recording
    parts: NamedParts
    units: NDArray[np.intp]

    def by_segment(self, signal: Samples) -> Table:
        """Return a row per segment, with a column for each channel, measure and bin."""
        source, n_rows, times = self.source, len(signal.onsets), signal.times
        bins = rebin(times, source, samples=True)
        if self._measures.names and source.bin is None:
            start, stop = source.window or (times[0], times[-1] + 1 / self._measures.rate)
            whole = [np.concatenate(bins.parts)]
            bins = bins._replace(starts=np.array([start]), width=clean(stop - start), parts=whole)
        self._measures.check(min(map(len, bins.parts)) / self._measures.rate)
        self._check_size(n_rows, len(bins.starts), bins.width or 0)
        first, end = bins.parts[0][0], bins.parts[-1][-1] + 1
        firsts, lasts = np.array([part[[0, -1]] for part in bins.parts]).T
        values, probes = np.empty((len(self.units), len(self._measures), len(firsts), n_rows)), []
        step = max(1, CELLS_AT_ONCE // (len(self.recording.names) * len(times)))
        for some in (slice(row, row + step) for row in range(0, n_rows, step)):
            samples = signal.read(self.units, some)
            found = self._measures.of(samples.reshape(-1, len(times)), firsts, lasts + 1)
            values[..., some] = np.moveaxis(found.reshape(-1, *values.shape[:-1]), 0, -1)
            probes.append(samples[:, :: -(-len(self.units) // checks.PROBED_CHANNELS)].copy())
        period = np.ptp(times) / (len(times) - 1) if len(times) > 1 else 1
        onsets = checks.segment_starts(np.concatenate(probes), signal.onsets / period)
        return replace(
            self._with_measurements(self._trial_columns(), values, [*map(clean, bins.starts)]),
            bin_width=bins.width,
            after_pause=signal.after_pause,
            spans=period * (onsets[:, None] + [first, end]),
            notes=tuple(bins.notes),
        )

    def by_trial(self, signal: Spikes | Traces) -> Table:
        """Return a row per trial, with a column for each unit and bin of the window."""
        source, name, align = self.source, self.source.file.name, self._align
        onsets = self._times(align)
        if source.window is None:
            left = self._trials.spans()[:, 1] - onsets
            ends = f"{np.nanmin(left):.3g} to {np.nanmax(left):.3g} s"
            known = "" if np.isnan(left).all() else f" The trials of {name} end {ends} after it."
            raise DataError(f"Set dataset.window=[from,to], in seconds from {align!r}.{known}")
        start, stop = source.window
        width = source.bin or clean(stop - start)
        if isinstance(signal, Traces) and not (source.bin or self._measures.names):
            self._measures.check(width)
            width = 1 / signal.rate
            start, stop = (math.ceil(end / width - SLACK) * width for end in (start, stop))
        n_bins = count_bins(start, stop, width)
        self._check_size(len(onsets), n_bins, width)
        offsets = start + width * np.arange(n_bins + 1)
        edges, table = onsets[:, None] + offsets, self._trial_columns()
        coverage = checks.find_coverage(name, self.recording, signal, edges)
        kept = self._asked(table)
        asked = kept & ~np.isnan(onsets)
        counts, causes, notes = self._values(signal, edges, coverage, STATED_OF_TRIALS, asked)
        reasons: dict[str, Any] = {f"without {align!r}": np.isnan(onsets)}
        reasons |= {why: bins.any(axis=1) for why, bins in causes.items()}
        if self.recording.invalid is not None:  # a cut may fall between two bins
            reasons[STATED_OF_TRIALS] |= touching(self.recording.invalid, edges[:, [0, -1]])[:, 0]
        blind = np.any([*reasons.values()], axis=0)
        if not blind.all():  # what the file states needs no other explanation
            asked &= ~reasons[STATED_OF_TRIALS]
        lie = f"{align!r} runs from {np.nanmin(onsets):g} to {np.nanmax(onsets):g} s"
        outside = blind & coverage.outside(edges).any(axis=1)
        what = "dataset.window=[{:g},{:g}]".format(*source.window)
        checks.refuse_cut_off(name, edges[asked], onsets[asked], coverage)
        checks.refuse_other_clock(name, what, "trial", lie, outside[asked], coverage)
        left_out = [
            f"{counted(int(rows.sum()), 'trials')} {why}: rows {quoted(table.rows[rows])}"
            for why, rows in _first_reasons({k: v & kept for k, v in reasons.items()}).items()
        ]
        if blind.all():
            raise DataError(f"{name} has only {' and '.join(left_out)}. Check dataset.window.")
        notes += [f"Left out {words}." for words in left_out]
        return replace(
            self._with_measurements(table, counts, [*map(clean, offsets[:-1])]),
            bin_width=clean(width),
            mask=~blind,
            unobserved=blind,
            spans=edges[:, [0, -1]],
            notes=(*notes, *rest_notes(offsets[-1], stop, width)),
        )

    def by_time(self, signal: Spikes | Traces) -> Table:
        """Return a row per bin, of the target's whole time or of each trial's window."""
        source, name, target = self.source, self.source.file.name, next(iter(self.parts.targets))
        if source.bin is None:
            raise DataError(
                f"{target!r} is a time series of {name}, so a row is a bin of time. Set its "
                "length in seconds, as with dataset.bin=0.1."
            )
        if source.align and not source.window:
            raise DataError(f"Set dataset.window=[from,to], in seconds from {source.align!r}.")
        series = {
            key: interpolator(
                source, key, self.recording.series[path](), target=key in self.parts.targets
            )
            for key, path in {**self.parts.targets, **self.parts.series}.items()
        }
        targets = [series[key] for key in self.parts.targets]
        start, stop = max(s.times[0] for s in targets), min(s.times[-1] for s in targets)
        if start >= stop:
            raise DataError(
                f"{name}: the series of dataset.target share no time. Name one of them."
            )
        edges, own, trial, rest = self._grid(start, stop, source.bin)
        centres = (edges[:, :-1] + source.bin / 2).ravel()
        table = with_columns(
            self._bin_columns(trial), {k: s.at(centres) for k, s in series.items()}
        )
        coverage = checks.find_coverage(name, self.recording, signal, edges)
        asked = own & self._asked(table) & ((trial >= 0) | (self.parts.trials is None))
        counts, causes, notes = self._values(signal, edges, coverage, STATED_OF_BINS, asked)
        causes = {why: bins.ravel() for why, bins in causes.items()}
        beyond = ~within(np.array([[start, stop]]), edges).ravel()
        paused = ~np.all([within(s.observed(), edges) for s in targets], axis=0).ravel() & ~beyond
        # Where the spikes stop with the target, the whole recording has paused.
        blind = np.any([*causes.values(), paused & touching(coverage.silences, edges).ravel()], 0)
        outside = blind & coverage.outside(edges).ravel() & ~causes[STATED_OF_BINS]
        lie = f"{target!r} runs from {start:g} to {stop:g} s"
        checks.refuse_other_clock(name, "the target", "bin", lie, outside[asked], coverage)
        reasons = {
            f"before or after {target!r}": beyond,
            f"in pauses of {target!r}": paused,
            **causes,
        }
        if self.parts.trials:
            reasons[f"outside {self.parts.trials.title!r}"] = trial < 0
        if source.window:
            reasons["that an earlier trial's window holds"] = self._repeats(edges, asked)
        reasons = _first_reasons({why: rows & own for why, rows in reasons.items()})
        left_out = [f"{counted(int(rows.sum()), 'bins')} {why}" for why, rows in reasons.items()]
        if not (mask := own & ~np.any([*reasons.values()], axis=0)).any():
            raise DataError(
                f"{name} has only {' and '.join(left_out)}: {lie}, and its {coverage}. "
                "Check dataset.target and dataset.bin."
            )
        notes += [*(f"Left out {words}." for words in left_out), *rest]
        counts = counts.swapaxes(-1, -2)  # one bin to each row
        runs = None
        if isinstance(signal, Traces) and all(each.kind != "linear" for each in targets):
            states = np.column_stack([each.at(centres) for each in targets])
            runs = np.r_[0, np.cumsum((states[1:] != states[:-1]).any(axis=1))]
        return replace(
            self._with_measurements(table, counts, None),
            circular=next(filter(None, (each.circular for each in targets)), None),
            continuous=True,
            runs=runs,
            spatial=all(each.spatial or each.circular for each in targets),
            mask=mask,
            unobserved=blind,
            notes=(*notes, *(note for each in series.values() for note in each.notes)),
        )

    def _grid(
        self, start: float, stop: float, width: float
    ) -> tuple[Floats, Mask, NDArray[np.intp], list[str]]:
        """Return stretches × edges, the bins that are not only history, their trials, and notes."""
        source, onsets, order = self.source, np.zeros(1), np.zeros(1, dtype=np.intp)
        if source.window:
            (start, stop), onsets = source.window, self._times(self._align)
            order = np.argsort(onsets)[: np.count_nonzero(~np.isnan(onsets))]
        lags, n_bins = source.each_lag or [0], count_bins(start, stop, width)
        before, after = max(lags[-1], 0), max(-lags[0], 0)
        self._check_size(len(order), n_bins, width, before + after)
        steps = np.arange(-before, n_bins + after + 1)
        edges = onsets[order, None] + (start + width * steps)
        own = np.tile((steps[:-1] >= 0) & (steps[:-1] < n_bins), len(order))
        if not source.window:
            return edges, own, self._trial_of_bins(edges[0]), []
        notes = rest_notes(start + width * n_bins, stop, width)
        if lost := len(onsets) - len(order):
            notes.append(f"Left out {counted(lost, 'trials')} without {self._align!r}.")
        return edges, own, np.repeat(order, len(steps) - 1), notes

    def _trial_of_bins(self, edges: Floats) -> NDArray[np.intp]:
        """Return the row of the interval that each bin lies in, or -1."""
        rows = np.full(len(edges) - 1, -1)
        if self.parts.trials is None:
            return rows
        starts, stops, slack = self._times("start_time"), self._times("stop_time"), tolerance(edges)
        firsts = np.searchsorted(edges, starts - slack)
        ends = np.searchsorted(edges, stops + slack, side="right") - 1
        for row in np.flatnonzero((firsts < ends) & ~np.isnan(stops)):
            if self.parts.of_trials and (other := rows[firsts[row] : ends[row]].max()) >= 0:
                raise DataError(
                    f"{self.source.file.name}: rows {other} and {row} of {self._trials.title!r} "
                    "overlap, so a bin would have two values. Use the columns of another table."
                )
            rows[firsts[row] : ends[row]] = row
        return rows

    def _bin_columns(self, trial: NDArray[np.intp]) -> Table:
        """Return for each bin the columns of its trial."""
        rows = np.arange(len(trial))
        if self.parts.trials is None:
            return Table(self.source.file.name, [], [], rows, missing=self.source.missing)
        table = self._trial_columns()
        columns = [np.array([*cells, np.nan], object)[trial] for cells in table.columns]
        return replace(table, columns=columns, rows=rows)

    def _repeats(self, edges: Floats, asked: Mask) -> Mask:
        """Return the bins whose time an earlier bin has, and refuse if that is most of them."""
        reached = np.maximum.accumulate(np.where(asked, edges[:, 1:].ravel(), -np.inf))
        repeats = asked & (edges[:, :-1].ravel() < np.r_[-np.inf, reached[:-1]] - tolerance(edges))
        if repeats.sum() > checks.MOST_SHARED * asked.sum():
            raise DataError(
                f"{self.source.file.name}: the trials share most of their windows, so the same "
                "bins would count twice. Shorten dataset.window, which is in seconds."
            )
        return repeats

    def _values(
        self,
        signal: Spikes | Traces,
        edges: Floats,
        coverage: checks.Coverage,
        as_stated: str,
        asked: Mask,
    ) -> tuple[Floats, dict[str, Mask], list[str]]:
        """Return what ``_counts`` does. Samples are read only for the stretches or bins asked."""
        if isinstance(signal, Spikes):
            return self._counts(signal, edges, coverage, as_stated)
        self._measures.check(clean(np.nanmax(np.diff(edges[:, :2]))) + tolerance(edges))
        invalid = np.empty((0, 2)) if self.recording.invalid is None else self.recording.invalid
        beyond = f"outside the samples, which run from {coverage.first:g} to {coverage.last:g} s"
        causes = {
            as_stated: touching(invalid, edges),
            beyond: coverage.outside(edges),
            "in pauses between the samples": touching(coverage.silences, edges),
        }
        wanted = ~np.any([*causes.values()], axis=0)
        if not self.source.each_lag:
            wanted &= asked.reshape(len(edges), -1)
        firsts, ends = (signal.first_from(e[wanted]) for e in (edges[:, :-1], edges[:, 1:]))
        values = np.full((len(self.units), len(self._measures), *wanted.shape), np.nan)
        values[..., wanted] = self._measures.along(signal, self.units, firsts, ends)
        return values.swapaxes(-1, -2), causes, []

    def _counts(
        self, spikes: Spikes, edges: Floats, coverage: checks.Coverage, as_stated: str
    ) -> tuple[Floats, dict[str, Mask], list[str]]:
        """Return units × bins × stretches, the bins that no unit has by their cause, and notes."""
        recording, slack = self.recording, tolerance(edges[:, -1])
        counts = np.empty((len(self.units), edges.shape[1] - 1, len(edges)))
        stated, earlier = [], edges - slack
        for of_unit, unit in zip(counts, self.units, strict=True):
            of_unit[:] = np.diff(np.searchsorted(spikes.read(unit), earlier)).T
            if recording.observed:
                stated.append(recording.observed(unit))
                of_unit[~within(stated[-1], edges).T] = np.nan
        never = [recording.names[u] for u, own in zip(self.units, stated) if not len(own)]  # noqa: B905
        if len(never) == len(self.units):
            raise DataError(
                f"{self.source.file.name}: by their empty obs_intervals, none of the units was "
                "ever observed. Fill that column in, or save the file without it."
            )
        if recording.invalid is not None:
            counts[:, touching(recording.invalid, edges).T] = np.nan
        beyond = f"outside the spikes, which run from {coverage.first:g} to {coverage.last:g} s"
        causes: dict[str, Any] = {
            as_stated: np.isnan(counts).all(axis=0).T,
            "between trials, where no spike was kept": coverage.between_trials(edges),
            beyond: coverage.outside(edges, np.concatenate(stated) if stated else None),
            **coverage.in_pauses(edges),
        }
        counts[:, np.any([*causes.values()], axis=0).T] = np.nan
        return (
            counts,
            causes,
            [f"These units were never observed: {quoted(never)}."] if never else [],
        )

    def _with_measurements(self, table: Table, values: Floats, times: list[float] | None) -> Table:
        units = [self.recording.names[unit] for unit in self.units]
        return with_measurements(table, units, self._measures.names, values, times)

    @cached_property
    def _measures(self) -> Measures:
        source, signal = self.source, self.recording.signal
        if isinstance(signal, Traces):
            usual = signal.usual or (("mean",) if self.parts.targets else ())
            return Measures.chosen(source, signal.rate, usual)
        if isinstance(signal, Samples):
            return Measures.chosen(source, signal.rate, ())
        if source.measures or source.bands:
            raise DataError(
                f"dataset.{'bands' if source.bands else 'measures'} is for samples, and the spikes "
                f"of {source.file.name} are counted. Remove it, or name a series in dataset.signal."
            )
        return Measures.chosen(source, 1, ())

    @property
    def _trials(self) -> MetadataTable:
        if not (self.parts.trials and self.parts.trials.length):
            name = self.source.file.name
            raise DataError(f"{name} has no trials in that table. Check dataset.trials.")
        return self.parts.trials

    @property
    def _align(self) -> str:
        return self.source.align or "start_time"

    def _trial_columns(self) -> Table:
        return read_columns(self.source, self._trials, self.parts.of_trials)

    def _times(self, name: str) -> Floats:
        """Return a column of times, with NaN where a trial has none."""
        source, trials = self.source, self._trials
        if not trials.find(name) and name != source.align:
            raise DataError(
                f"{trials} has no column {name!r}. Name its column of times, in seconds, with "
                "dataset.align, and set dataset.window."
            )
        if len(trials.find(name)) != 1:
            raise no_column(source, name, [trials])
        table = read_columns(source, trials, [name])
        column = read_column(table, find_one_column(table, "align", name)).in_seconds()
        if not column.words.empty or column.n_missing == trials.length:
            raise DataError(
                f"{source.file.name}: {name!r} holds no time for each trial. Set dataset.window, "
                f"and dataset.align to another column of {trials}."
            )
        return np.where(np.isfinite(column.numbers), column.numbers, np.nan)

    def _asked(self, table: Table) -> Mask:
        """Return the rows that ``where`` keeps."""
        where = self.source.where.items()
        return matching_rows(table, {k: v for k, v in where if k not in self.parts.of_units})

    def _check_size(self, stretches: int, bins: int, width: float, padding: int = 0) -> None:
        source, names = self.source, [self.recording.names[unit] for unit in self.units]
        wanted, unwanted = (
            {unit for pattern in patterns for unit in matches(pattern, names)}
            for patterns in (source.features or ["*"], source.exclude)
        )
        columns, lagged = (len(self._measures) * len(each) for each in (names, wanted - unwanted))
        shape = stretches, bins, columns
        limits.check_bins(source.file.name, source, shape, width, lagged=lagged, padding=padding)


def _first_reasons(reasons: Mapping[str, Mask]) -> dict[str, Mask]:
    """Return the reasons that leave out any row, each with the rows that no earlier one has."""
    firsts = np.argmax([*reasons.values()], axis=0)
    own = {why: rows & (firsts == at) for at, (why, rows) in enumerate(reasons.items())}
    return {why: rows for why, rows in own.items() if rows.any()}
