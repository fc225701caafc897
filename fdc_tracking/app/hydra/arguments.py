"""From what users type to what Hydra's parser takes, without its secrets."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, Transformer
from hydra.errors import HydraException
from omegaconf import OmegaConf

from fdc_tracking.app.config.record import (
    NAME_KEYS,
    SECRET_VARIABLE,
    WHERE,
    escaped,
    holds_names,
    map_leaves,
)
from fdc_tracking.app.config.values import under
from fdc_tracking.choices import groups
from fdc_tracking.data import settings as dataset_keys
from fdc_tracking.errors import ConfigError, did_you_mean
from fdc_tracking.redaction import HIDDEN, is_secret, learn_secrets, redact, redact_config

BY_NAME_KEYS = {"sweep.costs"}
COMMAND_VARIABLE = "FDC_COMMAND"  # as it was typed, for the report of a multirun
_SHORT_OPTIONS = {
    "-m": "--multirun",
    "-c": "--cfg",
    "-p": "--package",
    "-i": "--info",
    "-cd": "--config-dir",
    "-cp": "--config-path",
    "-cn": "--config-name",
    "-sc": "--shell-completion",
}
_FOLDER_OPTIONS = ("--config-dir", "--config-path")
VALUE_OPTIONS = (*_FOLDER_OPTIONS, "--config-name", "--cfg", "--package", "--info")
_SWITCHES = ("--multirun", "--resolve", "--hydra-help", "--shell-completion")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""


@dataclass
class Arguments:
    options: dict[str, str | None] = field(default_factory=dict)
    overrides: list[str] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)  # to be passed by environment
    shown: list[str] = field(default_factory=list)  # as typed; no secret, no relative folder


def read_arguments(typed: list[str]) -> Arguments:
    """Parse the command line. Options may stand anywhere, and values need no second quotes."""
    arguments, pending, settings, words = Arguments(), list(typed), [], []
    while pending:
        word = pending.pop(0)
        name, equals, value = word.partition("=")
        name = _SHORT_OPTIONS.get(name, name)
        if not word.startswith("-"):
            settings.append(word)
        elif name in _SWITCHES or (name == "--info" and not equals and not pending):
            arguments.options[name] = None
        elif name in VALUE_OPTIONS:
            if not (equals or pending):
                raise ConfigError(f"{name} needs a value. See fdc --help.")
            arguments.options[name] = value = value if equals else pending.pop(0)
            word = f"{name}={Path(value).resolve() if name in _FOLDER_OPTIONS else value}"
        else:
            advice = did_you_mean(name, (*VALUE_OPTIONS, *_SWITCHES))
            raise ConfigError(f"there is no option {name}; settings are KEY=VALUE. {advice}")
        words.append(word)
    overrides = [_override(setting, "--multirun" in arguments.options) for setting in settings]
    arguments.overrides, arguments.secrets = _with_secrets_aside(overrides)
    hidden = dict(zip(settings, map(_blanked, arguments.overrides), strict=True))
    arguments.shown = [redact(hidden.get(word) or word) for word in words]
    arguments.overrides[:0] = _own_groups(arguments)
    return arguments


def _override(setting: str, multirun: bool) -> str:
    typed_key, equals, value = setting.partition("=")
    if setting.startswith("~"):
        return setting
    if column := typed_key.lstrip("+").partition(WHERE)[2]:
        typed_key = typed_key.removesuffix(column) + dataset_keys.as_key(column)
    if not equals or not re.fullmatch(r"\+{0,2}[\w./@$-]+", typed_key):
        raise ConfigError(
            f"{setting!r} is not KEY=VALUE. Quote a value that holds spaces, and see fdc --help."
        )
    key = typed_key.lstrip("+")
    if key in groups() and re.fullmatch(r"[\d.]+|true|false|null", value):
        value = f"'{value}'"  # as text it gets a list of the choices; otherwise Hydra crashes
    elif key in BY_NAME_KEYS and value.startswith("{"):
        value = ",".join(map(_by_names, _split(value) if multirun else [value]))
    elif _is_text(key, value, multirun=multirun):
        choices = _split(value) if multirun else [value]
        value = ",".join(_as_names(choice, lists=key not in NAME_KEYS) for choice in choices)
    # Our own check of the keys follows, which knows the estimator's and can suggest others.
    nested = "." in key and "/" not in key and not key.startswith("hydra.")
    return f"{'++' + key if nested else typed_key}={value}"


def _is_text(key: str, value: str, *, multirun: bool) -> bool:
    """Return whether the value is a name or a password, whatever Hydra would make of it."""
    if "${oc.env:" in value and key == "tracking.uri":
        return False
    try:
        (parsed,) = OverridesParser.create().parse_overrides([f"key={value}"])
    except HydraException:
        return True
    has_commas = parsed.is_sweep_override() and not multirun
    return holds_names(key) or (has_commas and is_secret(key, value))


def _own_groups(arguments: Arguments) -> list[str]:
    """Return overrides that clear a group's default, whose keys a ``_target_`` would be given."""
    keys = {override.partition("=")[0].lstrip("+~") for override in arguments.overrides}
    if "experiment" in keys or arguments.options.keys() & {"--config-path", "--config-name"}:
        return []  # there the choice is the user's
    own = (group for group in groups() if f"{group}._target_" in keys and group not in keys)
    return [f"~{group}" for group in own if group != "estimator"]


