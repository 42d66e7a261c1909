"""The one batched rollout: every agent takes its best-scored action until it stops."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import EditedText
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Instruction
from vlnviz.datasets.episode import Episode
from vlnviz.navigation import progress
from vlnviz.navigation.recording import cut_words, record_steps, word_shares
from vlnviz.navigation.trace import Step, Trace
from vlnviz.navigation.walkers import Walkers, allowed_logits
from vlnviz.vision.sources import Views
from vlnviz.world.moves import World

_LEAST_STEPS = 6  # to expect of a walk, where a test split withholds its path


@dataclass(frozen=True)
class Job:
    episode: Episode
    ablation: Ablation = Ablation()
    forced: tuple[int, ...] = ()  # the first steps' `Step.choice`, taken whatever the agent prefers


@dataclass(frozen=True)
class Briefing:
    """A job with its ablation worked out."""

    job: Job
    text: EditedText
    plan: ViewPlan

    @property
    def instruction(self) -> Instruction:
        seed = zlib.crc32(f"{self.job.ablation.seed}/{self.job.episode.id}".encode())
        return Instruction(self.text.text, not self.text.literal, seed)


def _impose(action: Tensor, nodes: Tensor, forced: Sequence[tuple[int, ...]], step: int) -> Tensor:
    choice = action.new_tensor([listed[step] if step < len(listed) else -1 for listed in forced])
    # A trace lists no padding, so its stop comes right after the real moves.
    imposed = choice.masked_fill(choice >= (nodes >= 0).sum(1), nodes.shape[1])
    return torch.where(choice < 0, action, imposed)


@torch.inference_mode()
def walk_greedily(
    agent: Agent,
    world: World,
    views: Views | None,
    briefings: Sequence[Briefing],
    keep_steps: bool,
    max_steps: int | None = None,
) -> list[Trace]:
    instructions = [briefing.instruction for briefing in briefings]
    episodes = [briefing.job.episode for briefing in briefings]
    walkers = Walkers(agent, world, views, episodes, instructions, [briefing.plan for briefing in briefings])
    shares = [
        word_shares(agent.token_spans(instruction), briefing.text)
        for instruction, briefing in zip(instructions, briefings, strict=True)
        if keep_steps
    ]
    forced_steps = max(len(briefing.job.forced) for briefing in briefings)
    likely_steps = max(_LEAST_STEPS, *(len(episode.path) for episode in episodes)) + 1
    stands: list[list[tuple[int, float, float]]] = [[] for _ in briefings]
    actions: list[list[int]] = [[] for _ in briefings]
    steps: list[list[Step]] = [[] for _ in briefings]

    while walkers.rows:
        columns = (walkers.pose.node, *world.angles(walkers.pose))
        standing = zip(*(column.tolist() for column in columns), strict=True)
        for row, stand in zip(walkers.rows, standing, strict=True):
            stands[row].append(stand)
        if walkers.step == (max_steps or agent.traits.max_steps):
            break
        progress.report(walkers.step / likely_steps)
        observation = walkers.observe()
        decision = agent.decide(walkers.state, observation)
        logits = allowed_logits(agent, decision, observation)
        action = logits.argmax(1)
        if walkers.step < forced_steps:
            forced = [briefings[row].job.forced for row in walkers.rows]
            action = _impose(action, observation.moves.node, forced, walkers.step)
        for row, taken in zip(walkers.rows, action.tolist(), strict=True):
            actions[row].append(taken)
        if keep_steps:
            live = [shares[row] for row in walkers.rows]
            recorded = record_steps(world, walkers.pose.node, observation, decision, logits, action, live)
            for row, step in zip(walkers.rows, recorded, strict=True):
                steps[row].append(step)
        walkers.move(decision, observation, action)
        del observation  # so that the next panoramas take the memory of these, which is still in the cache

    traces = []
    for row, briefing in enumerate(briefings):
        trail = [node for node, _, _ in stands[row]]
        walked = world.walked(trail, actions[row][: len(trail) - 1])
        traces.append(
            Trace(
                agent=agent.traits.name,
                episode=briefing.job.episode,
                ablation=briefing.job.ablation,
                text=briefing.text,
                path=tuple(world.place(trail[at])[1] for at in walked),
                poses=tuple(stands[row][at][1:] for at in walked),
                steps=tuple(steps[row]),
                cut_words=cut_words(shares[row]) if keep_steps else frozenset(),
            )
        )
    return traces
