"""What a curve's x stands for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fdc_tracking.errors import ConfigError, did_you_mean

XValue = int | float | str | bool | None
AxisRole = Literal["parameter", "units", "rows", "time", "time by time", "each", "none"]
ALL_FEATURES = "all"


@dataclass(frozen=True)
class _Facts:
    is_swept: bool = True
    is_setting: bool = False
    is_count: bool = False
    is_over_features: bool = False
    has_separate_points: bool = False
    reference_x: XValue = None


_FACTS: dict[AxisRole, _Facts] = {
    "parameter": _Facts(is_setting=True),
    "units": _Facts(is_count=True, is_over_features=True),
    "rows": _Facts(is_count=True),
    "time": _Facts(has_separate_points=True),
    "time by time": _Facts(has_separate_points=True),
    "each": _Facts(is_over_features=True, has_separate_points=True, reference_x=ALL_FEATURES),
    "none": _Facts(is_swept=False),
}


@dataclass(frozen=True)
class Axis:
    """The x-axis of a curve.

    Parameters
    ----------
    name : str
        As in metric keys and tables, such as ``n_features`` or ``C``.
    noun : str, optional
        What x counts, in the plural, such as ``features``.
    role : {"parameter", "units", "rows", "time", "time by time", "each", "none"}
        Whether x is a setting, a number of features, a number of training rows, a time, one whose
        model is tested at every time, or each feature alone and left out; or whether nothing is
        swept.
    unit : str, optional
        Of a time, such as ``s``.
    width : float, optional
        The length of the window that starts at a time, if it is more than one bin.
    reporter : subclass of Reporter, optional
        What summarises, describes and draws the curve. It is not stored; by default, and for a
        stored curve, it is the usual one for the role.

    Examples
    --------
    >>> from fdc_tracking import Axis
    >>> Axis("noise").is_count, Axis("n_trials", "trials", "rows").is_count
    (False, True)
    """

    name: str
    noun: str = ""
    role: AxisRole = "parameter"
    unit: str = ""
    width: float | None = None
    reporter: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.role not in _FACTS:
            raise ConfigError(
                f"an axis has no role {self.role!r}. {did_you_mean(self.role, _FACTS)}"
            )

    @property
    def is_swept(self) -> bool:
        return _FACTS[self.role].is_swept

    @property
    def is_setting(self) -> bool:
        """Whether x is a setting that is tuned."""
        return _FACTS[self.role].is_setting

    @property
    def is_count(self) -> bool:
        """Whether x is a number of features or of rows."""
        return _FACTS[self.role].is_count

    @property
    def is_over_features(self) -> bool:
        """Whether the points differ in which features they keep."""
        return _FACTS[self.role].is_over_features

    @property
    def has_separate_points(self) -> bool:
        """Whether each point has features of its own, and so its own try at beating chance."""
        return _FACTS[self.role].has_separate_points

    @property
    def reference_x(self) -> XValue:
        """The point that stands for the whole curve, where the others are only held against it."""
        return _FACTS[self.role].reference_x


NO_AXIS = Axis("", role="none")


def x_key(value: XValue) -> Hashable:
    """Return a key that tells True from 1, as Python does not."""
    return isinstance(value, bool), value


def each_points(names: Sequence[str]) -> tuple[str, ...]:
    """Return the values of x for the role "each"."""
    return (*(f"{word} {name}" for word in ("only", "without") for name in names), ALL_FEATURES)


def each_names(x: Sequence[XValue]) -> list[str]:
    """Return the names that ``each_points`` was given."""
    return [str(value).partition(" ")[2] for value in x[: len(x) // 2]]
