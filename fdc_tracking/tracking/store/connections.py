"""How connections are made. MLflow takes these settings from the environment alone."""

import logging
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from urllib.parse import urlsplit

from fdc_tracking.environment import environment

REACH_SECONDS = 5
DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def impatient() -> AbstractContextManager[None]:
    """One short try for each call to a server, where MLflow would retry for four minutes."""
    return environment(
        {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": str(REACH_SECONDS)}
    )


@contextmanager
def unpooled() -> Iterator[None]:
    """A database first opened in here is closed after each call.

    MLflow would hold it open for good. Windows could then not rename it, and elsewhere the
    connection would follow the file when its folder is moved.
    """
    settings = {
        "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
        "MLFLOW_SQLALCHEMYSTORE_POOL_SIZE": None,
        "MLFLOW_SQLALCHEMYSTORE_MAX_OVERFLOW": None,
    }
    with unlogged("pool options"), environment(settings):
        yield


@contextmanager
def unlogged(words: str) -> Iterator[None]:
    """Drop what MLflow logs about its database, where that holds ``words``."""

    def is_news(record: logging.LogRecord) -> bool:
        return words not in record.getMessage()

    logger = logging.getLogger("mlflow.store.db.utils")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)


def dialect(uri: str) -> str:
    return urlsplit(uri).scheme.partition("+")[0]


def knock(uri: str) -> None:
    """Fail at once where a database server is down, which its driver may try for minutes."""
    parts = urlsplit(uri)
    if dialect(uri) in DATABASE_PORTS and parts.hostname:
        address = (parts.hostname, parts.port or DATABASE_PORTS[dialect(uri)])
        socket.create_connection(address, REACH_SECONDS).close()
