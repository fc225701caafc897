"""How a figure is laid out for where it will be seen."""

from dataclasses import dataclass
from typing import Literal

from fdc_tracking.errors import ConfigError, did_you_mean

StyleName = Literal["screen", "paper"]


@dataclass(frozen=True)
class Style:
    width: float  # inches
    height: float  # of one panel, without a legend beneath it
    scale: float = 1  # of text, lines and markers
    has_heading: bool = False
    is_for_grey: bool = False
    suffixes: tuple[str, ...] = ("png", "svg")
    dpi: int = 160

    @property
    def is_narrow(self) -> bool:
        """Too narrow for a legend or a second panel beside the first."""
        return self.width < 7


SCREEN = Style(9.0, 4.4, has_heading=True)
PAPER = Style(3.35, 2.4, 0.78, is_for_grey=True, suffixes=("png", "svg", "pdf"), dpi=300)  # 85 mm
PAGE = Style(5.2, 3.3)  # beneath its sentence, and still legible on a phone
STYLES = {"screen": SCREEN, "paper": PAPER}


@dataclass(frozen=True)
class Look:
    """The ``plot`` keys."""

    style: Style = SCREEN
    logx: bool | None = None


USUAL = Look()


def style_named(name: str) -> Style:
    if name not in STYLES:
        raise ConfigError(f"there is no plot style {name!r}. {did_you_mean(name, STYLES)}")
    return STYLES[name]
