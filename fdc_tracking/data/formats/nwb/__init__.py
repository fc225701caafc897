"""NWB files. The features are spike counts, and the target decides what a row is."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from pynwb import NWBHDF5IO

from fdc_tracking.data.formats.nwb.contents import Contents, find_contents
from fdc_tracking.data.formats.nwb.continuous import by_time
from fdc_tracking.data.formats.nwb.trials import by_trial
from fdc_tracking.data.formats.nwb.units import Units
from fdc_tracking.data.formats.recorded import kept_units
from fdc_tracking.data.settings import FileSettings
from fdc_tracking.data.table import Table


def read(source: FileSettings) -> Table:
    with _opened(source) as contents:
        units = Units(contents.file, kept_units(source, contents.units, contents.of_units))
        table = (by_time if contents.series else by_trial)(source, contents, units)
    return replace(table, of_units=frozenset(contents.of_units))


def describe(source: FileSettings) -> Mapping[str, Table]:
    with _opened(source) as contents:
        tables = dict.fromkeys(contents.of_units, contents.units.table(source, contents.of_units))
        if contents.trials:
            others = [name for name in source.where if name not in tables]
            tables |= dict.fromkeys(others, contents.trials.table(source, others))
    return tables


@contextmanager
def _opened(source: FileSettings) -> Iterator[Contents]:
    # pynwb remarks on every part of a file, also on those that are left unread.
    with warnings.catch_warnings(action="ignore"), NWBHDF5IO(source.file, "r") as io:
        yield find_contents(source, io.read())
