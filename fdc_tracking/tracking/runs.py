"""Where a run is to be, and writing it within MLflow's limits."""

import getpass
import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from mlflow.utils import name_utils

from fdc_tracking.compute.fingerprint import library_versions
from fdc_tracking.curve import Curve
from fdc_tracking.errors import ConfigError, StoreError
from fdc_tracking.redaction import redact
from fdc_tracking.report.tables import TextTable
from fdc_tracking.tracking.connections import no_retries, resolve_uri
from fdc_tracking.tracking.store import (
    ERROR_TAG,
    NAME_TAG,
    PARENT_TAG,
    Store,
    StoredRun,
    refuse_deleted,
)

Ending = Literal["FAILED", "KILLED"]
VERSION_TAG = "fdc.version."  # followed by a library
SOURCE_TAG = "mlflow.source.name"

DEFAULT_EXPERIMENT = "fdc"
RUN_ID_VARIABLE = "MLFLOW_RUN_ID"
EXPERIMENT_ID_VARIABLE = "MLFLOW_EXPERIMENT_ID"  # mlflow.set_experiment sets it too
EXPERIMENT_NAME_VARIABLE = "MLFLOW_EXPERIMENT_NAME"

ATTEMPT_TAG = "fdc.attempt"  # which process wrote the run
WORK_TAG = "fdc.work"  # the fingerprint of what it computes, a hyphen, and its number of draws

Point = tuple[str, float, int]  # key, value, step

KIND_TAG = "fdc.kind"  # on a run that holds a curve
SCORER_TAG = "fdc.scorer"  # on one that holds a curve or a comparison
SHOWN_AS_ERRORS = ("best_score", "goal", "common_goal")  # the scores that our views show
LONGEST_KEY_PART = 100
LONGEST_VALUE = 5000

LONGEST_CELL = 80
_MARKUP = re.compile(r"[\\`*<>\[\]$&~|#@]|(?<!\w)_|:(?=\S)|(?<=www)\.|^[-+](?= )")
_CUT = "The rest is in the artifacts."


@dataclass(frozen=True)
class RunWriter:
    store: Store
    id: str
    experiment_id: str
    borrowed: bool = False  # the caller started the run, and is the one to end it

    @classmethod
    def start(cls, store: Store, experiment_id: str, tags: Mapping[str, str]) -> "RunWriter":
        origin = {SOURCE_TAG: "fdc", "mlflow.source.type": "LOCAL"}
        with suppress(KeyError, OSError):  # a container's user may have no name
            origin["mlflow.user"] = getpass.getuser()
        with store.explained():
            run = store.client.create_run(experiment_id, tags=origin | _clean(tags))
        return cls(store, run.info.run_id, experiment_id)

    def log_tags(self, tags: Mapping[str, str]) -> None:
        self._log(tags=[RunTag(key, value) for key, value in _clean(tags).items()])

    def log_config(self, config: Mapping[str, Any]) -> None:
        """Log a config as params, except those that ``mlflow run`` has logged already."""
        with self.store.explained():
            logged = self.store.client.get_run(self.id).data.params
        self._log(params=[Param(key, value) for key, value in flatten(config) if key not in logged])

    def log_choices(self, choices: Mapping[str, str]) -> None:
        """Log each group's choice, and the sweep in Source too, which the UI always shows."""
        self.log_config(choices)
        run = self.store.get(self.id)
        if run and run.tags.get(SOURCE_TAG) == "fdc" and "sweep" in choices:
            self.log_tags({SOURCE_TAG: f"{choices['sweep']} (fdc)"})

    def log_versions(self) -> None:
        versions = library_versions() | {name: version(name) for name in ("mlflow", "hydra-core")}
        self.log_tags({VERSION_TAG + name: value for name, value in versions.items()})

    def log_metrics(self, points: Iterable[Point]) -> None:
        now = int(time.time() * 1000)
        self._log(metrics=[Metric(key, value, now, step) for key, value, step in points])

    def log_input(self, name: str, digest: str, path: Path | None = None) -> None:
        source = json.dumps({"uri": str(path)} if path else {"tags": {}})
        dataset = Dataset(name[:500], digest, "local" if path else "code", source)
        used = DatasetInput(dataset, [InputTag("mlflow.data.context", "cross-validation")])
        with self.store.explained():
            try:
                self.store.client.log_inputs(self.id, [used])
            except MlflowException:  # runs race to add a new dataset; by now the winner has
                self.store.client.log_inputs(self.id, [used])

    def log_folder(self, folder: Path) -> None:
        with self.store.explained():
            self.store.client.log_artifacts(self.id, str(folder))

    def describe(self, *blocks: str | TextTable) -> None:
        self.log_tags({"mlflow.note.content": as_markdown(blocks)})

    def rename(self, name: str) -> None:
        self.log_tags({NAME_TAG: name})

    def finish(self) -> None:
        if not self.borrowed:
            self._end("FINISHED")

    def abort(self, status: Ending, cause: str) -> None:
        with no_retries():
            self.log_tags({ERROR_TAG: cause})
            if not self.borrowed:
                self.describe(f"{status.capitalize()}: {cause}")
                self._end(status)

    def _end(self, status: str) -> None:
        with self.store.explained():
            self.store.client.set_terminated(self.id, status)

    def _log(self, **entities: list[Any]) -> None:
        with self.store.explained():
            self.store.client.log_batch(self.id, synchronous=True, **entities)


