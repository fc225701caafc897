"""What makes two curves the same work: their data, settings and code."""

import ast
import hashlib
import os
import pickle
import platform
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from itertools import islice
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import psutil
from scipy import sparse
from sklearn.base import clone

from fdc_tracking import __version__
from fdc_tracking.compute.arrays import column_labels, digest, dtypes_of
from fdc_tracking.compute.study import Study

MOST_FILES_OF_A_FOLDER = 10_000
_PLAIN = (str, bytes, int, float, complex, type(None), PurePath)

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")
_ALWAYS_COUNTED = {"fdc_tracking", "sklearn", *LIBRARIES, *sys.stdlib_module_names}
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# For each file, how its module was loaded and every content that this process has seen it have.
_contents: dict[Path, tuple[object, set[str]]] = {}
# For each load of a module, by its id, when its file had last changed, or -1 if that was after the
# load. It is held to keep its id.
_loads: dict[int, tuple[ModuleSpec, int]] = {}
# The modules known to be a library's. There are thousands, and each curve asks again.
_libraries: dict[str, ModuleType] = {}


def fingerprint(study: Study, *also: Any) -> str:
    """Return a hash of the data, folds, settings and code, and of the files that settings name.

    The number of draws is left out where more of them would begin with the same ones.
    """
    problem, data = study.problem, study.data
    holdout = (study.holdout, study.holdout_data and study.holdout_data.weighted_digest)
    rows = (problem.folds, holdout, digest(data.groups), data.params)
    sources = [(digest(s.X), s.rows) for s in problem.pseudo.sources] if problem.pseudo else None
    conditions = digest(data.conditions) if study.chance else None
    draws = (sources, problem.pseudo and problem.pseudo.seed, study.chance, conditions)
    deep = _DeepHash()
    deep.note(data.weighted_digest, column_labels(data.X), dtypes_of(data.X))
    deep.visit((clone(problem.estimator), problem.scorers, *_layout(study), rows, draws, also))
    versions = library_versions() | _code_versions(deep.modules)
    deep.note(sorted(item for item in versions.items() if item[1]))
    return deep.hasher.hexdigest()[:24]


def rests_on_edited_code(study: Study) -> bool:
    """Return whether a new process would import other code for it than this one holds."""
    if not (edited := _edited_modules()):
        return False
    deep, problem = _DeepHash(), study.problem
    deep.visit((clone(problem.estimator), problem.scorers, problem.cv, _layout(study)))
    return not edited.isdisjoint(own_sources(deep.modules))


def _layout(study: Study) -> tuple[type, dict[str, Any]]:
    plan = study.plan.with_draws(1) if study.plan.has_draws else study.plan
    return type(plan), {f.name: getattr(plan, f.name) for f in fields(plan) if f.name != "problem"}


class _DeepHash:
    """A hash of all that values hold. A pickle would not do: equal values give other bytes."""

    def __init__(self) -> None:
        self.hasher = hashlib.sha256()
        self.modules: set[str] = set()  # of the code that was met
        self._seen: dict[int, Any] = {}  # holds each value, so that its id is not used again

    def note(self, *facts: Any) -> None:
        self.hasher.update(repr(facts).encode(errors="backslashreplace"))

    def visit(self, whole: Any) -> None:
        pending = [(whole, True)]
        while pending:
            value, is_setting = pending.pop()
            # Not a name within code, which is as likely that of its log.
            if is_setting and isinstance(value, str | PurePath):
                self.note(_state_of_files(value))
            parts = list(self._parts(value))
            self.note(type(value).__name__, len(parts))
            holds_settings = is_setting and not isinstance(value, type | FunctionType)
            pending += [(part, holds_settings) for part in parts]

    def _parts(self, value: Any) -> Iterable[Any]:
        """Note whatever is the value's own, and return what it is made of."""
        if isinstance(value, _PLAIN):
            self.note(value)
            return ()
        if isinstance(value, tuple | frozenset):
            return value if isinstance(value, tuple) else sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, np.ndarray) or sparse.issparse(value):
            return self._of_array(value)
        if isinstance(value, type | FunctionType | BuiltinFunctionType):
            self.note(value.__module__, value.__qualname__)
        if self._seen.get(id(value)) is value:
            return ()
        self._seen[id(value)] = value
        return self._of_object(value)

    def _of_array(self, array: Any) -> Iterable[Any]:
        if array.dtype.kind not in "biuf" or not array.ndim:
            return [array.tolist()]
        self.note(digest(array.tocsr() if sparse.issparse(array) else array), array.dtype)
        return ()

    def _of_object(self, value: Any) -> Iterable[Any]:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return ()
        if isinstance(value, type | FunctionType):
            self.modules.add(value.__module__ or "")
            return _of_code(value)
        if isinstance(value, dict):
            self.note([key for key in value if isinstance(key, str)])  # these name no files
            return [*(key for key in value if not isinstance(key, str)), *value.values()]
        if isinstance(value, list | set):
            return value if isinstance(value, list) else sorted(value, key=repr)
        try:
            return [type(value), value.__reduce_ex__(4)]
        except (TypeError, RuntimeError, pickle.PicklingError):  # a lock, or an open connection
            return [type(value)]


