"""What an exported figure says of itself: its episode, and each run's agent and ablation."""

from collections.abc import Sequence
from dataclasses import replace

from vlnviz.datasets.catalogue import dataset_of, world_of
from vlnviz.export.episode_runs import NamedRun
from vlnviz.figures.episode.subject import Subject
from vlnviz.navigation.continuous import ContinuousTrace
from vlnviz.navigation.move_words import forced_move, forced_moves, forced_steps
from vlnviz.navigation.story import effective_ablation
from vlnviz.navigation.trace import Trace

_MOST_TOLD = 3  # forced moves, one by one


def episode_caption(subject: Subject) -> str:
    episode = subject.episode
    if episode.is_own:
        house = f"in {'demo ' if subject.folder.stand_in else ''}house {episode.scan}"
        return f"The user's own episode, {house if world_of(episode).has_houses else 'on the street'}."
    return f"{dataset_of(episode).title_in(subject.folder)} {episode.split}, episode {episode.id}."


def changes_nothing(subject: Subject, trace: Trace) -> bool:
    """Whether a run has an ablation that finds nothing to edit."""
    left, _ = effective_ablation(subject.folder, trace, subject.tagger)
    return trace.ablation.edits_anything and not left.edits_anything


def _forced(trace: Trace) -> str:
    steps = forced_steps(trace)
    if len(steps) > _MOST_TOLD:
        return f"forced {forced_moves(trace)}"
    return "forced " + ", and ".join(forced_move(number, step) for number, step in steps.items())


def _describe(subject: Subject, run: NamedRun) -> str:
    """Forced moves are told as the run took them, since it may never come to one that was asked for."""
    run = run._replace(ablation=replace(run.ablation, forced=()))
    if isinstance(run.trace, ContinuousTrace):
        lack = "" if run.trace.positions else ", with no positions to draw"
        return f"{_ablated(subject, run)}, in Habitat{lack}"
    if not forced_steps(run.trace):
        return _ablated(subject, run)
    return f"{_ablated(subject, run) if run.ablation.edits_anything else run.agent}, {_forced(run.trace)}"


def _ablated(subject: Subject, run: NamedRun) -> str:
    ablation = run.ablation
    if not ablation.edits_anything:
        return f"{run.agent} with no ablation"
    details = [setting.label for setting in ablation.settings]
    if ablation.mask_style == "literal" and ablation.edits_words:
        details.append("literal masks")
    if ablation.is_random:
        details.append(f"seed {ablation.seed}")
    described = f"{run.agent} with {ablation.describe()}"
    if details:
        described += f" ({', '.join(details)})"
    if changes_nothing(subject, run.trace):
        described += ", which changes nothing in this episode"
    return described


def cut_notes(traces: Sequence[Trace]) -> list[str]:
    """How much of its instruction each run's agent never read. An edit may move the limit."""
    counts: dict[str, list[str]] = {}
    for trace in filter(lambda it: it.cut_words, traces):
        count = f"{len(trace.cut_words):,} of the {len(trace.text.spans):,} words"
        counts.setdefault(trace.agent, []).append(count)
    return [
        f"The length limit of {agent} cuts off {', and with the edit '.join(dict.fromkeys(listed))}."
        for agent, listed in counts.items()
    ]


def caption(subject: Subject, runs: Sequence[NamedRun]) -> str:
    return f"{episode_caption(subject)} {'; '.join(_describe(subject, run) for run in runs)}."
