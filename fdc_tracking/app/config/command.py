"""The shortest command that gives a recorded config again."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fdc_tracking.app.config.choices import choices, groups, primary, read_choice_file
from fdc_tracking.app.config.instantiate import TARGET
from fdc_tracking.app.config.record import Reference
from fdc_tracking.app.hydra.arguments import holds_names
from fdc_tracking.app.hydra.configs import escaped
from fdc_tracking.data.settings import from_key

NO_BEARING_ON_RESULTS = {"resume", "n_jobs", "tracking", "dask"}
ALWAYS_NAMED = ("dataset", "estimator", "sweep")
_WORD = re.compile(r"[A-Za-z_/][\w/.+*-]*", re.ASCII)
_VALUES = ("null", "none", "true", "false", "inf", "nan")  # words that would not stay text
_SEED = "${oc.select:seed,0}"
_ABSENT = object()


def command_for(config: Mapping[str, Any]) -> str:
    defaults, words = primary(), ["fdc"]
    for group in groups():
        if isinstance(section := config.get(group), Mapping):
            words += _group(group, section, defaults[group], config.get("seed"))
    rest = {k: v for k, v in config.items() if k not in {*groups(), *NO_BEARING_ON_RESULTS}}
    return shlex.join([*words, *_differences(rest, defaults, "")])


def with_keys(command: str, keys: Mapping[str, Any]) -> str:
    """The command with these keys in place of its own."""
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
    written = read_choice_file(group, name) if name else {}
    resolved = {key: seed if value == _SEED else value for key, value in written.items()}
    keys = list(_differences(section, resolved, f"{group}."))
    is_told = bool(name) and (name != usual or group in ALWAYS_NAMED or TARGET in section)
    return [f"{group}={name}"] * is_told + keys


def _is_within(choice: Mapping[str, Any], section: Mapping[str, Any]) -> bool:
    """A command can change a choice's keys, but the class must be its own."""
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
