"""The errors that a user can act on. Each message is one line: the cause, then the way out."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from fdc_tracking.redaction import redact
from fdc_tracking.wording import quoted

MOST_CHOICES_LISTED = 12
DISK_FULL = "the disk is full. Free some space."


class FdcError(Exception):
    """Whatever a caller can mend. The message is one line: the cause, then the way out.

    Parameters
    ----------
    *args
        The message.

    Examples
    --------
    >>> from fdc_tracking import FdcError, load_dataset
    >>> try:
    ...     load_dataset("iris", features=["petal lenght (cm)"])
    ... except FdcError as error:
    ...     print(str(error)[:39])
    iris has no column 'petal lenght (cm)'.
    """


class ConfigError(FdcError, ValueError):
    """A setting, or a mix of settings, that cannot be run."""


class DataError(FdcError, ValueError):
    """A file or array that cannot be used as it is."""


class FitError(FdcError, RuntimeError):
    """A sweep that gave no usable score."""

    transient = False  # its cause, such as a full disk, may be gone at the next try
    curve: Any = None  # the sweep's scores, where only the final model failed


class StoreError(FdcError, RuntimeError):
    """A store or stored curve that cannot be read or written."""


def did_you_mean(name: object, choices: Iterable[object]) -> str:
    """Return a sentence with the choices nearest to ``name``, or else with the first few."""
    names = [str(choice) for choice in choices]
    folded = {choice.casefold(): choice for choice in names}
    near = get_close_matches(str(name).casefold(), folded, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(folded[match]) for match in near)}?"
    if not names:
        return "There are none to choose from."
    return f"Choose from {quoted(names, MOST_CHOICES_LISTED)}."


def cause_of(error: BaseException) -> str:
    """Return an exception as one line. Those of other libraries keep their type's name."""
    text = " ".join(redact(str(error)).split())
    if isinstance(error, FdcError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
