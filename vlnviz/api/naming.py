"""Names for the agents that a program holds, since studies and comparisons ask for agents by name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import torch

from vlnviz.agents.interface import Agent
from vlnviz.agents.plugins import entry_in_memory
from vlnviz.agents.registry import list_agents
from vlnviz.navigation.runner import Runner


def listed(given: Any) -> list[Any]:
    """One thing, or several."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return list(given) if is_several else [given]


def _is_as_loaded(runner: Runner, agent: Agent, name: str) -> bool:
    """A program may have trained the agent that the lab gave it."""
    now, stored = agent.state_dict(), runner.entry(name).load().state_dict()
    return now.keys() == stored.keys() and all(torch.equal(now[it].cpu(), stored[it].cpu()) for it in now)


def agent_names(runner: Runner, given: Any, loaded: Mapping[Agent, str], taken: set[str]) -> list[str]:
    """`given` may map names to agents. The lab gave out those in `loaded`. `taken` gains the new names."""
    names = []
    for title, agent in given.items() if isinstance(given, Mapping) else (("", it) for it in listed(given)):
        if isinstance(agent, str | PathLike):
            names.append(str(agent))
        elif isinstance(agent, Agent) and agent in loaded and _is_as_loaded(runner, agent, loaded[agent]):
            names.append(loaded[agent])
        else:
            entry = entry_in_memory(agent, title)
            first = entry.name + " (yours)" * (entry.name in list_agents(runner.folder))
            name = next(
                it for n in range(1, len(taken) + 2) if (it := first + f" ({n})" * (n > 1)) not in taken
            )
            taken.add(name)
            names.append(runner.adopt(replace(entry, name=name)))
    return names
