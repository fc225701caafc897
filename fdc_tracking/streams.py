"""Standard output and error, with a say in what is written."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO


class EditedStream:
    """Passes all text through ``edit``. Once its reader is gone, it drops the text in silence."""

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
