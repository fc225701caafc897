"""How a figure is laid out for where it will be seen, and its text."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.textpath import TextToPath

from fdc_tracking.errors import ConfigError, did_you_mean

StyleName = Literal["screen", "paper"]
Entry = tuple[Artist | tuple[Artist, ...], str]  # one line of a legend

SMALL, TINY = 8.5, 7.0  # points
LABEL_WIDTH = 36  # letters
LEGEND_LINES = 20
MOST_LEGEND_COLUMNS = 4
_LETTER_WIDTH = 0.56  # of the font's size, on average


@dataclass(frozen=True)
class Style:
    width: float  # inches
    height: float  # of one panel, without a legend beneath it
    scale: float = 1  # of text, lines and markers
    has_heading: bool = False
    is_for_print: bool = False  # perhaps in grey, with a caption, and only what was measured
    smallest_text: float = 0  # points
    suffixes: tuple[str, ...] = ("png", "svg")
    dpi: int = 160

    @property
    def is_narrow(self) -> bool:
        """Whether it has no room for a legend or a second panel beside the first."""
        return self.width < 7

    @property
    def small_text(self) -> float:
        return max(SMALL * self.scale, self.smallest_text)


SCREEN = Style(9.0, 4.4, has_heading=True)
PAPER = Style(3.35, 2.4, 0.78, is_for_print=True, suffixes=("png", "svg", "pdf"), dpi=300)  # 85 mm
# On the page, beneath its sentence. At 360 px, a phone's smallest text is over 11 px.
PAGE = Style(5.6, 3.4, smallest_text=SMALL)
PHONE = Style(3.6, 2.7, 0.9, smallest_text=SMALL)
STYLES = {"screen": SCREEN, "paper": PAPER}


@dataclass(frozen=True)
class Look:
    """The ``plot`` keys."""

    style: Style = SCREEN
    logx: bool | None = None
    train: bool | None = None
    title: str | None = None  # which is then the page's too

    @property
    def shows_training(self) -> bool:
        """Whether one curve comes with its training scores. Several do only if ``train``."""
        return not self.style.is_for_print if self.train is None else self.train


USUAL = Look()


def style_named(name: str) -> Style:
    if name not in STYLES:
        raise ConfigError(f"there is no plot style {name!r}. {did_you_mean(name, STYLES)}")
    return STYLES[name]


def literal(text: Text) -> Text:
    """Turn off mathtext and TeX, and fall back on installed fonts for other scripts."""
    text.set(parse_math=False, usetex=False)
    unusual = frozenset(letter for letter in text.get_text() if not letter.isascii())
    families = tuple(text.get_fontfamily())
    if fallbacks := _fallback_families(unusual, families):
        text.set_fontfamily([*families, *fallbacks])
    return text


@cache
def _fallback_families(letters: frozenset[str], families: tuple[str, ...]) -> list[str]:
    def lacking(path: str, wanted: frozenset[str]) -> frozenset[str]:
        font = font_manager.get_font(path)
        return frozenset(letter for letter in wanted if not font.get_char_index(ord(letter)))

    own = font_manager.findfont(font_manager.FontProperties(family=list(families)))
    missing, found = lacking(own, letters), []
    regular = [
        f for f in font_manager.fontManager.ttflist if (f.style, f.weight) == ("normal", 400)
    ]
    # matplotlib's "Last Resort" has a box for every letter, so real fonts go first.
    for font in sorted(regular, key=lambda font: (font.name.startswith("Last Resort"), font.name)):
        if not missing:
            break
        try:
            still = lacking(font.fname, missing)
        except (OSError, RuntimeError):  # removed since matplotlib listed it
            continue
        if still != missing:
            missing = still
            found.append(font.name)
    return found


def wrapped(text: str, width: int = LABEL_WIDTH, lines: int = 2) -> str:
    """Wrap text into at most ``lines`` lines, cutting the middle, since names differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    rows = textwrap.wrap(text, width, break_on_hyphens=False)
    if any(len(word) > width for word in text.split()):  # a long name is best broken at a "_"
        rows = re.findall(rf"\S.{{0,{width - 1}}}(?:$|(?<=_)|(?= ))|\S{{{width}}}", text.strip())
    if len(rows) > lines:
        rows = [text[at : at + width] for at in range(0, len(text), width)]
    if len(rows) > lines:
        rows = [*rows[: lines - 1], "…" + text[1 - width :]]
    return "\n".join(rows)


