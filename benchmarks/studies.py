"""Studies: what batching gains, where a run's time goes, how it grows, and Table 6 from a cold start."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.harness import Figure, seconds
from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.runner import Runner
from vlnviz.studies.runs.producing import walk_and_score

AGENT = "envdrop-mini"


def run(runner: Runner, episodes: Sequence[Episode], batch_size: int = 0) -> None:
    ablated = ablate_episodes(runner.folder, runner.tagger, episodes, Ablation(words="control-direction"))
    walk_and_score(runner, runner.agent(AGENT), ablated, batch_size)


def bookkeeping_share(
    runner: Runner, episodes: Sequence[Episode], clock: Callable[[], float] = time.perf_counter
) -> float:
    """All but the agent's reading, seeing and deciding: edits, moves, traces and scores."""
    agent, spent, measuring = runner.agent(AGENT), list[float](), list[float]()

    def timed(method: Callable[..., Any], times: list[float]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started, result = clock(), method(*arguments)
            if runner.device.type != "cpu":
                torch.accelerator.synchronize()
            times.append(clock() - started)
            return result

        return call

    with ExitStack() as patches:
        for owner, name, times in (
            (agent, "begin", spent),
            (agent, "decide", spent),
            (agent, "after", spent),
            (runner.views(agent), "look", spent),
            (runner.world(episodes), "_odometry", measuring),  # the world's work, though `decide` asks for it
        ):
            patches.enter_context(patch.object(owner, name, timed(getattr(owner, name), times)))
        started = clock()
        run(runner, episodes)
    return 1 - (sum(spent) - sum(measuring)) / (clock() - started)


def table_6(data: Path, device: str, seeds: int = 5) -> None:
    command = [
        sys.executable,
        "-m",
        "vlnviz",
        "study",
        "table-6",
        "--fresh",
        f"--data={data}",
        "--dataset=r2r",
    ]
    command += [f"--agent={AGENT}", f"--device={device}", f"--seeds={seeds}", "--workers=2"]
    with TemporaryDirectory() as home:
        subprocess.run(command, env=os.environ | {"VLNVIZ_HOME": home}, check=True, capture_output=True)


def measure(data: Path, device: str, size: int | None = None) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    episodes = runner.episodes("r2r", "val_unseen")[:size]
    once = seconds(lambda: run(runner, episodes), warm_up=True)
    yield Figure(f"one run of {len(episodes):,} episodes, {AGENT} on {runner.device.type}", once, "s")
    sample = episodes[::10]
    alone = seconds(lambda: run(runner, sample, batch_size=1))
    yield Figure("batched against one at a time", alone / len(sample) / (once / len(episodes)), "×")
    yield Figure("world and bookkeeping, of a run's time", 100 * bookkeeping_share(runner, episodes), "%", 20)
    tenfold = [replace(episode, id=f"{episode.id}/{copy}") for copy in range(10) for episode in episodes]
    yield Figure("time for ten times the episodes", seconds(lambda: run(runner, tenfold)) / once, "×", 11)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Figure("peak memory with ten times the episodes", peak / 1e9, "GB", 2)
    yield Figure("Table 6, five seeds, two workers", seconds(lambda: table_6(data, device)), "s", 120)
