"""``fdc report``: a stored run answered again, with no fitting and no change to the store."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fdc_tracking.analysis import pool
from fdc_tracking.analysis.goals import goal_or_default
from fdc_tracking.app.compare import COMPARE_KEYS, comparison_reports, swept_values
from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.record import command_for, with_keys
from fdc_tracking.app.config.settings import PlotSettings
from fdc_tracking.app.config.values import from_yaml, typed_value
from fdc_tracking.app.console import Console
from fdc_tracking.app.job import new_outputs, show_files
from fdc_tracking.app.pools import curves_of, pool_title
from fdc_tracking.curve import Curve
from fdc_tracking.curve.storage import DESCRIPTION_FILE, SUMMARY_FILE
from fdc_tracking.data.spelling import natural_order
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.redaction import learn_secrets
from fdc_tracking.report import Origin, build_report, report_pool, save_comparisons
from fdc_tracking.report.page import PAGE_FILE
from fdc_tracking.sections import ConfigSection, read_section
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.curves import read_text
from fdc_tracking.tracking.families import (
    BY_TAG,
    COMMAND_TAG,
    LEADER_TAG,
    compared_runs,
    earlier_first,
    with_unique_labels,
)
from fdc_tracking.tracking.keys import KIND_TAG
from fdc_tracking.tracking.runs import VERSION_TAG
from fdc_tracking.tracking.store import Store, StoredRun, find_run

_PLACES = ("out", "tracking.uri")
_TEXT_KEYS = ("plot.title", "dataset.noun", *_PLACES)
_KEYS = ("goal", "select", "plot.style", "plot.logx", *_TEXT_KEYS)
_OURS = re.compile(
    r"(report|summary|curve|heatmap|planning|ranking|sets|each|members|differences)(_\d+)?"
    r"\.(html|json|csv|png|svg|pdf)"
)


class _Answer(ConfigSection):
    goal: float | None = None
    select: bool | int | float | str = "auto"


@dataclass(frozen=True)
class _Request:
    store: Store
    run: StoredRun
    answer: _Answer
    plot: PlotSettings
    noun: str | None
    origin: Origin
    folder: Path
    console: Console

    def curves(self, runs: Mapping[str, StoredRun], *keys: str) -> dict[str, Curve]:
        """Read the curves. A goal that is asked for, even ``goal=null``, replaces their own."""
        asked = self.answer.model_dump(include={"goal", *keys}, exclude_unset=True)
        curves = curves_of(self.store, runs)
        return {run: replace(curve.called(self.noun), **asked) for run, curve in curves.items()}


def report_command(words: Sequence[str]) -> None:
    wanted, typed = _read(words)
    learn_secrets(typed.get("tracking.uri"))
    here = Path.cwd()
    store = Store(resolve_uri(typed.get("tracking.uri"), here), create=False, mend=False)
    run = find_run(store, wanted)
    config = from_yaml(read_text(store, run, "config.yaml") or "{}")
    keys = _own_keys(run, config) | typed
    plot = {key.removeprefix("plot."): value for key, value in keys.items() if "plot." in key}
    request = _Request(
        store,
        run,
        read_section(_Answer, {key: keys[key] for key in _Answer.model_fields if key in keys}),
        read_section(PlotSettings, plot, "plot."),
        typed.get("dataset.noun"),
        _origin(run, config, typed),
        _checked(here / Path(typed.get("out") or new_outputs(here)).expanduser()),
        Console(),
    )
    if KIND_TAG in run.tags or not (members := compared_runs(store, run)):
        _of_curve(request, knows_goal="goal" in keys)
    else:
        (_of_pool if BY_TAG in run.tags else _of_comparison)(request, members)
    show_files(request.folder, request.console, here)


def _of_curve(request: _Request, *, knows_goal: bool) -> None:
    (curve,), answer = request.curves({"": request.run}, "select").values(), request.answer
    goal = answer.goal if knows_goal else _goal_of_summary(request, curve)
    report = build_report(curve, goal, request.plot.title, answer.select)
    report.save(request.folder, build_look(request.plot), request.origin)
    request.console.show(report.overview, report.sentences, report.planning)


def _of_pool(request: _Request, members: Sequence[StoredRun]) -> None:
    in_order = sorted(members, key=lambda member: natural_order(member.name))
    run, runs = request.run, with_unique_labels(in_order)
    pooled = pool(request.curves(runs), request.answer.goal, by=run.tags[BY_TAG])
    title = request.plot.title or pool_title(pooled, run.params.get("dataset", ""))
    report = report_pool(pooled, title, {label: member.id for label, member in runs.items()})
    report.save(request.folder, build_look(request.plot), request.origin)
    request.console.show(report.overview, report.sentences)


def _of_comparison(request: _Request, members: Sequence[StoredRun]) -> None:
    run, runs = request.run, with_unique_labels(earlier_first(members))
    swept = swept_values(run, runs)
    reports = comparison_reports(request.curves(runs), runs, request.answer.goal, swept)
    title, look = request.plot.title or run.name, build_look(request.plot)
    save_comparisons(reports, request.folder, title, look, request.origin)
    for report in reports:
        request.console.show(report.overview, report.sentences)


def _own_keys(run: StoredRun, config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the run was given. A parent has them as params, where a swept one is a list."""
    if config:
        plot = {f"plot.{key}": value for key, value in config.get("plot", {}).items()}
        return {key: config[key] for key in _Answer.model_fields if key in config} | plot
    given = {key: text for key, text in run.params.items() if key in _KEYS and "," not in text}
    return {key: _value(key, text) for key, text in given.items() if LEADER_TAG in run.tags}


