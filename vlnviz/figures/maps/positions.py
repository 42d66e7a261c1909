"""Puts a continuous walk on a map. Each position is a named spot beside its nearest viewpoint.

So it moves with that viewpoint where floors are drawn apart, and the map draws it as it does any path.
"""

from dataclasses import replace

from vlnviz.figures.maps.ground import OffGraph
from vlnviz.figures.maps.paths import Track
from vlnviz.navigation.continuous import ContinuousTrace
from vlnviz.world.house import House
from vlnviz.world.positions import Positions, nearest_viewpoints


def positions_track(house: House, walk: Positions, name: str, colour: str) -> Track:
    nodes = nearest_viewpoints(house, walk.points)
    offsets = (walk.points[:, :2] - house.positions[nodes, :2]).tolist()
    spots = {
        f"position {number} of {name}": OffGraph(house.viewpoints[node], east, north)
        for number, (node, (east, north)) in enumerate(zip(nodes, offsets, strict=True), start=1)
    }
    return Track(name, list(spots), colour, spots=spots)


def continuous_track(
    house: House, trace: ContinuousTrace, name: str, colour: str, step: int | None
) -> Track | None:
    """With the agent shown at `step`. None if there are no positions."""
    if not trace.positions:
        return None
    track = positions_track(house, trace.positions, name, colour)
    if step is None:
        return track
    at = min(step, len(trace.steps) - 1)
    return replace(track, here=(track.path[trace.positions.steps[at]], trace.steps[at].heading))
