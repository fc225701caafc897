"""How a multirun's parent is opened, and how its jobs learn of it."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

VARIABLE = "FDC_MULTIRUN"  # the environment reaches the jobs of every launcher


@dataclass(frozen=True)
class Multirun:
    uri: str
    experiment_id: str
    parent_id: str
    run_name: str | None
    swept_keys: list[str]
    jobs_at_once: int

    def environment(self) -> dict[str, str]:
        return {VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def current(cls) -> "Multirun | None":
        return cls(**json.loads(os.environ[VARIABLE])) if VARIABLE in os.environ else None


class _Escape(BaseException):
    """Carries an error out of a callback, where Hydra would only warn of it."""


_stacks: list[ExitStack] = []


@contextmanager
def multirun_if_any() -> Iterator[None]:
    """Closes the parent, which Hydra would leave open as soon as one job fails."""
    with ExitStack() as stack:
        _stacks.append(stack)
        try:
            yield
        except _Escape as escape:
            raise escape.args[0] from None
        finally:
            _stacks.pop()


class OpenParent(Callback):
    """Only Hydra knows whether a command is a multirun, since a preset can make it one."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            from fdc_tracking.app.parent import parent_run

            _stacks[-1].enter_context(parent_run(config))
        except Exception as error:
            raise _Escape(error) from None
