"""A config as it is recorded: its values, its run's name, and the command that gives it again."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.settings import Settings
from fdc_tracking.choices import (
    TARGET,
    choices,
    groups,
    primary,
    read_choice_file,
    read_seeded_choice,
)
from fdc_tracking.data import settings as dataset_keys
from fdc_tracking.data.settings import FILE, from_key
from fdc_tracking.redaction import redact, redact_config
from fdc_tracking.tracking.record import ESTIMATOR_NAMES

SECRET_VARIABLE = "FDC_SECRET_"  # followed by a number; holds a secret of the command line

# Their values are names, whatever they look like: NO2(GT), 007, ${price}.
NAME_KEYS = {
    *dataset_keys.NAME_KEYS,
    "by",
    "cv.column",
    "holdout.path",
    "plot.title",
    "positive_label",
    "tracking.uri",
    "tracking.experiment",
    "tracking.run_name",
}
NAME_LIST_KEYS = {*dataset_keys.NAME_LIST_KEYS, "cv.test", "cv.train", "sweep.fixed"}
WHERE = "dataset.where."  # followed by a column's name
NO_BEARING_ON_RESULTS = {"resume", "n_jobs", "tracking", "dask"}
ALWAYS_NAMED = ("dataset", "estimator", "sweep")
_WORD = re.compile(r"[A-Za-z_/][\w/.+*-]*", re.ASCII)
_VALUES = ("null", "none", "true", "false", "inf", "nan")  # words that would not stay text
_ABSENT = object()

LONGEST_NAME = 200
LONGEST_DATA_NAME = 80


class Reference(str):
    """An interpolation that is kept in place of its value, which is a secret."""


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]  # resolved
    written: dict[str, Any]  # with interpolations as they were written

    def for_the_record(self, folder: Path) -> dict[str, Any]:
        """Return the config without its secrets, and with data paths that hold from any folder."""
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


def command_for(config: Mapping[str, Any]) -> str:
    defaults, words = primary(), ["fdc"]
    for group in groups():
        if isinstance(section := config.get(group), Mapping):
            words += _group(group, section, defaults[group], config.get("seed"))
    rest = {k: v for k, v in config.items() if k not in {*groups(), *NO_BEARING_ON_RESULTS}}
    return shlex.join([*words, *_differences(rest, defaults, "")])


def with_keys(command: str, keys: Mapping[str, Any]) -> str:
    """Return the command with these keys in place of its own."""
    words = [word for word in shlex.split(command) if word.partition("=")[0] not in keys]
    # fdc compare takes each value as it stands, and Hydra needs quotes.
    spelled = str if words[1:2] == ["compare"] else _typed
    return shlex.join([*words, *(f"{key}={spelled(value)}" for key, value in keys.items())])


def with_choices(command: str, keys: Mapping[str, Sequence[Any]]) -> str:
    """Return a multirun's command with these values to sweep, each key in the place that it had."""
    new = {key: f"{key}={','.join(map(_typed, values))}" for key, values in keys.items()}
    words = [new.get(word.partition("=")[0].lstrip("+"), word) for word in shlex.split(command)]
    return shlex.join([*words, *(word for word in new.values() if word not in words)])


def _group(group: str, section: Mapping[str, Any], usual: str, seed: Any) -> list[str]:
    if "name" in section and section["name"] in choices(group):
        name = section["name"]
    else:
        alike = (n for n in choices(group) if _is_within(read_choice_file(group, n), section))
        name = max(alike, key=lambda n: len(read_choice_file(group, n)), default=None)
    written = read_seeded_choice(group, name, seed) if name else {}
    keys = list(_differences(section, written, f"{group}."))
    is_told = bool(name) and (name != usual or group in ALWAYS_NAMED or TARGET in section)
    return [f"{group}={name}", *keys] if is_told else keys


def _is_within(choice: Mapping[str, Any], section: Mapping[str, Any]) -> bool:
    """Return whether a command can turn this choice into the section, keeping its class."""
    return (
        TARGET in choice
        and choice[TARGET] == section.get(TARGET)
        and choice.keys() <= section.keys()
    )


