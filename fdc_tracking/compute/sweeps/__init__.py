"""A sweep says what differs from point to point: columns, rows or a parameter."""

from fdc_tracking.compute.sweeps.dropping import Dropping
from fdc_tracking.compute.sweeps.elimination import Elimination
from fdc_tracking.compute.sweeps.learning import Learning
from fdc_tracking.compute.sweeps.outage import Outage
from fdc_tracking.compute.sweeps.plan import Plan, Sweep
from fdc_tracking.compute.sweeps.validation import NoSweep, Validation

__all__ = [
    "Dropping",
    "Elimination",
    "Learning",
    "NoSweep",
    "Outage",
    "Plan",
    "Sweep",
    "Validation",
]
