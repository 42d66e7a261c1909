import csv
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny_world import connectivity, write
from vlnviz.storage.errors import InputError
from vlnviz.world.house import read_house
from vlnviz.world.indoor import IndoorWorld
from vlnviz.world.moves import advance
from vlnviz.world.route import Route
from vlnviz.world.views import VIEW_ELEVATIONS, VIEW_HEADINGS, bearings, pixel_directions, start_view, wrap

CPU = torch.device("cpu")


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_candidates_agree_with_the_simulator(real_runner, golden):
    expected = {
        (r["scan"], r["viewpoint"], r["neighbour"]): r for r in rows(golden / "simulator/candidates.csv")
    }
    houses = [real_runner.folder.house(scan) for scan in sorted({scan for scan, _, _ in expected})]
    world = IndoorWorld(houses, CPU)
    starts = [Route(house.scan, (viewpoint,), 0.0) for house in houses for viewpoint in house.viewpoints]
    moves, found = world.moves(world.start(starts), revisits=True), set()
    for row, slot in (moves.node >= 0).nonzero().tolist():
        key = (starts[row].scan, starts[row].path[0], world.place(moves.node[row, slot])[1])
        found.add(key)
        assert moves.facing[row, slot] == int(expected[key]["view"])
        assert abs(wrap(moves.heading[row, slot] - float(expected[key]["heading"]))) < 1e-4
        assert abs(moves.elevation[row, slot] - float(expected[key]["elevation"])) < 1e-4
        assert abs(moves.distance[row, slot] - float(expected[key]["distance"])) < 1e-4
    assert found == set(expected)


def test_start_views_agree_with_the_simulator(golden):
    listed = rows(golden / "simulator/start_views.csv")
    assert [start_view(float(row["heading"])) for row in listed] == [int(row["view"]) for row in listed]


def test_a_move_turns_the_agent_to_its_candidates_view(tiny_runner):
    world = IndoorWorld([tiny_runner.folder.house("house1"), tiny_runner.folder.house("house3")], CPU)
    pose = world.start([Route("house3", ("a",), 0.2), Route("house1", ("e",), math.pi)])
    moves = world.moves(pose, revisits=False)
    assert moves.allowed.tolist() == [[True, True, False, False, True], [True] * 5]
    east = [world.place(node) for node in moves.node[0, :2]].index(("house3", "b"))
    assert moves.heading[0, east] == pytest.approx(math.pi / 2)
    moved = advance(pose, moves, torch.tensor([east, moves.stop]))
    assert [world.place(node) for node in moved.node] == [("house3", "b"), ("house1", "e")]
    assert moved.facing.tolist() == [15, 18]
    assert (
        world.moves(moved, revisits=False).allowed[0].sum() == world.moves(moved, True).allowed[0].sum() - 1
    )


def test_two_neighbours_in_one_view_are_both_candidates(tmp_path):
    listed = connectivity()
    listed[0]["unobstructed"][2] = listed[2]["unobstructed"][0] = True  # c lies right behind b
    house = read_house(write(tmp_path / "graph.json", listed), "house")
    near = house.neighbours
    assert sorted(house.viewpoints[node] for node in near.node[0][near.view[0] == 15]) == ["b", "c"]


def test_an_excluded_viewpoint_carries_no_path(tmp_path):
    listed = connectivity()
    listed[1]["included"] = False
    house = read_house(write(tmp_path / "graph.json", listed), "house")
    assert house.distances[house.index["a"], house.index["c"]] == pytest.approx(10)


def test_a_graph_with_too_few_flags_is_refused(tmp_path):
    listed = connectivity()
    listed[4]["unobstructed"].pop()
    with pytest.raises(InputError, match=r"graph\.json: viewpoint e"):
        read_house(write(tmp_path / "graph.json", listed), "house")


@given(st.integers(0, 35))
def test_a_views_middle_pixel_looks_along_its_angles(view):
    heading, elevation = bearings(pixel_directions(view, [320, 420], [240, 240]))
    assert np.allclose([wrap(heading[0] - VIEW_HEADINGS[view]), elevation[0]], [0, VIEW_ELEVATIONS[view]])
    assert wrap(heading[1] - heading[0]) > 0
