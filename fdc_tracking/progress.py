"""What someone who waits is shown: a bar, how long it will take, and what would be quicker."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from statistics import fmean
from typing import Any, NamedTuple, Self

from rich import progress as bars
from rich.console import Console
from sklearn.pipeline import make_pipeline

from fdc_tracking.compute.estimators import refuse_oversized, role_of, steps_of
from fdc_tracking.compute.meter import now
from fdc_tracking.compute.problem.folds import Fold, Scheme
from fdc_tracking.compute.schedule import FEWEST_DRAWS, Schedule
from fdc_tracking.compute.shortcuts.catalogue import shortcut_for
from fdc_tracking.compute.sweeps import Dropping
from fdc_tracking.compute.workers import Workers
from fdc_tracking.data import Dataset
from fdc_tracking.default_model import for_many_rows, named_model, pick_decoder
from fdc_tracking.redaction import redact
from fdc_tracking.wording import counted

LONG_SECONDS = 60  # of a shorter wait, nothing is said
# An estimate is said once it rests on this much scoring, or else once this long has been waited.
MEASURED_SECONDS, PATIENT_SECONDS = 4, 8
REMINDER_SECONDS, REMINDER_SHARE = 30, 0.1  # both lie between two lines, where there is no bar
TRIAL_SECONDS = 0.5  # for which another model is timed
TRIAL_VALUES = 20_000_000  # of the features; past these it gets only some of the rows
SHORTEST_SECONDS = 5  # that any command takes
WORTHWHILE = 0.6  # of the wait; a change that leaves more is not offered
FEW_DRAWS, FEW_SHUFFLES = 5, 20


class Turn(NamedTuple):
    """A job's place among those of one command."""

    number: int = 0
    jobs: int = 1


@dataclass
class Whole:
    """What this process knows of all the jobs of a command."""

    at_once: int = 1
    began: float = field(default_factory=now)
    job_seconds: list[float] = field(default_factory=list)  # of those that were computed
    recording: float = 0.0  # the seconds that the last of them took beyond its estimate
    share: float = 0.0
    moved_at: float = field(default_factory=now)
    said: tuple[float, float] | None = None  # the time and the share at the last line
    offered: set[str] = field(default_factory=set)


