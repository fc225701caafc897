"""What makes two curves the same work, so that one may reuse what the other finished."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import islice
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from fdc_tracking.compute.arrays import column_labels, digest
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.tasks.sources import (
    code_versions,
    edited_modules,
    is_installed,
    library_versions,
    own_sources,
)

MOST_FILES_OF_A_FOLDER = 10_000
_PLAIN = (str, bytes, int, float, complex, type(None), PurePath)


def fingerprint(study: Study, *also: Any) -> str:
    """Of the data, folds, settings and code, and of the files that settings name."""
    problem, sample = study.problem, study.sample
    dtypes = list(sample.X.dtypes) if isinstance(sample.X, pd.DataFrame) else [sample.X.dtype]
    held = study.held and digest(study.held.X, study.held.y, study.held.weights)
    rows = (problem.folds, study.holdout, held, sample.weights, sample.params)
    sources = [(digest(s.X), s.rows) for s in problem.pseudo.sources] if problem.pseudo else None
    conditions = digest(sample.conditions) if study.chance else None
    draws = (sources, problem.pseudo and problem.pseudo.seed, study.chance, conditions)
    walk = _Walk()
    walk.note(digest(sample.X, sample.y, sample.groups), column_labels(sample.X), dtypes)
    walk.visit((clone(problem.estimator), problem.scorers, *_layout(study), rows, draws, also))
    versions = library_versions() | code_versions(walk.modules)
    walk.note(sorted(item for item in versions.items() if item[1]))
    return walk.hasher.hexdigest()[:24]


def rests_on_edited_code(study: Study) -> bool:
    """Return whether a new process would import other code for it than this one holds."""
    if not (edited := edited_modules()):
        return False
    walk, problem = _Walk(), study.problem
    walk.visit((clone(problem.estimator), problem.scorers, problem.cv, _layout(study)))
    return not edited.isdisjoint(own_sources(walk.modules))


def _layout(study: Study) -> tuple[type, dict[str, Any]]:
    plan = study.plan
    return type(plan), {f.name: getattr(plan, f.name) for f in fields(plan) if f.name != "problem"}


class _Walk:
    """Hashes all that a value holds. A pickle would not do: equal values give other bytes."""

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
        """What ``value`` is made of, after noting whatever is its own."""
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
    """The code as it was loaded, which a notebook has no file for, and the values that it reads."""
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            enclosed += [cell.cell_contents] * counts(cell.cell_contents)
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
    """The lists and objects that a method reaches are mostly its logs and caches."""
    return isinstance(value, (*_PLAIN, tuple, np.ndarray, type, FunctionType, ModuleType))


def _state_of_files(name: str | PurePath) -> list[Any]:
    """The contents of the file that ``name`` names, or the listing of the folder."""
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
