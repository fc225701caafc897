"""Temporary changes to the process: its environment variables, standard streams and interrupts."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

_this_thread = threading.local()


@contextmanager
def environment(settings: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables for a while. None unsets one."""
    before = {name: os.environ.get(name) for name in settings}
    _set(settings)
    try:
        yield
    finally:
        _set(before)


def _set(settings: Mapping[str, str | None]) -> None:
    for name, value in settings.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Hold back whatever this thread passes to ``unless_deferred``, until the block ends."""
    outer = getattr(_this_thread, "waiting", None)
    _this_thread.waiting = waiting = list[Callable[[], object]]()
    try:
        yield
    finally:
        _this_thread.waiting = outer
        for interrupt in waiting:
            unless_deferred(interrupt)


def unless_deferred(interrupt: Callable[[], object]) -> None:
    if (waiting := getattr(_this_thread, "waiting", None)) is None:
        interrupt()
    else:
        waiting.append(interrupt)


class EditedStream:
    """A stream that passes text through ``edit``, and drops it once its reader is gone."""

    def __init__(self, stream: TextIO, edit: Callable[[str], str]) -> None:
        self._stream, self._edit = stream, edit

    def write(self, text: str) -> int:
        with self._outliving_the_reader():
            self._stream.write(self._edit(text))
        return len(text)

    def flush(self) -> None:
        with self._outliving_the_reader():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _outliving_the_reader(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:  # as after `fdc | head -1`
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)
