"""The ``fdc`` command. Imports are late here, so that help and a typo are answered at once."""

import logging
import os
import shlex
import signal
import sys
import textwrap
from collections.abc import Sequence
from functools import partial

from fdc_tracking import __version__
from fdc_tracking.app.console import warn
from fdc_tracking.app.signals import (
    INTERRUPTS,
    GoalMissed,
    Reported,
    explain,
    if_stuck,
    is_resumable,
    signals_as_interrupts,
)
from fdc_tracking.choices import choices, groups
from fdc_tracking.redaction import learn_secrets, redact, secrets_unprinted

_USAGE = """\
How many features does a model need, and what would more buy? Results go to MLflow.

usage: fdc [-m] [--config-dir FOLDER] [KEY=VALUE ...]
       fdc compare RUN RUN... [goal=SCORE] [tracking.uri=URI]
       fdc report RUN [goal=SCORE] [plot.style=paper] [out=FOLDER]
       fdc ui [RUN] [port=5000] [tracking.uri=URI]

Examples:
  fdc                                     a dropping curve of the digits
  fdc dataset=file dataset.path=trials.csv dataset.target=object estimator=svc
  fdc sweep=validation estimator=svc sweep.param=C 'sweep.grid=[0.1,1,10]'
  fdc dataset=wine sweep=forward          which features to keep
  fdc -m estimator=lda,gaussian_nb,knn    one parent run, a child each
  fdc experiment=digits_grid_search       a preset
  fdc compare RUN_ID RUN_ID               overlay, rank and test finished runs
  fdc ui                                  start MLflow's UI, and link to the latest result

Choices (the first is the default):
{choices}

Common keys:
  dataset.features, .exclude    column names or globs: 'dataset.features=[u*]'
  dataset.groups, .units        rows that stay together; columns that drop together
  dataset.window, .bin, .align  of a recording: '[from,to]'; a bin's length; time zero
  dataset.rate, .events         of raw samples, in Hz; a file of trials for a recording
  dataset.measures, .bands      of a window of samples: '[mean,log_std]'; '[[8,13],[13,30]]'
  dataset.where.NAME            keep trials, units or files by a value, or by '{{min:25}}'
  dataset.lags, .circular       previous rows to add; degrees or radians, for an angle
  dataset.combine, .noun        several files as rows or pseudo; your word for features
  by                            file, or a column: a run for each value, and their mean
  chance, chance.draws          shuffle the target, for a band of chance scores; 100
  estimator.NAME                any constructor parameter: estimator.C=10
  estimator._target_            any other class: sklearn.ensemble.ExtraTreesClassifier
  cv._target_, sweep._target_   your own; likewise for dataset and preprocess
  sweep.sizes, sweep.draws      auto, all, or counts or fractions; 20
  cv.folds, scoring, goal       5; the estimator's own score; the score to reach
  scoring=recall_at_fpr         recall at no more false alarms than max_fpr, by default 0.05
  require_goal=true             exit with code 3 if the goal is missed or chance is not beaten
  cv.column, cv.train_share     for across: the condition; the share of rows to train on
  sweep.width, sweep.step       for time: a window's length, and how far it moves
  sweep.failed_value            for outage: what a failed feature reads; its training mean
  sweep.fixed, sweep.costs      for forward: names that are in every set; their prices
  select                        the point to name, test and save: auto, best or a size
  holdout.size, holdout.path    rows, or a second file, to test that point on
  plot.style=paper              a figure for print
  refit=true                    log the final model
  seed, n_jobs, resume=true     0; all cores; go on after an interruption
  max_minutes                   stop at a whole draw once this time is spent
  tracking.uri, .experiment     mlflow.db in this folder; fdc

Options:
  -m, --multirun                run every mix of the comma-separated values
  --config-dir FOLDER           add your own configs to the groups
  --config-path FOLDER          rerun the config.yaml in FOLDER
  --cfg job                     print the whole config, with every key, and stop
  -sc install=bash              print the script that makes Tab complete keys and choices
  --hydra-help, --version"""

# Each takes the words after its name. Any other command line is Hydra's.
COMMANDS = {
    "compare": """\
Overlay, rank and test finished runs, in a new run.

usage: fdc compare RUN RUN... [KEY=VALUE ...]

A RUN is an id or a name. That of a multirun stands for its jobs.

  goal                          one score for all to reach
  plot.style, .title, .logx     screen or paper; the title; a log axis
  plot.train=true               draw the training scores too
  tracking.uri, .experiment     mlflow.db in this folder; fdc
  tracking.run_name             the name of the new run""",
    "report": """\
Answer again from a stored run, with no fitting and no change to the store.

usage: fdc report RUN [KEY=VALUE ...]

A RUN is an id or a name. Keys that you leave out are as the run had them.

  goal, select                  the score to reach; the point to describe
  plot.style, .title, .logx     screen or paper; the title; a log axis
  plot.train=true               draw the training scores too
  dataset.noun                  your word for features
  out                           the folder to write; a new one under outputs/
  tracking.uri                  mlflow.db in this folder""",
    "ui": """\
Start MLflow's UI for this machine alone, and link to a result in it.

usage: fdc ui [RUN] [KEY=VALUE ...]

A RUN is an id or a name. By default it is the latest result.

  port                          5000
  tracking.uri                  mlflow.db in this folder""",
}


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
        except GoalMissed as missed:
            warn(str(missed))
            return GoalMissed.EXIT_CODE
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


def usage() -> str:
    lines = []
    for group, default in groups().items():
        listed = ", ".join(sorted(choices(group), key=lambda name: name != default))
        lead = f"  {group}=".ljust(15)
        lines.append(textwrap.fill(listed, 88, initial_indent=lead, subsequent_indent=" " * 15))
    return _USAGE.format(choices="\n".join(lines))
