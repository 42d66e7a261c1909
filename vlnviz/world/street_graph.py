"""Touchdown's street graph: panoramas, and the headed links between them."""

import csv
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text
from vlnviz.world.hops import Hops
from vlnviz.world.views import Floats, Ints

STREETS = "streets"
"""The `scan` of every street route."""

ACTION_NAMES = ("forward", "left", "right")
MAX_LINKS = 16
SIGHT = 24
"""How many links down a street a junction can be made out."""

_BEARING_LINKS = 4
_METRES_PER_DEGREE = 111_195


class Streets(NamedTuple):
    """The street that each link opens, [node, slot]."""

    bearing: Floats  # in radians
    length: Ints  # links to the next junction or dead end, `SIGHT` at most


@dataclass(frozen=True, eq=False)
class StreetGraph:
    panoids: tuple[str, ...]
    yaws: Floats  # in degrees: where the middle of each photo looks
    positions: Floats  # [node, 2]: metres east and north
    targets: Ints  # [node, slot] in the file's order, padded with −1
    headings: Ints  # [node, slot] in whole degrees from north, turning right

    @cached_property
    def index(self) -> dict[str, int]:
        return {panoid: node for node, panoid in enumerate(self.panoids)}

    @cached_property
    def degrees(self) -> Ints:
        return (self.targets >= 0).sum(1)

    @cached_property
    def links(self) -> list[list[int]]:
        return [row[:degree] for row, degree in zip(self.targets.tolist(), self.degrees, strict=True)]

    @cached_property
    def hops(self) -> Hops:
        return Hops(self.links)

    @cached_property
    def streets(self) -> Streets:
        """A junction's photo is often taken off its centre, so that the link straight across it can bend by
        70°. A street's bearing is therefore measured a few links further down."""
        sources, slots = (self.targets >= 0).nonzero()
        first = self.targets[sources, slots]
        behind, here, sighted, length = sources, first, first, np.ones_like(first)
        for walked in range(2, SIGHT + 1):
            one, other = self.targets[here, 0], self.targets[here, 1]
            goes_on = self.degrees[here] == 2
            onward = np.where(one == behind, other, one)
            behind, here = np.where(goes_on, here, behind), np.where(goes_on, onward, here)
            length += goes_on
            if walked <= _BEARING_LINKS:
                sighted = here
        east, north = (self.positions[sighted] - self.positions[np.where(length > 2, first, sources)]).T
        streets = Streets(np.zeros(self.targets.shape, np.float32), np.zeros_like(self.targets))
        streets.bearing[sources, slots], streets.length[sources, slots] = np.arctan2(east, north), length
        return streets

    def nodes(self, path: Sequence[str]) -> list[int]:
        return [self.index[panoid] for panoid in path]

    def way(self, start: str, end: str) -> list[str]:
        """That of the fewest links, with both ends; the start alone if there is none.

        It keeps off the border of the map, which no agent can enter.
        """
        first, last = self.nodes([start, end])
        came_from, waiting = {first: first}, deque([first])
        while waiting and last not in came_from:
            node = waiting.popleft()
            for target in self.links[node]:
                if target not in came_from and len(self.links[target]) > 1:
                    came_from[target] = node
                    waiting.append(target)
        way = [last if last in came_from else first]
        while way[-1] != first:
            way.append(came_from[way[-1]])
        return [self.panoids[node] for node in reversed(way)]

    def check_path(self, path: Sequence[str], place: str) -> None:
        """Refuses a path that an agent could not have walked. Staying on the spot is allowed."""
        for number, panoid in enumerate(path, start=1):
            if panoid not in self.index:
                raise InputError(
                    f"{place}: leaves the street graph at its panorama {number}, {panoid[:80]!r}. Check the "
                    "id and its letter case, and that the file and nodes.txt belong together."
                )
        for here, there in pairwise(self.nodes(path)):
            if here != there and there not in self.links[here]:
                raise InputError(
                    f"{place}: jumps from {self.panoids[here]} to {self.panoids[there]}, which links.txt "
                    "does not join. List every panorama on the way."
                )


def _rows(path: Path, columns: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    """The first columns of each line that is not blank, with its number."""
    lines = csv.reader(read_text(path).splitlines())
    try:
        for row in lines:
            cells = [cell.strip() for cell in row[: len(columns)]]
            if not any(cells):
                continue
            if len(cells) < len(columns):
                raise InputError(
                    f"{path}, line {lines.line_num}: needs the columns {','.join(columns)}, between commas."
                )
            yield lines.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {lines.line_num}: {error}. Download the file again.") from error


def _degrees(text: str, name: str, limit: int, path: Path, line: int) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not -limit <= value <= limit:
        raise InputError(
            f"{path}, line {line}: the {name} is {text[:40]!r}. Give degrees from −{limit} to {limit}, "
            "and no header line."
        )
    return value


def _read_nodes(path: Path) -> dict[str, tuple[float, float, float]]:
    nodes = {}
    for line, (panoid, yaw, latitude, longitude) in _rows(path, ("panoid", "yaw", "latitude", "longitude")):
        if panoid in nodes:
            raise InputError(f"{path}, line {line}: {panoid[:80]!r} is listed twice. Keep one line.")
        nodes[panoid] = (
            _degrees(yaw, "yaw", 360, path, line),
            _degrees(latitude, "latitude", 90, path, line),
            _degrees(longitude, "longitude", 180, path, line),
        )
    if not nodes:
        raise InputError(f"{path}: lists no panorama. Download the file again.")
    return nodes


def read_street_graph(nodes_file: Path, links_file: Path) -> StreetGraph:
    """Reads `nodes.txt` and `links.txt`. Columns after the known ones are passed over."""
    nodes = _read_nodes(nodes_file)
    index = {panoid: node for node, panoid in enumerate(nodes)}
    links: list[dict[int, int]] = [{} for _ in nodes]
    for line, (source, heading, target) in _rows(links_file, ("source", "heading", "target")):
        angle = int(_degrees(heading, "heading", 360, links_file, line)) % 360
        for panoid in (source, target):
            if panoid not in index:
                raise InputError(
                    f"{links_file}, line {line}: {panoid[:80]!r} is not in {nodes_file.name}. "
                    "Check that the two files belong together."
                )
        links[index[source]][angle] = index[target]
        if len(links[index[source]]) > MAX_LINKS:
            raise InputError(f"{links_file}, line {line}: {source} has over {MAX_LINKS} links, the limit.")
    if not any(links):
        raise InputError(f"{links_file}: lists no link. Download the file again.")
    width = max(2, *map(len, links))
    yaws, latitudes, longitudes = np.array(list(nodes.values())).T
    east = (longitudes - longitudes.mean()) * math.cos(math.radians(latitudes.mean()))
    return StreetGraph(
        panoids=tuple(nodes),
        yaws=yaws,
        positions=_METRES_PER_DEGREE * np.stack([east, latitudes - latitudes.mean()], axis=1),
        targets=np.array([[*row.values(), *[-1] * (width - len(row))] for row in links]),
        headings=np.array([[*row, *[0] * (width - len(row))] for row in links]),
    )
