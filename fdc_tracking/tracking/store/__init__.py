"""Finding, creating and reaching an MLflow store."""

from fdc_tracking.tracking.store.addresses import DEFAULT_FILE, resolve_uri
from fdc_tracking.tracking.store.client import Store
from fdc_tracking.tracking.store.connections import impatient

__all__ = ["DEFAULT_FILE", "Store", "impatient", "resolve_uri"]
