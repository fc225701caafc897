"""What went wrong among a curve's fits, in sentences."""

import textwrap

from fdc_tracking.curve.curve import Curve
from fdc_tracking.curve.facts import Failure

MOST_CAUSES_TOLD = 3


def failure_notes(curve: Curve) -> list[str]:
    """A sentence for each of the first few causes, with the points that it struck."""
    by_cause: dict[str, list[Failure]] = {}
    for failure in curve.failures:
        by_cause.setdefault(failure.cause, []).append(failure)
    notes = []
    for cause, failures in list(by_cause.items())[:MOST_CAUSES_TOLD]:
        where = ", ".join(str(curve.x[failure.point]) for failure in failures[:5])
        where += ", ..." * (len(failures) > 5)
        place = f" at {curve.x_name}={where}" if curve.axis.is_swept else ""
        count = sum(failure.cells for failure in failures)
        fits = "1 fit has" if count == 1 else f"{count} fits have"
        notes.append(f"{fits} no score{place}. {cause}")
    if (more := len(by_cause) - MOST_CAUSES_TOLD) > 0:
        notes.append(f"There are {more} more causes in the curve's failures.")
    return notes


def convergence_notes(curve: Curve) -> list[str]:
    """The one kind of warning that bears on the scores, said once."""
    heard = [text for text in curve.evaluation.warnings if is_convergence(text)]
    causes = (textwrap.shorten(text.partition(": ")[2], 190) for text in heard[:1])
    return [f"Some fits did not converge. {cause}" for cause in causes]


def is_convergence(warning: str) -> bool:
    return warning.startswith("ConvergenceWarning")
