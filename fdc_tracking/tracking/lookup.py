"""Finding a run by its id or its name."""

import re

from fdc_tracking.errors import StoreError, did_you_mean
from fdc_tracking.tracking.store import Store
from fdc_tracking.tracking.stored_run import StoredRun


def find_run(store: Store, id_or_name: str) -> StoredRun:
    if re.fullmatch(r"[0-9a-f]{32}", id_or_name) and (run := store.get(id_or_name)):
        return run
    # Names are matched here: MLflow's query language has no way to quote every one.
    runs = store.search()
    named = [run for run in runs if run.name == id_or_name]
    named = [run for run in named if run.finished] or named
    if not named:
        names = dict.fromkeys(run.name for run in reversed(runs))
        raise StoreError(f"{store} has no run {id_or_name!r}. {did_you_mean(id_or_name, names)}")
    if len(named) > 1:
        newest = ", ".join(run.id for run in named[::-1][:5])
        raise StoreError(
            f"{len(named)} runs are named {id_or_name!r}. Give an id; the newest first: {newest}."
        )
    return named[0]
