"""A run as it stands in a store, in plain values."""

from collections.abc import Mapping
from dataclasses import dataclass

from mlflow.entities import Run

PARENT_TAG = "mlflow.parentRunId"
NAME_TAG = "mlflow.runName"
ERROR_TAG = "fdc.error"


@dataclass(frozen=True)
class StoredRun:
    id: str
    experiment_id: str
    name: str
    status: str
    deleted: bool
    tags: Mapping[str, str]

    @classmethod
    def of(cls, run: Run) -> "StoredRun":
        info = run.info
        deleted = info.lifecycle_stage == "deleted"
        return cls(
            info.run_id, info.experiment_id, info.run_name, info.status, deleted, run.data.tags
        )

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def parent_id(self) -> str | None:
        return self.tags.get(PARENT_TAG)

    @property
    def error(self) -> str:
        """Why it failed or was killed; empty if it did neither."""
        return self.tags.get(ERROR_TAG, "")
