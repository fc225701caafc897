"""What ``resume=true`` does with the runs that are already in the store."""

from fdc_tracking.app.journal import Journal
from fdc_tracking.app.recording import ATTEMPT_TAG, Destination
from fdc_tracking.tracking.runs import PARENT_TAG, RunWriter
from fdc_tracking.tracking.store import Run, Store

WORK_TAG = "fdc.work"
REUSED_TAG = "fdc.reused."  # on a parent, followed by a run's id; the value is the job's name


def close_dead_runs(store: Store, journal: Journal) -> None:
    """Close the runs that commands killed in this folder have left RUNNING."""
    dead = set(journal.dead_attempts())
    for run in store.search("attributes.status = 'RUNNING'") if dead else ():
        if run.data.tags.get(ATTEMPT_TAG) in dead:
            writer = RunWriter(store, run.info.run_id, run.info.experiment_id)
            writer.abort("KILLED", "its process ended without closing it.")


def finished_run(destination: Destination, work: str) -> Run | None:
    condition = f"tags.`{WORK_TAG}` = '{work}' AND attributes.status = 'FINISHED'"
    runs = destination.store.search(condition, destination.experiment_id)
    return runs[-1] if runs else None


def hand_to_parent(destination: Destination, run_id: str, name: str) -> None:
    """Have the new parent compare a finished run. It takes over those of an unfinished parent."""
    store, parent_id = destination.store, destination.parent_id
    if parent_id is None:
        return
    RunWriter(store, parent_id, destination.experiment_id).log_tags({REUSED_TAG + run_id: name})
    run = store.get(run_id)
    former = run and PARENT_TAG in run.data.tags and store.get(run.data.tags[PARENT_TAG])
    if former and former.info.status != "FINISHED":
        RunWriter(store, run_id, destination.experiment_id).log_tags({PARENT_TAG: parent_id})
