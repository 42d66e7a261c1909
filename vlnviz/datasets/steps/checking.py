"""Checks recorded steps against their trajectory and the graph, and fills in what those tell."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from vlnviz.datasets.steps.recording import ATTENTIONS, Odds, RecordedStep, Recording
from vlnviz.storage.errors import InputError
from vlnviz.text.wording import first_few
from vlnviz.world.kinds import WorldTraits
from vlnviz.world.route import STOP, positions_along
from vlnviz.world.terrain import Terrain
from vlnviz.world.views import VIEWS

_ROUNDING = 0.05  # by which probabilities may miss a sum of 1
_NO_VIEWPOINT = "null"  # DUET's own name for the stop, as JSON writes it
_BRANCHES = {"global", "local"}


def checked_recording(
    recording: Recording, path: Sequence[str], world: WorldTraits, terrain: Terrain, place: str
) -> Recording:
    """Each step then has its `choice` and its `jump`, and any attention as [layer, head, item]."""
    steps = [_spelled(step, world) for step in recording.steps]
    positions = positions_along(path, [step.viewpoint for step in steps])
    uses_names = any(names_actions(step, world) for step in steps)
    seen, reached, checked = {path[0]}, 0, []
    for index, (step, at) in enumerate(zip(steps, positions, strict=True)):
        following = steps[index + 1] if index + 1 < len(steps) else None
        walked = tuple(path[at + 1 : positions[index + 1] + 1] if following else path[at + 1 :])
        seen.update(edge.arrival.viewpoint for here in path[reached : at + 1] for edge in terrain.exits(here))
        reached = at + 1
        try:
            _check_place(step, path, at, is_first=not index)
            if uses_names:
                step = _with_named_choice(step, world.action_names)
            else:
                if following:
                    _check_place(following, path, positions[index + 1], is_first=False, offset=1)
                step = _with_choice(step, following, walked, path[: at + 1], seen)
            _check_numbers(step)
            checked.append(replace(step, **dict(_attentions(step, recording))))
        except _Fault as fault:
            raise InputError(f"{place}, step {index + 1 + fault.offset}: {fault}") from None
    _check_shapes(recording, checked, place)
    return replace(recording, steps=tuple(checked))


def names_actions(step: RecordedStep, world: WorldTraits) -> bool:
    """Whether it chooses among a street's actions, and not among viewpoints."""
    return any(name in world.action_names for name in (step.choice, *(step.probabilities or ())))


