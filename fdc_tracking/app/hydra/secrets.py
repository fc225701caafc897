"""Secrets on the command line. Hydra writes its overrides to disk, so they must hold none."""

import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, Transformer
from hydra.errors import HydraException
from omegaconf import OmegaConf

from fdc_tracking.app.config.record import SECRET_VARIABLE
from fdc_tracking.app.hydra.configs import under
from fdc_tracking.redaction import HIDDEN, learn_secrets, redact_config


def with_secrets_aside(overrides: list[str]) -> tuple[list[str], dict[str, str]]:
    """The overrides with a reference for each secret, and the variables that those refer to."""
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


def blanked(override: str) -> str | None:
    """With stars for its secrets, if it has any. As typed, an escape could hide one."""
    reference = rf"\$\{{oc\.env:{SECRET_VARIABLE}\d+\}}"
    text, count = re.subn(rf"\$\{{oc\.decode:{reference}\}}|{reference}", HIDDEN, override)
    return text.lstrip("+") if count else None


def choices_of(line: str) -> list[Any]:
    """The one value of an override, or those that it sweeps."""
    try:
        override: Override = OverridesParser.create().parse_overrides([line])[0]
    except HydraException:
        return []  # Hydra reports it
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_choice_sweep() or "glob(" in line:
        return []
    return [_plain(value) for value in override.sweep_iterator(Transformer.identity)]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.text if isinstance(value, QuotedString) else value


def _spelled(value: Any, hidden: Any, variables: dict[str, str]) -> str:
    """In Hydra's grammar. What differs from ``hidden`` is a secret, and goes into ``variables``."""
    if isinstance(value, dict):
        pairs = (f"{_key(k)}:{_spelled(v, hidden[k], variables)}" for k, v in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return (
            f"[{','.join(_spelled(*pair, variables) for pair in zip(value, hidden, strict=True))}]"
        )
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
