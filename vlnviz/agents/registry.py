"""Agents by name. Listing them needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.agents.header import read_header
from vlnviz.datasets.catalogue import WorldKind
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key
from vlnviz.storage.errors import unknown_name

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Entry:
    name: str
    world: WorldKind | None  # None: any
    sees: str | None
    load: Callable[[], "Agent"]
    files: tuple[Path, ...] = ()  # its weights and vocabulary
    missing: str = ""  # why it cannot be loaded, and how to mend that

    def fingerprint(self) -> str:
        """Changes whenever the weights do."""
        return content_key([self.name, *self.files])


def _built_in(name: str, world: WorldKind | None, target: str) -> Entry:
    return Entry(name, world, None, lambda: resolve_name(target)())


def _read_agent(path: Path) -> "Agent":
    from vlnviz.agents.network import read_agent

    return read_agent(path)


def _from_file(path: Path) -> Entry:
    traits = read_header(path).traits
    name = str(traits.get("name", path.stem))
    return Entry(name, traits.get("world"), traits.get("sees"), partial(_read_agent, path), (path,))


@cache
def _shipped() -> list[Entry]:
    return [_from_file(path) for path in sorted(WEIGHTS.glob("*.safetensors"))]


def list_agents(folder: DataFolder) -> dict[str, Entry]:
    """Every agent that has a plain name. Only these may be chosen from a URL."""
    entries = [
        *_shipped(),
        _built_in("shortest", None, "vlnviz.agents.baselines:Shortest"),
        _built_in("random", "indoor", "vlnviz.agents.baselines:RandomWalk"),
    ]
    return {entry.name: entry for entry in entries}


def find_agent(name: str, folder: DataFolder) -> Entry:
    """The agent with a plain name, or the one in a `.safetensors` file."""
    listed = list_agents(folder)
    if name.lower() in listed:
        return listed[name.lower()]
    if name.lower().endswith(".safetensors"):
        return _from_file(Path(name))
    raise unknown_name("agent", name, listed)
