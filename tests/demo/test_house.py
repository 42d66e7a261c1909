import math
from itertools import combinations

import pytest

from vlnviz.demo.house import generate_house
from vlnviz.vision.demo_cnn import ROOMS

SCANS = [f"test-{number}" for number in range(12)]


def test_a_name_decides_the_house():
    def outline(house):
        return [(item.model, item.frame) for item in house.items], [(v.id, v.point) for v in house.viewpoints]

    first, again, other = map(generate_house.__wrapped__, ["a", "a", "b"])
    assert outline(first) == outline(again)
    assert outline(first)[0] != outline(other)[0]


@pytest.mark.parametrize("scan", SCANS)
def test_every_room_is_furnished_and_can_be_reached(scan):
    house = generate_house(scan)
    reached, frontier = set(), [house.viewpoints[0]]
    while frontier:
        reached.add(here := frontier.pop())
        frontier += [other for other in house.neighbours[here] if other not in reached]
    assert reached == set(house.viewpoints)
    assert 20 <= len(reached) <= 32
    assert {viewpoint.room.kind for viewpoint in reached} == set(ROOMS)
    assert {"sofa", "bed", "table", "fridge", "toilet", "bathtub", "desk", "window"} <= set(
        house.object_names
    )


@pytest.mark.parametrize("scan", SCANS)
def test_edges_pass_through_neither_furniture_nor_walls(scan):
    house = generate_house(scan)
    obstacles = [item.footprint for item in house.items if item.blocks_the_way]
    through_doorways = {frozenset(door.doorsteps) for door in house.plan.doorways}
    for here, others in house.neighbours.items():
        for there in others:
            assert 1.7 < math.dist(here.point, there.point) < 3
            assert here.room == there.room or frozenset([here.point, there.point]) in through_doorways
            for tenth in range(11):
                x, y = (a + (b - a) * tenth / 10 for a, b in zip(here.point, there.point, strict=True))
                assert not any(x0 < x < x1 and y0 < y < y1 for x0, y0, x1, y1 in obstacles)
    assert not any(a.grown(-0.01).overlaps(b) for a, b in combinations(obstacles, 2))
