"""Scoring R4R's val_unseen: how the time grows from a tenth of it, and the memory that all of it takes."""

import json
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.r2r import R2R
from vlnviz.datasets.r4r import R4R
from vlnviz.storage.files import write_json
from vlnviz.studies.scoring import score_files

SPLIT = "val_unseen"


def write_splits(data: DataFolder, root: Path) -> dict[str, int]:
    """Builds the split and a tenth of it, each with results that walk the reference paths."""
    (root / "connectivity").symlink_to(data.folders("connectivity")[0].resolve())
    (root / "R2R").mkdir()
    source = R2R().file(data, SPLIT)
    (root / "R2R" / source.name).symlink_to(source.resolve())
    list(R4R().build(DataFolder(root)))
    whole, sizes = json.loads(R4R().file(DataFolder(root), SPLIT).read_bytes()), {}
    for split, records in (("tenth", whole[::10]), ("whole", whole)):
        results = [
            {"instr_id": f"{it['path_id']}_{at}", "trajectory": trajectory}
            for it in records
            for trajectory in [[(viewpoint, 0.0, 0.0) for viewpoint in it["path"]]]
            for at in range(len(it["instructions"]))
        ]
        write_json(root / "R4R" / f"R4R_{split}.json", records)
        write_json(root / f"{split}.json", results)
        sizes[split] = len(results)
    return sizes


def cost(root: Path, split: str) -> float:
    """CPU seconds from the files to the means with their intervals."""
    folder = DataFolder(root)
    for scan in {it.scan for it in R2R().episodes(folder, SPLIT)}:  # which a tenth needs as much as the whole
        _ = folder.house(scan).distances
    started = time.process_time()
    score_files(folder, [root / f"{split}.json"], "r4r", split)[0].means()
    return time.process_time() - started


def measure(data: Path, device: str) -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        sizes = write_splits(DataFolder(data), root := Path(scratch))
        times = [cost(root, split) for split in [*["tenth"] * 5, "whole", *["tenth"] * 5]]
    whole, tenth = times.pop(5), fmean(times)
    yield Figure(f"scoring {sizes['whole']:,} instructions, in CPU time", whole, "s")
    growth = whole / sizes["whole"] / (tenth / sizes["tenth"])
    yield Figure("time for an instruction, against that in a tenth of them", growth, "×", 1.2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Figure("peak memory", peak / 1e9, "GB", 1)
