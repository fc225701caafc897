"""The entry point of ``MLproject``, which turns every ``-P`` into an override."""

import os
import sys

from fdc_tracking.app.cli import main

_OPTIONS = ("config-dir", "config-name", "config-path")


def as_arguments(pairs: list[str]) -> list[str]:
    """Return our arguments for MLflow's, which passes ``-P a.b=3`` as ``--a.b 3``."""
    arguments = []
    for flag, value in zip(pairs[::2], pairs[1::2], strict=True):
        key = flag.removeprefix("--")
        if key != "multirun" or value.lower() not in ("true", "false"):
            arguments.append(f"{flag if key in _OPTIONS else key}={value}")
        elif value.lower() == "true":
            arguments.append("--multirun")
    return arguments


if __name__ == "__main__":
    # MLflow starts us in the project, perhaps a temporary clone; users' paths are their folder's.
    os.chdir(sys.argv[1])
    again = "the same mlflow run, with -P resume=true"
    sys.exit(main(as_arguments(sys.argv[2:]), again=again))