def _clean(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: shorten(redact(value)) for key, value in tags.items()}


@dataclass(frozen=True)
class Destination:
    store: Store
    experiment_id: str
    parent_id: str | None = None
    adopted_id: str | None = None  # a run that `mlflow run` or the caller has already made
    given_name: str | None = None  # of the adopted run, where it is to stay
    borrowed: bool = False  # the adopted run is the caller's, to name and to end

    @classmethod
    def for_command(
        cls, folder: Path, *, uri: str | None, experiment: str | None, run_name: str | None
    ) -> "Destination":
        """Return the run that ``mlflow run`` made, else a new one for the launch ``folder``."""
        store = Store(resolve_uri(uri, folder))
        run_id = os.environ.get(RUN_ID_VARIABLE)
        if not run_id:
            name = experiment or _experiment_of_command(store)
            return cls(store, store.experiment_id(name))
        run = store.get(run_id)
        if run is None:
            raise ConfigError(
                f"{RUN_ID_VARIABLE} names run {run_id}, which is not in {store}. Unset it; or, "
                "under mlflow run, choose the store with MLFLOW_TRACKING_URI, not tracking.uri."
            )
        refuse_deleted(store, run)
        if SCORER_TAG in run.tags:
            raise ConfigError(
                f"{RUN_ID_VARIABLE} names run {run_id}, which already holds results. Unset it."
            )
        kept = None if run_name or _is_made_up(run.name) else run.name
        return cls(store, run.experiment_id, adopted_id=run_id, given_name=kept)

    @classmethod
    def for_python(
        cls, folder: Path, *, uri: str | None = None, experiment: str | None = None
    ) -> "Destination":
        """Return the caller's active run, else a new one where MLflow itself would log."""
        if active := mlflow.active_run():
            return cls._borrow(Store(_current_uri(folder), create=False), active.info.run_id)
        # MLflow's own default lies in the working folder, which Hydra may have made for one job.
        chosen_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        store = Store(resolve_uri(uri or chosen_uri, folder))
        if not experiment and (chosen := os.environ.get(EXPERIMENT_ID_VARIABLE)):
            # An id means something only in the store where it was chosen.
            home = _current_uri(folder)
            experiment = _name_of(store if home == store.uri else Store(home, create=False), chosen)
        name = experiment or os.environ.get(EXPERIMENT_NAME_VARIABLE) or DEFAULT_EXPERIMENT
        return cls(store, store.experiment_id(name))

    @classmethod
    def for_job(cls, uri: str, experiment_id: str, parent_id: str) -> "Destination":
        """Return a new child of a parent that another process may have opened."""
        return cls(Store(uri, create=False), experiment_id, parent_id)

    def for_children_of(self, parent_id: str) -> "Destination":
        return Destination(self.store, self.experiment_id, parent_id)

    @classmethod
    def _borrow(cls, store: Store, run_id: str) -> "Destination":
        run = store.get(run_id)
        if run is None:
            raise StoreError(
                f"the active run {run_id} is not in {store}. "
                "Call mlflow.set_tracking_uri before mlflow.start_run."
            )
        if SCORER_TAG in run.tags:
            raise StoreError(
                "this run already holds a curve, which another would overwrite. "
                "Log each inside its own mlflow.start_run(nested=True)."
            )
        return cls(store, run.experiment_id, adopted_id=run.id, given_name=run.name, borrowed=True)

    def start(self, name: str, attempt: str | None = None) -> RunWriter:
        """Start the run. ``attempt`` lets a resume close it, should this process be killed."""
        tags = {NAME_TAG: self.given_name or name} | ({ATTEMPT_TAG: attempt} if attempt else {})
        if self.adopted_id is None:
            parent = {PARENT_TAG: self.parent_id} if self.parent_id else {}
            return RunWriter.start(self.store, self.experiment_id, tags | parent)
        writer = RunWriter(self.store, self.adopted_id, self.experiment_id, self.borrowed)
        if not self.borrowed:
            writer.log_tags(tags)
        return writer


def _current_uri(folder: Path) -> str:
    return resolve_uri(mlflow.get_tracking_uri(), folder)


def _experiment_of_command(store: Store) -> str:
    name = os.environ.get(EXPERIMENT_NAME_VARIABLE)
    if not (chosen := os.environ.get(EXPERIMENT_ID_VARIABLE)):
        return name or DEFAULT_EXPERIMENT
    by_id = _name_of(store, chosen)
    if name and name != by_id:
        raise ConfigError(
            f"{EXPERIMENT_NAME_VARIABLE} names the experiment {name!r}, but "
            f"{EXPERIMENT_ID_VARIABLE} names {by_id!r}. Unset one, or set tracking.experiment."
        )
    return by_id


