"""``fdc ui``: MLflow's UI for a store, and the link to a result in it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fdc_tracking.app.compare import charted_curve
from fdc_tracking.app.console import Console
from fdc_tracking.app.signals import INTERRUPTS
from fdc_tracking.errors import ConfigError, FdcError, did_you_mean
from fdc_tracking.redaction import learn_secrets
from fdc_tracking.tracking.connections import resolve_uri
from fdc_tracking.tracking.curves import read_curve
from fdc_tracking.tracking.families import ORDER_TAG, compared_runs, latest_result
from fdc_tracking.tracking.runs import RunWriter
from fdc_tracking.tracking.server import serving
from fdc_tracking.tracking.store import Store, StoredRun, find_run
from fdc_tracking.tracking.views import (
    HOST,
    PORT,
    has_view,
    run_link,
    save_view,
    server_of,
    view_link,
)

_KEYS = ("port", "tracking.uri")
MOST_CURVES_READ = 20


def ui_command(words: Sequence[str]) -> None:
    wanted, uri, port = _read(words)
    learn_secrets(uri)
    store, console = Store(resolve_uri(uri, Path.cwd()), create=False), Console()
    run = find_run(store, wanted) if wanted else latest_result(store)
    address = server_of(store) or f"http://{HOST}:{port}"
    lines = [f"Run:  {run.name}"] if run else []
    lines.append(f"UI:   {_link(store, run, address) if run else address}")
    if server_of(store):
        console.result("\n".join(lines))
        return
    with suppress(*INTERRUPTS), serving(store, port) as wait:
        console.result("\n".join(lines))
        console.say(f"Showing {store}. Press Ctrl-C to stop.")
        wait()


def _link(store: Store, run: StoredRun, address: str) -> str:
    """Return the link to the run's view, or to its own page if there is nothing to chart."""
    writer = RunWriter(store, run.id, run.experiment_id)
    try:
        shown = compared_runs(store, run)
        if not has_view(writer):
            _save_again(writer, run, shown)
    except FdcError:
        return run_link(writer, address)
    return view_link(writer, address)


def _save_again(writer: RunWriter, run: StoredRun, shown: list[StoredRun]) -> None:
    store = writer.store
    if not shown:
        save_view(writer, [], [read_curve(store, run)])
        return
    shown.sort(key=lambda each: each.tags.get(ORDER_TAG, ""), reverse=True)
    save_view(writer, shown, [charted_curve(store, each) for each in shown[:MOST_CURVES_READ]])


def _read(words: Sequence[str]) -> tuple[str | None, str | None, int]:
    """The run, the store's URI and the port. A run's name may hold "="."""
    wanted, values, rest = [], {}, iter(words)
    for word in rest:
        key, equals, value = word.partition("=")
        if key == "--port":
            values["port"] = value if equals else next(rest, "")
        elif equals and key in _KEYS:
            values[key] = value
        elif key.startswith(("-", "tracking.")) or key == "host":
            raise ConfigError(f"fdc ui has no key {key!r}. {did_you_mean(key, _KEYS)}")
        else:
            wanted.append(word)
    if len(wanted) > 1:
        raise ConfigError("fdc ui takes one run at most. To see several, use fdc compare.")
    port = values.get("port", str(PORT))
    if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16):
        raise ConfigError(f"port is {port!r}. Give a number from 1 to 65535, such as port=5001.")
    return next(iter(wanted), None), values.get("tracking.uri"), int(port)
