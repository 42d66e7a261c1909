"""Imports users' modules, lists their source files, and imports them again once those are edited.

Results are stored under a digest of the files, so the code in memory must be the code in the files. That is
known only of a module that vlnviz imported itself. One that the calling program imported is left alone.
"""

import ast
import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec
from importlib.util import cache_from_source, find_spec, resolve_name
from pathlib import Path
from pkgutil import resolve_name as resolve_object
from types import FunctionType, ModuleType
from typing import Any

from vlnviz.storage.cache import Stamp, stamp
from vlnviz.storage.user_code import blamed, is_users

_imported_here: dict[str, ModuleSpec | None] = {}  # a reload by the program gives a module another spec
_as_read: dict[str, list[Stamp]] = {}  # for each target's module, the files that it was made of
_one_at_a_time = threading.RLock()


def is_target(name: str) -> bool:
    """Whether it reads `package.module:name`."""
    module, _, member = name.partition(":")
    return all(part.isidentifier() for part in (*module.split("."), member))


def is_importable(target: str) -> bool:
    """Whether the target's package is installed or lies in the working folder."""
    _search_working_folder()
    package = target.partition(":")[0].partition(".")[0]
    return package in sys.modules or find_spec(package) is not None


def is_held(module: str) -> bool:
    """Whether the calling program imported the module, which may then differ from its files."""
    if module not in sys.modules:
        return False
    return module not in _imported_here or sys.modules[module].__spec__ is not _imported_here[module]


def load_target(who: str, target: str) -> Any:
    """Imports `package.module:name` as its files now are. The target must never come from a URL."""
    module = target.partition(":")[0]
    _search_working_folder()
    with _one_at_a_time, blamed(who, "importing it"):
        if not is_held(module) and (module not in sys.modules or _was_edited(module)):
            _import_anew(module)
        found = resolve_object(target)
        if module in _as_read:
            # A module often reads the weights that its agent lists as it is imported.
            known = {it.path for it in _as_read[module]}
            listed = [file for file in listed_files(who, found) if file not in known and file.is_file()]
            _as_read[module] += map(stamp, listed)
        return found


def listed_files(who: str, found: object) -> list[Path]:
    """The weights, prompts and other data that a user's object names in its `files`."""
    with blamed(who, "listing its files"):
        return [Path(file) for file in getattr(found, "files", ())]


def source_files(module: str) -> list[Path]:
    """A module's file, and then those of the user's own modules that it imports, however indirectly."""
    found = _own_modules(module)
    return [found[name] for name in sorted(found, key=lambda name: (name != module, name))]


def _search_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _was_edited(module: str) -> bool:
    if module not in _as_read:
        return True
    return any(not it.path.is_file() or stamp(it.path) != it for it in _as_read[module])


def _import_anew(module: str) -> None:
    importlib.invalidate_caches()
    was_loaded = set(sys.modules)
    modules = _own_modules(module)
    for file in modules.values():
        _drop_stale_bytecode(file)
    # On a first import, what the program has imported already keeps the values that the program gave it.
    again = [name for name in modules if name in was_loaded and module in was_loaded]
    try:
        for name in again:
            importlib.reload(sys.modules[name])
        importlib.import_module(module)
    finally:
        for name in (module, *modules):
            if name in sys.modules and (name in again or name not in was_loaded):
                _imported_here[name] = sys.modules[name].__spec__
    _as_read[module] = [stamp(file) for file in source_files(module)]


def _drop_stale_bytecode(file: Path) -> None:
    """Python tells by size and whole seconds, and so misses a quick edit of one digit."""
    compiled = Path(cache_from_source(str(file)))
    with suppress(OSError):
        if stamp(compiled).changed <= stamp(file).changed:
            compiled.unlink()


def _own_modules(module: str) -> dict[str, Path]:
    """The user's modules that `module` needs, each after those that it imports."""
    package = module.partition(".")[0]
    home = "" if package == "vlnviz" else package
    seen: set[str] = set()
    found: dict[str, Path] = {}

    def visit(name: str) -> None:
        if not name or name in seen:
            return
        seen.add(name)
        if file := _own_file(name, home):
            with suppress(SyntaxError, ImportError):  # importing it will say so
                for imported in _imported_by(name, file):
                    visit(imported)
            found[name] = file

    visit(module)
    return found


def _imported_by(name: str, file: Path) -> Iterator[str]:
    """What a module holds now, and imports anywhere in its text: one inside a function has not run yet."""
    parent = name.rpartition(".")[0]
    package = name if file.name == "__init__.py" else parent
    yield parent
    held = list(vars(sys.modules[name]).values()) if name in sys.modules else []
    for value in held:
        if isinstance(value, type | FunctionType):
            yield value.__module__
        elif isinstance(value, ModuleType) and package != name:
            yield value.__name__
    if file.suffix == ".py":
        yield from _import_statements(stamp(file), package)


@lru_cache(maxsize=1024)
def _import_statements(file: Stamp, package: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(file.path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def _own_file(name: str, home: str) -> Path | None:
    """The file of a module that is the user's: in the package `home`, or not installed."""
    with suppress(ImportError, ValueError):
        top = find_spec(name.partition(".")[0])
        if not top:
            return None
        place = top.origin or next(iter(top.submodule_search_locations or ()), "")
        if top.name == home or is_users(place):
            spec = find_spec(name)
            return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    return None