class _Fault(Exception):
    """What is wrong with a step, or with the one that lies `offset` after it."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def _spelled(step: RecordedStep, world: WorldTraits) -> RecordedStep:
    """With names as the graph has them. Only panoramas on the street differ by letter case."""

    def name(given: str) -> str:
        plain = given.strip().lower()
        if plain in (STOP, _NO_VIEWPOINT):
            return STOP
        return plain if world.has_houses or plain in world.action_names else given

    def odds(given: Odds) -> Odds:
        return {name(key): value for key, value in given.items()}

    return replace(
        step,
        viewpoint=name(step.viewpoint),
        probabilities=odds(step.probabilities) if step.probabilities else None,
        choice=step.choice and name(step.choice),
        preferred=step.preferred and name(step.preferred),
        jump=step.jump and tuple(map(name, step.jump)),
        backtrack=step.backtrack and tuple(map(name, step.backtrack)),
        scores={source: odds(given) for source, given in step.scores.items()},
        letters={name(key): letter for key, letter in step.letters.items()},
    )


def _check_place(step: RecordedStep, path: Sequence[str], at: int, is_first: bool, offset: int = 0) -> None:
    if is_first and step.viewpoint != path[0]:
        raise _Fault(f"is at {step.viewpoint[:80]}. Record the first step at the start, {path[0]}.")
    # A search may go on from a viewpoint that it knows, without walking there again.
    if step.viewpoint != path[at] and (step.backtrack is None or step.viewpoint not in path):
        raise _Fault(
            f"is at {step.viewpoint[:80]}, and the trajectory does not go there after the step before. "
            "List the steps in order, each with the viewpoint where the agent stood.",
            offset,
        )
    if strays := {*(step.jump or ()), *(step.backtrack or ())}.difference(path):
        raise _Fault(
            f"walks through {min(strays)[:80]}, which is not in the trajectory. Add it there.", offset
        )


def _with_named_choice(step: RecordedStep, names: Sequence[str]) -> RecordedStep:
    actions, odds = [*names, STOP], step.probabilities or {}
    _check_candidates(step, actions, f"The actions are {', '.join(actions)}.")
    choice = step.choice or max(odds, key=odds.__getitem__, default="")
    if choice not in actions:
        raise _Fault(f"chose none of the actions. Give a `choice` among {', '.join(actions)}.")
    return replace(step, choice=choice, jump=())


def _with_choice(
    step: RecordedStep,
    following: RecordedStep | None,
    walked: tuple[str, ...],
    behind: Sequence[str],
    seen: Collection[str],
) -> RecordedStep:
    """`walked` is the trajectory up to the following step, and `behind` that up to this one."""
    odds = step.probabilities or {}
    advice = f'Give those of its neighbours, of "{STOP}" and, with a map, of viewpoints that it has seen.'
    _check_candidates(step, {STOP, *seen}, advice)
    if following:
        reached = following.viewpoint
    else:  # DUET stops, and then walks back to a place that it may not choose
        is_a_move = walked and (odds.get(walked[-1]) or walked[-1] not in behind)
        reached = walked[-1] if is_a_move else STOP
    choice = step.choice or reached
    if odds.get(step.viewpoint) and choice != step.viewpoint:
        raise _Fault(
            f"gives a probability to {step.viewpoint}, where it stands. Record each step before its move, "
            f'and call the stop "{STOP}".'
        )

    is_search = (following or step).backtrack is not None
    agrees = choice == reached or (not following and choice in (STOP, *walked[-1:]))
    if not (agrees or is_search):
        went = f"goes on to {reached}" if reached != STOP else "ends"
        raise _Fault(f"chose {choice[:80]}, but the trajectory {went}. Record the choice that was taken.")
    if choice != STOP and choice not in seen and choice not in (step.jump or ()):
        raise _Fault(f"leads to {choice[:80]}, which it has not seen. Record a step for each decision.")
    if step.jump is not None:
        return replace(step, choice=choice)
    is_jump = len(walked) > 1 or choice == STOP
    return replace(step, choice=choice, jump=walked if is_jump else ())


def _check_candidates(step: RecordedStep, candidates: Collection[str], advice: str) -> None:
    named = [*(step.probabilities or ()), *(name for odds in step.scores.values() for name in odds)]
    if strangers := [name[:80] for name in dict.fromkeys(named) if name not in candidates]:
        raise _Fault(f"has probabilities of what is no candidate there: {first_few(strangers)}. {advice}")
    if step.preferred and step.preferred not in candidates:
        raise _Fault(f"prefers {step.preferred[:80]}, which is no candidate there. {advice}")


def _check_numbers(step: RecordedStep) -> None:
    odds = step.probabilities or {}
    shares = [*odds.values(), *(it for scores in step.scores.values() for it in scores.values())]
    if odd := [it for it in (*shares, step.global_weight or 0) if not 0 <= it <= 1 + _ROUNDING]:
        raise _Fault(f"has a probability of {odd[0]:g}. Give numbers from 0 to 1: the softmax of the logits.")
    if odds.keys() - {STOP} and abs(sum(odds.values()) - 1) > _ROUNDING:
        raise _Fault(f"its probabilities sum to {sum(odds.values()):.2f}. Give all of them, the stop's too.")
    if step.global_weight is not None and not step.scores.keys() >= _BRANCHES:
        raise _Fault('has a `global_weight`. Give the "global" and "local" `scores` that it weighs.')
    if not math.isfinite((step.heading or 0) + (step.elevation or 0)):
        raise _Fault("its heading or elevation is no number. Give radians, or leave both out.")


def _attentions(step: RecordedStep, recording: Recording) -> Iterator[tuple[str, Any]]:
    if step.word_attention is not None:
        if recording.tokens is None:
            raise _Fault("has `word_attention`. Beside `steps`, list the words or pieces read as `tokens`.")
        wanted = f"one number for each of the {len(recording.tokens)} `tokens`, with no padding"
        yield (
            "word_attention",
            _attention("word_attention", step.word_attention, len(recording.tokens), wanted),
        )
    if step.view_attention is not None:
        wanted = f"one number for each of the {VIEWS} views"
        yield "view_attention", _attention("view_attention", step.view_attention, VIEWS, wanted)


def _attention(name: str, given: Any, length: int, wanted: str) -> np.ndarray:
    advice = f"Give {wanted}: as a list, a list for each head, or those for each layer."
    if not isinstance(given, np.ndarray):
        raise _Fault(f"its `{name}` is no even array of numbers. {advice}")
    if given.ndim > 3 or given.shape[-1] != length:
        raise _Fault(f"its `{name}` has the shape {list(given.shape)}. {advice}")
    if not (np.isfinite(given).all() and (given >= 0).all()):
        raise _Fault(f"its `{name}` has negative or missing values. Give the weights after the softmax.")
    return given.reshape((1,) * (3 - given.ndim) + given.shape)


def _check_shapes(recording: Recording, steps: Sequence[RecordedStep], place: str) -> None:
    """Pictures choose one layer and one head for a whole run."""
    for name, layers in zip(ATTENTIONS, (recording.word_layers, recording.view_layers), strict=True):
        first = None
        for number, attention in enumerate((getattr(step, name) for step in steps), start=1):
            if attention is None:
                continue
            first = first or (len(layers) or len(attention), attention.shape[1])
            if attention.shape[:2] != first:
                raise InputError(
                    f"{place}, step {number}: its `{name}` has {list(attention.shape[:2])} layers and heads. "
                    f"Give {list(first)} at every step, and a name for each layer or for none."
                )
