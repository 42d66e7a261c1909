import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlnviz.metrics.failures import FAILURES, classify_failure
from vlnviz.metrics.shapes import indoor_shape
from vlnviz.world.house import House


def classified(path, reference="abcd", near="d"):
    return classify_failure(reference, path, [viewpoint in near for viewpoint in path])


@pytest.mark.parametrize(
    ("path", "kind", "step"),
    [
        ("axy", "wrong first step", 1),
        ("abxy", "later wrong turn", 2),
        ("axcy", "later wrong turn", 3),  # the first detour joined the route again
        ("abxb", "loop", 3),
        ("axyxy", "loop", 3),
        ("abcdx", "passed the goal", 4),
        ("abcdxdyx", "passed the goal", 6),  # though it loops too
        ("ab", "stopped early", 2),
        ("a", "stopped early", 1),
        ("axc", "stopped early", 3),
    ],
)
def test_each_rule_gives_its_class_and_step(path, kind, step):
    assert classified(path) == (kind, step, path[step - 1])


def test_a_round_trip_neither_passes_its_goal_by_starting_nor_loops_by_returning():
    assert classified("abcb", "abcba", near="a")[:2] == ("stopped early", 4)
    assert classified("ax", "abcba", near="a")[:2] == ("wrong first step", 1)


@given(st.text("abcdxyz", max_size=12))
def test_every_path_has_a_class_and_a_step_on_it(rest):
    path = "a" + "".join(it for before, it in zip("a" + rest, rest, strict=False) if it != before)
    kind, step, viewpoint = classified(path)
    assert kind in FAILURES and step >= 1 and path[step - 1] == viewpoint


def test_a_routes_turns_and_stairs():
    spots = np.array([(0, 0, 0), (0.1, -2, 0), (-0.1, -4, 0.3), (2, -4, 1.5), (2, -2, 3)])
    house = House("house", tuple("abcde"), spots, None, None)
    assert indoor_shape(house, "abc") == (0, "no stairs")  # south, across the angles' seam
    assert indoor_shape(house, "abcde") == (2, "upstairs")
    assert indoor_shape(house, "edc") == (1, "downstairs")
