"""The unit of a study's work: one run. Its batches depend on its episodes alone, whoever computes it."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.setting import VANILLA
from vlnviz.agents.registry import find_agent
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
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
from vlnviz.vision.opening import method_version


class Task(NamedTuple):
    agent: str  # as `--agent` takes it
    about: Provenance


@kept(32)
def describe_split(lab: Lab, dataset: str, split: str) -> Data:
    return describe_data(lab.folder, lab.episodes(dataset, split))


def sorted_episodes(lab: Lab, data: Data) -> list[Episode]:
    return sorted(lab.episodes(data.dataset, data.split), key=lambda episode: episode.id)


@kept(64)
def _of_houses(lab: Lab, fingerprint: Callable[[DataFolder, list[str]], str], data: Data) -> str:
    return fingerprint(lab.folder, sorted({episode.scan for episode in sorted_episodes(lab, data)}))


@kept(64)
def _identity(lab: Lab, name: str) -> tuple[str, str]:
    """A checkpoint goes by its file's name, since it may call itself what a shipped agent is called."""
    entry = find_agent(name, lab.folder)
    is_file = name.lower().endswith(".safetensors") and ":" not in entry.name
    return Path(name).name if is_file else entry.name, entry.fingerprint()


def describe_task(lab: Lab, name: str, data: Data, condition: Condition, seed: int) -> Task:
    agent, ablation = lab.agent(name), condition.ablation(seed)
    (label, weights), views = _identity(lab, name), lab.views(agent)
    reads_scenes = ablation.needs_boxes or (views and views.reads_scenes)
    about = Provenance(
        data=data,
        agent=label,
        condition=condition,
        seed=seed,
        weights=weights,
        graphs=_of_houses(lab, graphs_fingerprint, data),
        encoder=agent.traits.sees or "",
        features=getattr(views, "fingerprint", ""),
        scenes=_of_houses(lab, scenes_fingerprint, data) if reads_scenes else "",
        tagger=lab.tagger.fingerprint if ablation.needs_tagger else "",
        method=method_version(agent.traits.sees or "", ablation),
        architecture=getattr(agent, "architecture", ""),
        stand_in=agent.traits.stand_in,
        sees=views.description if views else "",
        notes=(*lab.folder.notes, *[lab.tagger.note] * ablation.needs_tagger),
    )
    return Task(name, about)


def compute(lab: Lab, task: Task) -> tuple[Provenance, pa.Table]:
    asked, condition = task.about, task.about.condition
    data = describe_split(lab, asked.data.dataset, asked.data.split)
    if describe_task(lab, task.agent, data, condition, asked.seed).about.key != asked.key:
        raise InputError(
            "A worker's data, weights, tagger or vlnviz differ from the study's. Give all the same."
        )
    episodes = condition.covered(sorted_episodes(lab, data))
    return asked.stamped(lab.device.type), walk_and_score(
        lab, task.agent, episodes, condition.ablation(asked.seed)
    )


@kept(1024)
def obstacle(lab: Lab, name: str, data: Data, vision: str) -> str:
    """Why an agent cannot run, or nothing. One step finds missing features, captions and boxes alike."""
    try:
        agent = lab.agent(name)
        if vision != VANILLA and agent.traits.sees is None:
            return "The agent sees no views."
        job = Job(sorted_episodes(lab, data)[0], Ablation(vision=vision))
        lab.rollouts(agent, [job], keep_steps=False, max_steps=1)
    except InputError as error:
        return str(error)
    return ""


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
