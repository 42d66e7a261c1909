"""What long instructions cost: long-mini on RxR, beside duet-mini on R2R. Each is on its own kind of text."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import Figure
from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Instruction
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner

_DATASETS = {"long-mini": "rxr", "duet-mini": "r2r"}
_EPISODES, _TOGGLES = 512, 40


def _costs(runner: Runner, name: str) -> tuple[float, float]:
    """The seconds for each token and step of a batch, and the median for one episode after a toggle."""
    clock = time.process_time if runner.device.type == "cpu" else time.monotonic
    agent, episodes = runner.agent(name), runner.episodes(_DATASETS[name], "val_unseen")[:_EPISODES]
    jobs = list(map(Job, episodes))
    work = sum(
        len(agent.token_spans(Instruction(trace.episode.instruction))) * len(trace.steps)
        for trace in runner.rollouts(agent, jobs)  # this also reads the captions
    )
    started = clock()
    runner.rollouts(agent, jobs, keep_steps=False)
    in_batch, reruns = clock() - started, []
    for episode in episodes[:: max(1, len(episodes) // _TOGGLES)]:
        runner.rollout(agent, episode)
        started = clock()
        runner.rollout(agent, episode, Ablation(words="mask-object"))
        reruns.append(clock() - started)
    return in_batch / work, median(reruns)


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    if "val_unseen" not in get_dataset("rxr").splits(runner.folder):
        print("| long | left out, since the data folder lacks RxR's val_unseen |")
        return
    long, duet = (_costs(runner, name) for name in _DATASETS)
    yield Figure("each token and step on RxR, over duet-mini's on R2R", long[0] / duet[0], "×", 2)
    yield Figure("one RxR episode after a toggle, over duet-mini's on R2R", long[1] / duet[1], "×", 3)
