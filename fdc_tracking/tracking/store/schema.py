"""Refusing a database of another MLflow version, which MLflow would migrate as it opens it."""

import shlex
from functools import cache
from pathlib import Path

import mlflow
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store import db_migrations
from mlflow.store.db.utils import create_sqlalchemy_engine

from fdc_tracking.errors import StoreError
from fdc_tracking.redaction import redact


def check_schema(uri: str, file: Path | None, *, create: bool) -> None:
    """Only reads. ``create`` allows a server's database that MLflow has yet to set up."""
    engine = create_sqlalchemy_engine(uri)
    try:
        with engine.connect() as connection:
            is_store = sqlalchemy.inspect(connection).has_table("runs")
            revisions = set(MigrationContext.configure(connection).get_current_heads())
    finally:
        engine.dispose()

    store, ours = file or redact(uri), f"MLflow {mlflow.__version__}"
    if not is_store:
        if file or not create:
            raise StoreError(f"the store {store} is not an MLflow database. Set tracking.uri.")
        return
    if revisions == set(_migrations().get_heads()):
        return
    if revisions <= {script.revision for script in _migrations().walk_revisions()}:
        backup = f"Copy it to {file.name}.backup" if file else "Make a backup of it"
        raise StoreError(
            f"the store {store} was made by a version older than this {ours}, and is left "
            f"untouched. Upgrading it locks that version out. {backup}, then run: "
            f"mlflow db upgrade {shlex.quote(redact(uri))}"
        )
    raise StoreError(
        f"the store {store} was made by a version newer than this {ours}, and is left untouched. "
        "Go back to a backup from before its 'mlflow db upgrade', or run: "
        "pip install --upgrade mlflow"
    )


@cache
def _migrations() -> ScriptDirectory:
    return ScriptDirectory(db_migrations.__path__[0])
