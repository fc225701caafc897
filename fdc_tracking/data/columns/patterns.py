"""Users' regular expressions, which may be slow beyond any patience."""

import math
import time
from collections.abc import Collection

import regex

from fdc_tracking.errors import DataError

MOST_SECONDS = 2.0  # of processor time for all texts together, beside what each is allowed
SECONDS_PER_TEXT = 20e-6
MOST_REPEATS = 100_000  # regex writes a counted repeat out in full, with no time limit
REPEAT = regex.compile(r"(\)\s*)?\{\s*(\d+)")


def first_groups(key: str, pattern: str, texts: Collection[str], example: str) -> dict[str, str]:
    """What the pattern's first group finds in each text that it matches. ``key`` holds it."""
    return {text: found[1] for text, found in searched(key, pattern, texts, example).items()}


def searched(
    key: str, pattern: str, texts: Collection[str], example: str
) -> dict[str, "regex.Match[str]"]:
    """The match in each text in which the pattern's first group finds anything."""
    setting = f"dataset.{key}={pattern[:200]!r}"
    too_slow = DataError(
        f"{setting} takes too long to match. Write it without a repeat inside a repeat, "
        f"as in {example!r}."
    )
    counts = [(bool(bracket), float(count)) for bracket, count in REPEAT.findall(pattern)]
    plain = max((count for nested, count in counts if not nested), default=1)
    if (
        max(plain, 1) * math.prod(max(count, 1) for nested, count in counts if nested)
        > MOST_REPEATS
    ):
        raise too_slow
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise DataError(f"{setting} is not a regular expression: {error}.") from None
    if not compiled.groups:
        raise DataError(f"{setting} needs brackets around the part to keep, as in {example!r}.")
    deadline = time.process_time() + MOST_SECONDS + SECONDS_PER_TEXT * len(texts)
    groups = {}
    for text in texts:
        left = min(deadline - time.process_time(), MOST_SECONDS)
        try:
            found = compiled.search(text, timeout=max(left, 0))
        except (TimeoutError, MemoryError):
            raise too_slow from None
        if left <= 0:
            raise too_slow
        if found and found[1]:
            groups[text] = found
    return groups
