"""The one type of report, and how it is saved as files and as ``report.html``."""

import base64
import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from fdc_tracking.compute.fingerprint import library_versions
from fdc_tracking.curve import Curve
from fdc_tracking.plots.figures import as_bytes, save_figure
from fdc_tracking.plots.style import PAGE, PHONE, USUAL, Look
from fdc_tracking.redaction import redact
from fdc_tracking.report.caveats import without_advice
from fdc_tracking.report.models import works_cited
from fdc_tracking.report.tables import TextTable

PAGE_FILE = "report.html"
LONGEST_STEM = 60
SMALLEST_TEXT = 11.2  # px
_MEDIA = {"svg": "image/svg+xml", "png": "image/png"}

Drawing = Callable[[str, Look], Figure]  # given a title


@dataclass(frozen=True)
class Origin:
    """How a result came about, which its curve does not know."""

    command: str = ""
    run_id: str = ""
    versions: Mapping[str, str] = field(default_factory=library_versions)


@dataclass(frozen=True)
class Picture:
    """A figure on the page: one to draw, or a stored SVG."""

    figure: Drawing | bytes
    description: str
    is_small: bool = False  # so that its drawing for a phone does for any screen

    def uris(self, look: Look, suffix: str) -> list[str]:
        """Return it as it is usually seen and then, if a phone needs another, as that."""
        if isinstance(self.figure, bytes):
            files = [self.figure]
        else:
            styles = [PHONE] if self.is_small else [PAGE, PHONE] if suffix == "svg" else [PAGE]
            files = [as_bytes(self.figure("", replace(look, style=s)), suffix, s) for s in styles]
        return [f"data:{_MEDIA[suffix]};base64,{base64.b64encode(file).decode()}" for file in files]

    @property
    def least_width(self) -> int:
        """The pixels that a stored one needs for its text to be read; 0 for any other."""
        svg = self.figure if isinstance(self.figure, bytes) else b""
        width = re.search(rb'viewBox="0 0 ([\d.]+)', svg)
        sizes = map(float, re.findall(rb"font(?:-size)?:[^;]*? ([\d.]+)px", svg))
        return round(float(width[1]) * SMALLEST_TEXT / min(sizes, default=12)) if width else 0


@dataclass(frozen=True)
class Section:
    """A part of the page. Its fields are shown in this order."""

    heading: str = ""
    answer: str = ""
    pictures: Sequence[Picture] = ()
    paragraphs: Sequence[str] = ()
    names: Sequence[str] = ()
    table: TextTable | None = None
    command: str = ""

    def as_html(self) -> str:
        """Return it for a notebook, which has a page of its own and may not show SVG."""
        template = _templates().get_template("section.html")
        return template.render(section=self, look=USUAL, suffix="png")


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """All that is said of a curve, a comparison or a pool.

    The console, the page, a notebook and MLflow only show it.
    """

    title: str  # what was predicted from what
    plot_title: str
    curves: Sequence[Curve]  # the first has the scorer and the axis of all
    sentences: Sequence[str]  # the headline first
    warnings: Sequence[str] = ()  # on failed jobs and fits, and whatever else weakens the answer
    advice: Sequence[str] = ()  # on settings, for whoever runs it again
    overview: TextTable
    planning: TextTable | None = None
    description: Sequence[str | TextTable]  # the short form, for a run's page
    sections: Sequence[Section]  # the page's opening, and what follows it
    data_notes: Sequence[str] = ()  # on what was left out, with any advice on that
    methods: Sequence[str]
    tables: Mapping[str, pd.DataFrame]  # by the stem of their files
    figures: Mapping[str, Drawing]  # likewise
    stills: Collection[str] = ()  # those of the figures that are saved as PNG alone, but for print
    metrics: Mapping[str, Any]  # single figures
    details: Mapping[str, Any]  # the rest of summary.json
    tags: Mapping[str, object]
    series: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by scorer, a row per point
    member_metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by label
    ranked_as: Curve | None = None  # where it may be compared with others
    further: Sequence["Report"] = ()  # of runs that cannot share the chart of these

    @property
    def parts(self) -> list["Report"]:
        return [self, *self.further]

    def save(self, folder: Path, look: Look = USUAL, origin: Origin | None = None) -> None:
        """Write the tables, ``summary.json``, the figures and the page."""
        folder.mkdir(parents=True, exist_ok=True)
        for number, part in enumerate(self.parts, start=1):
            ending = f"_{number}" if number > 1 else ""
            for stem, table in part.tables.items():
                write_csv(table, folder / f"{stem}{ending}.csv")
            write_json({**part.metrics, **part.details}, folder / f"summary{ending}.json")
            for stem, draw in part.figures.items():
                is_still = stem in part.stills and not look.style.is_for_print
                style = replace(look.style, suffixes=("png",)) if is_still else look.style
                save_figure(draw(self.plot_title, look), folder, stem + ending, style)
        page = self._page(look, origin or Origin())
        (folder / PAGE_FILE).write_text(page, encoding="utf-8", errors="backslashreplace")

    def _page(self, look: Look, origin: Origin) -> str:
        sections = [section for part in self.parts for section in part.sections]
        if self.warnings:
            sections.insert(1, Section("Warnings", paragraphs=self.warnings))
        methods = [
            *(text for part in self.parts for text in part.methods),
            _software(origin.versions),
        ]
        left_out, on_loading = without_advice(self.data_notes)
        rerun = [] if origin.command else ["This was computed in Python, with no command."]
        rerun += [*self.advice, *on_loading]
        sections += [
            Section("What was left out of the data", paragraphs=left_out),
            Section("Methods", paragraphs=methods),
            Section("References", paragraphs=works_cited(" ".join(methods))),
            Section("To run it again", paragraphs=rerun, command=origin.command),
        ]
        page = _templates().get_template("page.html")
        return page.render(
            title=self.title, sections=sections, run_id=origin.run_id, look=look, suffix="svg"
        )


def _software(versions: Mapping[str, str]) -> str:
    libraries = ("fdc-tracking", "scikit-learn")
    named = (f"{name} {versions.get(name, '')}".strip() for name in libraries)
    return (
        f"The analysis used {' and '.join(named)} (Pedregosa et al., 2011). Settings that are not "
        "given here had their default values."
    )


def file_stem(name: str, taken: Collection[str] = ()) -> str:
    """Return a stem for a user's name that is no path, and that no other file has."""
    stem = re.sub(r"\W+", "_", name)[:LONGEST_STEM] or "_"
    while stem.casefold() in {other.casefold() for other in taken}:
        stem += "_"
    return stem


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table whose text stays text in a spreadsheet."""

    def as_text(cell: Any) -> Any:
        # A spreadsheet would run this as a formula; the apostrophe is its mark for text.
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = pd.Series([as_text(cell) for cell in table[name]], table.index, dtype=object)
    safe.rename(columns=as_text).to_csv(path, index=False)


def write_json(content: Mapping[str, Any], path: Path) -> None:
    """Write strict JSON, in which a number that is not finite is text."""
    strict = {
        key: str(value) if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in content.items()
    }
    path.write_text(json.dumps(strict, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@cache
def _templates() -> Environment:
    loader = PackageLoader("fdc_tracking.report")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, finalize=_without_secrets)


def _without_secrets(value: Any) -> Any:
    """Redact text before it is escaped, after which a secret would no longer be found."""
    return redact(value) if isinstance(value, str) and not value.startswith("data:image") else value