def _as_names(value: str, *, lists: bool) -> str:
    if value == "null":
        return value
    if lists and value.startswith("[") and value.endswith("]"):
        items = _split(value[1:-1]) if value[1:-1].strip() else []
        return f"[{','.join(_as_names(item, lists=False) for item in items)}]"
    return QuotedString(escaped(_unquoted(value)), Quote.single).with_quotes()


def _by_names(value: str) -> str:
    """Turn a mapping into pairs if Hydra would refuse its keys, or read 007 as 7."""
    pairs = [item.rpartition(":")[::2] for item in _split(value.removesuffix("}")[1:]) if item]
    if all(re.fullmatch(r"[A-Za-z_]\w*", name.strip(), re.ASCII) for name, _ in pairs):
        return value
    items = (f"[{_as_names(name.strip(), lists=False)},{price}]" for name, price in pairs)
    return f"[{','.join(items)}]"


def _unquoted(value: str) -> str:
    if re.fullmatch(_QUOTED, value):
        return re.sub(rf"\\+(?={value[0]}|\Z)", lambda run: run[0][1::2], value[1:-1])
    return value


def _split(text: str) -> list[str]:
    """Split at the commas that stand outside brackets and quotes."""
    items, depth = [""], 0
    for token in re.findall(rf"(?<![^,\[ ])(?:{_QUOTED})|.", text, re.DOTALL):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def _with_secrets_aside(overrides: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the overrides with a reference for each secret, and the variables referred to."""
    choices = [choices_of(override) for override in overrides]
    keys = [override.partition("=")[0].lstrip("+") for override in overrides]
    # Nested by their dots, since all that stands under "credentials" is secret.
    for key, values in zip(keys, choices, strict=True):
        learn_secrets(under(key, values))
    given = dict(zip(keys, choices, strict=True))
    for param in given.get("sweep.param", ()):
        learn_secrets(given.get("sweep.grid"), param)

    variables: dict[str, str] = {}
    rewritten = []
    for override, key, values in zip(overrides, keys, choices, strict=True):
        hidden = redact_config(under(key, values))
        for part in key.split("."):
            hidden = hidden[part]
        if hidden != values:
            texts = (_spelled(*pair, variables) for pair in zip(values, hidden, strict=True))
            override = f"{override.partition('=')[0]}={','.join(texts)}"
        rewritten.append(override)
    return rewritten, variables


def _blanked(override: str) -> str | None:
    """Return the override with stars for its secrets, or None if it has none."""
    reference = rf"\$\{{oc\.env:{SECRET_VARIABLE}\d+\}}"
    text, count = re.subn(rf"\$\{{oc\.decode:{reference}\}}|{reference}", HIDDEN, override)
    return text.lstrip("+") if count else None


def choices_of(line: str) -> list[Any]:
    """Return the one value of an override, or those that it sweeps."""
    try:
        override: Override = OverridesParser.create().parse_overrides([line])[0]
    except HydraException:
        return []  # Hydra reports it
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_choice_sweep() or "glob(" in line:
        return []
    values = override.sweep_iterator(Transformer.identity)
    return [map_leaves(lambda leaf: getattr(leaf, "text", leaf), value) for value in values]


def _spelled(value: Any, hidden: Any, variables: dict[str, str]) -> str:
    """Write a value in Hydra's grammar. What differs from ``hidden`` goes into ``variables``."""
    if isinstance(value, dict):
        pairs = (f"{_key(k)}:{_spelled(v, hidden[k], variables)}" for k, v in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        items = (_spelled(*pair, variables) for pair in zip(value, hidden, strict=True))
        return f"[{','.join(items)}]"
    if value != hidden:
        name = f"{SECRET_VARIABLE}{len(variables)}"
        variables[name] = str(OmegaConf.create([value])[0])  # with its escapes undone
        reference = f"${{oc.env:{name}}}"
        value = reference if isinstance(value, str) else f"${{oc.decode:{reference}}}"
    if isinstance(value, str):
        return QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value)


def _key(key: Any) -> str:
    return re.sub(r"([\\()\[\]{}:=, ])", r"\\\1", str(key))
