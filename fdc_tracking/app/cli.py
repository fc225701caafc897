"""The ``fdc`` command. Imports are late here, so that help and a typo are answered at once."""

import logging
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from functools import partial

from fdc_tracking import __version__
from fdc_tracking.app.console import warn
from fdc_tracking.app.signals import (
    INTERRUPTS,
    Reported,
    explain,
    if_stuck,
    is_resumable,
    signals_as_interrupts,
)
from fdc_tracking.app.usage import COMMANDS, usage
from fdc_tracking.redaction import learn_secrets, redact, secrets_unprinted


def main(argv: Sequence[str] | None = None, *, again: str | None = None) -> int:
    """Run the command, and return its exit code. ``again`` is how to resume it."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    learn_secrets({name: value for name, value in os.environ.items() if "MLFLOW" in name})
    go_on = partial(_how_to_go_on, arguments, again)
    with secrets_unprinted():
        try:
            with signals_as_interrupts(), if_stuck(lambda _: warn(f"Interrupted. {go_on()}")):
                _dispatch(arguments)
        except INTERRUPTS as interrupt:
            warn(f"Interrupted. {go_on()}")
            return 128 + getattr(interrupt, "number", signal.SIGINT)
        except BaseException as error:  # users' code may raise anything, SystemExit too
            if not isinstance(error, Reported):
                warn(f"error: {explain(error)}")
            if is_resumable(error) and go_on():
                warn(f"The finished work is saved. {go_on()}")
            return 1
    return 0


def _dispatch(arguments: list[str]) -> None:
    command = arguments[0] if arguments and arguments[0] in COMMANDS else None
    if {"-h", "--help"} & set(arguments):
        print(COMMANDS[command] if command else usage())
    elif "--version" in arguments:
        print(f"fdc-tracking {__version__}")
    elif command:
        configure_libraries()
        from fdc_tracking.app import commands

        getattr(commands, f"{command}_command")(arguments[1:])
    else:
        configure_libraries()
        from fdc_tracking.app.hydra.launch import launch

        launch(arguments)


def _how_to_go_on(arguments: list[str], again: str | None) -> str:
    if arguments and arguments[0] in COMMANDS:
        return ""
    kept = [redact(argument) for argument in arguments if not argument.startswith("resume=")]
    return f"To go on: {again or shlex.join(['fdc', *kept, 'resume=true'])}"


def configure_libraries() -> None:
    """Set the libraries up through the environment, before their import and for workers too."""
    for name, value in {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",  # rides out a restart of about ten seconds
        # Arrow's own allocator reserves a gigabyte, which counts against a cap such as ulimit -v.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }.items():
        os.environ.setdefault(name, value)
    for library in ("urllib3", "matplotlib", "distributed"):
        logging.getLogger(library).setLevel(logging.ERROR)
