"""The lines of Python that make what a page shows."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace

from msgspec.structs import asdict

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.forced import for_each_step
from vlnviz.agents.answers import ASKED_AGAIN
from vlnviz.agents.language.naming import chosen_keywords, is_language_model
from vlnviz.attribution.smallest_edit import most_walks
from vlnviz.datasets.division import Division
from vlnviz.diagnosis.request import NothingStored
from vlnviz.export.figures import CAUSAL_FIGURES
from vlnviz.export.named import INVENTORY
from vlnviz.export.tables import LANDMARK_SCORES
from vlnviz.navigation.checks import most_calls
from vlnviz.navigation.trace import Trace
from vlnviz.session.compare_choice import CompareChoice
from vlnviz.session.diagnosis_choice import DiagnosisChoice
from vlnviz.session.explorer import Explorer
from vlnviz.session.pairs import Pairs
from vlnviz.session.selection import NO_GOAL, Selection
from vlnviz.session.table_choice import TableChoice, ticked
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.world.views import VIEWS, whole_degrees


def _call(name: str, *arguments: str, **keywords: object) -> str:
    return f"{name}({', '.join([*arguments, *(f'{key}={value!r}' for key, value in keywords.items())])})"


def _unusual(values: Mapping[str, object], usual: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value != usual[name]}


def _agent(source: str) -> str:
    """A language model comes with its server, and whatever else the explorer was given for it."""
    if is_language_model(source) and (keywords := chosen_keywords(source)):
        return _call("vlnviz.language_agent", repr(source), **keywords)
    return repr(source)


def _allowing(view: Explorer, walks: int, agent: str = "") -> dict[str, int]:
    """The keyword that lets a costly agent, by default the first, walk so often and check its answers."""
    agent = agent or view.chosen.agent
    if not (walks and view.agents[agent].costly):
        return {}
    return {"max_calls": (walks + ASKED_AGAIN) * most_calls(view.folder, view.load(agent), [view.episode])}


def _walks_of_pairs(divisions: Iterable[Division | None]) -> int:
    """Each run walks the whole instruction, and each of its pairs."""
    return sum(2 * (len(it) + 1) for it in divisions if it)


def _ablation(ablation: Ablation) -> list[str]:
    names = [it.name for it in fields(Ablation) if it.repr]
    own, usual = ({name: getattr(it, name) for name in names} for it in (ablation, Ablation()))
    return [_call("vlnviz.Ablation", **_unusual(own, usual))] if own != usual else []


def _own_settings(view: Explorer) -> list[str]:
    lines = []
    for module, _, name in (target.partition(":") for target in view.chosen.ablation.setting.targets):
        lines += [f"from {module} import {name}", f"vlnviz.Ablation.named({name})  # makes its name known"]
    return lines


def _episode(view: Explorer) -> str:
    chosen, episode = view.chosen, view.episode
    if not episode.is_own:
        given = _call("lab.episode", *map(repr, (chosen.episode, chosen.dataset, chosen.split)))
        return f"{given}.without_goal()" if chosen.goal == NO_GOAL else given
    arguments = [*map(repr, (chosen.play, chosen.start, chosen.told))]
    arguments.append(f"heading=math.radians({whole_degrees(episode.heading)})")
    goal = {"goal": chosen.goal} if chosen.goal else {}
    return _call("lab.own_episode", *arguments, **goal, dataset=chosen.dataset, split=chosen.split)


def _rollout(view: Explorer, name: str, written: str, agent: str, ablation: Ablation) -> list[str]:
    """The lines that make the trace `name`, with the agent as it is `written` in them."""
    given = _ablation(replace(ablation, forced=()))
    lines = [f"ablation = {it}" for it in given]
    arguments = ["episode", "ablation"] if given else ["episode"]
    # A link may also hold moves of a route that the agent has left. The trace knows which were taken.
    if not (ablation.forced and (taken := view.run(agent, ablation).ablation.forced)):
        return [*lines, _call(f"{name} = lab.rollout", written, *arguments)]
    lines.append(_call("job = vlnviz.Job", *arguments, forced=for_each_step(taken)))
    return [*lines, _call(f"[{name}] = lab.rollouts", written, "[job]", **_allowing(view, 1, agent))]


def _runs(view: Explorer) -> tuple[list[str], list[str]]:
    """The lines, and the names of their traces."""
    names = ["original", "other" if view.chosen.versus else "ablated"]
    lines = [f"episode = {_episode(view)}"]
    for name, (agent, ablation) in zip(names := names[: 1 + view.is_comparison], view.sides, strict=False):
        written = _agent(source := view.agents[agent].source or agent)
        if written != repr(source):
            if f"model = {written}" not in lines:
                lines.append(f"model = {written}")
            written = "model"
        lines += _rollout(view, name, written, agent, ablation)
    return [*_own_settings(view), *lines], names


def _figures(view: Explorer, *figures: str, at_the_step: bool = False, walks: int = 0) -> list[str]:
    (lines, traces), chosen = _runs(view), view.chosen
    tuning = {"step": chosen.step, "layer": chosen.layer, "head": chosen.head} if at_the_step else {}
    keywords = {name: value for name, value in tuning.items() if value} | _allowing(view, walks)
    return [*lines, *(_call("lab.figure", repr(figure), *traces, **keywords) for figure in figures)]


def _table(name: str, chosen: Selection, *agents: str, **allowed: int) -> list[str]:
    choices = _unusual(asdict(chosen), asdict(Selection()))
    listed = ", ".join(map(_agent, [*agents, *ticked(str(choices.pop("agents", "")))]))
    arguments = [repr(name), f"[{listed}]"] if listed else [repr(name)]
    return [_call("lab.table", *arguments, **choices, **allowed)]


def _walkthrough(view: Explorer) -> list[str]:
    chosen = view.chosen
    if not chosen.cause:
        return _figures(view, "episode", at_the_step=True)
    original = view.run(*view.sides[0])
    step = min(chosen.step, len(original.steps))
    allowed = _allowing(view, _masks(view, original, step))
    if chosen.cause in CAUSAL_FIGURES:
        return [*_runs(view)[0], _call("lab.causes", "original", repr(chosen.cause), step=step, **allowed)]
    return [*_runs(view)[0], _call("lab.smallest_edit", "original", **allowed)]


def _masks(view: Explorer, original: Trace, step: int) -> int:
    """How many the chosen kind of cause tries at most."""
    cause, words = view.chosen.cause, len(original.text.spans)
    if cause == "objects":
        return len(view.folder.scene(view.episode.scan, original.steps[step - 1].viewpoint).objects)
    return {"words": words, "views": VIEWS}.get(cause, most_walks(words))


def _landmarks(view: Explorer) -> list[str]:
    if view.chosen.tool == "lost":
        return _figures(view, "landmarks-in-turn", walks=_walks_of_pairs([Pairs(view).current]))
    if view.chosen.tool != "all":
        return _figures(view, "landmarks")
    chosen = view.whole_split.chosen
    named = Selection(chosen.dataset, chosen.split, agent=chosen.agent).under(chosen.ablation)
    allowed = _allowing(view, _walks_of_pairs(Pairs(view).everything.values()))
    return [*_own_settings(view), *_table(LANDMARK_SCORES, named, *view.own_agents, **allowed)]


def _results(view: Explorer) -> list[str]:
    choice = TableChoice.of(view.store, view.chosen, view.data)
    name = choice.layout.name
    if name in COUNT_TABLES or not choice.splits:
        return _table(name, Selection(published=view.chosen.published))
    return _table(name, choice.settled())


def _diagnosis(view: Explorer) -> list[str]:
    """Unlike the page, the call also runs what is missing."""
    choice = DiagnosisChoice(view)
    chosen, (agent, *others) = choice.settled(), (_agent(it.source or it.name) for it in choice.agents)
    arguments = [agent, repr(chosen.dataset), repr(chosen.split), *(f"against={it}" for it in others)]
    keywords = _unusual({"cluster": chosen.cluster}, asdict(Selection()))
    with suppress(NothingStored):
        if (data := choice.stored().diagnosis.data).sample:
            keywords["limit"] = data.episodes
    return [_call("lab.diagnose", *arguments, **keywords)]


PAGE_LINES: dict[str, Callable[[Explorer], list[str]]] = {
    "episodes": lambda view: _figures(view, "map"),
    "panorama": lambda view: _figures(view, "panorama", at_the_step=True),
    "walkthrough": _walkthrough,
    "landmarks": _landmarks,
    "diagnosis": _diagnosis,
    "results": _results,
    "compare": lambda view: _table("comparison", CompareChoice(view).settled(), *view.own_agents),
    "present": lambda _: ["lab.tour()"],
    "data": lambda _: _table(INVENTORY, Selection()),
}


def python_lines(view: Explorer, page: str) -> str:
    """In a notebook, the last line shows it."""
    data = "vlnviz.open_demo()" if view.folder.stand_in else repr(str(view.folder.root.resolve()))
    opening = _call("lab = vlnviz.Lab", data, tagger=view.runner.tagger.name)
    view = view.on_page(page)
    imports = ["import math", "", "import vlnviz"] if view.chosen.play else ["import vlnviz"]
    return "\n".join([*imports, "", opening, *PAGE_LINES[page](view)])
