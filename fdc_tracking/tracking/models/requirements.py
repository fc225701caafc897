"""The packages that a model needs where it is loaded.

Left to itself, MLflow finds them by loading the model in a second process, which takes seconds
and cannot see a user's own module.
"""

import inspect
import pydoc
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import packages_distributions, version

from fdc_tracking import __version__
from fdc_tracking.compute.tasks.sources import imports_of

# They read the stored file, and skops does not list their types.
_ALWAYS = ("sklearn", "skops", "numpy", "scipy", "pandas")


def requirements(held: Iterable[str]) -> list[str]:
    """``held`` has the dotted name of each class and function in the model."""
    distributions = packages_distributions()
    pins, seen = {}, set()
    modules = [*_ALWAYS, *(module for name in held for module in _modules_behind(name))]
    while modules:
        module = modules.pop()
        package = module.partition(".")[0]
        if module in seen or package in sys.stdlib_module_names:
            continue
        seen.add(module)
        if package == "fdc_tracking":  # which `mlflow run` does not install
            pins["fdc-tracking"] = __version__
        elif package in distributions:
            # No index offers a local version, such as 2.5.1+cpu.
            pins |= {name: version(name).partition("+")[0] for name in distributions[package]}
        else:  # the user's own code, which declares no requirements
            modules += [package, *_imported_by(module)]
    return [f"{name}=={pins[name]}" for name in sorted(pins, key=str.lower)]


def _modules_behind(name: str) -> list[str]:
    found = pydoc.locate(name)
    bases = found.__mro__ if inspect.isclass(found) else ()
    return [name.rpartition(".")[0], *(base.__module__ for base in bases)]


def _imported_by(name: str) -> Iterator[str]:
    with suppress(KeyError, OSError, TypeError, ImportError):  # it has no source
        module = sys.modules[name]
        yield from imports_of(inspect.getsource(module), module.__package__)
