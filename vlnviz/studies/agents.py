"""Which agent is this? The one way from a name, a file or an object to an `AgentSpec`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vlnviz.agents.plugins import held_agent, own_name
from vlnviz.agents.registry import find_agent, list_agents
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.repeats import repeats_named
from vlnviz.storage.errors import InputError
from vlnviz.storage.names import unused_name
from vlnviz.storage.user_modules import is_importable, is_target
from vlnviz.studies.runs.command import split_command
from vlnviz.studies.runs.importing import checked_name
from vlnviz.studies.store import Store, stored_agents

if TYPE_CHECKING:
    from vlnviz.navigation.runner import Runner
    from vlnviz.vision.features.for_program import ProgramFeatures


def resolve_agent(folder: DataFolder, given: Any, name: str = "", taken: Iterable[str] = ()) -> AgentSpec:
    """The agent that `given` is or names: anything that `--agent` takes, a stored name, or an object.

    An object goes by `name`, or else by its own, but never by one that is `taken`, listed or imported. This
    reads files and imports code, so `given` must come from whoever started the program.
    """
    if isinstance(given, AgentSpec):
        return replace(given, name=name) if name else given
    if not isinstance(given, str | PathLike):
        name = name or own_name(given)
        if name in list_agents(folder) or name in stored_agents(imported_only=True):
            name = f"my-{name}"
        return held_agent(given, unused_name(name, set(taken)))
    text = str(given)
    imported = stored_agents(imported_only=True)
    if text in imported and text not in list_agents(folder):
        return AgentSpec(name=text)
    try:
        return find_agent(text, folder)
    except InputError as error:
        if not _is_here(text) and text in stored_agents():
            return AgentSpec(name=text)
        if imported and not _is_here(text):
            raise InputError(f"{error} Imported: {', '.join(imported)}.") from error
        raise


def resolve_agents(folder: DataFolder, given: Sequence[Any], names: Sequence[str] = ()) -> list[AgentSpec]:
    """One agent for each of `given`, under any `names` for objects. Those that differ get different names."""
    agents: list[AgentSpec] = []
    for it, name in zip_longest(given, names, fillvalue=""):
        taken = {agent.name for agent in agents}
        agent = resolve_agent(folder, it, name, taken)
        # One language model may be given twice, with other options.
        if any(
            (other.name, other.source) == (agent.name, agent.source) and other != agent for other in agents
        ):
            agent = replace(agent, name=unused_name(agent.name, taken))
        agents.append(agent)
    # Two checkpoints may have one file name, as seed-1/best.safetensors and seed-2/best.safetensors do.
    sources = Counter(name for name, _ in {(agent.name, agent.source) for agent in agents})
    return [replace(it, name=it.source) if sources[it.name] > 1 and it.source else it for it in agents]


def command_agent(
    folder: DataFolder, line: str, name: str, repeats: str = "", features: "ProgramFeatures | None" = None
) -> AgentSpec:
    """An outside program. It is known by a digest of its words, which may hold a key and are not stored."""
    words = split_command(line, has_features=features is not None)
    return AgentSpec(
        name=checked_name(folder, name),
        command=words,
        features=features,
        repeats=repeats_named(repeats),
        identity=words,
    )


def name_of_command(runner: "Runner", line: str, has_features: bool) -> str:
    """That under which a study has stored this very command's runs, or else one that is free."""
    version = AgentSpec(name="", identity=split_command(line, has_features)).version
    own = [
        it.about for it in Store.of(runner).find_imported() if it.about.weights == version and not it.outdated
    ]
    if own:
        return max(own, key=lambda about: about.created).agent
    return unused_name("my-program", {*stored_agents(), *list_agents(runner.folder)})


def agents_at_hand(folder: DataFolder, own: Sequence[str] = ()) -> dict[str, AgentSpec]:
    """By name: those that the user named, then the registry's, then the imported ones."""
    agents = [*resolve_agents(folder, own), *list_agents(folder).values()]
    agents += [AgentSpec(name=name) for name in stored_agents(imported_only=True)]
    by_name: dict[str, AgentSpec] = {}
    for agent in agents:
        by_name.setdefault(agent.name, agent)
    return by_name


def _is_here(text: str) -> bool:
    """Whether a name's module or file is there. Its fault must then show, and not its old runs."""
    if is_target(text):
        return is_importable(text)
    return text.lower().endswith(".safetensors") and Path(text).is_file()