def _name_of(store: Store, experiment_id: str) -> str:
    name = store.experiment_name(experiment_id)
    if name is None:
        raise ConfigError(
            f"{EXPERIMENT_ID_VARIABLE} names experiment {experiment_id}, which is not in {store}. "
            "Unset it, or set tracking.experiment."
        )
    return name


def _is_made_up(name: str) -> bool:
    """Return whether MLflow drew ``name``, as it does bold-hawk-12.

    A store does not record who named a run, so MLflow's own words are the only evidence. They are
    not public; should they move, every name counts as chosen and none is lost.
    """
    adjective, _, rest = name.partition("-")
    animal, _, number = rest.partition("-")
    return (
        adjective in getattr(name_utils, "_GENERATOR_PREDICATES", ())
        and animal in getattr(name_utils, "_GENERATOR_NOUNS", ())
        and number.isdecimal()
    )


def close_dead_runs(store: Store, dead_attempts: Iterable[str]) -> None:
    """Close the runs that these attempts, whose processes were killed, have left RUNNING."""
    dead = set(dead_attempts)
    for run in store.search("attributes.status = 'RUNNING'") if dead else ():
        if run.tags.get(ATTEMPT_TAG) in dead:
            writer = RunWriter(store, run.id, run.experiment_id)
            writer.abort("KILLED", "its process ended without closing it.")


def finished_runs(store: Store, experiment_id: str, work: str) -> dict[int, StoredRun]:
    """Return the newest run that holds the results of ``work``, for each number of draws."""
    condition = f"tags.`{WORK_TAG}` LIKE '{work}-%' AND attributes.status = 'FINISHED'"
    # A caller may have finished their own run after the work in it failed.
    runs = [run for run in store.search(condition, experiment_id) if SCORER_TAG in run.tags]
    return {int(run.tags[WORK_TAG].rpartition("-")[2]): run for run in runs}


def safe_key(name: str, longest: int = LONGEST_KEY_PART) -> str:
    """Return ``name`` if MLflow takes it; otherwise a likeness, told from others by a digest."""
    likeness = re.sub(r"[^\w.\- ]|^\.", "_", name)[:longest]
    if likeness == name:
        return name
    return f"{likeness}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def shorten(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 3] + "..."


def metric_section(curve: Curve, scorer: str) -> str:
    """Return the prefix of a scorer's curve metrics."""
    if not curve.axis.is_swept:
        return safe_key(scorer)
    return f"{safe_key(scorer)}_by_{safe_key(curve.x_name)}"


def leading_section(curve: Curve, scorer: str, *, as_error: bool = False) -> str:
    """Return the prefix that puts a scorer's mean first among the UI's own charts.

    The UI sorts their sections by name, and shows a section's name whole but cuts a chart's title.
    An error, which is positive, sorts ahead of its negative score.
    """
    place = list(curve.scores).index(scorer) + 1
    along = f" by {safe_key(curve.x_name, 80)}" if curve.axis.is_swept else ""
    if as_error:
        return f"{place} {safe_key(curve.scores[scorer].metric.words)}{along} - lower is better"
    return f"{place}. {safe_key(scorer)}{along}"


def error_key(curve: Curve, key: str) -> str:
    """Return the key of one of ``SHOWN_AS_ERRORS`` as an error, such as "best log loss"."""
    return f"{key.removesuffix('_score').replace('_', ' ')} {safe_key(curve.metric.words)}"


def flatten(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield a config as params."""
    for name, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield safe_key(f"{prefix}{name}", 2 * LONGEST_KEY_PART), shorten(text)


def as_markdown(blocks: Sequence[str | TextTable]) -> str:
    """Return paragraphs and tables as Markdown, cut by whole lines to fit into a tag."""
    text = "\n\n".join(_text(each) if isinstance(each, str) else _table(each) for each in blocks)
    if len(text) <= LONGEST_VALUE:
        return text
    fitting = text[: LONGEST_VALUE - len(_CUT) - 2]
    lines = fitting.rpartition("\n")[0] or fitting
    return f"{lines.rstrip()}\n\n{_CUT}"


def _text(text: str) -> str:
    """Redact text and then escape it, since an escaped secret would no longer be found."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(redact(text).splitlines()))


def _table(table: TextTable) -> str:
    lines = [_row(table.header), "|" + " :-- |" * len(table.header), *map(_row, table.rows)]
    return "\n".join([*lines, "", _text(table.footnote)]).rstrip()


def _row(cells: Iterable[str]) -> str:
    short = (cell if len(cell) <= LONGEST_CELL else _ends_of(cell) for cell in map(redact, cells))
    return f"| {'&emsp; | '.join(map(_text, short))} |"  # the UI leaves no gap between columns


def _ends_of(cell: str) -> str:
    return f"{cell[: LONGEST_CELL // 2]}…{cell[-LONGEST_CELL // 2 :]}"
