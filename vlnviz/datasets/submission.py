"""Any result file in the leaderboard's form, checked as far as a split without goals allows."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from vlnviz.datasets.catalogue import get_dataset, world_of
from vlnviz.datasets.dataset import Trajectory
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import checked_paths, read_results
from vlnviz.datasets.sample import Sample, split_episodes
from vlnviz.storage.errors import InputError


def write_submission(
    folder: DataFolder, file: Path, dataset: str, split: str, out: Path
) -> tuple[Sequence[Episode], int]:
    """Returns the episodes written, and how many results were left out. No `split` means the file's own."""
    results = read_results(file, dataset)
    if out.exists() and out.samefile(file):
        raise InputError(f"{out}: this is the result file itself. Give --out another place.")
    if not split:
        held = Sample(ids=tuple(results), source=str(file)).episodes(folder, dataset, "")
        split = Counter(episode.split for episode in held).most_common(1)[0][0]
    episodes = split_episodes(folder, dataset, split)
    paths = checked_paths(folder, file, episodes, results)
    walked = zip(episodes, paths, results.answers_to(episodes), strict=True)
    trajectories = (Trajectory(it.id, path, _poses(folder, it, path), answer) for it, path, answer in walked)
    get_dataset(dataset).write_results(out, trajectories)
    return episodes, len(results) - len(episodes)


def _poses(folder: DataFolder, episode: Episode, path: Sequence[str]) -> list[tuple[float, float]]:
    """Many programs record no pose, and no scorer reads one. The agent faces the way that it came."""
    graph = world_of(episode).graph(folder, episode.scan)
    spots = (graph.positions[graph.index[viewpoint]] for viewpoint in path)
    headings = (math.atan2(*(there - here)[:2]) % math.tau for here, there in pairwise(spots))
    return [(heading, 0.0) for heading in (episode.heading, *headings)]
