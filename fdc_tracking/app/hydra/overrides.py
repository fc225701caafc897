"""What a multirun's overrides say about its jobs."""

import math
import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from joblib import effective_n_jobs
from omegaconf import DictConfig

from fdc_tracking.app.config.names import LONGEST_NAME
from fdc_tracking.app.config.record import SECRET_VARIABLE
from fdc_tracking.app.hydra.configs import as_written
from fdc_tracking.data.settings import from_key
from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import HIDDEN

LONGEST_NUMBER = 12  # characters, in a job's name
_SET_ASIDE = re.compile(rf"'?(\$\{{oc\.decode:)?\$\{{oc\.env:{SECRET_VARIABLE}\d+\}}(?(1)\}})'?")
_SAY_ENOUGH_ALONE = ("estimator", "dataset", "experiment", "dataset.path", "estimator._target_")


def overrides_of(config: DictConfig) -> list[Override]:
    """Those of the command line, over the sweeper's own."""
    params = config.hydra.sweeper.get("params")
    lines = [f"{key}={value}" for key, value in (as_written(params) if params else {}).items()]
    parsed = OverridesParser.create().parse_overrides(
        lines + as_written(config.hydra.overrides.task)
    )
    for override in parsed:
        key = override.key_or_group
        if override.is_sweep_override() and key in ("tracking.uri", "tracking.experiment"):
            raise ConfigError(f"{key} cannot be swept: every job is recorded beside its parent.")
    return list({override.key_or_group: override for override in parsed}.values())


def value_text(override: Override) -> str:
    """Without the quotes and escapes that it took to get it past Hydra."""
    if override.is_sweep_override():
        text = str(override.input_line).partition("=")[2]
    else:
        text = str(override.value()).replace("\\${", "${")
    return _SET_ASIDE.sub(HIDDEN, text)


def swept_text(swept: Sequence[Override]) -> str:
    return " ".join(f"{from_key(each.key_or_group)}={value_text(each)}" for each in swept)


def job_name(overrides: Sequence[str], swept_keys: Sequence[str]) -> str:
    """What sets one job apart, such as ``svc C=10``."""
    words = []
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        key, text = override.key_or_group, value_text(override)
        if isinstance(override.value(), float) and len(text) > LONGEST_NUMBER:
            text = f"{override.value():.4g}"  # as a sweeper draws them
        if key in swept_keys and key in _SAY_ENOUGH_ALONE:
            words.append(text.rpartition("." if key.endswith("_target_") else "/")[2])
        elif key in swept_keys:
            words.append(f"{from_key(key.rpartition('.')[2])}={text}")
    return " ".join(words)[:LONGEST_NAME]


def jobs_at_once(launcher: DictConfig, swept: Sequence[Override]) -> int:
    """How many jobs share this machine's cores."""
    # A glob needs Hydra's loader to be counted, and an interval has no count.
    countable = all(o.is_discrete_sweep() and "glob(" not in str(o.input_line) for o in swept)
    jobs = math.prod(len(list(o.sweep_string_iterator())) for o in swept) if countable else 2**16
    if "Joblib" in launcher["_target_"]:
        return int(min(jobs, effective_n_jobs(launcher.n_jobs)))
    return jobs if "LocalLauncher" in launcher["_target_"] else 1
