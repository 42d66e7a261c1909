"""What every figure of an episode is made from, whether a page, a command or a program asks for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.figures.episode.subject import Subject
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.storage.errors import InputError
from vlnviz.text.taggers import Tagger


class NamedRun(NamedTuple):
    """A trace, with the agent and the ablation that its caption names."""

    trace: Trace
    agent: str
    ablation: Ablation  # as it was asked for; the trace of a result file has literal masks in any case


@dataclass(frozen=True)
class EpisodeRuns:
    """One run of an episode, or two to compare, as plain data."""

    subject: Subject
    runs: tuple[NamedRun, ...]
    stand_ins: tuple[str, ...] = ()  # sentences that say what the runs really used
    step: int = 1  # from 1

    @property
    def first(self) -> NamedRun:
        return self.runs[0]

    @property
    def last(self) -> NamedRun:
        return self.runs[-1]

    @property
    def traces(self) -> list[Trace]:
        return [run.trace for run in self.runs]

    @property
    def step_count(self) -> int:
        """The number of steps of the longer run."""
        return max(len(trace.steps) for trace in self.traces)

    @property
    def index(self) -> int:
        """The step to show, from 0, and within the longer run."""
        return min(max(self.step, 1), self.step_count) - 1

    @property
    def index_in_first(self) -> int:
        """The step to show of the first run alone, which may have ended sooner."""
        return min(self.index, len(self.first.trace.steps) - 1)


class LiveAgent(NamedTuple):
    """The agent of the first run, for the figures that run it again or look through its views."""

    runner: Runner
    agent: Agent


def require_agent(live: LiveAgent | None, name: str) -> LiveAgent:
    if live is None:
        raise InputError(
            f"This needs to run {name}, which was run outside vlnviz or by another program. "
            "Choose an agent that can run here."
        )
    return live


def with_tagger_note(stand_ins: Iterable[str], tagger: Tagger) -> list[str]:
    """The notes of a figure that marks word classes, and so shows the tagger's work."""
    return list(dict.fromkeys([*stand_ins, tagger.note]))
