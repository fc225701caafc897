"""Where a run is to be: its store, its experiment, and the run itself if it is already there."""

import os
from dataclasses import dataclass
from pathlib import Path

import mlflow
from mlflow.utils import name_utils

from fdc_tracking.errors import ConfigError, StoreError
from fdc_tracking.tracking.contents import SCORER_TAG
from fdc_tracking.tracking.lookup import refuse_deleted
from fdc_tracking.tracking.resuming import ATTEMPT_TAG
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.store import Store, resolve_uri
from fdc_tracking.tracking.stored_run import NAME_TAG, PARENT_TAG

DEFAULT_EXPERIMENT = "fdc"
RUN_ID_VARIABLE = "MLFLOW_RUN_ID"
EXPERIMENT_ID_VARIABLE = "MLFLOW_EXPERIMENT_ID"  # mlflow.set_experiment sets it too
EXPERIMENT_NAME_VARIABLE = "MLFLOW_EXPERIMENT_NAME"


@dataclass(frozen=True)
class Destination:
    store: Store
    experiment_id: str
    parent_id: str | None = None
    adopted_id: str | None = None  # a run that `mlflow run` or the caller has already made
    given_name: str | None = None  # of the adopted run, where it is to stay
    borrowed: bool = False  # the adopted run is the caller's, to name and to end

    @classmethod
    def for_command(
        cls, folder: Path, *, uri: str | None, experiment: str | None, run_name: str | None
    ) -> "Destination":
        """The run that ``mlflow run`` has made, else a new one. ``folder`` is the launch folder."""
        store = Store(resolve_uri(uri, folder))
        run_id = os.environ.get(RUN_ID_VARIABLE)
        if not run_id:
            name = experiment or _experiment_of_command(store)
            return cls(store, store.experiment_id(name))
        run = store.get(run_id)
        if run is None:
            raise ConfigError(
                f"{RUN_ID_VARIABLE} names run {run_id}, which is not in {store}. Unset it; or, "
                "under mlflow run, choose the store with MLFLOW_TRACKING_URI, not tracking.uri."
            )
        refuse_deleted(store, run)
        if SCORER_TAG in run.tags:
            raise ConfigError(
                f"{RUN_ID_VARIABLE} names run {run_id}, which already holds results. Unset it."
            )
        kept = None if run_name or _is_made_up(run.name) else run.name
        return cls(store, run.experiment_id, adopted_id=run_id, given_name=kept)

    @classmethod
    def for_python(
        cls, folder: Path, *, uri: str | None = None, experiment: str | None = None
    ) -> "Destination":
        """The caller's active run, else a new one where MLflow's own functions would log."""
        if active := mlflow.active_run():
            return cls._borrow(Store(_current_uri(folder), create=False), active.info.run_id)
        # MLflow's own default lies in the working folder, which Hydra may have made for one job.
        chosen_uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        store = Store(resolve_uri(uri or chosen_uri, folder))
        if not experiment and (chosen := os.environ.get(EXPERIMENT_ID_VARIABLE)):
            # An id means something only in the store where it was chosen.
            home = _current_uri(folder)
            experiment = _name_of(store if home == store.uri else Store(home, create=False), chosen)
        name = experiment or os.environ.get(EXPERIMENT_NAME_VARIABLE) or DEFAULT_EXPERIMENT
        return cls(store, store.experiment_id(name))

    @classmethod
    def for_job(cls, uri: str, experiment_id: str, parent_id: str) -> "Destination":
        """A new child of a parent that another process may have opened."""
        return cls(Store(uri, create=False), experiment_id, parent_id)

    def for_children_of(self, parent_id: str) -> "Destination":
        return Destination(self.store, self.experiment_id, parent_id)

    @classmethod
    def _borrow(cls, store: Store, run_id: str) -> "Destination":
        run = store.get(run_id)
        if run is None:
            raise StoreError(
                f"the active run {run_id} is not in {store}. "
                "Call mlflow.set_tracking_uri before mlflow.start_run."
            )
        if SCORER_TAG in run.tags:
            raise StoreError(
                "this run already holds a curve, which another would overwrite. "
                "Log each inside its own mlflow.start_run(nested=True)."
            )
        return cls(store, run.experiment_id, adopted_id=run.id, given_name=run.name, borrowed=True)

    def start(self, name: str, attempt: str | None = None) -> RunWriter:
        """``attempt`` lets a later resume close the run, should this process be killed."""
        tags = {NAME_TAG: self.given_name or name} | ({ATTEMPT_TAG: attempt} if attempt else {})
        if self.adopted_id is None:
            parent = {PARENT_TAG: self.parent_id} if self.parent_id else {}
            return RunWriter.start(self.store, self.experiment_id, tags | parent)
        writer = RunWriter(self.store, self.adopted_id, self.experiment_id, self.borrowed)
        if not self.borrowed:
            writer.log_tags(tags)
        return writer


def _current_uri(folder: Path) -> str:
    return resolve_uri(mlflow.get_tracking_uri(), folder)


def _experiment_of_command(store: Store) -> str:
    name = os.environ.get(EXPERIMENT_NAME_VARIABLE)
    if not (chosen := os.environ.get(EXPERIMENT_ID_VARIABLE)):
        return name or DEFAULT_EXPERIMENT
    by_id = _name_of(store, chosen)
    if name and name != by_id:
        raise ConfigError(
            f"{EXPERIMENT_NAME_VARIABLE} names the experiment {name!r}, but "
            f"{EXPERIMENT_ID_VARIABLE} names {by_id!r}. Unset one, or set tracking.experiment."
        )
    return by_id


def _name_of(store: Store, experiment_id: str) -> str:
    name = store.experiment_name(experiment_id)
    if name is None:
        raise ConfigError(
            f"{EXPERIMENT_ID_VARIABLE} names experiment {experiment_id}, which is not in {store}. "
            "Unset it, or set tracking.experiment."
        )
    return name


def _is_made_up(name: str) -> bool:
    """Whether MLflow drew ``name``, as it does bold-hawk-12.

    A store does not record who named a run, so MLflow's own words are the only evidence. They are
    not public; should they move, every name counts as chosen and none is lost.
    """
    adjective, _, rest = name.partition("-")
    animal, _, number = rest.partition("-")
    return (
        adjective in getattr(name_utils, "_GENERATOR_PREDICATES", ())
        and animal in getattr(name_utils, "_GENERATOR_NOUNS", ())
        and number.isdecimal()
    )
