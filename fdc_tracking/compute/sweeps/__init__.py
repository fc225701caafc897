"""A sweep says what differs from point to point: columns, rows or a parameter."""

from collections.abc import Callable

from fdc_tracking.compute.sweeps.dropping import Dropping, Outage
from fdc_tracking.compute.sweeps.each import Each
from fdc_tracking.compute.sweeps.elimination import Elimination
from fdc_tracking.compute.sweeps.forward import Forward
from fdc_tracking.compute.sweeps.learning import Learning
from fdc_tracking.compute.sweeps.plan import CellPlan as CellPlan
from fdc_tracking.compute.sweeps.plan import Sweep
from fdc_tracking.compute.sweeps.time import Time
from fdc_tracking.compute.sweeps.time_by_time import TimeByTime
from fdc_tracking.compute.sweeps.validation import NoSweep, Validation

# By their names in ``conf/sweep``. A sweep's keys there are its arguments.
SWEEPS: dict[str, Callable[..., Sweep]] = {
    "dropping": Dropping,
    "outage": Outage,
    "rfe": Elimination,
    "forward": Forward,
    "each": Each,
    "time": Time,
    "time_by_time": TimeByTime,
    "validation": Validation,
    "learning": Learning,
    "none": NoSweep,
}
