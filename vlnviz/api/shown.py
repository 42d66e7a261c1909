"""Traces that a program holds, as the view that figures are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.api.figure import Figure
from vlnviz.api.work import working
from vlnviz.datasets.episode import Episode
from vlnviz.export.figures import FIGURES
from vlnviz.export.files import STILL_FORMATS
from vlnviz.export.views import MOVING_FORMATS, export_view
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError, unknown_name


@dataclass(frozen=True)
class Origin:
    """What made a trace."""

    runner: Runner
    agent: Agent | None  # None for a path from a result file

    def __call__(self, trace: Trace) -> str:
        return figure_of(view_of(self.runner, [trace]), "episode", plays=True)._repr_html_()


@dataclass(frozen=True)
class _Given(Explorer):
    traces: dict[tuple[str, Ablation], Trace] = field(default_factory=dict)  # by side
    agents: dict[str, Agent | None] = field(default_factory=dict)

    @property
    def episode(self) -> Episode:
        return next(iter(self.traces.values())).episode

    @property
    def sides(self) -> tuple[tuple[str, Ablation], tuple[str, Ablation]]:
        return next(iter(self.traces)), next(reversed(self.traces))

    @property
    def is_comparison(self) -> bool:
        return len(self.traces) > 1

    @property
    def run_titles(self) -> tuple[str, ...]:
        if not self.sides[0][1].edits_anything:
            return super().run_titles
        return tuple(f"{name}, {ablation.describe()}" for name, ablation in self.sides)

    def is_live(self, agent: str) -> bool:
        return bool(self.agents[agent]) or super().is_live(agent)

    def load(self, name: str) -> Agent:
        if not self.agents[name] and name not in self.agent_names:
            raise InputError(f"This lab does not know the agent of {name}'s trace. Run it with lab.rollout.")
        return self.agents[name] or super().load(name)

    def run(self, agent: str, ablation: Ablation) -> Trace:
        return self.traces.get((agent, ablation)) or super().run(agent, ablation)


def view_of(
    runner: Runner, traces: Sequence[Trace], step: int = 1, layer: int = 0, head: int = 0
) -> Explorer:
    if not 1 <= len(traces) <= 2 or not all(isinstance(it, Trace) and it.steps for it in traces):
        raise InputError("A figure takes one or two traces that kept their steps. `lab.rollout` gives one.")
    first, last = traces[0], traces[-1]
    if first.episode != last.episode:
        raise InputError(
            f"The traces are of {first.episode.id} and {last.episode.id}. Give two of one episode."
        )
    if not 1 <= step <= (steps := max(len(trace.steps) for trace in traces)):
        raise InputError(f"There is no step {step}. Give one from 1 to {steps}.")
    one, other = (getattr(trace.origin, "agent", None) for trace in (first, last))
    is_twin = first is not last and (first.agent, first.ablation) == (last.agent, last.ablation)
    versus = f"{last.agent} (second)" if is_twin else last.agent * (last.agent != first.agent)
    chosen = Selection(
        dataset=first.episode.dataset,
        split=first.episode.split,
        episode=first.episode.id,
        agent=first.agent,
        versus=versus,
        step=step,
        layer=layer,
        head=head,
    ).under(last.ablation)
    names = first.agent, versus or first.agent
    sides = {(name, trace.ablation): trace for name, trace in zip(names, (first, last), strict=True)}
    return _Given(runner, chosen, (), sides, {names[1]: other, names[0]: one})


def figure_of(view: Explorer, name: str, plays: bool = False, max_calls: int = 0) -> Figure:
    if name not in FIGURES:
        raise unknown_name("figure", name, FIGURES)

    def make(form: str, size: str) -> bytes:
        with working(FIGURES[name].title, max_calls):
            return export_view(view, name, form, size)

    moving = MOVING_FORMATS * (name == "episode")
    title = f"{name} of {view.episode.id}, {' and '.join(dict.fromkeys(agent for agent, _ in view.sides))}"
    return Figure(title, make, moving + STILL_FORMATS if plays else STILL_FORMATS + moving)
