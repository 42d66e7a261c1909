import json
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from tests.street_world import ROUTES, way, write_street_folder
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.world.hops import Hops
from vlnviz.world.moves import advance
from vlnviz.world.route import Route
from vlnviz.world.street import FORWARD, LEFT, MAX_ACTIONS, RIGHT, STOP, StreetWorld, read_odometry
from vlnviz.world.street_graph import STREETS

ACTIONS = ("forward", "left", "right", "stop")


@pytest.fixture
def city(tmp_path):
    return write_street_folder(tmp_path)


@pytest.fixture
def world(city):
    return StreetWorld(DataFolder(city).streets, torch.device("cpu"))


@pytest.fixture(scope="module")
def manhattan(real_runner):
    return real_runner.world(real_runner.episodes("touchdown", "dev"))


def walk(world, path, heading, actions=None):
    """Takes `actions`, or else the teacher's. Gives them, the states after each, the path and the pose."""
    route = Route(STREETS, tuple(path), math.radians(heading))
    pose, taken, states = world.start([route]), [], []
    while len(taken) < (len(actions) if actions else MAX_ACTIONS) and STOP not in taken:
        moves = world.moves(pose, revisits=True)
        taken.append(
            actions[len(taken)] if actions else int(world.teacher(pose, moves, world.routes([route])))
        )
        pose = advance(pose, moves, torch.tensor(taken[-1:]))
        states.append([world.place(int(pose.node))[1], int(pose.facing)])
    trail = pose.trail[0].tolist()
    return taken, states, [world.place(trail[at])[1] for at in world.walked(trail, taken)], pose


def test_turns_face_the_next_link_and_forward_follows_it(world):
    _, states, path, _ = walk(world, ["P5_4"], 0, [FORWARD, LEFT, RIGHT, RIGHT, FORWARD])
    assert states == [["P5_5", 0], ["P5_5", 270], ["P5_5", 0], ["P5_5", 90], ["P6_5", 90]]
    assert path == ["P5_4", "P5_5", "P6_5"]


def test_forward_without_a_link_only_turns_and_the_earliest_link_wins_a_tie(world):
    assert walk(world, ["P2_5"], 0, [FORWARD])[1] == [["P2_5", 90]]


def test_the_border_blocks_and_a_blocked_forward_counts_until_a_turn(world):
    _, states, path, _ = walk(world, ["P1_0"], 270, [FORWARD, FORWARD, LEFT, RIGHT, FORWARD])
    assert states[-1] == ["P0_0", 270]
    assert path == ["P1_0", "P0_0", "P0_0"]
    assert walk(world, ["Edge"], 0, [FORWARD, LEFT])[1] == [["Edge", 0]] * 2


@pytest.mark.parametrize("heading", [0, 37, 180, 270])
def test_the_teacher_walks_the_route_from_any_heading(world, heading):
    for path in [*(path for path, _, _ in ROUTES), way((5, 3), (5, 10), (10, 10), (10, 5), (3, 5))]:
        assert walk(world, path, heading)[2] == path


def test_the_teacher_stops_at_the_border(world):
    assert walk(world, ["P1_0", "P0_0", "Edge"], 270)[0] == [FORWARD, STOP]


def test_odometry_tells_each_streets_angle_from_the_one_walked(world):
    pose = walk(world, ["P5_3"], 0, [FORWARD, FORWARD, RIGHT])[3]
    odometry = read_odometry(world.moves(pose, revisits=True))
    assert odometry.turn[0, :STOP].rad2deg().abs().tolist() == pytest.approx([90, 0, 180], abs=0.5)
    assert odometry.turn[0, FORWARD] > 0
    assert odometry.back[0].tolist() == [0, 0, 1, 0]
    assert [int(column[0, 0]) for column in odometry[2:]] == [4, 1, 2, 1]


def test_moves_match_the_reference(manhattan, golden):
    for case in json.loads((golden / "street" / "moves.json").read_text())["sequences"]:
        panoid, heading = case["start"]
        _, states, path, _ = walk(manhattan, [panoid], heading, [*map(ACTIONS.index, case["actions"])])
        assert (states, path) == (case["states"], case["trajectory"]), case["kind"]


def test_the_teacher_matches_the_reference(manhattan, golden):
    for case in json.loads((golden / "street" / "moves.json").read_text())["teacher"]:
        taken, states, _, _ = walk(manhattan, case["route_panoids"], 0)
        assert ([ACTIONS[action] for action in taken], states) == (case["actions"], case["states"])


@given(st.lists(st.tuples(st.integers(0, 13), st.integers(0, 13)), max_size=18))
def test_hops_equal_a_full_search_on_any_graph(edges):
    links, matrix = [[] for _ in range(14)], np.zeros((14, 14))
    for source, target in edges:
        links[source].append(target)
        matrix[source, target] = 1
    expected = shortest_path(matrix, directed=False, unweighted=True)
    assert np.array_equal(Hops(links).between(range(14), range(14)), expected)


def test_hops_go_the_short_way_round_a_ring():
    assert Hops([[(node + 1) % 7] for node in range(7)]).between([1], [3, 6]).tolist() == [[2, 2]]


def test_positions_are_in_metres(world):
    corner, other = world.graph.positions[world.graph.nodes(["P0_0", "P15_5"])]
    assert (other - corner).tolist() == pytest.approx([150, 50], abs=0.1)


def test_extra_columns_blank_lines_and_windows_text_read_like_a_clean_file(city):
    clean, file = DataFolder(city).streets, city / "touchdown/graph/nodes.txt"
    lines = [f"{line}, area 7,x" for line in file.read_text().splitlines()]
    file.write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    read = DataFolder(city).streets
    assert read.panoids == clean.panoids
    assert np.array_equal(read.positions, clean.positions)


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("nodes", "New,0,40", "line 114: needs the columns panoid,yaw,latitude,longitude"),
        ("nodes", "New,0,north,-74", "the latitude is 'north'"),
        ("nodes", "P0_0,0,40,-74", "listed twice"),
        ("links", "P0_0,45,Nowhere", "'Nowhere' is not in nodes.txt"),
        ("links", "P0_0,nan,P1_0", "the heading is 'nan'"),
        ("links", "\n".join(f"P0_0,{heading},P1_0" for heading in range(20)), "over 16 links"),
    ],
)
def test_a_bad_graph_file_is_named_with_its_line(city, file, line, message):
    with (city / f"touchdown/graph/{file}.txt").open("a") as opened:
        opened.write(line)
    with pytest.raises(InputError, match=f"{file}.txt.*{message}"):
        DataFolder(city).streets  # noqa: B018
