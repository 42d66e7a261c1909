"""The unit of a study's work: one run. Its batches depend on its episodes alone, whoever computes it."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import torch

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.spec import AgentSpec
from vlnviz.agents.spending import Allowance, OverBudget, allowed
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.checks import caveats, most_calls
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import (
    Condition,
    Data,
    Provenance,
    describe_data,
    describe_episodes,
    episodes_of,
    graphs_fingerprint,
    scenes_fingerprint,
)
from vlnviz.studies.sources import Say, Source, Task
from vlnviz.studies.store import TALLY, score_rows
from vlnviz.vision.opening import method_version

_NO_CHECKPOINT = "Their files are not here. `vlnviz doctor` says how to get them."


@kept(32)
def describe_split(runner: Runner, dataset: str, split: str) -> Data:
    return describe_data(runner.folder, runner.episodes(dataset, split))


def sorted_episodes(runner: Runner, data: Data) -> list[Episode]:
    return episodes_of(runner.folder, data)


@kept(64)
def _of_houses(runner: Runner, fingerprint: Callable[[DataFolder, list[str]], str], data: Data) -> str:
    return fingerprint(runner.folder, sorted({episode.scan for episode in sorted_episodes(runner, data)}))


@kept(64)
def _identity(runner: Runner, name: str, entry: AgentSpec) -> tuple[str, str]:
    """A checkpoint goes by its file's name, since it may call itself what a shipped agent is called."""
    is_file = name.lower().endswith(".safetensors") and ":" not in entry.name
    return Path(name).name if is_file else entry.name, entry.fingerprint()


def describe_task(runner: Runner, name: str, data: Data, condition: Condition, seed: int) -> Task:
    agent, ablation = runner.agent(name), condition.ablation(seed)
    (label, weights), views = _identity(runner, name, runner.entry(name)), runner.views(agent)
    reads_scenes = ablation.needs_boxes or (views and views.reads_scenes)
    about = Provenance(
        data=data,
        agent=label,
        condition=condition,
        seed=seed,
        weights=weights,
        graphs=_of_houses(runner, graphs_fingerprint, data),
        encoder=agent.traits.sees or "",
        features=getattr(views, "fingerprint", ""),
        scenes=_of_houses(runner, scenes_fingerprint, data) if reads_scenes else "",
        tagger=runner.tagger.fingerprint if ablation.needs_tagger else "",
        setting_code=ablation.code,
        method=method_version(agent.traits.sees or "", ablation.setting),
        architecture=getattr(agent, "architecture", ""),
        stand_in=agent.traits.stand_in,
        sees=views.description if views else "",
        notes=(
            *runner.folder.notes,
            *data.notes,
            *caveats(agent, data.dataset),
            *[runner.tagger.note] * ablation.needs_tagger,
        ),
    )
    return Task(Rollouts(name), about)


@dataclass(frozen=True)
class Rollouts(Source):
    """An agent that vlnviz runs itself."""

    name: str  # as `--agent` takes it
    was_named: bool = True

    def is_portable(self, runner: Runner, about: Provenance) -> bool:
        entry = runner.entry(self.name)
        return not (entry.costly or entry.in_memory) and all(about.condition.kind.targets)

    def most_calls(self, runner: Runner, about: Provenance) -> int:
        return most_calls(
            runner.folder,
            runner.agent(self.name),
            about.condition.covered(sorted_episodes(runner, about.data)),
        )

    def splits(self, runner: Runner, asked: Sequence[Data]) -> Sequence[Data]:
        entry = runner.entry(self.name)
        if entry.missing:
            raise InputError(entry.missing if self.was_named else _NO_CHECKPOINT)
        if not (fitting := [data for data in asked if entry.world in (None, data.world)]):
            raise InputError(f"This study has no {entry.world or 'usable'} dataset.")
        return fitting

    def obstacle(self, runner: Runner, data: Data, condition: Condition) -> str:
        if condition.kind.is_label:
            return "It is only a label of result files."
        entry, views = runner.entry(self.name), Ablation(vision=condition.ablation().vision)
        return _unavailable(runner, entry) or _obstacle(runner, self.name, entry, data, views)

    def describe(self, runner: Runner, data: Data, condition: Condition, seeds: int) -> list[Provenance]:
        return [
            describe_task(runner, self.name, data, condition, seed).about for seed in condition.seeds(seeds)
        ]

    def produce(self, runner: Runner, about: Provenance, say: Say) -> tuple[Provenance, pa.Table]:
        episodes, condition = sorted_episodes(runner, about.data), about.condition
        data = describe_episodes(runner.folder, episodes)
        if describe_task(runner, self.name, data, condition, about.seed).about.key != about.key:
            raise InputError(
                "A worker's data, weights, tagger or vlnviz differ from the study's. Give all the same."
            )
        rows = walk_and_score(runner, self.name, condition.covered(episodes), condition.ablation(about.seed))
        return about.stamped(runner.device.type), rows


def compute(runner: Runner, task: Task) -> tuple[Provenance, pa.Table]:
    return task.source.produce(runner, task.about, lambda _: None)


@kept(64)
def _unavailable(runner: Runner, entry: AgentSpec) -> str:
    return why_unavailable(runner.folder, entry)


@kept(1024)
def _obstacle(runner: Runner, name: str, _: AgentSpec, data: Data, ablation: Ablation) -> str:
    """Why an agent cannot run, or nothing. One step finds missing features, captions and boxes alike."""
    try:
        agent = runner.agent(name)
        if ablation.edits_views and agent.traits.sees is None:
            return "The agent sees no views."
        with allowed(Allowance()), suppress(OverBudget):
            runner.rollouts(
                agent, [Job(sorted_episodes(runner, data)[0], ablation)], keep_steps=False, max_steps=1
            )
    except InputError as error:
        return str(error)
    return ""


def walk_and_score(
    runner: Runner, agent: str, episodes: Sequence[Episode], ablation: Ablation, batch_size: int = BATCH_SIZE
) -> pa.Table:
    with ExitStack() as restore:
        # Threads change the order of sums, and so now and then a close decision. Workers use the other cores.
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        walker = runner.agent(agent)
        torch.set_num_threads(torch.get_num_threads() if walker.traits.costly else 1)
        if gc.isenabled() and not walker.traits.costly:
            restore.callback(
                gc.enable
            )  # a run's many small objects would set off searches for cycles, in vain
            gc.disable()
        jobs = [Job(episode, ablation) for episode in episodes]
        traces = runner.rollouts(walker, jobs, keep_steps=False, batch_size=batch_size)
        unanswered = [float(trace.unanswered) for trace in traces]
        tallies = {f"{TALLY}no valid answer": unanswered} if walker.traits.costly or any(unanswered) else {}
        paths, answers = [it.path for it in traces], [it.chosen_object for it in traces]
        return score_rows(runner.folder, episodes, paths, ablation.setting.tally, answers, "", **tallies)
