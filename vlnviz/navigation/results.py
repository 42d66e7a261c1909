"""A trace as an entry of a result file. `replay` leads the other way."""

from collections.abc import Mapping
from typing import TypeVar

from vlnviz.datasets.dataset import Trajectory
from vlnviz.datasets.reasoning import Exchange, exchange_fields
from vlnviz.datasets.steps.recording import Layer, RecordedStep, Recording, result_fields, rounded_odds
from vlnviz.navigation.trace import Items, Step, Trace
from vlnviz.world.route import STOP

T = TypeVar("T")


def trajectory_of(trace: Trace, with_steps: bool = False) -> Trajectory:
    fields = exchange_fields(_exchanges(trace)) | (result_fields(_recording(trace)) if with_steps else {})
    return Trajectory(trace.episode.id, trace.path, trace.poses, trace.chosen_object, fields)


def _exchanges(trace: Trace) -> list[Exchange]:
    """One for each viewpoint of the path. Nothing is said along a jump, nor where the steps run out."""
    if not any(step.prompt or step.reasoning for step in trace.steps):
        return []
    said = []
    for step in trace.steps:
        said += [Exchange(step.prompt, step.reasoning), *(Exchange() for _ in step.jump[1:])]
    return said + [Exchange()] * (len(trace.path) - len(said))


def _recording(trace: Trace) -> Recording:
    """Its tokens are the words that it read, since a trace has summed the attention on their pieces."""
    text = trace.text
    read = [at for at, (start, end) in enumerate(text.spans) if start < end and at not in trace.cut_words]
    is_search = any(step.backtrack or "search" in step.scores for step in trace.steps)
    return Recording(
        steps=tuple(_recorded(step, read, is_search) for step in trace.steps),
        tokens=tuple(text.text[slice(*text.spans[at])] for at in read),
        word_layers=_layers(trace, "words"),
        view_layers=_layers(trace, "views"),
        ran_out=trace.ran_out,
        unanswered=trace.unanswered,
    )


def _layers(trace: Trace, items: Items) -> tuple[Layer, ...]:
    return tuple(Layer(it.name, it.one_head, it.owner) for it in trace.layers_on(items))


def _recorded(step: Step, read: list[int], is_search: bool) -> RecordedStep:
    """`read` are the positions of the words that have a token."""
    return RecordedStep(
        viewpoint=step.viewpoint,
        probabilities=rounded_odds({it.move: it.probability for it in step.actions if it.allowed}),
        choice=step.chosen.move,
        word_attention=None if step.word_attention is None else step.word_attention[..., read],
        view_attention=step.view_attention,
        heading=step.heading,
        elevation=step.elevation,
        jump=step.jump if step.jump or is_search else None,
        backtrack=step.backtrack if is_search else None,
        scores={source: rounded_odds(_by_name(odds)) for source, odds in step.scores.items()},
        global_weight=step.global_weight,
        letters=_by_name(step.letters),
        forced=step.forced,
        preferred=None if step.preferred is None else step.actions[step.preferred].move,
    )


def _by_name(by_viewpoint: Mapping[str | None, T]) -> dict[str, T]:
    return {viewpoint or STOP: it for viewpoint, it in by_viewpoint.items()}
