"""Agents by name. Listing them needs no torch."""

from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.agents.entry import Entry as Entry
from vlnviz.agents.header import read_header
from vlnviz.agents.published import PUBLISHED, published_entry
from vlnviz.datasets.catalogue import WorldKind
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import unknown_name

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

WEIGHTS = Path(__file__).parent / "weights"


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
        *(published_entry(published, folder) for published in PUBLISHED.values()),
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
    kind, _, rest = name.partition(":")
    if rest and kind.lower() in PUBLISHED:
        return published_entry(PUBLISHED[kind.lower()], folder, Path(rest))
    raise unknown_name("agent", name, listed)
