"""What ``evaluator_config`` may hold."""

from collections.abc import Mapping
from typing import Any

from fdc_tracking.errors import ConfigError
from fdc_tracking.sections import Count, Section, Seed, read_section


class Settings(Section):
    failed_value: Any = None  # one for all columns, or some by name; None is the mean
    sizes: Any = "auto"
    draws: Count = 20
    seed: Seed = 0
    scoring: Any = None
    positive_label: Any = None
    goal: float | None = None
    units: Any = None  # a label for each column, or some by name


def read_settings(config: Mapping[str, Any]) -> Settings:
    for key in config:
        if key not in Settings.model_fields:
            raise ConfigError(
                f"the fdc evaluator has no key {key!r}. "
                f"Its evaluator_config takes {', '.join(Settings.model_fields)}."
            )
    return read_section(Settings, config, "evaluator_config.")
