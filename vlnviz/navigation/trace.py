"""A trace: what one agent did in one episode, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Literal

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.forced import ForcedMove
from vlnviz.ablations.text import EditedText
from vlnviz.agents.attention import AttentionLayer, numbered_layers
from vlnviz.datasets.episode import Episode
from vlnviz.world.route import STOP
from vlnviz.world.views import Floats

Items = Literal["words", "views"]
"""What attention lies on."""
ITEMS: tuple[Items, ...] = ("words", "views")


@dataclass(frozen=True)
class Candidate:
    viewpoint: str | None  # None: stop
    probability: float
    action: str = ""  # the move's name, where the world names them
    view: int = 0
    heading: float = 0.0  # from the agent's heading, turning right, in radians
    elevation: float = 0.0
    distance: float = 0.0
    allowed: bool = True  # some agents may not return to a viewpoint

    @property
    def move(self) -> str:
        """What forces it: its name or, where moves have none, its viewpoint."""
        return self.action or self.viewpoint or STOP


@dataclass(frozen=True, eq=False)
class Step:
    viewpoint: str
    heading: float  # absolute, in radians
    elevation: float
    candidates: tuple[Candidate, ...]  # stop is last
    choice: int  # in `actions`
    word_attention: Floats | None = None  # [layer, head, word], over the words of `Trace.text.source`
    view_attention: Floats | None = None  # [layer, head, 36]
    backtrack: tuple[str, ...] = ()  # the viewpoints that a search walked through to get back here
    elsewhere: tuple[Candidate, ...] = ()  # what else it may jump to; `distance` is the walk's
    jump: tuple[str, ...] = ()  # the viewpoints walked next, the last included, where that is no single move
    scores: Mapping[str, Mapping[str | None, float]] = field(default_factory=dict)
    """Further probabilities of viewpoints (None is the stop), by what gave them, such as a search."""
    global_weight: float | None = None  # 0 to 1: what the "global" scores count for, against the "local"
    prompt: str = ""
    reasoning: str = ""
    letters: Mapping[str | None, str] = field(default_factory=dict)  # the agent's own, by viewpoint
    stop_probability: float | None = None  # where a result file gives this, and no other odds
    forced: bool = False  # `choice` was made for the agent
    preferred: int | None = None  # at a forced step, the agent's own choice, if it gave a valid one
    can_be_forced: bool = True  # not where the stop is all that is left
    away: float | None = None  # off the graph: metres from `viewpoint`, which is the nearest

    def __repr__(self) -> str:
        return f"<Step: from {self.viewpoint} to {self.chosen.viewpoint or 'the stop'}>"

    def attention_on(self, items: Items) -> Floats | None:
        return self.word_attention if items == "words" else self.view_attention

    @property
    def actions(self) -> tuple[Candidate, ...]:
        return self.candidates + self.elsewhere

    @property
    def chosen(self) -> Candidate:
        return self.actions[self.choice]

    @property
    def origin(self) -> str:
        """As much of its viewpoint's id as a link holds, for a move that is forced here."""
        return self.viewpoint[:6]

    @property
    def is_hard(self) -> bool:
        """Whether there is only a choice, and no odds."""
        return all(action.probability in (0, 1) for action in self.actions)


@dataclass(frozen=True, eq=False)
class Trace:
    agent: str
    episode: Episode
    ablation: Ablation
    text: EditedText
    path: tuple[str, ...]  # every viewpoint walked through
    poses: tuple[tuple[float, float], ...]  # heading and elevation along the path
    steps: tuple[Step, ...] = ()
    cut_words: frozenset[int] = frozenset()  # those beyond the agent's length limit
    unanswered: bool = False  # it ended because the agent gave no valid answer
    chosen_object: str | None = None  # the id of the object that it picked where it ended, if it picks any
    layer_names: Mapping[Items, Sequence[AttentionLayer]] = field(default_factory=dict)  # the agent's own
    steered_at: int | None = None  # the step, from 1, of the move that a move setting forced, if it did
    ran_out: bool = False  # the step limit ended it, and not the agent's own stop

    def __repr__(self) -> str:
        ran = f"{self.agent} on {self.episode.id} with {self.ablation.describe()}"
        return f"<Trace: {' '.join(ran.split())}, {len(self.path)} viewpoints>"

    def _repr_html_(self) -> str | None:
        return as_html(self)

    def layers_on(self, items: Items) -> Sequence[AttentionLayer]:
        """One for each layer of the steps' attention, as the agent names them, or else numbered."""
        for step in self.steps:
            if (attention := step.attention_on(items)) is not None:
                name = "layer" if len(attention) > 1 else "its only layer"
                return self.layer_names.get(items) or numbered_layers(name, len(attention))
        return ()

    def own_layers(self, items: Items) -> list[int]:
        """The positions of the layers that are the agent's own, or else of those of its last network."""
        owners = [layer.owner for layer in self.layers_on(items)]
        return [at for at, owner in enumerate(owners) if owner == ("" if "" in owners else owners[-1])]

    def retracing(self, steps: int) -> tuple[ForcedMove, ...]:
        """The moves that lead an agent through this run's first steps again.

        A move that was forced by its name keeps it, since a search takes names and numbers differently.
        """
        numbered = {it.step for it in self.ablation.forced if it.is_number}
        moves = []
        for at, step in enumerate(self.steps[:steps], start=1):
            is_named = step.forced and at not in numbered
            moves.append(ForcedMove(at, step.chosen.move if is_named else step.choice, step.viewpoint))
        return tuple(moves)

    def step_at(self, index: int) -> Step | None:
        """None once the run has ended."""
        return self.steps[index] if index < len(self.steps) else None

    def stand_at(self, index: int) -> tuple[str, float]:
        """The viewpoint and heading at a step or, past the last one, at the end."""
        step = self.step_at(index)
        return (step.viewpoint, step.heading) if step else (self.path[-1], self.poses[-1][0])


@singledispatch
def as_html(trace: object) -> str | None:
    """What a notebook shows of a trace. Drawing is above this layer, so the library registers its player."""
    return None


def parting_step(first: Trace, second: Trace) -> int | None:
    """The first step, from 0, at which two runs of an episode choose differently."""
    if first.path == second.path:  # a turn on the spot parts nothing
        return None
    if type(first) is not type(second):  # the steps of two tasks do not line up
        return None
    for index, (one, other) in enumerate(zip(first.steps, second.steps, strict=False)):
        if (one.viewpoint, one.chosen.viewpoint) != (other.viewpoint, other.chosen.viewpoint):
            return index
        if one.chosen.action and other.chosen.action and one.chosen.action != other.chosen.action:
            return index
    return None
