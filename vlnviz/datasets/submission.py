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
from vlnviz.datasets.result_files import dataset_of_file
from vlnviz.datasets.results import checked_paths, read_results, result_parts
from vlnviz.datasets.sample import Sample, split_episodes
from vlnviz.storage.errors import InputError
from vlnviz.storage.outputs import check_output


def write_submission(
    folder: DataFolder, file: Path, dataset: str, split: str, out: Path, repeats: str = ""
) -> list[str]:
    """Says what was written, and what it lacks. No `split` means the file's own."""
    if get_dataset(dataset_of_file(folder, file, dataset)).graph_twin:
        raise InputError(f"{file}: is Habitat's, and `submit` checks paths on a graph. Upload it as it is.")
    check_output(out, "results", result_parts(file))
    results, source = read_results(file, dataset, repeats), get_dataset(dataset)
    if not split:
        held = Sample(ids=tuple(results), source=str(file)).episodes(folder, dataset, "")
        split = Counter(episode.split for episode in held).most_common(1)[0][0]
    episodes = split_episodes(folder, dataset, split)
    paths = checked_paths(folder, file, episodes, results)
    answers = results.answers_to(episodes)
    walked = zip(episodes, paths, answers, strict=True)
    trajectories = (Trajectory(it.id, path, _poses(folder, it, path), answer) for it, path, answer in walked)
    source.write_results(out, trajectories)
    notes = [f"Wrote {out}: all {len(episodes):,} episodes of {episodes[0].split}, each move along an edge."]
    if left_out := len(results) - len(episodes):
        notes.append(f"Left out {left_out:,} results that are not of this split.")
    if source.answer_fields and (silent := sum(not answer for answer in answers)):
        lacking = "object" if source.asks_for_object else "answer"
        notes.append(
            f"{silent:,} of the {len(episodes):,} results have no {lacking} (`{source.answer_fields[0]}`), "
            "and so fail the metrics that need one."
        )
    return notes + results.notes


def _poses(folder: DataFolder, episode: Episode, path: Sequence[str]) -> list[tuple[float, float]]:
    """Many programs record no pose, and no scorer reads one. The agent faces the way that it came."""
    graph = world_of(episode).graph(folder, episode.scan)
    spots = (graph.positions[graph.index[viewpoint]] for viewpoint in path)
    headings = (math.atan2(*(there - here)[:2]) % math.tau for here, there in pairwise(spots))
    return [(heading, 0.0) for heading in (episode.heading, *headings)]
