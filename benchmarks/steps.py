"""Importing val_unseen with its steps: the memory, how the time grows, and opening one episode."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Figure, cold_seconds
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.results import trajectory_of
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Trace
from vlnviz.studies.scoring import score_files
from vlnviz.studies.store import Store

LAYERS, HEADS = 4, 12  # of DUET's attention
_OPENED = 50
_MEASURING = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def as_large_as_duets(trace: Trace, draws: np.random.Generator) -> Trace:
    """The same walk, with random attention in every layer and head of the published network."""

    def attention(items: int) -> np.ndarray:
        return draws.dirichlet(np.ones(items), (LAYERS, HEADS)).astype(np.float32)

    words = len(trace.text.spans)
    steps = (replace(it, word_attention=attention(words), view_attention=attention(36)) for it in trace.steps)
    return replace(trace, steps=tuple(steps), layer_names={})


def write_results(file: Path, traces: Sequence[Trace]) -> None:
    draws = np.random.default_rng(0)
    trajectories = (trajectory_of(as_large_as_duets(it, draws), with_steps=True) for it in traces)
    get_dataset("r2r").write_results(file, trajectories)


def peak_gigabytes(data: Path, file: Path) -> float:
    """Of the whole command. A child's peak starts at its parent's, so a small process stands between."""
    score = [sys.executable, "-m", "vlnviz", "score", str(file), f"--data={data}", "--save-as=whole"]
    between = [sys.executable, "-c", _MEASURING, *score]
    return int(subprocess.run(between, check=True, capture_output=True).stdout) / 2**20


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    episodes = runner.episodes("r2r", "val_unseen")
    traces = runner.rollouts(runner.agent("prevalent-mini"), [Job(it) for it in episodes])
    with TemporaryDirectory() as scratch:
        os.environ["VLNVIZ_HOME"] = scratch
        files = {name: Path(scratch, f"{name}.json") for name in ("tenth", "all")}
        write_results(files["tenth"], traces[::10])
        write_results(files["all"], traces)
        yield Figure(
            "val_unseen with 4 layers of 12 heads: the file", files["all"].stat().st_size / 2**30, "GB"
        )
        yield Figure("importing it: peak memory", peak_gigabytes(data, files["all"]), "GB", 1.5)

        def importing(name: str) -> None:
            folder = DataFolder(data)
            Store.at(folder).add(score_files(folder, [files[name]], partial=True), name)

        def opening(name: str) -> None:
            (run,) = Store.of(runner).find(agent=name)
            for trace in traces[::10][:_OPENED]:
                run.episode(trace.episode.id)

        tenth, whole = (cold_seconds(partial(importing, name)) for name in files)
        yield Figure("importing it", whole, "s")
        yield Figure("that, against a tenth of its episodes", whole / tenth, "×", 12)
        one = cold_seconds(partial(opening, "all")) / _OPENED
        yield Figure("reading one stored episode", 1000 * one, "ms")
        yield Figure("that, against importing them all", 100 * one / whole, "%")
