"""The commands that read stored runs: ``fdc compare``, ``fdc report`` and ``fdc ui``."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fdc_tracking.analysis.comparison import by_label
from fdc_tracking.analysis.sizes import goal_or_default
from fdc_tracking.app.config.parts import build_look
from fdc_tracking.app.config.record import command_for, parent_name, with_keys
from fdc_tracking.app.config.settings import PlotSettings, TrackingSettings
from fdc_tracking.app.config.values import from_yaml, typed_value
from fdc_tracking.app.console import Console
from fdc_tracking.app.family import (
    RunFamily,
    charted_curve,
    data_of,
    record_comparison,
    reported_curve,
)
from fdc_tracking.app.job import new_outputs, open_destination, open_journal, open_run, show_files
from fdc_tracking.app.signals import INTERRUPTS
from fdc_tracking.curve.storage import DESCRIPTION_FILE, SUMMARY_FILE
from fdc_tracking.data.table import natural_order
from fdc_tracking.errors import ConfigError, FdcError, did_you_mean
from fdc_tracking.redaction import learn_secrets, redact
from fdc_tracking.report.curves import report_curve, summarize
from fdc_tracking.report.pools import pool
from fdc_tracking.report.report import PAGE_FILE, Origin, Picture, Report, Section, file_stem
from fdc_tracking.sections import ConfigSection, read_section
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.curves import read_bytes, read_curve, read_text
from fdc_tracking.tracking.families import (
    BY_TAG,
    COMMAND_TAG,
    LEADER_TAG,
    ORDER_TAG,
    compared_runs,
    earlier_first,
    failed_jobs,
    latest_result,
    log_failures,
    runs_meant,
    with_unique_labels,
)
from fdc_tracking.tracking.runs import KIND_TAG, VERSION_TAG, RunWriter
from fdc_tracking.tracking.store import Store, StoredRun, find_run
from fdc_tracking.tracking.ui import (
    HOST,
    PORT,
    has_view,
    run_link,
    save_view,
    server_of,
    serving,
    view_link,
    view_tag,
)
from fdc_tracking.wording import capital

_PLACES = ("out", "tracking.uri")
_TEXT_KEYS = (
    "plot.title",
    "dataset.noun",
    "tracking.experiment",
    "tracking.run_name",
    "port",
    *_PLACES,
)
_PLOT_KEYS = ("plot.style", "plot.logx", "plot.title", "plot.train")
KEYS = {
    "compare": ("goal", *_PLOT_KEYS, "tracking.uri", "tracking.experiment", "tracking.run_name"),
    "report": ("goal", "select", *_PLOT_KEYS, "dataset.noun", *_PLACES),
    "ui": ("port", "tracking.uri"),
}
MOST_CURVES_READ = 20  # for a view that is saved anew

SectionType = TypeVar("SectionType", bound=ConfigSection)


class Question(ConfigSection):
    """What a stored curve is asked."""

    goal: float | None = None
    select: bool | int | float | str = "auto"


def read_words(command: str, words: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Return the runs that a command names, and its keys.

    A run's name may hold "=", as in ``C=10``. So an unknown key is refused only where it looks like
    one of ours, or comes after the one run that the command takes.
    """
    runs, values, keys, rest = list[str](), {}, KEYS[command], iter(words)
    for word in rest:
        key, equals, text = word.partition("=")
        if key == "--port" and "port" in keys:
            values["port"] = text if equals else next(rest, "")
        elif equals and key in keys:
            values[key] = _value(key, text)
        elif (
            word.startswith("-")
            or (equals and (key.startswith(("plot.", "tracking.")) or key == "host"))
            or (equals and runs and command != "compare")
        ):
            raise ConfigError(f"fdc {command} has no key {key!r}. {did_you_mean(key, keys)}")
        else:
            runs.append(word)
    learn_secrets(values.get("tracking.uri"))
    return runs, values


def _section(type_: type[SectionType], keys: Mapping[str, Any], prefix: str = "") -> SectionType:
    """Read those of the keys that belong to one section."""
    own = {name: keys[prefix + name] for name in type_.model_fields if prefix + name in keys}
    return read_section(type_, own, prefix)


