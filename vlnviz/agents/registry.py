"""Agents by name. Listing them needs no torch."""

import os
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vlnviz.agents.checkpoints.published import PUBLISHED
from vlnviz.agents.checkpoints.releases import published_entry
from vlnviz.agents.header import read_header
from vlnviz.agents.language import naming
from vlnviz.agents.plugins import installed_plugins, plugin_entry
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.dataset import WorldKind
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.user_code import is_target

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

WEIGHTS = Path(__file__).parent / "weights"
_OF_THE_DEMO = ("demo-mini", "demo-colour-mini")  # the other shipped indoor agents learnt on R2R


def _built_in(name: str, world: WorldKind | None, target: str) -> AgentSpec:
    return AgentSpec(name, world, None, lambda: resolve_name(target)())


def _read_agent(path: Path) -> "Agent":
    from vlnviz.agents.network import read_agent

    agent = read_agent(path)
    if path.parent == WEIGHTS and agent.traits.world == "indoor" and path.stem not in _OF_THE_DEMO:
        agent.traits = replace(agent.traits, trained_on="r2r")
    return agent


def _from_file(path: Path) -> AgentSpec:
    traits = read_header(path).traits
    name = str(traits.get("name", path.stem))
    return AgentSpec(name, traits.get("world"), traits.get("sees"), partial(_read_agent, path), (path,))


@cache
def _shipped() -> list[AgentSpec]:
    entries = {path.stem: _from_file(path) for path in WEIGHTS.glob("*.safetensors")}
    # fast-mini has no file of its own, so its fingerprint follows its policy's.
    policy, search = entries["envdrop-mini"], "vlnviz.agents.minis.recurrent:FastMini"
    entries["fast-mini"] = replace(policy, name="fast-mini", load=lambda: resolve_name(search)(policy.load()))
    return [entries[name] for name in sorted(entries)]


def _trained_by_user(folder: DataFolder, name: str, place: str, world: WorldKind, sees: str) -> AgentSpec:
    """An agent whose authors released no weights is whatever `vlnviz train` wrote."""
    file = (found := folder.find("checkpoints", place)) or folder.place("checkpoints", place)
    missing = f"{name} has no published checkpoint. Train it: `vlnviz train {name} --out {file}`."
    try:
        if found:
            return replace(_from_file(file), name=name)
    except InputError as error:
        missing = str(error)
    return AgentSpec(name, world, sees, partial(_read_agent, file), missing=missing)


def list_agents(folder: DataFolder) -> dict[str, AgentSpec]:
    """Every agent that has a plain name. Only these may be chosen from a URL."""
    entries = [
        *_shipped(),
        *(published_entry(published, folder) for published in PUBLISHED.values()),
        _trained_by_user(folder, "rcm", "rcm.safetensors", "indoor", "resnet152-imagenet"),
        _trained_by_user(folder, "arc", "arc/arc.safetensors", "street", "resnet18-maps"),
        _built_in("shortest", None, "vlnviz.agents.baselines:Shortest"),
        _built_in("random", None, "vlnviz.agents.baselines:RandomWalk"),
        _built_in("straight", "street", "vlnviz.agents.baselines:Straight"),
    ]
    listed = {entry.name: entry for entry in entries}
    return listed | {entry.name: entry for entry in installed_plugins() if entry.name not in listed}


def find_agent(name: str, folder: DataFolder) -> AgentSpec:
    """By a plain name, a `.safetensors` file, `architecture[@encoder][:PATH]`, `llm:MODEL` or `module:name`.

    This reads files and imports code, so `name` must come from whoever started the program.
    """
    listed = list_agents(folder)
    if name.lower() in listed:
        return listed[name.lower()]
    if name.lower().endswith(".safetensors"):
        return _from_file(Path(name))
    kind, _, rest = name.partition(":")
    architecture, _, encoder = kind.lower().partition("@")
    if (rest or encoder) and architecture in PUBLISHED:
        return published_entry(PUBLISHED[architecture], folder, Path(rest) if rest else None, encoder)
    if rest and kind.lower() in naming.KINDS:
        return naming.language_entry(name)
    if is_target(name):
        return plugin_entry(name, name)
    if rest and kind.isidentifier() and len(kind) > 1:  # one letter is a Windows drive
        raise unknown_name("architecture", kind, PUBLISHED)
    if os.path.exists(name):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        raise InputError(f"{name}: say which architecture this checkpoint is, as in --agent envdrop:{name}.")
    raise unknown_name("agent", name, listed)
