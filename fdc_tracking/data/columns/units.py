"""Which columns belong to one neuron, electrode or station."""

from collections.abc import Sequence

from fdc_tracking.data.columns.patterns import first_groups
from fdc_tracking.data.table import listed
from fdc_tracking.errors import DataError


def units_of(names: Sequence[str], pattern: str) -> tuple[tuple[str, ...], list[str]]:
    """A unit for each column, and notes. A column that the pattern misses is a unit of its own."""
    units = first_groups("units", pattern, names, "(.*)__t")
    if not units:
        raise DataError(f"dataset.units={pattern!r} matches none of {listed(names)}.")
    missed = [name for name in names if name not in units]
    notes = [f"dataset.units does not match {listed(missed)}; each is a unit."] if missed else []
    return tuple(units.get(name, name) for name in names), notes
