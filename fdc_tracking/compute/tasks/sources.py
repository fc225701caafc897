"""Which code a result rests on: the user's own modules, and the packages that they import."""

import ast
import hashlib
import platform
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path

from fdc_tracking import __version__

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")
_ALWAYS_COUNTED = {"fdc_tracking", "sklearn", *LIBRARIES, *sys.stdlib_module_names}
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# For each file, how its module was loaded and every content that this process has seen it have.
_witnessed: dict[Path, tuple[object, set[str]]] = {}
# For each load of a module, by its id, when its file had last changed. It is held to keep its id.
_loads: dict[int, tuple[ModuleSpec, int]] = {}


def library_versions() -> dict[str, str]:
    ours = {"python": platform.python_version(), "fdc-tracking": __version__}
    return ours | {name: metadata.version(name) for name in LIBRARIES}


def is_installed(module: str | None) -> bool:
    """Whether it is a library's, and so changes only with that library's version."""
    file = _loaded_file(module or "")
    return _top(module or "") in _ALWAYS_COUNTED or bool(file and file.startswith(_INSTALLED))


def own_loads() -> dict[str, ModuleSpec]:
    """Return the specs of the user's imported modules. A reload makes a new one."""
    specs = {name: getattr(module, "__spec__", None) for name, module in sys.modules.copy().items()}
    return {
        name: spec
        for name, spec in specs.items()
        if isinstance(spec, ModuleSpec) and spec.has_location and name != "__main__"
        if not is_installed(name)
    }


def edited_modules() -> set[str]:
    """Return the user's modules whose files have changed since their load was first seen."""
    edited = set()
    for name, spec in own_loads().items():
        with suppress(OSError):
            changed = Path(str(spec.origin)).stat().st_mtime_ns
            if _loads.setdefault(id(spec), (spec, changed))[1] != changed:
                edited.add(name)
    return edited


def code_versions(modules: Iterable[str]) -> dict[str, str]:
    """The contents of these modules and of the user's that they import, and packages' versions."""
    sources = own_sources(modules)
    # Finding who provides a module is slow, and the user's own need no provider.
    foreign = {_top(name) for name in sources} - {_top(n) for n, own in sources.items() if own}
    providers = metadata.packages_distributions() if foreign else {}
    packages = [name for top in map(_top, sources) for name in providers.get(top, [top])]
    return sources | _package_versions(packages)


def own_sources(modules: Iterable[str]) -> dict[str, str]:
    """A digest for these modules and all that the user's own import; empty for a library's."""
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
    """After an edit, old code runs here and new code in new workers, so every content counts."""
    spec = getattr(sys.modules.get(module), "__spec__", None)
    loaded_by, contents = _witnessed.get(file, (None, set()))
    if loaded_by is not None and loaded_by is not spec:  # it was loaded anew
        contents = set()
    contents.add(hashlib.sha256(source).hexdigest())
    _witnessed[file] = (spec, contents)
    return " ".join(sorted(contents))


def _package_versions(packages: Iterable[str]) -> dict[str, str]:
    """Of these distributions, and of all that they require."""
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
    """Read from the source, since an import inside ``fit`` has not happened yet."""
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
