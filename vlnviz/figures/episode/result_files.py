"""The walks of any result files on one map."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.result_files import dataset_of_file, open_results
from vlnviz.datasets.results import checked_paths, read_results
from vlnviz.figures import colours
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.maps.paths import Track
from vlnviz.figures.maps.positions import positions_track
from vlnviz.storage.errors import InputError


def draw_result_files(
    folder: DataFolder, episode: Episode, files: Sequence[Path], width: float, repeats: str = ""
) -> Element:
    """The paths of any result files on one map."""
    if len(files) > len(colours.MANY_RUNS):
        raise InputError(f"A map takes {len(colours.MANY_RUNS)} result files at most. Leave some out.")
    tracks = []
    for file, colour in zip(files, colours.MANY_RUNS, strict=False):
        tracks.append(_file_track(folder, episode, file, colour, repeats))
    return floors_map(folder, episode, tracks, width)


def _file_track(folder: DataFolder, episode: Episode, file: Path, colour: str, repeats: str) -> Track:
    dataset = get_dataset(dataset_of_file(folder, file, episode.dataset))
    if not dataset.graph_twin:
        (path,) = checked_paths(folder, file, [episode.on_graph], read_results(file, dataset.name, repeats))
        return Track(file.name.partition(".")[0], path, colour)
    if dataset.name != episode.dataset:
        raise InputError(f"{file}: is a run in Habitat. Give --view a link with dataset={dataset.name}.")
    results = open_results(folder, file, dataset.name, episode.split, repeats)
    (outcome,), _ = results.outcomes([episode])
    if not outcome.positions:
        raise InputError(
            f"{file}: holds no positions to draw. docs/habitat-programs.md says how to write them."
        )
    return positions_track(folder.house(episode.scan), outcome.positions, results.label, colour)
