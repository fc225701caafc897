"""A config as it is recorded: without secrets, and fit to be run again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fdc_tracking.data.settings import from_key
from fdc_tracking.redaction import redact, redact_config

SECRET_VARIABLE = "FDC_SECRET_"  # followed by a number; holds a secret of the command line


class Reference(str):
    """An interpolation that is kept in place of its value, which is a secret."""


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]  # resolved
    written: dict[str, Any]  # with interpolations as they were written

    def for_the_record(self, folder: Path) -> dict[str, Any]:
        """Its data paths hold from any folder."""
        record = _with_references(redact_config(self.values), self.values, self.written)
        dataset, tracking = record.get("dataset"), record.get("tracking")
        if isinstance(dataset, dict) and dataset.get("name") == "file" and dataset.get("path"):
            dataset["path"] = absolute(dataset["path"], folder)
        if isinstance(dataset, dict) and isinstance(where := dataset.get("where"), dict):
            dataset["where"] = {from_key(str(key)): values for key, values in where.items()}
        if isinstance(holdout := record.get("holdout"), dict) and holdout.get("path"):
            holdout["path"] = absolute(holdout["path"], folder)
        uri = tracking.get("uri") if isinstance(tracking, dict) else None
        if uri and uri != self.values["tracking"]["uri"] and not isinstance(uri, Reference):
            record["tracking"]["uri"] = None  # a rerun is better off with the environment's
        return dict(record)


def absolute(path: Any, folder: Path) -> str | list[str]:
    """Return a data path, or a list of them, as it holds from any folder."""
    if isinstance(path, list):  # links are not followed: their names are the values of `file`
        return [str(folder.resolve() / Path(str(each)).expanduser()) for each in path]
    return str((folder / Path(str(path)).expanduser()).resolve())


def _with_references(hidden: Any, value: Any, written: Any) -> Any:
    if hidden == value:
        return hidden
    if isinstance(written, str) and "${oc.env:" in written and SECRET_VARIABLE not in written:
        return Reference(redact(written))
    if isinstance(value, dict) and isinstance(written, dict):
        return {key: _with_references(hidden[key], value[key], written.get(key)) for key in value}
    if isinstance(value, list) and isinstance(written, list):
        return [_with_references(*each) for each in zip(hidden, value, written, strict=True)]
    return hidden
