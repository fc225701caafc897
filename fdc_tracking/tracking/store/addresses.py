"""A store's URI, and the files that a URI stands for."""

import os
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlalchemy import URL, make_url

from fdc_tracking.errors import StoreError
from fdc_tracking.redaction import redact

SQLITE = "sqlite:///"
DEFAULT_FILE = "mlflow.db"
ARTIFACT_FOLDER = "mlartifacts"


def resolve_uri(uri: str | None, folder: Path) -> str:
    """``uri``, else the environment's, else the default; a relative file lies in ``folder``."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_FILE
    if "://" not in uri and uri.endswith((".db", ".sqlite")):
        uri = sqlite_uri(Path(uri))
    if file := database_file(uri):
        _, mark, options = uri.partition("?")
        return sqlite_uri(folder / file.expanduser()) + mark + options
    if urlsplit(uri).scheme in ("", "file") and uri != "databricks":
        raise StoreError(
            f"the store {redact(uri)!r} is neither a database nor a server. "
            "Use a form such as sqlite:///mlflow.db or http://127.0.0.1:5000."
        )
    return uri


def sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=os.path.normpath(file)).render_as_string()


def database_file(uri: str) -> Path | None:
    """The file that SQLAlchemy opens; None for a server."""
    return Path(make_url(uri).database or "") if uri.startswith(SQLITE) else None


def artifacts_beside(file: Path) -> str:
    """MLflow's own choice would be the working folder of whoever came first."""
    return (file.resolve().parent / ARTIFACT_FOLDER).as_uri()


def local_path(location: str) -> Path | None:
    """Where MLflow keeps the artifacts of ``location``; None unless that is a plain folder."""
    if location.startswith("file:///"):
        location = urlsplit(location).path
    elif not Path(location).is_absolute():
        return None
    return Path(url2pathname(location))
