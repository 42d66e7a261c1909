"""The unit of a study's work: one run. Its batches depend on its episodes alone, whoever computes it."""

import gc
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.registry import find_agent
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.lab import BATCH_SIZE, Lab
from vlnviz.navigation.rollout import Job
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import (
    Condition,
    Data,
    Provenance,
    describe_data,
    graphs_fingerprint,
    scenes_fingerprint,
)
from vlnviz.studies.store import score_rows
from vlnviz.vision.captions import CAPTIONS


class Task(NamedTuple):
    agent: str  # as `--agent` takes it
    about: Provenance


class Bench:
    """A lab, with the fingerprints of what it holds."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def episodes(self, data: Data) -> Sequence[Episode]:
        return sorted(self.lab.episodes(data.dataset, data.split), key=lambda episode: episode.id)

    def task(self, name: str, data: Data, condition: Condition, seed: int) -> Task:
        agent, ablation = self.lab.agent(name), condition.ablation(seed)
        (label, weights), views = self._identity(name), self.lab.views(agent)
        about = Provenance(
            data=data,
            agent=label,
            condition=condition,
            seed=seed,
            weights=weights,
            graphs=self._graphs(data),
            encoder=agent.traits.sees or "",
            features=getattr(views, "fingerprint", ""),
            scenes=self.scenes(data) if ablation.needs_boxes or agent.traits.sees == CAPTIONS else "",
            tagger=self.lab.tagger.fingerprint if ablation.needs_tagger else "",
            architecture=getattr(agent, "architecture", ""),
            stand_in=agent.traits.stand_in,
            sees=views.description if views else "",
            notes=(*self.lab.folder.notes, *[self.lab.tagger.note] * ablation.needs_tagger),
        )
        return Task(name, about)

    def compute(self, task: Task) -> tuple[Provenance, pa.Table]:
        asked = task.about
        data = self.data(asked.data.dataset, asked.data.split)
        if self.task(task.agent, data, asked.condition, asked.seed).about.key != asked.key:
            raise InputError(
                "A worker's data, weights, tagger or vlnviz differ from the study's. Give all the same."
            )
        episodes, ablation = (
            asked.condition.covered(self.episodes(data)),
            asked.condition.ablation(asked.seed),
        )
        rows = walk_and_score(self.lab, task.agent, episodes, ablation)
        return asked.stamped(self.lab.device.type), rows

    @kept(1024)
    def obstacle(self, name: str, data: Data, vision: str) -> str:
        """Why an agent cannot run, or nothing. One step finds missing features, captions and boxes alike."""
        try:
            agent = self.lab.agent(name)
            if vision != VANILLA and agent.traits.sees is None:
                return "The agent sees no views."
            job = Job(self.episodes(data)[0], Ablation(vision=vision))
            self.lab.rollouts(agent, [job], keep_steps=False, max_steps=1)
        except InputError as error:
            return str(error)
        return ""

    @kept(32)
    def data(self, dataset: str, split: str) -> Data:
        return describe_data(self.lab.folder, self.lab.episodes(dataset, split))

    @kept(32)
    def scenes(self, data: Data) -> str:
        return scenes_fingerprint(self.lab.folder, self._scans(data))

    @kept(32)
    def _graphs(self, data: Data) -> str:
        return graphs_fingerprint(self.lab.folder, self._scans(data))

    def _scans(self, data: Data) -> list[str]:
        return sorted({episode.scan for episode in self.episodes(data)})

    @kept(64)
    def _identity(self, name: str) -> tuple[str, str]:
        """A checkpoint goes by its file's name, since it may call itself what a shipped agent is called."""
        entry = find_agent(name, self.lab.folder)
        is_file = name.lower().endswith(".safetensors") and ":" not in entry.name
        return Path(name).name if is_file else entry.name, entry.fingerprint()


def walk_and_score(
    lab: Lab, agent: str, episodes: Sequence[Episode], ablation: Ablation, batch_size: int = BATCH_SIZE
) -> pa.Table:
    with ExitStack() as restore:
        # Threads change the order of sums, and so now and then a close decision. Workers use the other cores.
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        if gc.isenabled():  # a run's many small objects would set off searches for cycles, in vain
            restore.callback(gc.enable)
            gc.disable()
        jobs = [Job(episode, ablation) for episode in episodes]
        traces = lab.rollouts(lab.agent(agent), jobs, keep_steps=False, batch_size=batch_size)
        return score_rows(lab.folder, episodes, [trace.path for trace in traces])
