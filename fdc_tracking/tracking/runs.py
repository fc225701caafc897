"""Writing one run."""

import getpass
import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from fdc_tracking.redaction import redact
from fdc_tracking.report.tables import TextTable
from fdc_tracking.tracking.contents import Point, versions
from fdc_tracking.tracking.descriptions import as_markdown
from fdc_tracking.tracking.keys import flatten, shorten
from fdc_tracking.tracking.store import Store, impatient
from fdc_tracking.tracking.stored_run import ERROR_TAG, NAME_TAG

Ending = Literal["FAILED", "KILLED"]
VERSION_TAG = "fdc.version."  # followed by a library
SOURCE_TAG = "mlflow.source.name"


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
        """Params that ``mlflow run`` has logged stay as they are: MLflow refuses a second value."""
        with self.store.explained():
            logged = self.store.client.get_run(self.id).data.params
        self._log(params=[Param(key, value) for key, value in flatten(config) if key not in logged])

    def log_choices(self, choices: Mapping[str, str]) -> None:
        """The sweep goes into Source too, one of the few columns that the UI always shows."""
        self.log_config(choices)
        run = self.store.get(self.id)
        if run and run.tags.get(SOURCE_TAG) == "fdc" and "sweep" in choices:
            self.log_tags({SOURCE_TAG: f"{choices['sweep']} (fdc)"})

    def log_versions(self) -> None:
        self.log_tags({VERSION_TAG + name: value for name, value in versions().items()})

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
        with impatient():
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