def _of_code(value: type | FunctionType) -> list[Any]:
    is_librarys = is_installed(value.__module__)
    if isinstance(value, type):
        members = [getattr(m, "__func__", m) for m in vars(value).values() if not is_librarys]
        methods = [_loaded(m, _is_fixed) for m in members if isinstance(m, FunctionType)]
        return [value.__bases__, methods]
    # A function that a library has made, such as a decorator's, is not told apart by its name.
    if is_librarys and "<locals>" not in value.__qualname__:
        return []
    return _loaded(value, lambda _: True)


def _loaded(function: FunctionType, counts: Callable[[Any], bool]) -> list[Any]:
    """Return the code as it was loaded, which a notebook has no file for, and what it reads."""
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            if counts(cell.cell_contents):
                enclosed.append(cell.cell_contents)
    scope = function.__globals__
    names = () if "__file__" in scope else _names_in(function.__code__)
    read = [scope[name] for name in names if name in scope and counts(scope[name])]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, read]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_fixed(value: Any) -> bool:
    """Return whether a method's value counts. Its lists and objects are mostly logs and caches."""
    return isinstance(value, (*_PLAIN, tuple, np.ndarray, type, FunctionType, ModuleType))


def _state_of_files(name: str | PurePath) -> list[Any]:
    """Return a hash of the file that ``name`` names, or the listing of the folder."""
    with suppress(OSError, ValueError, RuntimeError):
        path = Path(name).expanduser()
        if path.is_file():
            with path.open("rb") as file:
                return [hashlib.file_digest(file, "sha256").hexdigest()]
        # The working folder is where results go, so it is never the same twice.
        if path.is_dir() and not Path.cwd().is_relative_to(path.resolve()):
            files = (Path(root, file) for root, _, files in os.walk(path) for file in files)
            states = ((file, file.stat()) for file in islice(files, MOST_FILES_OF_A_FOLDER))
            return sorted((str(file), state.st_size, state.st_mtime_ns) for file, state in states)
    return []


def library_versions() -> dict[str, str]:
    ours = {"python": platform.python_version(), "fdc-tracking": __version__}
    return ours | {name: metadata.version(name) for name in LIBRARIES}


def is_installed(module: str | None) -> bool:
    """Return whether a module is a library's, and so changes only with that library's version."""
    file = _loaded_file(module or "")
    return _top(module or "") in _ALWAYS_COUNTED or bool(file and file.startswith(_INSTALLED))


def own_loads() -> dict[str, ModuleSpec]:
    """Return the specs of the user's imported modules. A reload makes a new one."""
    own = {}
    for name, module in sys.modules.copy().items():
        if _libraries.get(name) is module:
            continue
        spec = getattr(module, "__spec__", None)
        if isinstance(spec, ModuleSpec) and spec.has_location and name != "__main__":
            if is_installed(name):
                _libraries[name] = module
            else:
                own[name] = spec
    return own


