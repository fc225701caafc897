"""Which columns belong to one neuron, electrode or station."""

import math
from collections.abc import Sequence

from fdc_tracking.data.columns.patterns import first_groups, searched
from fdc_tracking.data.table import listed
from fdc_tracking.data.text.spelling import parse_number
from fdc_tracking.errors import DataError


def times_in_names(names: Sequence[str], pattern: str) -> dict[str, tuple[str, float]]:
    """For each name in which the pattern's second group finds a number: the rest, and that."""
    times = {}
    for name, found in searched("units", pattern, names, "(.*)__t").items():
        if found.re.groups > 1 and found.start(2) >= found.end(1):
            time = parse_number(found[2], ".")
            if time is not None and math.isfinite(time):
                times[name] = f"{name[: found.start(2)]}*{name[found.end(2) :]}", time
    return times


def units_of(names: Sequence[str], pattern: str) -> tuple[tuple[str, ...], list[str]]:
    """A unit for each column, and notes. A column that the pattern misses is a unit of its own."""
    units = first_groups("units", pattern, names, "(.*)__t")
    if not units:
        raise DataError(f"dataset.units={pattern!r} matches none of {listed(names)}.")
    missed = [name for name in names if name not in units]
    notes = [f"dataset.units does not match {listed(missed)}; each is a unit."] if missed else []
    return tuple(units.get(name, name) for name in names), notes
