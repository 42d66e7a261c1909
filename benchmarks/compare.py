"""Comparing two result files with all slices, beside scoring both, and with ten times the episodes."""

import gc
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, cold_seconds
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.studies.compare.request import CompareRequest, compare
from vlnviz.studies.scoring import score_files
from vlnviz.studies.store import Store
from vlnviz.studies.tables.slices import SLICINGS

AGENTS = ("envdrop-mini", "rcm-mini")


def write_copies(data: Path, paths: dict[str, dict[str, tuple[str, ...]]], root: Path, copies: int) -> Path:
    """A data folder whose val_unseen holds each path several times, and each agent's result file for it."""
    (root / "R2R").mkdir(parents=True)
    (root / "connectivity").symlink_to((data / "connectivity").resolve())
    records = json.loads((data / "R2R" / "R2R_val_unseen.json").read_bytes())
    again = [
        it
        | {
            "path_id": f"{copy}.{it['path_id']}",
            "instructions": [text + " " * copy for text in it["instructions"]],
        }
        for copy in range(copies)
        for it in records
    ]
    (root / "R2R" / "R2R_val_unseen.json").write_text(json.dumps(again))
    for agent, walked in paths.items():
        results = [
            {"instr_id": f"{copy}.{key}", "trajectory": [(at, 0.0, 0.0) for at in path]}
            for copy in range(copies)
            for key, path in walked.items()
        ]
        (root / f"{agent}.json").write_text(json.dumps(results))
    return root


def scoring(root: Path) -> None:
    for scored in score_files(DataFolder(root), [root / f"{agent}.json" for agent in AGENTS]):
        scored.means()


def comparing(root: Path) -> None:
    a, b = (str(root / f"{agent}.json") for agent in AGENTS)
    compare(Store.at(DataFolder(root)), CompareRequest(a=[a], b=[b], by=list(SLICINGS))).summary()


def measure(data: Path, device: str) -> Iterator[Figure]:
    runner = Runner(data, device=device)
    jobs = [Job(episode) for episode in runner.episodes("r2r", "val_unseen")]
    paths = {
        agent: {it.episode.id: it.path for it in runner.rollouts(runner.agent(agent), jobs, keep_steps=False)}
        for agent in AGENTS
    }
    with TemporaryDirectory() as scratch:
        once, tenfold = (write_copies(data, paths, Path(scratch, str(copies)), copies) for copies in (1, 10))
        comparing(once)
        gc.freeze()  # neither command has torch's objects to search for cycles
        rounds = [
            (cold_seconds(partial(scoring, once)), cold_seconds(partial(comparing, once))) for _ in range(7)
        ]
        scored, compared = map(median, zip(*rounds, strict=True))
        yield Figure("comparing two val_unseen files with all slices", compared, "s")
        yield Figure("that, against scoring both", compared / scored, "×", 2)
        ten_times = cold_seconds(partial(comparing, tenfold))
        yield Figure("time for ten times the episodes", ten_times / compared, "×", 12)
