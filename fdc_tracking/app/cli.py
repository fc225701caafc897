"""The ``fdc`` command. Imports are late here, so that help and a typo are answered at once."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from fdc_tracking import __version__
from fdc_tracking.app.console import warn
from fdc_tracking.app.endings import Reported, explain, is_resumable
from fdc_tracking.app.processes import Terminated, quiet_libraries, sigterm_as_interrupt
from fdc_tracking.errors import FdcError


def main(
    argv: Sequence[str] | None = None, *, configs: Path | None = None, again: str | None = None
) -> int:
    """``configs`` replaces the installed config folder; ``again`` is how to resume this command."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if {"-h", "--help"} & set(arguments):
        from fdc_tracking.app.usage import usage

        print(usage())
        return 0
    if "--version" in arguments:
        print(f"fdc-tracking {__version__}")
        return 0

    comparing = arguments[:1] == ["compare"]
    kept = [argument for argument in arguments if not argument.startswith("resume=")]
    go_on = "" if comparing else f"To go on: {again or shlex.join(['fdc', *kept, 'resume=true'])}"
    try:
        with sigterm_as_interrupt():
            quiet_libraries()
            if comparing:
                from fdc_tracking.app.comparing import compare_command

                compare_command(arguments[1:])
            else:
                from fdc_tracking.app.launch import launch

                launch(arguments, configs)
    except KeyboardInterrupt as interrupt:
        warn(f"Interrupted. {go_on}")
        return 143 if isinstance(interrupt, Terminated) else 130
    except (FdcError, OSError, MemoryError) as error:
        if not isinstance(error, Reported):
            warn(f"error: {explain(error)}")
        if is_resumable(error) and go_on:
            warn(f"The finished work is saved. {go_on}")
        return 1
    return 0
