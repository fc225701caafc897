"""Readable names for runs, and for the choices that made them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fdc_tracking.app.config.settings import Settings
from fdc_tracking.choices import choices, groups
from fdc_tracking.data.settings import FILE
from fdc_tracking.tracking.record import ESTIMATOR_NAMES

LONGEST_NAME = 200
LONGEST_DATA_NAME = 80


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
