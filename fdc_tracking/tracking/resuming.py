"""What ``resume=true`` does with the runs that are already in the store."""

from collections.abc import Iterable

from fdc_tracking.tracking.contents import SCORER_TAG
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.stored_run import StoredRun

ATTEMPT_TAG = "fdc.attempt"  # which process wrote the run
WORK_TAG = "fdc.work"  # the fingerprint of what it computes


def close_dead_runs(store: Store, dead_attempts: Iterable[str]) -> None:
    """Close the runs that these attempts, whose processes were killed, have left RUNNING."""
    dead = set(dead_attempts)
    for run in store.search("attributes.status = 'RUNNING'") if dead else ():
        if run.tags.get(ATTEMPT_TAG) in dead:
            writer = RunWriter(store, run.id, run.experiment_id)
            writer.abort("KILLED", "its process ended without closing it.")


def finished_run(store: Store, experiment_id: str, work: str) -> StoredRun | None:
    """The newest run that holds the results of ``work``."""
    condition = f"tags.`{WORK_TAG}` = '{work}' AND attributes.status = 'FINISHED'"
    # A caller may have finished their own run after the work in it failed.
    runs = [run for run in store.search(condition, experiment_id) if SCORER_TAG in run.tags]
    return runs[-1] if runs else None