def _differences(
    section: Mapping[str, Any], usual: Mapping[str, Any], prefix: str
) -> Iterator[str]:
    for key, value in section.items():
        before = usual.get(key, _ABSENT)
        if value == before and isinstance(value, bool) == isinstance(before, bool):
            continue
        if prefix + key == "dataset.where" and isinstance(value, Mapping):
            yield from (f"dataset.where.{from_key(k)}={_typed(v)}" for k, v in value.items())
        elif isinstance(value, Mapping) and isinstance(before, Mapping):
            yield from _differences(value, before, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_typed(value, is_name=holds_names(prefix + key))}"


def _typed(value: Any, *, is_name: bool = True) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{key}:{_typed(item, is_name=is_name)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(_typed(item, is_name=is_name) for item in value)}]"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if isinstance(value, Reference) or (_WORD.fullmatch(value) and value.lower() not in _VALUES):
        return str(value)
    text = value if is_name else escaped(value)
    # In Hydra's quotes, a backslash is doubled only where it stands before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', '\\"') + '"'


def holds_names(key: str) -> bool:
    return key in NAME_KEYS | NAME_LIST_KEYS or key.startswith(WHERE)


def escaped(value: Any) -> Any:
    """Return ``value`` as OmegaConf must be given it, to give it back unchanged."""
    return map_leaves(_escaped_leaf, value)


def _escaped_leaf(value: Any) -> Any:
    if isinstance(value, Reference):
        return str(value)
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", lambda match: match[1] * 2 + "\\${", value)
    return value


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply ``function`` to whatever is no dict or list, at any depth."""
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(function, item) for item in value]
    return function(value)


def estimator_name(settings: Settings, choice: str | None) -> str:
    """Return the estimator's choice, or its class's name if ``_target_`` has changed that."""
    if choice and choice not in choices("estimator"):
        return choice.rpartition("/")[2]
    return _choice("estimator", settings.estimator)


def run_name(settings: Settings, estimator: str, data: str) -> str:
    sweep = settings.sweep
    own = str(sweep.get("_target_", "")).rpartition(".")[2].lower()
    swept = own or sweep.get("param") or sweep["name"].replace("none", "cv")
    name = f"{estimator}-{data.partition('.')[0]}-{swept}"
    return settings.tracking.run_name or name[:LONGEST_NAME]


def parent_name(kind: str, data: Iterable[str], rest: str) -> str:
    """Return a parent run's name, with the data early, where the UI does not cut it."""
    names = [name for name in dict.fromkeys(data) if name]
    if set(names) <= set(re.split("[=,]", rest.partition(" ")[0])):
        return f"{kind} {rest}".strip()[:LONGEST_NAME]
    opening = f"{kind} on {', '.join(names)[:LONGEST_DATA_NAME]}"
    return (f"{opening}: {rest}" if rest else opening)[:LONGEST_NAME]


def choice_params(config: Mapping[str, Any], picked: Mapping[str, str | None]) -> dict[str, str]:
    """Return each group's choice. ``picked`` names the config files, where they are known."""
    params = {}
    for group in groups():
        name, section = picked.get(group), config.get(group)
        if name and (group == "experiment" or name not in choices(group)):
            params[group] = name
        elif isinstance(section, Mapping) and (choice := _choice(group, section)):
            params[group] = choice
    return params


def _choice(group: str, section: Mapping[str, Any]) -> str:
    if "_target_" in section:
        own = str(section["_target_"]).rpartition(".")[2]
        return ESTIMATOR_NAMES.get(own, own) if group == "estimator" else own
    if group != "dataset" or section.get("name") != "file":
        return str(section.get("name", ""))
    where = section.get("where")
    paths = (where.get(FILE) if isinstance(where, Mapping) else None) or section.get("path") or []
    return ", ".join(map(_file_name, paths if isinstance(paths, list) else [paths]))


def _file_name(path: object) -> str:
    """Return a file's name. A glob keeps its folder, since ``*.nwb`` alone says little."""
    parts = Path(str(path)).parts
    wild = [at for at, part in enumerate(parts) if "*" in part or "?" in part]
    return "/".join(parts[max(wild[0] - 1, 0) if wild else -1 :])
