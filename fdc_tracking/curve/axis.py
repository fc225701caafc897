"""What a curve's x stands for."""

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
    role : {"parameter", "units", "rows", "none"}
        Whether x is a setting, a number of features or a number of training rows, or whether
        nothing is swept.

    Examples
    --------
    >>> from fdc_tracking import Axis
    >>> Axis("noise").is_count, Axis("n_trials", "trials", "rows").is_count
    (False, True)
    """

    name: str
    noun: str = ""
    role: Literal["parameter", "units", "rows", "none"] = "parameter"

    @property
    def is_count(self) -> bool:
        return self.role in ("units", "rows")

    @property
    def is_swept(self) -> bool:
        return self.role != "none"


NO_AXIS = Axis("", role="none")
