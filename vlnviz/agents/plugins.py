"""Users' own agents: named on the command line, offered by an installed package, or held in memory."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vlnviz.agents.spec import AgentSpec
from vlnviz.storage.errors import InputError
from vlnviz.storage.user_code import blamed, code_fingerprint, load_target, own_files

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

GROUP = "vlnviz.agents"


def _load(who: str, kind: type["Agent"]) -> "Agent":
    from vlnviz.agents.guard import guard

    with blamed(who, f"{kind.__name__}()"):
        agent = kind()
    if not hasattr(agent, "training"):
        raise InputError(f"{who}: its __init__ must first call super().__init__().")
    return guard(agent, partial(blamed, who))


def _entry(name: str, found: Any, modules: Iterable[str]) -> AgentSpec:
    from vlnviz.agents.interface import Agent, Traits
    from vlnviz.agents.plain import PlainAgent, is_plain

    who = f"Agent {name}"
    with blamed(who, "listing its files"):
        listed = list(map(Path, getattr(found, "files", ())))
    code = [file for module in modules for file in own_files(module)]
    files = tuple(dict.fromkeys([*code[:1], *filter(Path.is_file, listed), *code]))
    load: Callable[[], Agent]
    if isinstance(found, type) and issubclass(found, Agent):
        traits, load = getattr(found, "traits", None), partial(_load, who, found)
    elif isinstance(found, Agent) or is_plain(found):
        agent = found if isinstance(found, Agent) else PlainAgent(found, name, files)
        traits, load = getattr(agent, "traits", None), lambda: agent
    else:
        raise InputError(
            f"{who}: is no function, class with an `act` method or subclass of vlnviz.Agent. Name one."
        )
    if not isinstance(traits, Traits):
        raise InputError(f"{who}: the class has no traits. Add `traits = Traits(name=…)` to its body.")
    absent = [file for file in listed if file not in files]
    missing = f"{who}: {absent[0]}, one of its files, is not there. Check the path." if absent else ""
    return AgentSpec(name, traits.world, traits.sees, load, files, missing, costly=traits.costly)


def plugin_entry(name: str, target: str) -> AgentSpec:
    """Imports `target`, which reads `package.module:name`. It must never come from a URL."""
    found, module = load_target(f"Agent {name}", target), target.partition(":")[0]
    return _entry(name, found, [getattr(found, "__module__", module), module])


def entry_in_memory(found: Any, name: str = "") -> AgentSpec:
    """For a function, class or object that a program or a notebook holds."""
    named = name or getattr(getattr(found, "traits", found), "name", None)
    entry = _entry(named or getattr(found, "__name__", type(found).__name__), found, ())
    return replace(entry, code=code_fingerprint(found), in_memory=True)


def _refuse(message: str) -> "Agent":
    raise InputError(message)


@cache
def installed_plugins() -> list[AgentSpec]:
    """One broken package does not hide the other agents."""
    entries = []
    for point in entry_points(group=GROUP):
        try:
            entries.append(plugin_entry(point.name.lower(), point.value))
        except InputError as error:
            entries.append(
                AgentSpec(point.name.lower(), None, None, partial(_refuse, str(error)), (), str(error))
            )
    return entries