def compare_command(words: Sequence[str]) -> None:
    """Rank and test finished runs, in a new run."""
    too_few = ConfigError("fdc compare takes two or more runs, by id or name, or a multirun.")
    folder, (wanted, keys) = Path.cwd(), read_words("compare", words)
    tracking = _section(TrackingSettings, keys, "tracking.")
    plot, goal = _section(PlotSettings, keys, "plot."), _section(Question, keys).goal
    if not wanted:
        raise too_few
    store = Store(resolve_uri(tracking.uri, folder), create=False)
    named = [find_run(store, word) for word in wanted]
    runs = {run.id: run for each in named for run in runs_meant(store, each.id)}
    if len(runs) < 2:
        raise too_few
    failed = {job.id: job for each in named for job in failed_jobs(store, each)}
    family = RunFamily.read(store, earlier_first(runs.values()), list(failed.values()))
    by_label(family.curves)  # refuses curves that share no chart, before there is a run
    as_typed = ", ".join(with_unique_labels(list(runs.values())))
    name = tracking.run_name or parent_name("compare", data_of(runs.values()), as_typed)
    report = family.compared(goal, plot.title or name)
    asked = [redact(word) for word in words if word.startswith(("goal=", "plot."))]
    destination = open_destination(tracking, folder)
    with (
        open_journal(folder, "compare") as journal,
        open_run(destination, journal, Console(), name=name, outputs=new_outputs(folder)) as record,
    ):
        record.writer.log_config({"runs": list(runs), "goal": goal})
        log_failures(record.writer, family.failed)
        command = shlex.join(["fdc", "compare", *runs, *asked])
        record_comparison(record, family, report, plot, command)
    record.show_links(folder)


def report_command(words: Sequence[str]) -> None:
    """Answer again from a stored run, with no fitting and no change to the store."""
    here, (wanted, typed) = Path.cwd(), read_words("report", words)
    if len(wanted) != 1:
        raise ConfigError("fdc report takes one run, by id or name. For several, use fdc compare.")
    store = Store(resolve_uri(typed.get("tracking.uri"), here), create=False, relocate=False)
    run = find_run(store, wanted[0])
    config = from_yaml(read_text(store, run, "config.yaml") or "{}")
    keys = _own_keys(run, config) | typed
    plot, question = _section(PlotSettings, keys, "plot."), _section(Question, keys)
    noun = typed.get("dataset.noun")
    if KIND_TAG in run.tags or not (members := compared_runs(store, run)):
        report = _report_of_curve(store, run, question, plot.title, noun)
    else:
        report = _report_of_family(store, run, members, question, plot.title, noun)
    folder, console = here / Path(typed.get("out") or new_outputs(here)).expanduser(), Console()
    _check_folder(folder, report)
    report.save(folder, build_look(plot), _origin(run, config, typed))
    console.show(report)
    show_files(folder, console, here)


def _report_of_curve(
    store: Store, run: StoredRun, question: Question, title: str | None, noun: str | None
) -> Report:
    # A goal that is asked for, even goal=null, replaces the curve's own.
    asked = question.model_dump(exclude_unset=True)
    curve = replace(reported_curve(store, run).called(noun), **asked)
    stored = json.loads(read_text(store, run, SUMMARY_FILE) or "{}")
    goal = question.goal
    if "goal" not in asked and stored.get("goal") not in (None, goal_or_default(curve, None)):
        goal = float(stored["goal"])  # where formats 1 and 2 kept that of a curve from Python
    report = report_curve(summarize(curve, goal, question.select), title)
    # A sweep's own figures are shown as they were drawn: code that a store names is never run.
    pictures = [
        Section(capital(name), pictures=[Picture(svg, f"Plot. {name}")])
        for name, stem in stored.get("figures", {}).items()
        if (svg := read_bytes(store, run, f"{file_stem(stem)}.svg"))
    ]
    return replace(report, sections=[*report.sections, *pictures])


def _report_of_family(
    store: Store,
    run: StoredRun,
    members: Sequence[StoredRun],
    question: Question,
    title: str | None,
    noun: str | None,
) -> Report:
    by = run.tags.get(BY_TAG)
    in_order = (
        sorted(members, key=lambda each: natural_order(each.name)) if by else earlier_first(members)
    )
    family = RunFamily.read(store, in_order, failed_jobs(store, run))
    asked = question.model_dump(include={"goal"}, exclude_unset=True)
    curves = {label: replace(curve.called(noun), **asked) for label, curve in family.curves.items()}
    family = replace(family, curves=curves)
    if by is None:
        return family.compared(question.goal, title or run.name, run)
    return family.pooled(pool(curves, question.goal, by=by), title, run.params.get("dataset", ""))


