"""What happened in a pair of runs, in a sentence."""

from collections import defaultdict
from dataclasses import replace

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA, StreetEdit
from vlnviz.ablations.text import edit_text
from vlnviz.ablations.visual import NO_EDIT, plan_views, street_edit
from vlnviz.datasets.catalogue import dataset_of, score_path, world_of
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.continuous import ContinuousTrace
from vlnviz.navigation.move_words import decision, forced_moves, forced_steps, reaction
from vlnviz.navigation.trace import Trace, parting_step
from vlnviz.text.taggers import Tagger
from vlnviz.text.wording import listing, plural
from vlnviz.text.words import split_words

_TRIED_SEEDS = 10


def succeeded(folder: DataFolder, trace: Trace) -> bool:
    if isinstance(trace, ContinuousTrace):
        return trace.succeeds
    return (
        trace.episode.has_goal
        and next(iter(score_path(folder, trace.episode, trace.path, trace.chosen_object).values())) == 1
    )


def ending(folder: DataFolder, trace: Trace) -> str:
    """Such as "ends 9.1 m from the goal"."""
    if isinstance(trace, ContinuousTrace):
        return trace.ending
    never_stopped = trace.steps and trace.steps[-1].chosen.viewpoint is not None
    ends = "is stopped by the step limit" if never_stopped else "ends"
    if trace.unanswered:
        ends += ", with no valid answer,"
    if not trace.episode.has_goal:
        moves = len(trace.path) - 1
        return f"{ends} after {moves} {plural('move', moves)}" if moves else f"{ends} where it started"
    return (
        f"{ends} {dataset_of(trace.episode).ending(folder, trace.episode, trace.path, trace.chosen_object)}"
    )


def _edits_no_view(folder: DataFolder, trace: Trace, ablation: Ablation, tagger: Tagger) -> bool:
    setting_alone = replace(ablation, masked_objects=frozenset())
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
    if ablation.vision != VANILLA and _edits_no_view(folder, trace, ablation, tagger):
        idle, ablation = [*idle, ablation.vision], replace(ablation, vision=VANILLA)
    if ablation.moves != VANILLA and not trace.steered_at:
        idle, ablation = [*idle, ablation.moves], replace(ablation, moves=VANILLA)
    if ablation.masked_words and not clicked:
        idle.append("the choice of words")
    return replace(ablation, masked_words=clicked), idle


def _why_unforced(folder: DataFolder, trace: Trace) -> str:
    """Why a move setting forced nothing."""
    ablation, terrain = trace.ablation, folder.terrain(trace.episode.scan)
    if not trace.episode.has_goal:
        return "without a goal, there is no route to follow or leave"
    if ablation.move_edit(trace.episode, terrain):
        return "its move never came up"
    if replace(ablation, rate=1).move_edit(trace.episode, terrain):
        return f"the rate of {ablation.rate:g} passed over it"
    return "there was no such move to force"


def _why_idle(folder: DataFolder, trace: Trace, name: str, tagger: Tagger) -> str:
    """Tells a setting that found nothing from one whose rate or draw passed over what it found."""
    ablation = replace(trace.ablation, masked_words=frozenset(), blank_views=frozenset())
    if name == ablation.moves:
        return _why_unforced(folder, trace)

    def edits(other: Ablation) -> bool:
        if name == ablation.vision:
            return not _edits_no_view(folder, trace, other, tagger)
        edited = edit_text(trace.episode, other, tagger, tuple)
        return bool(edited.changes) or edited.source != (ablation.text or trace.episode.instruction)

    if name in (ablation.words, ablation.vision):
        if ablation.rate < 1 and edits(replace(ablation, rate=1)):
            return f"the rate of {ablation.rate:g} picked none of what it could edit"
        if ablation.is_random and any(
            edits(replace(ablation, rate=1, seed=it)) for it in range(_TRIED_SEEDS)
        ):
            return f"the draw of seed {ablation.seed} left it as it was"
    return "there was nothing to mask or edit"


def _tell_forced(folder: DataFolder, first: Trace, second: Trace, ablation: Ablation) -> str:
    """For a second run with forced steps. `ablation` is what had any effect on it."""
    ablation = replace(ablation, moves=VANILLA, forced=())  # the steps tell these
    same_agent = first.agent == second.agent
    opening = f"With {ablation.describe()}, and forced" if ablation.edits_anything else "Forced"
    outcome = " and ".join(filter(None, [reaction(second), ending(folder, second)]))
    sentence = f"{opening} {forced_moves(second)}, {'the agent' if same_agent else second.agent} {outcome}."
    if same_agent and (first.path, first.chosen_object) == (second.path, second.chosen_object):
        return sentence
    if same_agent and not first.ablation.edits_anything and ending(folder, first) == ending(folder, second):
        return f"{sentence.removesuffix('.')}, as it does when left alone."
    baseline = "Otherwise it" if same_agent else f"Left alone, {first.agent}"
    if first.ablation.edits_anything:
        baseline = f"With {first.ablation.describe()}, {'it' if same_agent else first.agent}"
    return f"{sentence} {baseline} {ending(folder, first)}."


def _tell_endings(folder: DataFolder, first: Trace, second: Trace) -> str:
    """For runs of which one walked in Habitat, whose steps cannot be matched with another's decisions."""
    runs = [first] if (first.agent, first.ablation) == (second.agent, second.ablation) else [first, second]
    is_of_two_tasks, sentences = type(first) is not type(second), []
    for run in runs:
        subject = run.agent
        if is_of_two_tasks:
            subject += ", in Habitat," if isinstance(run, ContinuousTrace) else ", on the graph,"
        if run.ablation.edits_anything:
            subject = f"With {run.ablation.describe()}, {subject}"
        sentences.append(f"{subject} {ending(folder, run)}.")
    if unplaced := {it.agent: None for it in runs if isinstance(it, ContinuousTrace) and not it.positions}:
        sentences.append(f"No walk of {listing(unplaced)} is drawn: its results hold no positions.")
    return " ".join(["Two different tasks.", *sentences] if is_of_two_tasks else sentences)


def tell(folder: DataFolder, first: Trace, second: Trace, tagger: Tagger) -> str:
    """How `second` differs from `first`."""
    ablation, idle = effective_ablation(folder, second, tagger)
    by_reason = defaultdict(list)
    for name in idle:
        by_reason[_why_idle(folder, second, name, tagger)].append(name)
    note = "".join(
        f"In this episode {' and '.join(names)} changed nothing: {why}. " for why, names in by_reason.items()
    )
    if isinstance(first, ContinuousTrace) or isinstance(second, ContinuousTrace):
        return note + _tell_endings(folder, first, second)
    if forced_steps(second):
        return note + _tell_forced(folder, first, second, ablation)
    if forced_steps(first):
        return note + _tell_forced(folder, second, first, first.ablation)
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
        sentence = f"{note}{subject} takes the same path{other} and {ending(folder, second)}."
        if first.chosen_object != second.chosen_object or ending(folder, first) != ending(folder, second):
            return f"{sentence} {baseline} {ending(folder, first)}."
        return sentence if first.chosen_object is None else f"{sentence} {baseline} makes the same choice."
    step = parting_step(first, second)
    parting = "takes another path" if step is None else f"{decision(second, step)} at step {step + 1}"
    if step is not None and step + 1 == len(second.steps):  # the decision has said why it ended
        second = replace(second, unanswered=False)
    return f"{note}{subject} {parting} and {ending(folder, second)}. {baseline} {ending(folder, first)}."
