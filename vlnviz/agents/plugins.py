"""Users' own agents: a class named on the command line, or one that an installed package offers."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.agents.entry import Entry
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

GROUP = "vlnviz.agents"


@contextmanager
def blamed(name: str, doing: str, source: Path | None = None) -> Iterator[None]:
    """Turns a failure in users' code into a message, with the last line of `source` that it passed."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # research code often parses the command line on import
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(source) or frame.name == "<module>"]
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise InputError(
            f"Agent {name}: {doing} raised {type(error).__name__}{place}: {str(error)[:300]}. "
            "Mend the agent, or check its name."
        ) from error


def _load(name: str, kind: type["Agent"], source: Path) -> "Agent":
    from vlnviz.agents.guard import guard

    with blamed(name, f"{kind.__name__}()", source):
        agent = kind()
    if not hasattr(agent, "training"):
        raise InputError(f"Agent {name}: its __init__ must first call super().__init__().")
    return guard(agent, partial(blamed, name, source=source))


def plugin_entry(name: str, target: str) -> Entry:
    """Imports `target`, which reads `package.module:Class`. It must never come from a URL."""
    from vlnviz.agents.interface import Agent, Traits

    with blamed(name, "importing it"):
        kind = resolve_name(target)
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise InputError(f"Agent {name}: {target} is no subclass of vlnviz.Agent. Name one that is.")
    traits = getattr(kind, "traits", None)
    if not isinstance(traits, Traits):
        raise InputError(f"Agent {name}: the class has no traits. Add `traits = Traits(name=…)` to its body.")
    with blamed(name, "listing its files"):
        files = (Path(inspect.getfile(kind)), *map(Path, getattr(kind, "files", ())))
    absent = [file for file in files if not file.is_file()]
    missing = f"Agent {name}: {absent[0]}, one of its files, is not there. Check the path." if absent else ""
    found = tuple(file for file in files if file not in absent)
    return Entry(name, traits.world, traits.sees, partial(_load, name, kind, files[0]), found, missing)


def named_plugin(target: str) -> Entry:
    """A class from the command line, which may also lie in the working folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return plugin_entry(target, target)


def _refuse(message: str) -> "Agent":
    raise InputError(message)


@cache
def installed_plugins() -> list[Entry]:
    """One broken package does not hide the other agents."""
    entries = []
    for point in entry_points(group=GROUP):
        try:
            entries.append(plugin_entry(point.name.lower(), point.value))
        except InputError as error:
            entries.append(
                Entry(point.name.lower(), None, None, partial(_refuse, str(error)), (), str(error))
            )
    return entries
