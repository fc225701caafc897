"""What a curve's x stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

XValue = int | float | str | bool | None


@dataclass(frozen=True)
class Axis:
    """The x-axis of a curve.

    Parameters
    ----------
    name : str
        As in metric keys and tables, such as ``n_features`` or ``C``.
    noun : str, optional
        What x counts, in the plural, such as ``features``.
    role : {"parameter", "units", "rows", "time", "each", "none"}
        Whether x is a setting, a number of features, a number of training rows, a time, or each
        feature alone and left out; or whether nothing is swept.
    unit : str, optional
        Of a time, such as ``s``.
    width : float, optional
        The length of the window that starts at a time, if it is more than one bin.

    Examples
    --------
    >>> from fdc_tracking import Axis
    >>> Axis("noise").is_count, Axis("n_trials", "trials", "rows").is_count
    (False, True)
    """

    name: str
    noun: str = ""
    role: Literal["parameter", "units", "rows", "time", "each", "none"] = "parameter"
    unit: str = ""
    width: float | None = None

    @property
    def is_count(self) -> bool:
        return self.role in ("units", "rows")

    @property
    def has_separate_points(self) -> bool:
        """Whether each point has features of its own, and so its own try at beating chance."""
        return self.role in ("time", "each")

    @property
    def is_swept(self) -> bool:
        return self.role != "none"


NO_AXIS = Axis("", role="none")


def each_points(names: Sequence[str]) -> tuple[str, ...]:
    """The values of x for the role "each"."""
    return (*(f"{word} {name}" for word in ("only", "without") for name in names), "all")


def each_names(x: Sequence[XValue]) -> list[str]:
    return [str(value).partition(" ")[2] for value in x[: len(x) // 2]]
