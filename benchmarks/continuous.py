"""Scoring and comparing Habitat's val_unseen files beside R2R's, and how the time for positions grows."""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, cold_seconds, seconds
from vlnviz.datasets.folder import DataFolder
from vlnviz.studies.compare.request import CompareRequest, compare
from vlnviz.studies.scoring import score_files
from vlnviz.studies.store import Store
from vlnviz.studies.tables.slices import SLICINGS

SPLIT = Path("R2R_VLNCE_v1-3_preprocessed/val_unseen")
ROUNDS = 7


def scoring(data: Path, files: Sequence[Path]) -> None:
    score_files(DataFolder(data), files[:1], partial=True)[0].means()


def comparing(data: Path, files: Sequence[Path]) -> None:
    request = CompareRequest(a=[str(files[0])], b=[str(files[-1])], by=list(SLICINGS))
    compare(Store.at(DataFolder(data)), request).summary()


def in_turn(time: Callable[[Callable[[], None]], float], *jobs: Callable[[], None]) -> list[float]:
    """Each job's median time. They take turns, so that the machine's load weighs on all alike."""
    for job in jobs:
        job()
    rounds = [[time(job) for job in jobs] for _ in range(ROUNDS)]
    return list(map(median, zip(*rounds, strict=True)))


def command(data: Path, home: str, *words: object) -> None:
    line = [sys.executable, "-m", "vlnviz", *map(str, words), f"--data={data}"]
    subprocess.run(line, env=os.environ | {"VLNVIZ_HOME": home}, check=True, capture_output=True)


def write_copies(data: Path, root: Path, copies: int) -> list[Path]:
    """A data folder of the episodes that have real positions, several times over, and two runs of it."""
    walked = json.loads(next((data / "results_ce" / "positions").iterdir()).read_bytes())
    split, truth = (
        json.loads(gzip.decompress((data / SPLIT / f"val_unseen{part}.json.gz").read_bytes()))
        for part in ("", "_gt")
    )
    ids = {str(10_000 * copy + int(key)): key for copy in range(copies) for key in walked}
    by_id = {str(it["episode_id"]): it for it in split["episodes"]}
    episodes = [by_id[key] | {"episode_id": new} for new, key in ids.items()]
    (root / SPLIT).mkdir(parents=True)
    (root / "connectivity").symlink_to((data / "connectivity").resolve())
    (root / SPLIT / "val_unseen.json").write_text(json.dumps({"episodes": episodes}))
    (root / SPLIT / "val_unseen_gt.json").write_text(
        json.dumps({new: truth[key] for new, key in ids.items()})
    )
    for name in "ab":
        (root / f"{name}.json").write_text(json.dumps({new: walked[key] for new, key in ids.items()}))
    return [root / "a.json", root / "b.json"]


def measure(data: Path, device: str) -> Iterator[Figure]:
    habitat = [next((data / "results_ce" / agent).iterdir()) for agent in ("vlnbert", "cma")]
    graph = sorted((data / "results").glob("*.json"))
    for name, work in (("scoring", scoring), ("comparing", comparing)):
        own, of_r2r = in_turn(cold_seconds, partial(work, data, habitat), partial(work, data, graph))
        yield Figure(f"{name} R2R-CE val_unseen", own, "s")
        yield Figure(f"that, against {name} R2R's", own / of_r2r, "×", 1.5)
    with TemporaryDirectory() as scratch:
        for name, count in (("score", 1), ("compare", 2)):
            jobs = (partial(command, data, scratch, name, *files[:count]) for files in (habitat, graph))
            own, of_r2r = in_turn(seconds, *jobs)
            yield Figure(f"the whole `{name}` command, against R2R's", own / of_r2r, "×", 1.5)
        roots = [Path(scratch, str(copies)) for copies in (1, 10)]
        files = [write_copies(data, root, int(root.name)) for root in roots]
        for name, work in (("scoring", scoring), ("comparing", comparing)):
            once, tenfold = in_turn(cold_seconds, *map(partial, [work] * 2, roots, files))
            yield Figure(f"{name} 420 walks' positions", once, "s")
            yield Figure(f"{name} ten times as many", tenfold / once, "×", 12)
    assert "torch" not in sys.modules