class Display:
    """One job's bar and lines. A ``fleeting`` bar is for terminals, and leaves no trace."""

    def __init__(
        self,
        label: str,
        say: Callable[[str], object],
        turn: Turn | None = None,
        whole: Whole | None = None,
        *,
        fleeting: bool = False,
    ) -> None:
        self._say, self._turn, self._whole = say, turn or Turn(), whole or Whole()
        self._began, self._has_said, self._fleeting = now(), False, fleeting
        self._inherited = 0.0  # the seconds that resuming saves
        self._due: float | None = None  # when its curve should be whole, if it computes one
        self._job = f"Job {self._turn.number + 1} of {self._turn.jobs}"
        self._label = redact(f"{self._job}: {label}" if self._turn.jobs > 1 else label)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        # A notebook redraws a line as a terminal does. rich's own way there needs ipywidgets.
        in_notebook = Console().is_jupyter and not self._fleeting
        terminal = Console(
            stderr=True, force_jupyter=False, force_terminal=in_notebook or None, soft_wrap=True
        )
        self._has_bar = terminal.is_interactive and self._whole.at_once == 1
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.fields[left]}"),
            console=terminal,
            transient=self._fleeting,
            redirect_stdout=False,
            get_time=now,
        )
        self._task = self._bar.add_task(self._label, total=None, left="")
        self._bar.tasks[0].start_time = self._whole.began
        if seconds := self._whole.job_seconds:
            self._show(fmean(seconds))
        if self._has_bar or not self._fleeting:
            self._stack.enter_context(self._bar)
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        with self._stack:
            if kind is not None:
                return
            if self._due is not None:
                self._whole.recording = max(0, now() - self._due)
                self._whole.job_seconds.append(now() - self._began + self._inherited)
            if self._turn.number + 1 == self._turn.jobs:
                self._bar.update(self._task, total=1, completed=1, left="")
            elif self._whole.job_seconds:
                left = self._show(0, is_over=True)
                if now() - self._whole.began >= MEASURED_SECONDS:
                    self._remind(left, "is done")

    def watch(self, schedule: Schedule, dataset: Dataset, *, in_python: bool = False) -> None:
        """Move the bar, and say how long it will take once that is known to be long."""
        meter, own = schedule.meter, schedule.left
        if schedule.is_scoring and not schedule.study.max_minutes:
            self._inherited = meter.pace * float(meter.costs @ meter.inherited) / meter.n_workers
        self._due = now() + own
        left, total = self._show(own + self._whole.recording), schedule.spent + own
        if meter.measured < MEASURED_SECONDS and schedule.spent < PATIENT_SECONDS:
            return
        if self._has_said or total <= LONG_SECONDS or own < LONG_SECONDS / 2:
            self._remind(left)
            return
        self._has_said, self._whole.said = True, (now(), self._whole.share)
        if self._turn.jobs == 1:
            self._say(f"This will take about {duration(total)}.")
        else:
            self._say(f"{self._job} will take about {duration(total)}. {_all_done(left)}")
        if schedule.is_scoring and (change := quickest_change(schedule, dataset, total)):
            typed = change.in_python if in_python else change.typed
            if typed not in self._whole.offered:
                self._whole.offered.add(typed)
                seconds = max(change.seconds, SHORTEST_SECONDS)
                self._say(f"With {typed} it would take about {duration(seconds)}.")

    def _show(self, own: float, *, is_over: bool = False) -> float:
        """Move the bar, given the seconds left of this job. Return those left of all."""
        whole, (number, jobs) = self._whole, self._turn
        is_known = not is_over and self._due is not None
        this = [now() - self._began + own + self._inherited] if is_known else []
        left = own + fmean(whole.job_seconds + this) * ((jobs - number - 1) // whole.at_once)
        # Of what was left, the part that has passed. So it never runs back if the estimate grows.
        passed, whole.moved_at = now() - whole.moved_at, now()
        whole.share += (1 - whole.share) * passed / (passed + left or 1)
        text = f"{timedelta(seconds=math.ceil(left))} left"
        self._bar.update(self._task, total=1, completed=min(whole.share, 0.99), left=text)
        return left

    def _remind(self, left: float, state: str = "is running") -> None:
        """Say what is left of a long wait: once, and now and then where no bar shows it."""
        whole = self._whole
        if whole.said is None:
            is_due = self._turn.jobs > 1 and now() - whole.began + left > LONG_SECONDS
        else:
            seconds, share = now() - whole.said[0], whole.share - whole.said[1]
            is_due = not self._has_bar and seconds >= REMINDER_SECONDS and share >= REMINDER_SHARE
        if not is_due or left < 1:
            return
        whole.said = now(), whole.share
        if self._turn.jobs == 1:
            self._say(f"{whole.share:.0%} done, with about {duration(left)} left.")
        else:
            self._say(f"{self._job} {state}. {_all_done(left)}")


def _all_done(seconds: float) -> str:
    return f"All will be done in about {duration(seconds)}."


def duration(seconds: float) -> str:
    """Return a time in the largest unit of which it has about two."""
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    unit, length = next((each for each in units if seconds >= 1.75 * each[1]), ("seconds", 1))
    count = max(1, round(seconds / length))
    return counted(count if count < 20 else 5 * round(count / 5), unit)


class Change(NamedTuple):
    """A setting, and how long the run would take with it."""

    key: str
    value: Any
    seconds: float

    @property
    def typed(self) -> str:
        return f"{self.key}={str(self.value).lower()}"

    @property
    def in_python(self) -> str:
        group, _, name = self.key.removesuffix(".folds").rpartition(".")
        return f"the {group}'s {name}={self.value!r}" if group else f"{name}={self.value!r}"


def quickest_change(schedule: Schedule, dataset: Dataset, total: float) -> Change | None:
    """Return the change that would save most. Two folds come last, as they train on less."""
    changes = [*_less_work(schedule)]
    with suppress(Exception):  # whatever keeps it from serving, it is then not offered
        changes += _with_a_shortcut(schedule, dataset)
    changes.sort(key=lambda change: change.seconds)
    if getattr(schedule.study.problem.cv or Scheme(), "name", None) == "auto":
        changes.append(Change("cv.folds", 2, schedule.afresh(0.8 * (schedule.meter.folds < 2))))
    return next((change for change in changes if change.seconds < WORTHWHILE * total), None)


def _less_work(schedule: Schedule) -> Iterator[Change]:
    plan, chance, draws = schedule.study.plan, schedule.study.chance, schedule.meter.draws
    if plan.has_draws and not schedule.study.max_minutes:
        few = FEW_DRAWS if plan.draws >= 2 * FEW_DRAWS else FEWEST_DRAWS - 1
        yield Change("sweep.draws", few, schedule.afresh((draws < few) | (draws >= plan.draws)))
    if chance:
        count = 2 * FEW_SHUFFLES + 1 if chance.shifts else FEW_SHUFFLES
        yield Change("chance.draws", FEW_SHUFFLES, schedule.afresh(draws < plan.draws + count))
    if saving := plan.saving:
        yield Change(f"sweep.{saving.argument}", saving.value, schedule.afresh(saving.share))


class _Timed(BaseException):
    """The end of a trial, which no handler of errors may catch."""


def _with_a_shortcut(schedule: Schedule, dataset: Dataset) -> list[Change]:
    """Return the way to a shortcut, timed on its first tasks. Raise if none serves."""
    study = schedule.study
    problem, model = study.problem, study.problem.estimator
    setting: tuple[str, Any] = ("shortcuts", True)
    if study.shortcuts:
        name = pick_decoder(dataset, problem.cv).decoder
        if name == study.evaluator.name:
            name = for_many_rows(name)
        _, usual, _ = named_model(
            name, dataset, Dropping(), cv=problem.cv, scoring=None, holdout=None, seed=0
        )
        if study.plan.varies == "parameter" or role_of(usual) != problem.role:
            return []
        model, setting = make_pipeline(*steps_of(model)[:-1], *steps_of(usual)), ("estimator", name)
        refuse_oversized(model, *study.plan.largest_fit(has_final_model=False))
    stride = math.ceil(problem.X.size / TRIAL_VALUES)
    folds = tuple(Fold(train[::stride], valid[::stride]) for train, valid in problem.folds)
    plan = study.plan.on(replace(problem, estimator=model, folds=folds))
    if (shortcut := shortcut_for(plan)).name == study.evaluator.name:
        return []

    def stop_once_timed(trial: Schedule) -> None:
        trial.meter.n_workers = schedule.meter.n_workers
        if trial.meter.measured >= TRIAL_SECONDS:
            raise _Timed

    study = replace(study, plan=plan, evaluator=shortcut, max_minutes=None)
    trial = Schedule(study, Workers(n_jobs=1), watch=stop_once_timed)
    with suppress(_Timed):
        trial.scores(study)
    return [Change(*setting, max(trial.spent, stride * trial.afresh()))]
