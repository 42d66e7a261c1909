"""Refuses the runs that could not mean anything, and counts those whose instruction was cut short."""

from collections.abc import Iterable, Sequence

from vlnviz.ablations.text import EditedText
from vlnviz.ablations.visual import check_applicable, check_boxes, why_unsuited
from vlnviz.agents.interface import Agent, Instruction, Traits
from vlnviz.agents.plain import PlainAgent
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.rollout import Job
from vlnviz.storage.errors import InputError
from vlnviz.vision.sources import Views


def check_agent(traits: Traits, episode: Episode) -> None:
    dataset = get_dataset(episode.dataset)
    if traits.world not in (None, dataset.world):
        raise InputError(
            f"Agent {traits.name} cannot walk {dataset.title}. Choose one for the {dataset.world} world."
        )
    if traits.knows_route and not episode.has_goal:
        raise InputError(
            f"Agent {traits.name} needs the goals, and this episode has none. Choose another agent, or an "
            "episode with a goal."
        )


def check_ablations(folder: DataFolder, views: Views | None, jobs: Sequence[Job]) -> None:
    world, ablations = get_dataset(jobs[0].episode.dataset).world, {job.ablation for job in jobs}
    for ablation in ablations:
        check_applicable(ablation, world, has_pixels=views is None or views.has_pixels)
        if why := why_unsuited(ablation, jobs[0].episode):
            raise InputError(why)
    for setting in {ablation.vision for ablation in ablations if not (views and views.holds(ablation))}:
        check_boxes(folder, setting)


def count_cut(agent: Agent, texts: Iterable[EditedText]) -> int:
    """How many of these instructions the agent does not read to the end."""
    cut = 0
    for text in texts:
        spans = agent.token_spans(Instruction(text.text, not text.literal))
        last_word = max((start for start, end in text.spans if start < end), default=-1)
        cut += max((span[1] for span in spans if span), default=0) <= last_word
    return cut


def cut_note(agent: Agent, cut: int, total: int) -> str:
    return f"The length limit of {agent.traits.name} cuts the end off {cut:,} of the {total:,} instructions."


def most_calls(folder: DataFolder, agent: Agent, episodes: Iterable[Episode]) -> int:
    """What these episodes may cost."""
    steps = (agent.traits.max_steps or folder.terrain(episode.scan).usual_steps for episode in episodes)
    return sum(steps) * agent.calls_a_step if agent.traits.costly else 0


def caveats(agent: Agent, dataset: str) -> list[str]:
    """What a reader of this agent's scores on this dataset must know."""
    traits = agent.traits
    walked = get_dataset(dataset)
    notes = agent.caveats() if isinstance(agent, PlainAgent) else []
    if traits.trained_on not in ("", walked.name):
        learnt = get_dataset(traits.trained_on).title
        notes.append(f"{traits.name} was trained on {learnt} alone, not on {walked.title}.")
    if agent.object_rule and walked.asks_for_object:
        notes.append(f"{traits.name} chooses its object by a fixed rule: {agent.object_rule}.")
    if walked.caveat:
        notes.append(walked.caveat)
    return notes
