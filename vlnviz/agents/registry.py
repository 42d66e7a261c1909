"""Agents by name. Listing them needs no torch."""

import os
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.agents.checkpoints.published import PUBLISHED
from vlnviz.agents.checkpoints.releases import published_entry
from vlnviz.agents.entry import Entry
from vlnviz.agents.header import read_header
from vlnviz.agents.plugins import installed_plugins, named_plugin
from vlnviz.datasets.dataset import WorldKind
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError, unknown_name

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


def _searching(policy: Entry) -> Entry:
    """fast-mini has no file of its own, so its fingerprint follows its policy's."""
    return replace(
        policy,
        name="fast-mini",
        load=lambda: resolve_name("vlnviz.agents.minis.recurrent:FastMini")(policy.load()),
    )


def _trained_arc(folder: DataFolder) -> Entry:
    """ARC's authors released nothing to load, so it is whatever `vlnviz train arc` wrote."""
    if found := folder.find("checkpoints", "arc/arc.safetensors"):
        return replace(_from_file(found), name="arc")
    place = folder.root / "checkpoints" / "arc" / "arc.safetensors"
    missing = f"ARC's authors released no code or weights. Train it: `vlnviz train arc --out {place}`."
    return Entry("arc", "street", "resnet18-maps", partial(_read_agent, place), missing=missing)


@cache
def _shipped() -> list[Entry]:
    entries = [_from_file(path) for path in sorted(WEIGHTS.glob("*.safetensors"))]
    policy = next((entry for entry in entries if entry.name == "envdrop-mini"), None)
    return sorted([*entries, _searching(policy)] if policy else entries, key=lambda entry: entry.name)


def _own_baseline(folder: DataFolder) -> Entry:
    """Landmark-RxR published no checkpoint, so the full-size `rcm` is one that the user trains."""
    file = folder.find("checkpoints", "rcm.safetensors") or folder.root / "checkpoints" / "rcm.safetensors"
    try:
        if file.exists():
            return replace(_from_file(file), name="rcm")
        missing = f"rcm has no published checkpoint. Make one with `vlnviz train rcm` and save it as {file}."
    except InputError as error:
        missing = str(error)
    return Entry("rcm", "indoor", "resnet152-imagenet", partial(_read_agent, file), missing=missing)


def list_agents(folder: DataFolder) -> dict[str, Entry]:
    """Every agent that has a plain name. Only these may be chosen from a URL."""
    entries = [
        *_shipped(),
        *(published_entry(published, folder) for published in PUBLISHED.values()),
        _own_baseline(folder),
        _trained_arc(folder),
        _built_in("shortest", None, "vlnviz.agents.baselines:Shortest"),
        _built_in("random", None, "vlnviz.agents.baselines:RandomWalk"),
        _built_in("straight", "street", "vlnviz.agents.street.baselines:Straight"),
    ]
    listed = {entry.name: entry for entry in entries}
    return listed | {entry.name: entry for entry in installed_plugins() if entry.name not in listed}


def find_agent(name: str, folder: DataFolder) -> Entry:
    """The agent with a plain name, in a `.safetensors` file, at `architecture:PATH` or at `module:Class`.

    This reads files and imports code, so `name` must come from whoever started the program.
    """
    listed = list_agents(folder)
    if name.lower() in listed:
        return listed[name.lower()]
    if name.lower().endswith(".safetensors"):
        return _from_file(Path(name))
    kind, _, rest = name.partition(":")
    if rest and kind.lower() in PUBLISHED:
        return published_entry(PUBLISHED[kind.lower()], folder, Path(rest))
    if rest.isidentifier() and all(part.isidentifier() for part in kind.split(".")):
        return named_plugin(name)
    if rest and kind.isidentifier() and len(kind) > 1:  # one letter is a Windows drive
        raise unknown_name("architecture", kind, PUBLISHED)
    if os.path.exists(name):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        raise InputError(f"{name}: say which architecture this checkpoint is, as in --agent envdrop:{name}.")
    raise unknown_name("agent", name, listed)