def _own_keys(run: StoredRun, config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys that the run was given. A parent has them as params, swept ones as lists."""
    if config:
        plot = {f"plot.{key}": value for key, value in config.get("plot", {}).items()}
        return {key: config[key] for key in Question.model_fields if key in config} | plot
    given = {
        key: text for key, text in run.params.items() if key in KEYS["report"] and "," not in text
    }
    return {key: _value(key, text) for key, text in given.items() if LEADER_TAG in run.tags}


def _origin(run: StoredRun, config: Mapping[str, Any], typed: Mapping[str, Any]) -> Origin:
    """Return how the run came about, with the keys that were typed now added to its command."""
    tags = run.tags.items()
    versions = {key.removeprefix(VERSION_TAG): text for key, text in tags if VERSION_TAG in key}
    command = command_for(config) if config else run.tags.get(COMMAND_TAG, "")
    if not command and LEADER_TAG in run.tags:  # a parent of version 0.1.0
        compared = re.findall(r"[0-9a-f]{32}", run.params.get("runs", ""))
        is_named = run.params.keys() & {"experiment", "estimator._target_"}
        keys = ({} if is_named else {"estimator": "lda"}) | dict(run.params)  # its default model
        overrides = [f"{key}={text}" for key, text in keys.items()]
        command = shlex.join(["fdc", *(["compare", *compared] if compared else ["-m", *overrides])])
    taken = KEYS["compare"] if command.startswith("fdc compare") else KEYS["report"]
    asked = {key: typed[key] for key in taken if key in typed and key not in _PLACES}
    return Origin(command and with_keys(command, asked), run.id, versions)


def _value(key: str, text: str) -> Any:
    return text if key in _TEXT_KEYS else typed_value(text)


def _check_folder(folder: Path, report: Report) -> None:
    """Refuse to replace a run's own files or anyone else's. An earlier report may be replaced."""
    if folder.exists() and not folder.is_dir():
        raise ConfigError(f"{folder} is a file. Set out to a folder.")
    held = {path.name for path in folder.glob("*")}
    if held & {DESCRIPTION_FILE, "run.log"}:
        raise ConfigError(f"{folder} holds a run's own files. Set out to another folder.")
    stems = {stem for part in report.parts for stem in (*part.tables, *part.figures)}
    ours = rf"({'|'.join(stems | {'report', 'summary'})})(_\d+)?\.(html|json|csv|png|svg|pdf)"
    clashing = sorted(name for name in held if re.fullmatch(ours, name))
    if clashing and not held >= {PAGE_FILE, SUMMARY_FILE, "curve.svg"}:
        raise ConfigError(f"{folder} already has a {clashing[0]}. Set out to another folder.")


def ui_command(words: Sequence[str]) -> None:
    """Start MLflow's UI for a store, and print the link to a result in it."""
    wanted, keys = read_words("ui", words)
    if len(wanted) > 1:
        raise ConfigError("fdc ui takes one run at most. To see several, use fdc compare.")
    port = keys.get("port", str(PORT))
    if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16):
        raise ConfigError(f"port is {port!r}. Give a number from 1 to 65535, such as port=5001.")
    store = Store(resolve_uri(keys.get("tracking.uri"), Path.cwd()), create=False)
    run = find_run(store, wanted[0]) if wanted else latest_result(store)
    address, console = server_of(store) or f"http://{HOST}:{int(port)}", Console()
    text = f"Run:  {run.name}\nUI:   {_link(store, run, address)}" if run else f"UI:   {address}"
    if server_of(store):
        console.result(text)
        return
    with suppress(*INTERRUPTS), serving(store, int(port)) as wait:
        console.result(text)
        console.say(f"Showing {store}. Press Ctrl-C to stop.")
        wait()


def _link(store: Store, run: StoredRun, address: str) -> str:
    """Return the link to the run's view, or to its own page if there is nothing to chart."""
    writer = RunWriter(store, run.id, run.experiment_id)
    try:
        shown = compared_runs(store, run)
        if not has_view(writer):
            _save_again(writer, run, shown)
    except FdcError:
        return run_link(writer, address)
    return view_link(writer, address)


def _save_again(writer: RunWriter, run: StoredRun, shown: list[StoredRun]) -> None:
    store = writer.store
    if not shown:
        save_view(writer, [], [read_curve(store, run)])
        return
    shown.sort(key=lambda each: each.tags.get(ORDER_TAG, ""), reverse=True)
    shown.sort(key=lambda each: each.tags.get(view_tag("order", run.id), ""))
    save_view(writer, shown, [charted_curve(store, each) for each in shown[:MOST_CURVES_READ]])
