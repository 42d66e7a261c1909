"""One house's navigation graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_json
from vlnviz.world.views import RING, VIEW_HEADINGS, Floats, Ints, bearings, gaps_to_views, wrap

MAX_VIEWPOINTS = 5_000
"""All-pairs distances grow with the square. The largest Matterport house has 349 viewpoints."""

_SIGHTED_WITHIN = math.radians(40)


class Neighbours(NamedTuple):
    """Each viewpoint's candidates in the simulator's order, [viewpoint, slot]. `node` is −1 in padding."""

    node: Ints
    view: Ints
    heading: Floats
    elevation: Floats
    distance: Floats


@dataclass(frozen=True, eq=False)
class House:
    scan: str
    viewpoints: tuple[str, ...]
    positions: Floats  # [viewpoint, 3] in metres, z up
    rotations: Floats  # [viewpoint, 3, 3], the camera's pose
    linked: NDArray[np.bool_]  # [viewpoint, viewpoint]

    @cached_property
    def index(self) -> dict[str, int]:
        return {viewpoint: node for node, viewpoint in enumerate(self.viewpoints)}

    @cached_property
    def distances(self) -> Floats:
        """Geodesic distances between all viewpoints."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        sources, targets = self.linked.nonzero()
        lengths = np.linalg.norm(self.positions[sources] - self.positions[targets], axis=1)
        return dijkstra(csr_array((lengths, (sources, targets)), shape=self.linked.shape), directed=False)

    @cached_property
    def neighbours(self) -> Neighbours:
        sources, targets = self.linked.nonzero()
        offsets = self.positions[targets] - self.positions[sources]
        heading, elevation = bearings(offsets)
        gaps = gaps_to_views(heading, elevation)
        # The reference agents sweep the views in order and list each neighbour when it first comes in sight.
        first_sight = (np.abs(wrap(heading[:, None] - VIEW_HEADINGS[:RING])) <= _SIGHTED_WITHIN).argmax(1)
        order = np.lexsort((gaps[np.arange(len(gaps)), first_sight], first_sight, sources))
        slots = np.arange(len(sources)) - np.searchsorted(sources, sources)

        def table(values: NDArray[np.generic], padding: int = 0) -> NDArray[np.generic]:
            padded = np.full((len(self.viewpoints), slots.max(initial=0) + 1), padding, values.dtype)
            padded[sources, slots] = values[order]
            return padded

        columns = (gaps.argmin(1), heading, elevation, np.linalg.norm(offsets, axis=1))
        return Neighbours._make([table(targets, -1), *map(table, columns)])

    def nodes(self, path: Sequence[str]) -> list[int]:
        return [self.index[viewpoint] for viewpoint in path]

    def heading(self, node: int, towards: int) -> float:
        """From one viewpoint to another, from −π to π."""
        east, north, _ = (self.positions[towards] - self.positions[node]).tolist()
        return math.atan2(east, north)

    def way(self, start: str, end: str) -> list[str]:
        """The shortest, with both ends; the start alone if there is none."""
        way, left = [self.index[start]], self.distances[self.index[end]]
        while 0 < left[way[-1]] < math.inf:
            nearer = np.flatnonzero(self.linked[way[-1]] & (left < left[way[-1]]))
            moves = np.linalg.norm(self.positions[nearer] - self.positions[way[-1]], axis=1)
            way.append(int(nearer[(moves + left[nearer]).argmin()]))
        return [self.viewpoints[node] for node in way]

    def check_path(self, path: Sequence[str], place: str) -> None:
        """Refuses a path that an agent could not have walked. Staying on the spot is allowed."""
        for viewpoint in path:
            if viewpoint not in self.index:
                raise InputError(
                    f"{place}: house {self.scan} has no viewpoint {viewpoint[:80]!r}. "
                    "Check that the file and the connectivity graphs belong together."
                )
        for here, there in pairwise(path):
            if here != there and not self.linked[self.index[here], self.index[there]]:
                raise InputError(
                    f"{place}: jumps from {here} to {there}, which are not connected. "
                    "List every viewpoint on the way."
                )


class _Viewpoint(msgspec.Struct):
    image_id: str
    included: bool
    unobstructed: list[bool]
    pose: Annotated[list[float], msgspec.Meta(min_length=16, max_length=16)]


def read_house(path: Path, scan: str) -> House:
    """Reads a `<scan>_connectivity.json`."""
    listed = read_json(path, list[_Viewpoint])
    if len(listed) > MAX_VIEWPOINTS:
        raise InputError(f"{path}: has {len(listed):,} viewpoints; the limit is {MAX_VIEWPOINTS:,}.")
    for viewpoint in listed:
        if len(viewpoint.unobstructed) != len(listed) or not all(map(math.isfinite, viewpoint.pose)):
            raise InputError(
                f"{path}: viewpoint {viewpoint.image_id} needs a finite pose and one `unobstructed` flag for "
                f"each of the {len(listed)} viewpoints. Download the file again."
            )
    kept = [node for node, viewpoint in enumerate(listed) if viewpoint.included]
    if not kept:
        raise InputError(f"{path}: includes no viewpoint. Download the file again.")
    poses = np.array([listed[node].pose for node in kept]).reshape(-1, 4, 4)
    linked = np.array([listed[node].unobstructed for node in kept])[:, kept]
    np.fill_diagonal(linked, False)
    names = tuple(listed[node].image_id.lower() for node in kept)
    return House(scan, names, poses[:, :3, 3], poses[:, :3, :3], linked | linked.T)
