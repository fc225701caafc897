"""A parent run and the runs of its jobs, and their order.

The UI sorts by one key alone, and in a tie puts the newer run first. With this key on every run, a
view of any of them is in order of their best scores.
"""

import hashlib
import re
import struct
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from fdc_tracking.analysis.comparison import chart_of, merit
from fdc_tracking.curve import Curve
from fdc_tracking.errors import StoreError
from fdc_tracking.tracking.runs import SCORER_TAG, Ending, RunWriter
from fdc_tracking.tracking.store import PARENT_TAG, Store, StoredRun, find_run

UNMET_TAG = "fdc.unmet"  # why a run fails ``require_goal``
BY_TAG = "fdc.by"  # on a parent whose children are pooled: what tells them apart
LEADER_TAG = "fdc.leader"  # on whatever holds a comparison
COMMAND_TAG = "fdc.command"  # on a parent or a comparison, which has no config to tell it
# On a parent, each followed by a run's id.
REUSED_TAG = "fdc.reused."  # the value is the job's name
FAILED_TAG = "fdc.failed."  # the value is the cause

ORDER_TAG = "fdc.ranking"
_SIGN, _ALL_BITS = 1 << 63, (1 << 64) - 1


def children_filter(parent_id: str) -> str:
    return f"tags.`{PARENT_TAG}` = '{parent_id}'"


def jobs_of(store: Store, parent_id: str) -> list[StoredRun]:
    """Return a parent's children, then the runs that it reused, each under its job's name."""
    parent = store.get(parent_id)
    if parent is None:
        return []
    jobs = {run.id: run for run in store.search(children_filter(parent.id), parent.experiment_id)}
    for key, name in parent.tags.items():
        run = store.get(key.removeprefix(REUSED_TAG)) if key.startswith(REUSED_TAG) else None
        if run and not run.deleted:
            jobs[run.id] = replace(run, name=name)
    return list(jobs.values())


def runs_meant(store: Store, id_or_name: str) -> list[StoredRun]:
    """Return the run itself or, for a parent, its finished jobs."""
    run = find_run(store, id_or_name)
    return [run] if _named_by(run) else compared_runs(store, run) or [run]


def latest_result(store: Store) -> StoredRun | None:
    """Return the newest run with results, or the outermost parent that has concluded from it."""
    with_results = f"tags.`{SCORER_TAG}` LIKE '%'"
    run = next(store.newest(with_results, store.experiment_ids(), at_a_time=1), None)
    while run and run.parent_id:
        parent = store.get(run.parent_id)
        if parent is None or parent.deleted or SCORER_TAG not in parent.tags:
            break
        run = parent
    return run


def compared_runs(store: Store, run: StoredRun) -> list[StoredRun]:
    """Return a parent's finished jobs, or the runs that a comparison names, but none deleted."""
    runs = [job for job in jobs_of(store, run.id) if job.finished]
    runs += [found for found in map(store.get, _named_by(run)) if found and not found.deleted]
    if not runs and run.tags.keys() & {LEADER_TAG, BY_TAG}:
        raise StoreError(
            f"every run that {run.name!r} stands for was deleted. Restore them in the UI, where "
            "they are listed under State: Deleted."
        )
    return runs


def failed_jobs(store: Store, run: StoredRun) -> list[StoredRun]:
    """Return a parent's jobs that did not finish, or those that a comparison had to leave out."""
    noted = (key.removeprefix(FAILED_TAG) for key in run.tags if key.startswith(FAILED_TAG))
    jobs = {job.id: job for job in [*jobs_of(store, run.id), *map(store.get, noted)] if job}
    return [job for job in jobs.values() if not (job.finished or job.deleted)]


def _named_by(run: StoredRun) -> list[str]:
    """Return the ids of the runs that ``fdc compare`` was given, if it made this run."""
    return re.findall(r"[0-9a-f]{32}", run.params.get("runs", "")) if LEADER_TAG in run.tags else []


def with_unique_labels(runs: Sequence[StoredRun]) -> dict[str, StoredRun]:
    counts = Counter(run.name for run in runs)
    return {run.name if counts[run.name] == 1 else f"{run.name} {run.id[:6]}": run for run in runs}


def close_children(parent: RunWriter, status: Ending, cause: str) -> None:
    """End those that are still RUNNING, once their processes are gone."""
    running = f"{children_filter(parent.id)} AND attributes.status = 'RUNNING'"
    for run in parent.store.search(running, parent.experiment_id):
        child = RunWriter(parent.store, run.id, run.experiment_id)
        close_children(child, status, cause)
        child.abort(status, cause)


def log_failures(parent: RunWriter, failed: Iterable[StoredRun]) -> None:
    parent.log_tags({FAILED_TAG + run.id: run.error for run in failed})


def hand_to_parent(store: Store, parent_id: str, run: StoredRun, name: str) -> None:
    """Count a finished run among a parent's jobs. One whose own parent never finished moves."""
    RunWriter(store, parent_id, run.experiment_id).log_tags({REUSED_TAG + run.id: name})
    former = store.get(run.parent_id) if run.parent_id else None
    if former and not former.finished:
        if not former.deleted:  # it still stands for this job in a comparison
            kept = {REUSED_TAG + run.id: run.name}
            RunWriter(store, former.id, former.experiment_id).log_tags(kept)
        RunWriter(store, run.id, run.experiment_id).log_tags({PARENT_TAG: parent_id})


def order_key(curve: Curve) -> str:
    """Return a key that is greater for the better of two curves, and for the earlier of equals."""
    chart = int(hashlib.sha256(repr(chart_of(curve)).encode()).hexdigest()[:8], 16)
    held_out, *scores = merit(curve)
    numbers = [*map(_in_order, scores), _ALL_BITS - time.time_ns()]
    # Digits alone, which every database collates alike.
    return f"{chart:010}{held_out:d}" + "".join(f"{number:020}" for number in numbers)


def in_ranking_order(runs: Sequence[StoredRun]) -> bool:
    """Return whether sorting by ``order_key`` keeps the order of the runs of each chart."""
    keys = [run.tags.get(ORDER_TAG, "") for run in runs]
    return all(
        one and other and (one > other or one[:10] != other[:10]) for one, other in pairwise(keys)
    )


def earlier_first(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Sort runs by when they were recorded, which is how a ranking orders equals."""
    return sorted(runs, key=lambda run: run.tags.get(ORDER_TAG, "~")[-20:], reverse=True)


def _in_order(score: float) -> int:
    """Return a whole number that grows with ``score``."""
    bits = int.from_bytes(struct.pack(">d", score + 0.0))  # -0.0 becomes 0.0
    return bits ^ (_ALL_BITS if bits & _SIGN else _SIGN)
