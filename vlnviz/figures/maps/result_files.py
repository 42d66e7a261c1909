"""The paths of any result files on one map."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.results import checked_paths
from vlnviz.figures import colours
from vlnviz.figures.episode.scenery import floors_map
from vlnviz.figures.maps.paths import Track
from vlnviz.storage.errors import InputError


def draw_result_files(folder: DataFolder, episode: Episode, files: Sequence[Path], width: float) -> Element:
    if len(files) > len(colours.MANY_RUNS):
        raise InputError(f"A map takes {len(colours.MANY_RUNS)} result files at most. Leave some out.")
    tracks = [
        Track(file.name.partition(".")[0], checked_paths(folder, file, [episode])[0], colour)
        for file, colour in zip(files, colours.MANY_RUNS, strict=False)
    ]
    return floors_map(folder, episode, tracks, width)
