"""What makes two curves the same work, so that one may reuse what the other finished."""

import hashlib
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import islice
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from fdc_tracking.compute.arrays import column_labels, digest
from fdc_tracking.compute.study import Study
from fdc_tracking.compute.tasks.sources import code_versions, is_installed, library_versions

MOST_FILES_OF_A_FOLDER = 10_000
_PLAIN = (str, bytes, int, float, complex, type(None), PurePath)


def fingerprint(study: Study, *also: Any) -> str:
    """Of the data, folds, settings and code, and of the files that settings name."""
    plan, problem, sample = study.plan, study.problem, study.sample
    walk = _Walk()
    dtypes = sample.X.dtypes if isinstance(sample.X, pd.DataFrame) else [sample.X.dtype]
    walk.note(digest(sample.X, sample.y, sample.groups), column_labels(sample.X), list(dtypes))
    layout = {f.name: getattr(plan, f.name) for f in fields(plan) if f.name != "problem"}
    rows = (problem.folds, study.holdout, sample.weights, sample.params)
    walk.dump((clone(problem.estimator), problem.scorers, type(plan), layout, rows, also))
    walk.note(
        library_versions(), sorted(item for item in code_versions(walk.modules).items() if item[1])
    )
    return walk.hasher.hexdigest()[:24]


class _Walk(pickle.Pickler):
    """Pickling reaches all that an object holds. Its output is only hashed, and never read."""

    def __init__(self) -> None:
        self.hasher = hashlib.sha256()
        self.modules: set[str] = set()
        self._seen: set[int] = set()
        super().__init__(SimpleNamespace(write=self.hasher.update), protocol=4)

    def note(self, *facts: Any) -> None:
        self.hasher.update(repr(facts).encode(errors="backslashreplace"))

    def persistent_id(self, value: Any) -> Any:
        """Stands for ``value`` where pickle's form would vary, or say too little."""
        if isinstance(value, str | PurePath):
            self.note(str(value), *_state_of_files(value))
            return ()
        if isinstance(value, np.ndarray | pd.DataFrame | pd.Series) or sparse.issparse(value):
            return self._of_array(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, type | FunctionType | ModuleType):
            return self._of_code(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        return None

    def reducer_override(self, value: Any) -> Any:
        try:
            reduced = value.__reduce_ex__(4)
        except (TypeError, RuntimeError, pickle.PicklingError):  # a lock, or an open connection
            reduced = ""
        return (tuple, ([type(value), reduced],)) if isinstance(reduced, str) else reduced

    def _of_array(self, value: Any) -> Any:
        if isinstance(value, pd.Series | pd.DataFrame):
            return [value.to_numpy(), *(axis.to_numpy() for axis in value.axes)]
        if value.dtype.kind in "biuf" and value.ndim:
            return [digest(value.tocsr() if sparse.issparse(value) else value), str(value.dtype)]
        return [value.tolist()]

    def _of_code(self, value: Any) -> list[Any]:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return []
        self.note(value.__module__, value.__qualname__)
        if id(value) in self._seen:
            return []
        self._seen.add(id(value))
        self.modules.add(value.__module__ or "")
        if isinstance(value, type):
            own = [] if is_installed(value.__module__) else vars(value).values()
            methods = [getattr(member, "__func__", member) for member in own]
            loaded = [_loaded(m, _is_fixed) for m in methods if isinstance(m, FunctionType)]
            return [value.__bases__, loaded]
        # A function that a library made, such as a decorator's, is not told apart by its name.
        is_plain = is_installed(value.__module__) and "<locals>" not in value.__qualname__
        return [] if is_plain else _loaded(value, lambda _: True)


def _loaded(function: FunctionType, counts: Any) -> list[Any]:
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
