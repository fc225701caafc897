"""Which columns belong to one neuron, electrode or station."""

import re
from collections.abc import Sequence

from fdc_tracking.data.table import listed
from fdc_tracking.errors import DataError


def units_of(names: Sequence[str], pattern: str) -> tuple[tuple[str, ...], list[str]]:
    """A unit for each column, and notes. A column that the pattern misses is a unit of its own."""
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise DataError(
            f"dataset.units={pattern!r} is not a regular expression: {error}."
        ) from None
    if not regex.groups:
        raise DataError(
            f"dataset.units={pattern!r} needs brackets around the part that names the unit, "
            "as in '(.*)__t'."
        )
    units = {name: found[1] for name in names if (found := regex.search(name)) and found[1]}
    if not units:
        raise DataError(f"dataset.units={pattern!r} matches none of {listed(names)}.")
    missed = [name for name in names if name not in units]
    notes = [f"dataset.units does not match {listed(missed)}; each is a unit."] if missed else []
    return tuple(units.get(name, name) for name in names), notes
