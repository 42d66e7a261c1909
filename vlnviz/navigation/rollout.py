"""What a rollout is asked to do: a job, the input that its ablation yields, and a batch of those."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.forced import ForcedMove, Move, from_first_step
from vlnviz.ablations.text import EditedText
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.interface import Agent, Instruction
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.recording import word_shares
from vlnviz.vision.sources import Views
from vlnviz.world.moves import World
from vlnviz.world.views import Floats


@dataclass(frozen=True)
class Job:
    episode: Episode
    ablation: Ablation = Ablation()
    forced: Sequence[Move] = ()
    """A move for each of the first steps, taken whatever the agent prefers. A negative one leaves that step
    to the agent. They take the place of the ablation's own."""

    @property
    def forced_moves(self) -> tuple[ForcedMove, ...]:
        own = from_first_step(self.forced)
        return own if len(self.forced) else self.ablation.forced

    @property
    def is_forced(self) -> bool:
        """Whether any move may be forced, by the user or by a setting."""
        return self.ablation.edits_moves or bool(self.forced_moves)


@dataclass(frozen=True)
class AblatedJob:
    """A job with what its agent may read and see."""

    job: Job
    text: EditedText
    plan: ViewPlan

    @property
    def instruction(self) -> Instruction:
        seed = zlib.crc32(f"{self.job.ablation.seed}/{self.job.episode.id}".encode())
        return Instruction(self.text.text, not self.text.literal, seed)


@dataclass(frozen=True)
class Batch:
    """Jobs of one agent in one world. A row is a position in `jobs`."""

    agent: Agent
    folder: DataFolder
    world: World
    views: Views | None
    jobs: Sequence[AblatedJob]
    keep_steps: bool
    max_steps: int

    @property
    def episodes(self) -> list[Episode]:
        return [ablated.job.episode for ablated in self.jobs]

    @property
    def instructions(self) -> list[Instruction]:
        return [ablated.instruction for ablated in self.jobs]

    @property
    def plans(self) -> list[ViewPlan]:
        return [ablated.plan for ablated in self.jobs]

    @cached_property
    def shares(self) -> list[Floats]:
        """Each instruction's `word_shares`, which put attention on the user's own words."""
        return [word_shares(self.agent.token_spans(it.instruction), it.text) for it in self.jobs]
