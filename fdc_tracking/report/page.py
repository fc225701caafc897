"""``report.html``: one file for a reader who has neither MLflow nor Python."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from fdc_tracking.compute.fingerprint import library_versions
from fdc_tracking.plots.files import as_bytes
from fdc_tracking.plots.style import PAGE
from fdc_tracking.redaction import redact
from fdc_tracking.report.tables import TextTable

PAGE_FILE = "report.html"
_MEDIA = {"svg": "image/svg+xml", "png": "image/png"}


@dataclass(frozen=True)
class Origin:
    """How a result came about, which its curve does not know."""

    command: str = ""
    run_id: str = ""
    versions: Mapping[str, str] = field(default_factory=library_versions)


@dataclass(frozen=True)
class Picture:
    uri: str
    description: str

    @classmethod
    def of(cls, figure: Figure, description: str, suffix: str = "svg") -> Self:
        data = base64.b64encode(as_bytes(figure, suffix, PAGE)).decode()
        return cls(f"data:{_MEDIA[suffix]};base64,{data}", description)


@dataclass(frozen=True)
class Section:
    """Its parts are shown in this order."""

    heading: str = ""
    answer: str = ""
    pictures: Sequence[Picture] = ()
    paragraphs: Sequence[str] = ()
    names: Sequence[str] = ()
    table: TextTable | None = None
    command: str = ""


def write_page(folder: Path, title: str, sections: Iterable[Section], origin: Origin) -> None:
    rerun = Section("To run it again", command=origin.command)
    if not origin.command:
        rerun = Section(rerun.heading, paragraphs=["This was computed in Python, with no command."])
    page = _templates().get_template("page.html")
    text = page.render(title=title, sections=[*sections, rerun], run_id=origin.run_id)
    (folder / PAGE_FILE).write_text(text, encoding="utf-8", errors="backslashreplace")


def as_fragment(section: Section) -> str:
    """For a notebook, which has a page and a style of its own."""
    return _templates().get_template("section.html").render(section=section)


@cache
def _templates() -> Environment:
    loader = PackageLoader("fdc_tracking.report")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, finalize=_without_secrets)


def _without_secrets(value: Any) -> Any:
    """Before it is escaped, after which a secret would no longer be found."""
    return redact(value) if isinstance(value, str) and not value.startswith("data:image") else value
