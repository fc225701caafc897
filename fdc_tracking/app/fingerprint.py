"""What makes two runs the same work, so that one may reuse what the other finished."""

import ast
import hashlib
import json
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from fdc_tracking.app.experiment import Experiment
from fdc_tracking.app.instantiate import targets_in
from fdc_tracking.compute.arrays import digest
from fdc_tracking.compute.estimators import parts_of
from fdc_tracking.tracking.contents import library_versions

_NO_BEARING_ON_RESULTS = ("resume", "n_jobs", "tracking", "dask")
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def fingerprint(config: Mapping[str, Any], experiment: Experiment) -> str:
    dataset, problem = experiment.dataset, experiment.plan.problem
    bearing = {key: value for key, value in config.items() if key not in _NO_BEARING_ON_RESULTS}
    named = [*targets_in(bearing), *(type(part) for part in parts_of(problem.estimator))]
    facts = [
        bearing,
        digest(dataset.X, dataset.y, dataset.groups),
        list(dataset.X.columns),
        digest(*(side for fold in problem.folds for side in fold)),
        library_versions(),
        sorted(_sources(named).items()),
    ]
    return hashlib.sha256(json.dumps(facts, default=repr).encode()).hexdigest()[:24]


def _sources(named: list[Any]) -> dict[str, str]:
    """A digest of each module that defines these, and of the user's modules that it imports."""
    bases = [base for thing in named for base in getattr(thing, "__mro__", [thing])]
    modules = {getattr(base, "__module__", None) or "" for base in bases}
    pending = [(name, Path(f)) for name in modules if (f := _loaded_file(name))]
    found: dict[str, str] = {}
    while pending:
        name, file = pending.pop()
        if name in found or name.startswith("fdc_tracking"):
            continue
        source = file.read_bytes()
        package = sys.modules.get(name.partition(".")[0])
        found[name] = f"{getattr(package, '__version__', '')} {hashlib.sha256(source).hexdigest()}"
        if file.suffix == ".py" and not str(file).startswith(_INSTALLED):
            home = name if file.stem == "__init__" else name.rpartition(".")[0]
            pending += [(m, f) for m in _imports(source, home) for f in _own_files(m)]
    return found


def _loaded_file(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Read from the source, since an import inside ``fit`` has not happened yet."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _own_files(module: str) -> list[Path]:
    stems = [Path(root, *module.split(".")) for root in sys.path if not root.startswith(_INSTALLED)]
    files = [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py")]
    if loaded := _loaded_file(module):  # an editable install need not be on the path
        files = [] if loaded.startswith(_INSTALLED) else [Path(loaded)]
    return [file for file in files if file.is_file()][:1]
