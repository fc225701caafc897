"""The outage curve of a model that is already deployed, for ``mlflow.models.evaluate``."""
