"""Finding a run by its id or its name, without reading the others."""

import re
from itertools import islice

from fdc_tracking.errors import StoreError, did_you_mean
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.stored_run import StoredRun

MOST_IDS_LISTED = 5
NEWEST_SUGGESTED = 25


def find_run(store: Store, id_or_name: str) -> StoredRun:
    """Return the run, or refuse a deleted one. Of namesakes, those that finished come first."""
    if re.fullmatch(r"[0-9a-f]{32}", id_or_name) and (run := store.get(id_or_name)):
        refuse_deleted(store, run)
        return run
    name, experiments = id_or_name, store.experiment_ids()

    def newest_named(condition: str) -> list[StoredRun]:
        runs = store.newest(condition, experiments, at_a_time=MOST_IDS_LISTED + 1)
        return list(islice((run for run in runs if run.name == name), MOST_IDS_LISTED + 1))

    condition = _name_filter(name)
    named = newest_named(f"{condition} AND attributes.status = 'FINISHED'")
    named = named or newest_named(condition)
    if not named:
        for run in store.newest(condition, store.experiment_ids(deleted=True), 100, deleted=True):
            if run.name == name:
                refuse_deleted(store, run)
        newest = islice(store.newest("", experiments, NEWEST_SUGGESTED), NEWEST_SUGGESTED)
        names = dict.fromkeys(run.name for run in newest)
        raise StoreError(f"{store} has no run {name!r}. {did_you_mean(name, names)}")
    if len(named) > 1:
        count = len(named) if len(named) <= MOST_IDS_LISTED else f"more than {MOST_IDS_LISTED}"
        ids = ", ".join(run.id for run in named[:MOST_IDS_LISTED])
        raise StoreError(f"{count} runs are named {name!r}. Give an id; the newest first: {ids}.")
    return named[0]


def refuse_deleted(store: Store, run: StoredRun) -> None:
    """Refuse a run that was deleted, by itself or with its experiment."""
    with store.explained():
        experiment = store.client.get_experiment(run.experiment_id)
    if experiment.lifecycle_stage == "deleted":
        raise StoreError(
            f"That run was deleted, with its experiment {experiment.name!r}. To get {run.name!r} "
            f"back, run: mlflow experiments restore --experiment-id {run.experiment_id}"
        )
    if run.deleted:
        raise StoreError(
            f"That run was deleted. To get {run.name!r} back, run: "
            f"mlflow runs restore --run-id {run.id}"
        )


def _name_filter(name: str) -> str:
    """Matches ``name``, and perhaps a few others.

    MLflow's filters have no escapes, so a wildcard stands in for each character that would end
    the quotes or change their meaning.
    """
    quote = min("'\"", key=name.count)
    if quote not in name and "\\" not in name:
        return f"attributes.run_name = {quote}{name}{quote}"
    pattern = re.sub(rf"[{quote}\\%\[]", "_", name)
    return f"attributes.run_name LIKE {quote}{pattern}{quote}"
