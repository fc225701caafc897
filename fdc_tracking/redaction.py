"""Keeping passwords and tokens out of everything that is printed or stored.

A secret is known by its name. From then on it is removed by its value, wherever that turns up.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from fdc_tracking.process import EditedStream

HIDDEN = "***"
SHORTEST_TEXT = 4  # a shorter value occurs in any text by chance
SHORTEST_NUMBER = 6  # digits; pad_token=50256 is a word's number

# Names are matched as lower-case words, each followed by a space.
_SECRET_NAME = re.compile(
    r"(pass ?(words?|wd|phrase|code)|pwd|secrets?|credentials?|token|authori[sz]ation|cookies?"
    r"|(api|access|secret|private|auth|license|subscription|account|client|app|master|session"
    r"|encryption|signing|service) ?keys?|(api|access|auth) ?tokens"
    r"|\b(auth|bearer|jwt|creds|pw)|(^|db |user |admin |proxy )pass) ((value|str|string|header) )?$"
)
_TOKENISER_WORD = re.compile(r"\b(pad|unk|oov|bos|eos|sep|cls|mask|start|end|stop) token $")
# Up to the last "@", since people do not always encode the one in their password.
_IN_URI = re.compile(r"(?<=://)([^\s/:@]*:)?(\S*)@(?=[^\s@]*(?:\s|$))")
_ASSIGNED = re.compile(
    r"(?<![\w-])([\w-]{0,40}(?:pass|pw|secret|token|key|cred|auth|cookie|bearer|jwt)[\w-]{0,20})"
    r"""(=|['"]: )('[^']*'|"[^"]*"|[^\s&;,)}'"]+)""",
    re.IGNORECASE,
)
# Under a name that merely ends in "key", only what no person would have made up.
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}|^[a-z]{2}-(?=.*\d)[\w-]{10}")
_SCHEME = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)
_REFERENCE = re.compile(r"""['"]?(\w+ )?\$\{""")  # to a secret that is kept elsewhere

_known: set[str] = set()


def is_secret(name: object, value: object) -> bool:
    """Return whether ``value`` is to be hidden for the name that it goes by."""
    if not isinstance(value, str | bytes | int | float) or isinstance(value, bool):
        return False
    text = _as_text(value)
    if text.lower() in ("", "none", "null", "true", "false") or _REFERENCE.match(text):
        return False
    if re.fullmatch(r"-?[\d.]+", text) and len(text.partition(".")[0]) < SHORTEST_NUMBER:
        return False
    return _is_secret_name(name) or bool(_words(name).endswith("key ") and _RANDOM.search(text))


def learn_secrets(value: Any, name: object = "") -> None:
    """Note the secrets at any depth of ``value``, so that ``redact`` removes them from now on."""
    for key, leaf in _leaves(value, name):
        if is_secret(key, leaf):
            _learn(_as_text(leaf))
        elif isinstance(leaf, str):
            for found in filter(_is_login, _IN_URI.finditer(leaf)):
                _learn(found[2], unquote(found[2]))
            for found in _ASSIGNED.finditer(leaf):
                if _assigns_secret(found):
                    _learn(found[3].strip("'\""))


def known_secrets() -> frozenset[str]:
    return frozenset(_known)


def redact(text: str) -> str:
    """Hide each known secret, a URI's login, and what is assigned to a name such as ``api_key``."""
    text = _without_known(text)
    text = _IN_URI.sub(lambda m: f"{m[1] or ''}{HIDDEN}@" if _is_login(m) else m[0], text)
    return _ASSIGNED.sub(lambda m: m[1] + m[2] + HIDDEN if _assigns_secret(m) else m[0], text)


def redact_config(value: Any, name: object = "") -> Any:
    if isinstance(value, Mapping):
        return {key: redact_config(item, _inner(name, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_config(item, key) for key, item in _items(value, name)]
    if is_secret(name, value):
        return HIDDEN
    return redact(value) if isinstance(value, str) else value


@contextmanager
def secrets_unprinted(secrets: Iterable[str] = ()) -> Iterator[None]:
    """Hide secrets in what users' code prints. ``secrets`` are those of another process."""
    _known.update(secrets)
    out, err = (EditedStream(stream, _without_known) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()


def _without_known(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text


def _words(name: object) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))
    return "".join(f"{word.lower()} " for word in words)


def _is_secret_name(name: object) -> bool:
    return bool(_SECRET_NAME.search(_words(name))) and not _TOKENISER_WORD.search(_words(name))


def _inner(outer: object, key: object) -> object:
    """Return the name to judge a value by: its section's, if that is like ``credentials``."""
    return outer if _is_secret_name(outer) and key != "_target_" else key


def _items(values: list[Any] | tuple[Any, ...], name: object) -> list[tuple[object, Any]]:
    """Return each item with its name. A pair may be a name and its value, as headers are."""
    if len(values) == 2 and isinstance(values[0], str) and _is_secret_name(values[0]):
        return [(name, values[0]), (values[0], values[1])]
    return [(name, value) for value in values]


def _leaves(value: Any, name: object) -> Iterator[tuple[object, Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, _inner(name, key))
    elif isinstance(value, list | tuple):
        for key, item in _items(value, name):
            yield from _leaves(item, key)
    else:
        yield name, value


def _as_text(value: str | bytes | float) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _assigns_secret(found: re.Match[str]) -> bool:
    return _is_secret_name(found[1]) and is_secret(found[1], found[3].strip("'\""))


def _is_login(found: re.Match[str]) -> bool:
    is_path = found[1] is None and "/" in found[0]  # an "@" in a folder's name
    return not is_path and not _REFERENCE.match(found[2])


def _learn(*secrets: str) -> None:
    for secret in secrets:
        bare = _SCHEME.sub("", secret)
        if len(bare) >= SHORTEST_TEXT and bare.strip("*"):
            escaped = (repr(bare)[1:-1], json.dumps(bare)[1:-1], quote(bare, ""), quote_plus(bare))
            _known.update((bare, *escaped))