def _edited_modules() -> set[str]:
    """Return the user's modules whose files have changed since they were loaded."""
    edited = set()
    for name, spec in own_loads().items():
        with suppress(OSError):
            file = Path(str(spec.origin))
            changed = file.stat().st_mtime_ns
            if id(spec) not in _loads:
                is_recent = file.suffix == ".py" and changed / 1e9 > psutil.Process().create_time()
                is_stale = is_recent and _differs_from(file, sys.modules[name])
                _loads[id(spec)] = spec, -1 if is_stale else changed
            if _loads[id(spec)][1] != changed:
                edited.add(name)
    return edited


def _differs_from(file: Path, module: ModuleType) -> bool:
    """Return whether a module holds other functions or literal constants than its file has."""
    try:
        tree = ast.parse(file.read_bytes())
        written = [compile(tree, file, "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return True
    for code in written:
        written += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    owners = [module, *(value for value in vars(module).values() if isinstance(value, type))]
    members = [member for owner in owners for member in vars(owner).values()]
    loaded = [member.__code__ for member in members if isinstance(member, FunctionType)]
    if any(code.co_filename == str(file) and code not in written for code in loaded):
        return True
    constants = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                with suppress(ValueError, TypeError):
                    constants[name] = ast.literal_eval(value)
    return any(
        _is_fixed(value) and repr(value) != repr(getattr(module, name, None))
        for name, value in constants.items()
    )


def _code_versions(modules: Iterable[str]) -> dict[str, str]:
    """Return digests of these modules and the user's that they import, and packages' versions."""
    sources = own_sources(modules)
    # Finding who provides a module is slow, and the user's own need no provider.
    foreign = {_top(name) for name in sources} - {_top(n) for n, own in sources.items() if own}
    providers = metadata.packages_distributions() if foreign else {}
    packages = [name for top in map(_top, sources) for name in providers.get(top, [top])]
    return sources | _package_versions(packages)


def own_sources(modules: Iterable[str]) -> dict[str, str]:
    """Return digests of these modules and all that the user's own import; "" for a library's."""
    pending, found = list(modules), dict[str, str]()
    while pending:
        name = pending.pop()
        if name in found or not name or _top(name) in _ALWAYS_COUNTED:
            continue
        found[name] = ""
        pending.append(name.rpartition(".")[0])
        if file := _own_file(name):
            source = file.read_bytes()
            found[name] = _contents_seen(name, file, source)
            if file.suffix == ".py":
                package = name if file.stem == "__init__" else name.rpartition(".")[0]
                pending += list(imports_of(source, package))
    return found


def _contents_seen(module: str, file: Path, source: bytes) -> str:
    """Return a digest of every content that the file has had since it was loaded.

    After an edit, old code runs here and new code in new workers.
    """
    spec = getattr(sys.modules.get(module), "__spec__", None)
    loaded_by, contents = _contents.get(file, (None, set()))
    if loaded_by is not None and loaded_by is not spec:  # it was loaded anew
        contents = set()
    contents.add(hashlib.sha256(source).hexdigest())
    _contents[file] = (spec, contents)
    return " ".join(sorted(contents))


def _package_versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the versions of these distributions, and of all that they require."""
    pending, found = list(set(packages)), dict[str, str]()
    while pending:
        key = f"package {re.sub(r'[-_.]+', '-', (name := pending.pop()).lower())}"
        with suppress(metadata.PackageNotFoundError):
            if key not in found:
                package = metadata.distribution(name)
                found[key] = package.version
                needed = (line for line in package.requires or () if "extra ==" not in line)
                pending += [re.split(r"[^\w.-]", line)[0] for line in needed]
    return found


def _top(module: str) -> str:
    return module.partition(".")[0]


def _loaded_file(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


def imports_of(source: bytes | str, package: str | None) -> Iterator[str]:
    """Yield the modules that the source imports, even within a function that has not run yet."""
    with suppress(SyntaxError):  # it is being edited, and its contents count as they are
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _own_file(module: str) -> Path | None:
    stems = [Path(root, *module.split(".")) for root in sys.path if not root.startswith(_INSTALLED)]
    files = [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py")]
    if loaded := _loaded_file(module):  # an editable install need not be on the path
        files = [] if loaded.startswith(_INSTALLED) else [Path(loaded)]
    return next((file.absolute() for file in files if file.is_file()), None)
