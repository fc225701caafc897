"""Keeping passwords and tokens out of everything that is printed or stored."""

import re
from typing import Any

HIDDEN = "***"
_SECRET_NAME = r"(?:\w*_)?(?:password|passwd|pwd|secret|token|api_?key|access_key|credentials?)"
# Up to the last "@", since people do not always encode the one in their password.
_IN_URI = re.compile(r"(?<=://)([^\s/:@]*:)?\S*@(?=[^\s@]*(?:\s|$))")
_ASSIGNED = re.compile(
    rf"""\b({_SECRET_NAME}(?:=|': ))('[^']*'|"[^"]*"|[^\s&;,)'"]+)""", re.IGNORECASE
)


def redact(text: str) -> str:
    """Hide the credentials of a URI, and whatever is assigned to a name such as ``api_key``."""

    def hide_in_uri(match: re.Match[str]) -> str:
        is_path = match[1] is None and "/" in match[0]  # an "@" in a folder's name
        return match[0] if is_path else f"{match[1] or ''}{HIDDEN}@"

    return _ASSIGNED.sub(rf"\1{HIDDEN}", _IN_URI.sub(hide_in_uri, text))


def redact_config(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: redact_config(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [redact_config(item, key) for item in value]
    if isinstance(value, str):
        return HIDDEN if re.fullmatch(_SECRET_NAME, key, re.IGNORECASE) else redact(value)
    return value
