"""What happened in a pair of runs, in a sentence."""

import math
from dataclasses import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA, StreetEdit
from vlnviz.ablations.visual import NO_EDIT, plan_views, street_edit
from vlnviz.datasets.catalogue import dataset_of, score_path, world_of
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.text.taggers import Tagger
from vlnviz.text.words import split_words

_STREET_ACTIONS = {"forward": "goes forward", "left": "turns left", "right": "turns right", "stop": "stops"}


def succeeded(folder: DataFolder, trace: Trace) -> bool:
    return (
        trace.episode.has_goal
        and next(iter(score_path(folder, trace.episode, trace.path, trace.chosen_object).values())) == 1
    )


def ending(folder: DataFolder, trace: Trace) -> str:
    """Such as "ends 9.1 m from the goal"."""
    never_stopped = trace.steps and trace.steps[-1].chosen.viewpoint is not None
    ends = "is stopped by the step limit" if never_stopped else "ends"
    if trace.unanswered:
        ends += ", with no valid answer,"
    if not trace.episode.has_goal:
        return f"{ends} after {len(trace.path) - 1} moves"
    return (
        f"{ends} {dataset_of(trace.episode).ending(folder, trace.episode, trace.path, trace.chosen_object)}"
    )


def _decision(trace: Trace, index: int) -> str:
    step, chosen, is_last = trace.steps[index], trace.steps[index].chosen, index + 1 == len(trace.steps)
    if is_last and trace.unanswered:
        return "gives no valid answer"
    if step.jump and chosen.viewpoint:
        return f"jumps {chosen.distance:.1f} m to a place seen earlier"
    if step.jump:
        return "goes back to stop at an earlier place" if is_last else "jumps back to another branch"
    if chosen.action:
        return _STREET_ACTIONS.get(chosen.action, chosen.action)
    degrees = math.degrees(chosen.heading)
    side = "right" if degrees > 0 else "left"
    kinds = ((20, "goes straight on"), (50, f"bears {side}"), (140, f"turns {side}"))
    return next((kind for limit, kind in kinds if abs(degrees) < limit), "turns around")


def _edits_no_view(folder: DataFolder, trace: Trace, tagger: Tagger) -> bool:
    setting_alone = replace(trace.ablation, masked_objects=frozenset())
    plan = plan_views(trace.text.source, setting_alone, tagger, trace.episode)
    if world_of(trace.episode).has_view_ring:
        return all(plan.edit(folder, trace.episode.scan, at) == NO_EDIT for at in trace.path)
    return all(street_edit(plan, at) == StreetEdit() for at in trace.path)


def effective_ablation(folder: DataFolder, trace: Trace, tagger: Tagger) -> tuple[Ablation, list[str]]:
    """The ablation without the parts that found nothing to edit in this run, and the names of those."""
    ablation, words, idle = trace.ablation, split_words(trace.text.source), []
    clicked = ablation.masked_words.intersection(range(len(words)))
    edited = {at for at, change in trace.text.changes.items() if change != words[at]}
    is_rewritten = trace.text.source != (
        trace.episode.instruction if ablation.text is None else ablation.text
    )
    if ablation.words != VANILLA and not (edited or is_rewritten):
        idle, ablation = [ablation.words], replace(ablation, words=VANILLA)
    if ablation.vision != VANILLA and _edits_no_view(folder, trace, tagger):
        idle, ablation = [*idle, ablation.vision], replace(ablation, vision=VANILLA)
    if ablation.masked_words and not clicked:
        idle.append("the choice of words")
    return replace(ablation, masked_words=clicked), idle


def tell(folder: DataFolder, first: Trace, second: Trace, tagger: Tagger) -> str:
    """How `second` differs from `first`."""
    ablation, idle = effective_ablation(folder, second, tagger)
    note = ""
    if idle:
        note = f"In this episode {' and '.join(idle)} changed nothing: there was nothing to mask or edit. "
    same_agent, same_path = first.agent == second.agent, first.path == second.path
    if same_agent and same_path and (ablation == first.ablation or not ablation.edits_anything):
        subject = "The agent" if idle else f"With {ablation.describe()}, the agent"
        return f"{note}{subject} {ending(folder, first)}."
    if same_agent:
        subject, baseline = f"With {ablation.describe()}, the agent", "Otherwise it"
    elif ablation.edits_anything:
        subject = f"With {ablation.describe()}, {second.agent}"
        baseline = f"With {first.ablation.describe()}, {first.agent}"
    else:
        subject, baseline = second.agent, first.agent
    if same_path:
        unlike = f" with {first.ablation.describe()}," if ablation.edits_anything else ""
        other = "" if same_agent else f" as {first.agent}{unlike}"
        return f"{note}{subject} takes the same path{other} and {ending(folder, second)}."
    step = parting_step(first, second)
    decision = "takes another path" if step is None else f"{_decision(second, step)} at step {step + 1}"
    if step is not None and step + 1 == len(second.steps):  # the decision has said why it ended
        second = replace(second, unanswered=False)
    return f"{note}{subject} {decision} and {ending(folder, second)}. {baseline} {ending(folder, first)}."
