"""The user's own modules: find them, fingerprint them, and import what was fingerprinted."""

import ast
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import blake2b
from importlib import invalidate_caches, metadata
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Self

from ensemble_lab.config.configs import Component, digest
from ensemble_lab.config.targets import targets
from ensemble_lab.environment import importable, variables
from ensemble_lab.errors import InputError
from ensemble_lab.sweep.fingerprint import (
    GENERATORS,
    LIBRARIES,
    extras_of,
    generator_code,
    versions_of,
)
from ensemble_lab.sweep.fingerprint.loaded_files import FileLog, Watch, is_installed, is_users

_NOT_THE_USERS = ("ensemble_lab", "__main__", "__mp_main__", *LIBRARIES)
# Code that uses one of these can reach modules which no import statement names.
_LOADERS = ("import_module", "__import__", "modules", "get_object", "instantiate", "load", "loads")
_ANYTHING = "*"
_entered: list["UserCode"] = []


def note_files(store: str | Path, code: Mapping[Component, str]) -> None:
    """Log what the components with this `code` have loaded. Call it before saving any result."""
    for component, fingerprint in code.items() if _entered else ():
        if files := _entered[-1].loaded(component):
            FileLog(store, _entered[-1].place(component)).add(component, fingerprint, files)


class UserCode:
    """Reads the user's modules once, and for its lifetime imports them from what it read.

    So the code that runs is the code that was fingerprinted, whatever a notebook imported
    earlier, whatever bytecode is cached, and even if the file is edited during the sweep.
    What import statements do not reveal is watched as it loads; see `loaded_files`.
    The variables of `environment` are set meanwhile.

    Attributes
    ----------
    path
        The search path for modules, before any of the user's code could change it.
    versions
        The installed libraries that the configs or the user's modules name.
    """

    def __init__(self, folders: Sequence[str], environment: Mapping[str, str]) -> None:
        self.path = tuple(dict.fromkeys([*sys.path, *folders]))
        self.versions: dict[str, str] = {}
        self._environment = environment
        self._undo = ExitStack()
        self._sources: dict[str, tuple[ModuleSpec, bytes]] = {}
        self._displaced: dict[str, ModuleType] = {}
        self._watch = Watch()
        self._distributions = cache(metadata.packages_distributions)
        self._facts = cache(self._inspect)
        self._modules = cache(self._follow)

    def __enter__(self) -> Self:
        self._undo.enter_context(importable(self.path))
        self._undo.enter_context(variables(self._environment))
        sys.meta_path.insert(0, self)
        _entered.append(self)
        invalidate_caches()
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()
        _entered.remove(self)
        sys.meta_path.remove(self)
        self._undo.close()
        for name, file in _users_modules().items() if self._sources else ():
            if name in self._sources or file in self._watch.modules:
                del sys.modules[name]
        sys.modules.update(self._displaced)

    def fingerprint(self, component: Component, store: Path | None) -> str:
        """A hash of all the code, beyond `own_code`, that `component` leads to.

        It also covers the files that the component loaded in earlier runs on this `store`.
        """
        code = self._code(component)
        if store is None or not self._files(component):
            return code
        return FileLog(store, self.place(component)).current(code)

    def matches(self, component: Component, fingerprint: str) -> bool:
        """Whether the modules that `component` names here are those behind `fingerprint`."""
        return fingerprint.startswith(self._code(component))

    def place(self, component: Component) -> list[str]:
        """What the paths that `component` computes may be relative to."""
        return [str(Path.cwd()), *sorted(self._files(component))]

    def loaded(self, component: Component) -> dict[str, str]:
        """The hash of each further file that `component` may have loaded in this process."""
        named = self._files(component)
        if not named:
            return {}
        files = dict(self._watch.modules)
        if _ANYTHING not in self._modules(component):
            for spec, _ in self._sources.values():  # These belong to whoever names them.
                files.pop(str(spec.origin), None)
        if component.slot != "dataset":  # A dataset's content is in the key already.
            files |= self._watch.read_by(named | files.keys())
        return {path: fact for path, fact in files.items() if path not in named}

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

    def _code(self, component: Component) -> str:
        facts: list[Any] = sorted(item for item in self._modules(component).items() if item[1])
        if facts:  # Our own code reads no variable that could change a result.
            facts += sorted(self._environment.items())
        for target in targets(component.options):
            extras = extras_of(target) if target.startswith("ensemble_lab.") else {}
            self.versions |= extras
            facts += [target, extras, generator_code() if target.startswith(GENERATORS) else ""]
        return digest(facts, 8)

    def _files(self, component: Component) -> set[str]:
        """The user's Python files that `component` names."""
        names = self._modules(component).keys() & self._sources.keys()
        return {str(self._sources[name][0].origin) for name in names}

    def _follow(self, component: Component) -> dict[str, str | None]:
        """Every module that the component's targets lead to, with what identifies it."""
        found: dict[str, str | None] = {}
        waiting = list(targets(component.options))
        for target in waiting:
            if target.startswith("__main__."):
                raise InputError(
                    f"{target} is not in a module that workers can import; move it to a .py file."
                )
        while waiting:
            for name in _with_parents(waiting.pop()):
                if name not in found:
                    found[name], imported = self._facts(name)
                    waiting += imported
        return found

    def _inspect(self, name: str) -> tuple[str | None, list[str]]:
        """What identifies the module `name`, if anything need, and the names that it imports."""
        if name == _ANYTHING:
            # A module that a notebook has imported already would load unseen, and maybe stale.
            for each in _users_modules():
                self._displaced.setdefault(each, sys.modules.pop(each))
        top = name.partition(".")[0]
        if top in _NOT_THE_USERS or not top.isidentifier():
            return None, []
        spec = _find(name)
        if spec is None or not spec.has_location:
            # The code may add to the path before it imports this.
            return None, [_ANYTHING] if spec is None and name == top else []
        path = Path(str(spec.origin))
        if is_installed(str(path)):
            if name != top and self._facts(top)[0]:
                return None, []
            if versions := versions_of(self._distributions().get(top, ())):
                self.versions[top] = ", ".join(versions.values())
                # A package of the user's own is reinstalled with the same version and other files.
                records = [metadata.distribution(each).read_text("RECORD") for each in versions]
                return digest([versions, records]), []
        elif not is_users(str(path)):
            return None, []
        source = path.read_bytes()
        fact = blake2b(source, digest_size=16).hexdigest()
        if path.suffix != ".py":
            return fact, []
        self._sources[name] = spec, source
        self._watch.start()
        if name in sys.modules:
            self._displaced[name] = sys.modules.pop(name)
        return fact, list(_imports(source, path, spec.parent or ""))


def _users_modules() -> dict[str, str]:
    """The file of each of the user's modules that is imported."""
    files = {
        name: str(getattr(module, "__dict__", {}).get("__file__"))
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in _NOT_THE_USERS
    }
    return {name: file for name, file in files.items() if file.endswith(".py") and is_users(file)}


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
    """The names that `source` imports, with `_ANYTHING` if it may load others that it computes."""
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
                if {alias.name for alias in names} & {"*", *_LOADERS}:
                    yield _ANYTHING
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in _LOADERS:
                yield _ANYTHING
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__")
                | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield name
