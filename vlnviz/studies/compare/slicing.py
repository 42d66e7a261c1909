"""Divides episodes by what their routes and instructions are like."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.metrics.shapes import STAIRS, Shape
from vlnviz.studies.tables.slices import range_label, ranges
from vlnviz.text.words import split_words

Mask = NDArray[np.bool_]


class Slicing(NamedTuple):
    title: str
    divide: Callable[[DataFolder, Sequence[Episode]], dict[str, Mask]]


def _in_ranges(counts: Sequence[int], unit: str) -> dict[str, Mask]:
    values = np.array(counts)
    return {range_label(low, high, unit): (low <= values) & (values <= high) for low, high in ranges(values)}


def _by_name(names: Sequence[str], order: Sequence[str] = ()) -> dict[str, Mask]:
    values = np.array(names)
    return {name: values == name for name in order or sorted(set(names))}


def _shapes(folder: DataFolder, episodes: Sequence[Episode]) -> list[Shape]:
    routes = {(it.scan, it.path): it for it in episodes}
    shapes = {route: get_dataset(it.dataset).shape(folder, it) for route, it in routes.items()}
    return [shapes[it.scan, it.path] for it in episodes]


def _by_length(_: DataFolder, episodes: Sequence[Episode]) -> dict[str, Mask]:
    return _in_ranges([len(it.path) for it in episodes], "viewpoints")


def _by_turns(folder: DataFolder, episodes: Sequence[Episode]) -> dict[str, Mask]:
    return _in_ranges([it.turns for it in _shapes(folder, episodes)], "turns")


def _by_stairs(folder: DataFolder, episodes: Sequence[Episode]) -> dict[str, Mask]:
    return _by_name([it.stairs for it in _shapes(folder, episodes)], STAIRS)


def _by_house(_: DataFolder, episodes: Sequence[Episode]) -> dict[str, Mask]:
    return _by_name([it.scan for it in episodes])


def _by_words(_: DataFolder, episodes: Sequence[Episode]) -> dict[str, Mask]:
    return _in_ranges([len(split_words(it.instruction)) for it in episodes], "tokens")


SLICINGS = {
    "length": Slicing("path length", _by_length),
    "turns": Slicing("turns", _by_turns),
    "stairs": Slicing("stairs", _by_stairs),
    "house": Slicing("house", _by_house),
    "words": Slicing("instruction length", _by_words),
}
