"""The route runs along a corridor, a to e. Side rooms open off it, and p and q lie just beside c and d.

w   x - y
|   |   |
a - b - c - d - e - z
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlnviz.metrics.mistakes import ENDINGS, MISTAKES, first_mistake, retraced_share
from vlnviz.world.house import House

SPOTS = {"a": (0, 0), "b": (4, 0), "c": (8, 0), "d": (12, 0), "e": (16, 0), "z": (20, 0)}
SPOTS |= {"w": (0, 4), "x": (4, 4), "y": (8, 4), "p": (8, -1), "q": (12, -1)}
LINKS = ("ab", "bc", "cd", "de", "ez", "aw", "bx", "xy", "yc", "bp", "pq", "pd", "cq", "qe")
LINKED = np.array([[one + other in LINKS or other + one in LINKS for other in SPOTS] for one in SPOTS])
HOUSE = House("house", tuple(SPOTS), np.array([(x, y, 0.0) for x, y in SPOTS.values()]), None, LINKED)


def distances(sources, targets):
    return HOUSE.distances[np.ix_(HOUSE.nodes(sources), HOUSE.nodes(targets))]


def mistake(path, route="abcde", ending="stopped early"):
    return first_mistake(route, path, distances, lambda way: [it == route[-1] for it in way], ending)


@pytest.mark.parametrize(
    ("path", "kind", "step"),
    [
        ("aw", "wrong first step", 1),
        ("awaw", "wrong first step", 1),  # it came back, and never got further
        ("abx", "later wrong turn", 2),
        ("awabx", "later wrong turn", 4),  # the first detour was mended
        ("abxycy", "later wrong turn", 5),  # and so was one that joined the route further on
        ("abcbx", "later wrong turn", 3),  # where it turned back
        ("abcdez", "passed the goal", 5),
        ("abcdezed", "passed the goal", 7),
        ("a", "stopped early", 1),
        ("abc", "stopped early", 3),
        ("abxb", "stopped early", 4),
        ("abpq", "stopped early", 4),  # beside the route, and on the way
    ],
)
def test_each_rule_gives_its_class_and_step(path, kind, step):
    assert mistake(path) == (kind, step, path[step - 1])


def test_the_step_limit_is_the_mistake_only_of_a_walk_that_was_getting_on():
    assert mistake("awabc", ending="out of steps")[:2] == ("out of steps", 5)
    for lost in ("abxbx", "abxbxb"):
        assert mistake(lost, ending="out of steps")[:2] == ("later wrong turn", 2)
    assert mistake("abcdez", ending="out of steps").kind == "passed the goal"


def test_a_route_that_comes_by_a_place_twice_is_followed_in_order():
    assert mistake("abcb", "abcba")[:2] == ("stopped early", 4)
    assert mistake("aw", "abcba")[:2] == ("wrong first step", 1)
    assert mistake("abcd", "abcdedc")[:2] == ("stopped early", 4)  # the route passes its goal too
    assert mistake("abcdedcb", "abcdedc")[:2] == ("passed the goal", 7)
    assert mistake("abcd", "abxycde")[:2] == ("stopped early", 4)  # by a shortcut


@given(
    st.lists(st.integers(0, 11), max_size=14),
    st.sampled_from(["abcde", "abcba", "a"]),
    st.sampled_from(ENDINGS),
)
def test_every_walk_has_a_class_and_a_step_on_it(draws, route, ending):
    path = "a"
    for draw in draws:
        near = np.flatnonzero(LINKED[HOUSE.index[path[-1]]])
        path += HOUSE.viewpoints[near[draw % len(near)]]
    kind, step, viewpoint = mistake(path, route, ending)
    assert kind in MISTAKES and path[step - 1] == viewpoint
    assert (step == len(path)) == (kind in ENDINGS) and (kind != "wrong first step" or step == 1)
    assert 0 <= retraced_share(route, path) < 1


@pytest.mark.parametrize(
    ("route", "path", "share"),
    [
        ("abc", "a", 0),
        ("abc", "awabc", 1 / 4),
        ("abc", "abxycb", 0),
        ("abcba", "abcba", 0),
        ("aba", "abab", 1 / 3),
    ],
)
def test_wandering_is_the_share_of_moves_over_a_link_once_more_than_the_route(route, path, share):
    assert retraced_share(route, path) == share