def _goal_of_summary(request: _Request, curve: Curve) -> float | None:
    """A curve that was logged from Python has its goal there, unless that is the default one."""
    goal = json.loads(read_text(request.store, request.run, SUMMARY_FILE) or "{}").get("goal")
    return None if goal is None or goal == goal_or_default(curve, None) else float(goal)


def _origin(run: StoredRun, config: Mapping[str, Any], typed: Mapping[str, Any]) -> Origin:
    tags = run.tags.items()
    versions = {key.removeprefix(VERSION_TAG): text for key, text in tags if VERSION_TAG in key}
    command = command_for(config) if config else run.tags.get(COMMAND_TAG, "")
    if not command and LEADER_TAG in run.tags:  # a parent of version 0.1.0
        compared = re.findall(r"[0-9a-f]{32}", run.params.get("runs", ""))
        is_named = run.params.keys() & {"experiment", "estimator._target_"}
        keys = ({} if is_named else {"estimator": "lda"}) | dict(run.params)  # its default model
        overrides = [f"{key}={text}" for key, text in keys.items()]
        command = shlex.join(["fdc", *(["compare", *compared] if compared else ["-m", *overrides])])
    taken = COMPARE_KEYS if command.startswith("fdc compare") else _KEYS
    asked = {key: typed[key] for key in taken if key in typed and key not in _PLACES}
    return Origin(command and with_keys(command, asked), run.id, versions)


def _checked(folder: Path) -> Path:
    """An earlier report may be replaced, but neither a run's own files nor anyone else's."""
    if folder.exists() and not folder.is_dir():
        raise ConfigError(f"{folder} is a file. Set out to a folder.")
    held = {path.name for path in folder.glob("*")}
    if held & {DESCRIPTION_FILE, "run.log"}:
        raise ConfigError(f"{folder} holds a run's own files. Set out to another folder.")
    clashing = sorted(name for name in held if _OURS.fullmatch(name))
    if clashing and not held >= {PAGE_FILE, SUMMARY_FILE, "curve.svg"}:
        raise ConfigError(f"{folder} already has a {clashing[0]}. Set out to another folder.")
    return folder


def _value(key: str, text: str) -> Any:
    return text if key in _TEXT_KEYS else typed_value(text)


def _read(words: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """A run's name may hold "=", as in ``C=10``, so the first word that is no key is the run."""
    wanted, values = list[str](), {}
    for word in words:
        key, equals, text = word.partition("=")
        if equals and key in _KEYS:
            values[key] = _value(key, text)
        elif word.startswith(("-", "plot.", "tracking.")) or (equals and wanted):
            raise ConfigError(f"fdc report has no key {key!r}. {did_you_mean(key, _KEYS)}")
        else:
            wanted.append(word)
    if len(wanted) != 1:
        raise ConfigError("fdc report takes one run, by id or name. For several, use fdc compare.")
    return wanted[0], values