def shortened(names: Iterable[str], width: int, lines: int = 1) -> list[str]:
    """Wrap names, and cut those that are too long where that keeps the most of them apart."""
    names, room = list(names), width * lines - 1

    def cut(name: str, start: int) -> str:
        kept = f"{name[:start]}…{name[len(name) - room + start :]}"
        return wrapped(name if len(name) <= width * lines else kept, width, lines)

    ways = ([cut(name, start) for name in names] for start in (room // 2, room, 0))
    return max(ways, key=lambda labels: len(set(labels)))


def letters_across(ax: Axes) -> int:
    """Return about how many small letters fit side by side across the axes."""
    return int(ax.bbox.width * 72 / ax.figure.dpi / (SMALL * _LETTER_WIDTH))


def name_rows(
    ax: Axes, rows: Iterable[int], names: Iterable[str], lines: int, style: Style
) -> None:
    """Name rows along the y-axis, in less than half of the width."""
    width = min(LABEL_WIDTH, max(int(0.43 * letters_across(ax) * SMALL / style.small_text), 12))
    ax.set_yticks(list(rows), shortened(names, width, lines))
    ax.tick_params("y", labelsize=SMALL)
    for tick in ax.get_yticklabels():
        literal(tick)


def set_heading(ax: Axes, title: str, sentence: str) -> None:
    """Set the title, and beneath it the answer."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    points = ax.bbox.width * 72 / figure.dpi * (0.8 if _makes_room(ax) else 1)
    # Above the axes of a figure that makes no room, a title and two lines fit.
    is_tight = not _makes_room(ax) and len(sentence) * SMALL * _LETTER_WIDTH > 1.8 * points
    size = TINY if is_tight else SMALL
    sentence = _in_clauses(sentence, max(int(points / (size * _LETTER_WIDTH)), 20))
    if sentence:
        options: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        literal(ax.annotate(sentence, (0.5, 1), (0, 6), ha="center", size=size, **options))
    pad = rcParams["axes.titlepad"] + 1.35 * size * len(sentence.splitlines()) + 2
    literal(ax.set_title(wrapped(title, max(int(points / (12 * _LETTER_WIDTH)), 20)), pad=pad))


def _in_clauses(sentence: str, width: int) -> str:
    """Break a long sentence at a full stop, semicolon or colon, where that leaves two lines."""
    for pause in (r"(?<=\.) (?=[A-Z])", r"(?<=[;:]) "):
        clauses = re.split(pause, sentence, maxsplit=1)
        if max(map(len, clauses)) <= width < len(sentence):
            return "\n".join(wrapped(clause, width) for clause in clauses)
    return wrapped(sentence, width, lines=5)


def set_labels(ax: Axes, x: str, y: str) -> None:
    across = max(int(0.8 * letters_across(ax)), 24)
    upward = max(int(0.9 * letters_across(ax) * ax.bbox.height / ax.bbox.width), 18)
    literal(ax.set_xlabel(wrapped(x, min(across, 60)), wrap=True))
    literal(ax.set_ylabel(wrapped(y, min(upward, 40), lines=3)))


def set_legend(ax: Axes, entries: Sequence[Entry], style: Style, *, may_grow: bool = True) -> None:
    """Add a legend where it covers nothing, if the figure makes room: beside or beneath."""
    if not entries:
        return
    handles: list[Any] = [handle for handle, _ in entries]
    size = style.small_text
    options: dict[str, Any] = {"fontsize": size, "handlelength": 2.6}
    if style.is_narrow:
        options |= {"handlelength": 1.8, "handletextpad": 0.4, "labelspacing": 0.3}
        options |= {"columnspacing": 1, "borderpad": 0, "frameon": False}
    if style.is_narrow and may_grow:
        ems = style.width * 72 / size
        labels = [wrapped(label, int((ems - 4) / 0.64)) for _, label in entries]
        columns = _in_columns(labels, ems - 1)
        options |= {"ncols": len(columns), "loc": "outside lower center"}
        legend = ax.figure.legend(handles, labels, **options)
        lines = max(sum(1.2 * label.count("\n") + 1.3 for label in each) for each in columns)
        root = ax.get_figure(root=True)
        assert root is not None
        root.set_figheight(root.get_figheight() + (lines + 0.5) * size / 72)
    else:
        if _makes_room(ax) and not style.is_narrow:
            options |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
        labels = [wrapped(text, lines=max(LEGEND_LINES // len(entries), 2)) for _, text in entries]
        legend = ax.legend(handles, labels, **options)
    for text in legend.get_texts():
        literal(text)


def _in_columns(labels: Sequence[str], ems: float) -> list[Sequence[str]]:
    """Share out a legend's labels, as matplotlib does, among as many columns as fit."""
    font, measure = font_manager.FontProperties(size=1), TextToPath().get_text_width_height_descent

    def width(line: str) -> float:
        # Another script may be set in another font, whose letters are square at most.
        plain = line.encode("ascii", "ignore").decode()
        return measure(plain, font, ismath=False)[0] + len(line) - len(plain)

    widths = {label: max(map(width, label.split("\n"))) for label in labels}
    for count in range(min(len(labels), MOST_LEGEND_COLUMNS), 1, -1):
        columns = np.array_split(np.array(labels), count)
        if sum(max(map(widths.__getitem__, column)) + 3.2 for column in columns) - 1 <= ems:
            return [column.tolist() for column in columns]
    return [labels]


def _makes_room(ax: Axes) -> bool:
    figure = ax.get_figure(root=True)
    return figure is not None and figure.get_layout_engine() is not None
