"""Fingerprints of the code that computes a cell: ours, the user's, and the libraries'."""

import ast
import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib import invalidate_caches, metadata
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

from ensemble_lab.config.configs import digest
from ensemble_lab.config.targets import targets
from ensemble_lab.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = {
    "numpy": ["numpy"],
    "pandas": ["pandas"],
    "pyarrow": ["pyarrow"],
    "scipy": ["scipy"],
    "sklearn": ["scikit-learn"],
    "numba": ["numba", "llvmlite"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}
# Code that plans, launches or reports cannot change a result, but for these files.
_NOT_COMPUTING = ("config", "executors", "paper", "report", "runs", "sweep", "cli.py")
_COMPUTING = ("sweep/building.py", "sweep/encoding.py", "sweep/parts.py", "runs/results.py")


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that every cell may rest on."""
    names = [name for names in _LIBRARIES.values() for name in names]
    return {"python": platform.python_version(), **_versions(names)}


@cache
def own_code() -> str:
    """The fingerprint of this package's computing code and of those libraries.

    It is taken once a process, since that is also how often the code is imported.
    """
    hashed = blake2b(digest(library_versions()).encode(), digest_size=16)
    for path in sorted(_PACKAGE.rglob("*.py")):
        name = path.relative_to(_PACKAGE).as_posix()
        if name in _COMPUTING or name.partition("/")[0] not in _NOT_COMPUTING:
            hashed.update(name.encode() + path.read_bytes())
    return hashed.hexdigest()


def _versions(names: Iterable[str]) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class UserCode:
    """Reads the user's modules once, and for its lifetime imports them from what it read.

    So the code that runs is the code that was fingerprinted, whatever a notebook imported
    earlier, whatever bytecode is cached, and even if the file is edited during the sweep.

    Attributes
    ----------
    versions
        The installed libraries that the configs or the user's modules name.
    """

    def __init__(self, folders: Sequence[str]) -> None:
        self.versions: dict[str, str] = {}
        self._folders = [folder for folder in folders if folder not in sys.path]
        self._sources: dict[str, tuple[ModuleSpec, bytes]] = {}
        self._facts: dict[str, tuple[str | None, list[str]]] = {}
        self._displaced: dict[str, ModuleType] = {}
        self._distributions = cache(metadata.packages_distributions)

    def __enter__(self) -> Self:
        # Last on the path, so that a user's random.py cannot break a library.
        sys.path.extend(self._folders)
        sys.meta_path.insert(0, self)
        invalidate_caches()
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        sys.path[:] = [folder for folder in sys.path if folder not in self._folders]
        for name in self._sources:
            sys.modules.pop(name, None)
        sys.modules.update(self._displaced)

    def fingerprint(self, options: dict[str, Any]) -> str:
        """A hash of all the code, beyond `own_code`, that a component's options lead to."""
        waiting = list(targets(options))
        found: dict[str, str | None] = {"": " ".join(waiting)}
        if any(target.startswith("__main__.") for target in waiting):
            raise InputError(
                f"{waiting[0]} is not in a module that workers can import; move it to a .py file."
            )
        while waiting:
            for name in _with_parents(waiting.pop()):
                if name not in found:
                    if name not in self._facts:
                        self._facts[name] = self._inspect(name)
                    found[name], imported = self._facts[name]
                    waiting += imported
        return digest({name: fact for name, fact in found.items() if fact}, 8)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """The import system's hook."""
        if name not in self._sources:
            return None
        spec, source = self._sources[name]
        return spec_from_file_location(
            name,
            spec.origin,
            loader=_Snapshot(name, str(spec.origin), source),
            submodule_search_locations=spec.submodule_search_locations,
        )

    def _inspect(self, name: str) -> tuple[str | None, list[str]]:
        """What identifies the module `name`, if anything need, and the names that it imports."""
        top = name.partition(".")[0]
        if top in ("ensemble_lab", "__main__", *_LIBRARIES) or not top.isidentifier():
            return None, []
        if top in self.versions or (spec := _find(name)) is None or not spec.has_location:
            return None, []
        path = Path(str(spec.origin))
        if {"site-packages", "dist-packages"} & set(path.parts):
            if versions := _versions(self._distributions().get(top, ())):
                self.versions[top] = ", ".join(versions.values())
                # A package of the user's own is reinstalled with the same version and other files.
                records = [metadata.distribution(each).read_text("RECORD") for each in versions]
                return digest([versions, records]), []
        elif path.is_relative_to(sysconfig.get_path("stdlib")):
            return None, []
        source = path.read_bytes()
        fact = blake2b(source, digest_size=16).hexdigest()
        if path.suffix != ".py":
            return fact, []
        self._sources[name] = spec, source
        if name in sys.modules:
            self._displaced[name] = sys.modules.pop(name)
        return fact, list(_imports(source, path, spec.parent or ""))


class _Snapshot(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _find(name: str) -> ModuleSpec | None:
    """Locate a module without running it or its packages."""
    parent, _, last = name.rpartition(".")
    if not parent:
        try:
            return find_spec(name)
        except ValueError:  # A module made in memory.
            return None
    package = _find(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    spec = PathFinder.find_spec(last, list(package.submodule_search_locations))
    if spec is not None:
        spec.name = name
    return spec


def _imports(source: bytes, path: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(source, path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                with suppress(ImportError):
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__")
                | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield name
