"""Keeping MLflow's autologging from making a run of every fit."""

import sys
from contextlib import AbstractContextManager, nullcontext


def autologging_paused() -> AbstractContextManager[None]:
    # Looked up, not imported: without MLflow in the process, there is nothing to pause.
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()
