"""The packages that a model needs where it is loaded.

Left to itself, MLflow finds them by loading the model in a second process, which takes seconds
and cannot see a user's own module.
"""

import ast
import inspect
import pydoc
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import packages_distributions, version
from importlib.util import resolve_name

from fdc_tracking import __version__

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
    """From the source, so that an import inside a method counts too."""
    with suppress(KeyError, OSError, TypeError, SyntaxError, ImportError):  # it has no source
        module = sys.modules[name]
        for node in ast.walk(ast.parse(inspect.getsource(module))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), module.__package__)
                yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
