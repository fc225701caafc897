"""A tag that sorts runs as their ranking does.

The UI sorts by one key alone, and in a tie puts the newer run first. With this key on every run, a
view of any of them is in order, and a comparison need not write to the runs that it compares.
"""

import hashlib
import struct
import time
from collections.abc import Iterable

from fdc_tracking.analysis.comparison import chart_of, merit
from fdc_tracking.curve import Curve
from fdc_tracking.tracking.stored_run import StoredRun

ORDER_TAG = "fdc.ranking"
_SIGN, _ALL_BITS = 1 << 63, (1 << 64) - 1


def order_key(curve: Curve) -> str:
    """Greater for the better of two curves on one chart, and for the earlier of two equals."""
    chart = int(hashlib.sha256(repr(chart_of(curve)).encode()).hexdigest()[:8], 16)
    held_out, *scores = merit(curve)
    numbers = [*map(_in_order, scores), _ALL_BITS - time.time_ns()]
    # Digits alone, which every database collates alike.
    return f"{chart:010}{held_out:d}" + "".join(f"{number:020}" for number in numbers)


def earlier_first(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The order in which a ranking must be given its runs, since it leaves equals as they come."""
    return sorted(runs, key=lambda run: run.tags.get(ORDER_TAG, "~")[-20:], reverse=True)


def _in_order(score: float) -> int:
    """A whole number that grows with ``score``."""
    bits = int.from_bytes(struct.pack(">d", score + 0.0))  # -0.0 becomes 0.0
    return bits ^ (_ALL_BITS if bits & _SIGN else _SIGN)
