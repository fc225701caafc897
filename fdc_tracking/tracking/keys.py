"""Names and values within MLflow's limits."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from fdc_tracking.curve import Curve

LONGEST_KEY_PART = 100
LONGEST_VALUE = 5000


def safe_key(name: str, longest: int = LONGEST_KEY_PART) -> str:
    """``name`` where MLflow takes it; otherwise a likeness, told from others by a digest."""
    likeness = re.sub(r"[^\w.\- ]|^\.", "_", name)[:longest]
    if likeness == name:
        return name
    return f"{likeness}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def shorten(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 3] + "..."


def metric_section(curve: Curve, scorer: str) -> str:
    """What a scorer's curve metrics stand under."""
    if not curve.axis.is_swept:
        return safe_key(scorer)
    return f"{safe_key(scorer)}_by_{safe_key(curve.x_name)}"


def flatten(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A config as params."""
    for name, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield safe_key(f"{prefix}{name}", 2 * LONGEST_KEY_PART), shorten(text)
