"""Users' own Python: finding it, naming its faults, and telling when it has changed."""

import ast
import copyreg
import inspect
import os
import pickle
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pkgutil import resolve_name as resolve_object
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import InputError

_INSTALLED = (
    *{sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")},
    f"{Path(__file__).parents[1]}{os.sep}",
)


def _is_users(file: str | None) -> bool:
    return bool(file) and not str(file).startswith(_INSTALLED) and "site-packages" not in str(file)


def fault_in(who: str, doing: str, error: BaseException) -> InputError:
    """The message for a failure in users' code, with the last line of their own that it passed."""
    own = [it for it in traceback.extract_tb(error.__traceback__) if _is_users(it.filename)]
    own = [frame for frame in own if not frame.filename.startswith("<frozen")]
    place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
    return InputError(f"{who}: {doing} raised {type(error).__name__}{place}: {str(error)[:300]}. Mend it.")


@contextmanager
def blamed(who: str, doing: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # research code often parses the command line on import
        raise fault_in(who, doing, error) from error


def is_target(name: str) -> bool:
    """Whether it reads `package.module:name`."""
    module, _, member = name.partition(":")
    return all(part.isidentifier() for part in (*module.split("."), member))


def load_target(who: str, target: str) -> Any:
    """Imports `package.module:name`, which may lie in the working folder. It must never come from a URL."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with blamed(who, "importing it"):
        return resolve_object(target)


def _imported_by(name: str, file: Path) -> Iterator[str]:
    """Imports anywhere in its text, since one inside a function has not run yet, and what it holds now."""
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    yield name.rpartition(".")[0]
    for value in vars(sys.modules[name]).values() if name in sys.modules else ():
        if isinstance(value, type | FunctionType) or (isinstance(value, ModuleType) and package != name):
            yield value.__name__ if isinstance(value, ModuleType) else value.__module__
    for node in ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _own_file(name: str, home: str) -> Path | None:
    """The file of a module that is the user's: in the package `home`, or not installed."""
    with suppress(ImportError, ValueError):
        top = find_spec(name.partition(".")[0])
        if top and (
            top.name == home or _is_users(top.origin or next(iter(top.submodule_search_locations or ()), ""))
        ):
            spec = find_spec(name)
            return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    return None


def own_files(module: str) -> list[Path]:
    """A module's file, and then those of the user's own modules that it imports, however indirectly."""
    found: dict[str, Path | None] = {}
    waiting, home = [module], module.partition(".")[0]
    while waiting:
        if (name := waiting.pop()) and name not in found:
            file = found[name] = _own_file(name, "" if home == "vlnviz" else home)
            with suppress(SyntaxError, ImportError):  # importing it will say so
                waiting.extend(_imported_by(name, file) if file else ())
    return [file for name in sorted(found, key=lambda it: (it != module, it)) if (file := found[name])]


def _names(code: CodeType) -> Iterator[object]:
    yield from (code.co_code, *code.co_names)
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else [[constant]]


def _parts(value: Any, seen: dict[int, object]) -> Iterator[Path | str | bytes]:
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
        return
    if id(value) in seen:
        return
    seen[id(value)] = value  # held, so that no other takes its id
    inner: list[object] = []
    if isinstance(value, ModuleType):
        yield from (
            value.__name__,
            *(own_files(value.__name__) if _is_users(getattr(value, "__file__", "")) else ()),
        )
    elif isinstance(value, type | FunctionType):
        module = sys.modules.get(value.__module__)
        yield value.__qualname__
        if value.__module__ != "__main__" and module and "<" not in value.__qualname__:
            inner = [module]
        elif isinstance(value, type):
            inner = [
                *value.__bases__,
                *(it for key, it in vars(value).items() if key not in ("__dict__", "__weakref__")),
            ]
        else:
            names, held = list(_names(value.__code__)), inspect.getclosurevars(value).nonlocals
            used = [value.__globals__[it] for it in names if isinstance(it, str) and it in value.__globals__]
            inner = [names, used, held, value.__defaults__, value.__kwdefaults__, vars(value)]
    elif isinstance(value, dict | list | tuple):
        inner = list(value.items() if isinstance(value, dict) else value)
    elif isinstance(value, set | frozenset):
        inner = sorted(value, key=repr)
    else:
        try:
            special = copyreg.dispatch_table.get(type(value))
            inner = list(special(value) if special else value.__reduce_ex__(pickle.DEFAULT_PROTOCOL))
        except Exception:  # what cannot be pickled says so in any way
            inner = [type(value), getattr(value, "__func__", None) or getattr(value, "fget", None)]
    for part in inner:
        yield from _parts(part, seen)


def code_fingerprint(value: object) -> str:
    """Changes with a function, class or object, and with all that it uses, be that in files or a notebook."""
    return content_key(_parts(value, {}))
