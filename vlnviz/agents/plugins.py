"""Users' own agents: named on the command line, offered by an installed package, or held by a program."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vlnviz.agents.spec import AgentSpec
from vlnviz.storage.errors import InputError
from vlnviz.storage.user_code import blamed
from vlnviz.storage.user_modules import is_held, listed_files, load_target, source_files

if TYPE_CHECKING:
    from vlnviz.agents.interface import Agent

GROUP = "vlnviz.agents"


def module_agent(name: str, target: str) -> AgentSpec:
    """Imports `target`, which reads `package.module:name`. It must never come from a URL."""
    found = load_target(f"Agent {name}", target)
    module = target.partition(":")[0]
    source = [*source_files(getattr(found, "__module__", module)), *source_files(module)]
    return replace(_describe(name, found, source, is_held(module)), source=name)


def held_agent(found: Any, name: str) -> AgentSpec:
    """A function, class or object that a program or a notebook holds."""
    return _describe(name, found, (), held=True)


def own_name(found: Any) -> str:
    """What a function, class or object calls itself."""
    named = getattr(getattr(found, "traits", found), "name", None)
    return named or getattr(found, "__name__", type(found).__name__)


def installed_agents() -> list[AgentSpec]:
    """Those that packages offer. One broken package does not hide the others."""
    agents = []
    for name, target in _entry_points().items():
        try:
            agents.append(module_agent(name, target))
        except InputError as error:
            refuse = partial(_refuse, str(error))
            agents.append(AgentSpec(name=name, source=name, load=refuse, missing=str(error)))
    return agents


@cache
def _entry_points() -> dict[str, str]:
    return {point.name.lower(): point.value for point in entry_points(group=GROUP)}


def _describe(name: str, found: Any, source: Sequence[Path], held: bool) -> AgentSpec:
    from vlnviz.agents.interface import Agent, Traits
    from vlnviz.agents.plain import PlainAgent, is_plain

    who = f"Agent {name}"
    listed = listed_files(who, found)
    files = tuple(dict.fromkeys([*source[:1], *filter(Path.is_file, listed), *source]))
    load: Callable[[], Agent]
    keeps_answers = False
    if isinstance(found, type) and issubclass(found, Agent):
        traits, load = getattr(found, "traits", None), partial(_make, who, found)
    elif isinstance(found, Agent):
        traits, load = getattr(found, "traits", None), lambda: found
    elif is_plain(found):
        load = partial(PlainAgent, found, name, files, held)
        traits = load().traits
        keeps_answers = traits.costly
    else:
        raise InputError(
            f"{who}: is no function, class with an `act` method or subclass of vlnviz.Agent. Name one."
        )
    if not isinstance(traits, Traits):
        raise InputError(f"{who}: the class has no traits. Add `traits = Traits(name=…)` to its body.")
    absent = [file for file in listed if file not in files]
    return AgentSpec(
        name=name,
        world=traits.world,
        sees=traits.sees,
        load=load,
        missing=f"{who}: {absent[0]}, one of its files, is not there. Check the path." if absent else "",
        identity=(name, *files),
        is_held=held,
        loaded_from=(id(found), traits),  # `load` keeps the object, so no other can take its id
        costly=traits.costly,
        keeps_answers=keeps_answers,
        uses_seed=True,
    )


def _make(who: str, kind: type["Agent"]) -> "Agent":
    from vlnviz.agents.guard import guard

    with blamed(who, f"{kind.__name__}()"):
        agent = kind()
    if not hasattr(agent, "training"):
        raise InputError(f"{who}: its __init__ must first call super().__init__().")
    return guard(agent, partial(blamed, who))


def _refuse(message: str) -> "Agent":
    raise InputError(message)
