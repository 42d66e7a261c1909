"""The one batched rollout: every agent takes its best-scored action until it stops."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import EditedText
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Instruction
from vlnviz.agents.spending import OverBudget, allowance
from vlnviz.datasets.catalogue import dataset_of
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation import progress
from vlnviz.navigation.recording import cut_words, record_steps, word_shares
from vlnviz.navigation.trace import Step, Trace
from vlnviz.navigation.walkers import Walkers, allowed_logits
from vlnviz.vision.sources import Views
from vlnviz.world.moves import World
from vlnviz.world.views import FLIPPED_VIEWS, Floats, start_view

Stand = tuple[int, float, float]  # a node, a heading and an elevation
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


@dataclass(frozen=True)
class Batch:
    """Briefings that one agent walks together."""

    agent: Agent
    folder: DataFolder
    world: World
    views: Views | None
    briefings: Sequence[Briefing]
    keep_steps: bool
    max_steps: int

    @cached_property
    def shares(self) -> list[Floats]:
        """Each instruction's `word_shares`, or none unless the steps are kept."""
        wanted = self.briefings if self.keep_steps else ()
        return [word_shares(self.agent.token_spans(it.instruction), it.text) for it in wanted]

    def pay(self, decisions: int) -> None:
        try:
            if self.agent.traits.costly:
                allowance().count(calls=decisions)
        except OverBudget:
            raise OverBudget(self.agent.traits.name, len(self.briefings) * self.max_steps) from None

    def trace(self, row: int, stands: Sequence[Stand], steps: Iterable[Step]) -> Trace:
        job, text = self.briefings[row].job, self.briefings[row].text
        path, poses = tuple(self.world.place(it[0])[1] for it in stands), tuple(it[1:] for it in stands)
        cut = cut_words(self.shares[row], text) if self.keep_steps else frozenset()
        chooses = self.agent.object_rule and dataset_of(job.episode).asks_for_object
        chosen = self._choose_object(self.briefings[row], path[-1], poses[-1][0]) if chooses else None
        walk = path, poses, tuple(steps), cut
        return Trace(self.agent.traits.name, job.episode, job.ablation, text, *walk, chosen_object=chosen)

    def _choose_object(self, briefing: Briefing, viewpoint: str, heading: float) -> str:
        """Among those that the ablation leaves in view."""
        scan = briefing.job.episode.scan
        edit = briefing.plan.edit(self.folder, scan, viewpoint, start_view(heading))
        blank = {FLIPPED_VIEWS[slot] for slot in edit.blank} if edit.flip else edit.blank
        shown = [
            thing
            for thing in self.folder.scene(scan, viewpoint).objects
            if thing.source == "foreground" and thing.id not in edit.hidden
            if any(box.view not in blank for box in thing.boxes)
        ]
        return self.agent.choose_object(briefing.text.text, shown) if shown else ""


def _impose(action: Tensor, nodes: Tensor, forced: Sequence[tuple[int, ...]], step: int) -> Tensor:
    choice = action.new_tensor([listed[step] if step < len(listed) else -1 for listed in forced])
    # A trace lists no padding, so its stop comes right after the real moves.
    imposed = choice.masked_fill(choice >= (nodes >= 0).sum(1), nodes.shape[1])
    return torch.where(choice < 0, action, imposed)


@torch.inference_mode()
def walk_greedily(batch: Batch) -> list[Trace]:
    agent, world, views, briefings = batch.agent, batch.world, batch.views, batch.briefings
    instructions = [briefing.instruction for briefing in briefings]
    episodes = [briefing.job.episode for briefing in briefings]
    walkers = Walkers(agent, world, views, episodes, instructions, [briefing.plan for briefing in briefings])
    forced_steps = max(len(briefing.job.forced) for briefing in briefings)
    likely_steps = max(_LEAST_STEPS, *(len(episode.path) for episode in episodes)) + 1
    stands: list[list[Stand]] = [[] for _ in briefings]
    actions: list[list[int]] = [[] for _ in briefings]
    steps: list[list[Step]] = [[] for _ in briefings]

    while walkers.rows:
        columns = (walkers.pose.node, *world.angles(walkers.pose))
        standing = zip(*(column.tolist() for column in columns), strict=True)
        for row, stand in zip(walkers.rows, standing, strict=True):
            stands[row].append(stand)
        if walkers.step == batch.max_steps:
            break
        progress.report(walkers.step / likely_steps)
        observation = walkers.observe()
        batch.pay(len(walkers.rows))
        decision = agent.decide(walkers.state, observation)
        logits = allowed_logits(agent, decision, observation)
        action = logits.argmax(1)
        if walkers.step < forced_steps:
            forced = [briefings[row].job.forced for row in walkers.rows]
            action = _impose(action, observation.moves.node, forced, walkers.step)
        for row, taken in zip(walkers.rows, action.tolist(), strict=True):
            actions[row].append(taken)
        if batch.keep_steps:
            live = [batch.shares[row] for row in walkers.rows]
            recorded = record_steps(world, walkers.pose.node, observation, decision, logits, action, live)
            for row, step in zip(walkers.rows, recorded, strict=True):
                steps[row].append(step)
        walkers.move(decision, observation, action)
        del observation  # so that the next panoramas take the memory of these, which is still in the cache

    traces = []
    for row, stood in enumerate(stands):
        walked = world.walked([node for node, _, _ in stood], actions[row][: len(stood) - 1])
        traces.append(batch.trace(row, [stood[at] for at in walked], steps[row]))
    return traces
