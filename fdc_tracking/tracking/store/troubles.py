"""What MLflow, SQLite and servers say, and what that means for the user."""

from fdc_tracking.errors import DISK_FULL, cause_of
from fdc_tracking.redaction import redact

_CREDENTIALS = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
# The first that fits is taken, so the particular stands before the general.
_TROUBLES = {
    ("Invalid Host header",): (
        "rejects the host name in this address. Use a name that it knows, or add this one to the "
        "server's --allowed-hosts."
    ),
    ("error code 401", "401 Client Error", "UNAUTHENTICATED"): (
        f"wants other credentials. Check {_CREDENTIALS}, or MLFLOW_TRACKING_TOKEN."
    ),
    ("error code 403", "403 Client Error", "PERMISSION_DENIED"): (
        "denies this user permission. Ask its administrator for access to the experiment, or set "
        "tracking.experiment to one of your own."
    ),
    ("error code 404", "not in a valid JSON format"): (
        "answers, but not as an MLflow server. Check the port and the path in tracking.uri."
    ),
    ("CERTIFICATE_VERIFY_FAILED",): (
        "has a certificate that is not trusted here. Name the one that signed it in "
        "MLFLOW_TRACKING_SERVER_CERT_PATH."
    ),
    ("SSLError",): "does not complete a TLS handshake. Check whether its address is http://.",
    (
        "error code 429",
        "too many 429",
    ): "turns away so many requests. Try again later, with fewer jobs.",
    ("error code 500", "too many 500"): "answers with an error of its own. See the server's log.",
    ("error code 502", "error code 503", "error code 504", "too many 50"): (
        "answers that it is unavailable. Try again later, or see the server's log."
    ),
    ("disk is full", "No space left", "Disk quota exceeded"): f"cannot be written: {DISK_FULL}",
    ("readonly database", "unable to open database", "Permission denied", "Read-only file"): (
        "cannot be written: it or its folder is read-only. Set tracking.uri to another store."
    ),
    ("file is not a database", "image is malformed"): (
        "is not an MLflow database. Set tracking.uri."
    ),
    ("Max retries exceeded", "timeout exception", "Connection aborted", "Connection refused"): (
        "cannot be reached. Start the server, or set tracking.uri to another store."
    ),
}


def meaning_of(error: Exception) -> str:
    """The rest of a sentence that starts with the store's name."""
    cause = redact(cause_of(error))
    for signs, meaning in _TROUBLES.items():
        if any(sign in cause for sign in signs):
            return meaning
    return f"failed. {cause[:400]}"
