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
    location: str  # of its artifacts
    tags: Mapping[str, str]
    params: Mapping[str, str]

    @classmethod
    def of(cls, run: Run) -> "StoredRun":
        return cls(
            id=run.info.run_id,
            experiment_id=run.info.experiment_id,
            name=run.info.run_name,
            status=run.info.status,
            deleted=run.info.lifecycle_stage == "deleted",
            location=run.info.artifact_uri,
            tags=run.data.tags,
            params=run.data.params,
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
