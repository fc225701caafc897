"""Why a cell has no score."""

import re
import traceback
from typing import NamedTuple

from fdc_tracking.errors import FitError, cause_of
from fdc_tracking.redaction import redact

# What the data and settings alone bring about. Anything else may be the machine's or the network's.
_LASTING = (
    ValueError,
    TypeError,
    ArithmeticError,
    LookupError,
    AttributeError,
    AssertionError,
    NotImplementedError,
)
# A search, for one, passes on its fits' errors as text within a ValueError.
_OF_THE_SYSTEM = re.compile(r"\[Errno |\b(OS|IO|Connection\w*|Timeout|BrokenPipe)Error\b")


class Fault(NamedTuple):
    cause: str
    passing: bool = False  # another try may succeed
    trace: str = ""

    @classmethod
    def of(cls, error: Exception, lead: str = "") -> "Fault":
        trace = redact("".join(traceback.format_exception(error)))
        lasting = isinstance(error, _LASTING) and not isinstance(error, OSError)
        passing = not lasting or bool(_OF_THE_SYSTEM.search(trace))
        return cls(lead + cause_of(error), passing, trace)

    def as_error(self, lead: str) -> FitError:
        again = " If that has passed, resuming tries those fits again." * self.passing
        error = FitError(f"{lead} {self.cause.rstrip('.')}.{again}")
        error.passing = self.passing
        if self.trace:
            error.add_note(self.trace)
        return error
