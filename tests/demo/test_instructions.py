import ast
import math
import re
from itertools import islice, pairwise

import pytest

from vlnviz.demo.house import bearing, generate_house
from vlnviz.demo.records import episodes
from vlnviz.world.views import wrap

DIRECTIONS = {"forward": 0, "right": 90, "back": 180, "left": -90}


@pytest.fixture(scope="module")
def records():
    return [record for scan in "abc" for record in islice(episodes(generate_house(scan), 0), 40)]


def clauses(records):
    """The house, the words, the sub-path and the heading on reaching it."""
    for record in records:
        house = generate_house(record["scan"])
        path = [house.viewpoint(name) for name in record["path"]]
        headings = [record["heading"], *(bearing(a.point, b.point) for a, b in pairwise(path))]
        for parts, spans in zip(
            ast.literal_eval(record["new_instructions"]), record["chunk_view"], strict=True
        ):
            for words, (first, last) in zip(parts, spans, strict=True):
                yield house, words, path[first - 1 : last], headings[first - 1]


def test_paths_are_as_long_as_r2r_paths(records):
    assert all(4 <= len(record["path"]) <= 7 and 7 <= record["distance"] <= 14.01 for record in records)


def test_sub_instructions_cover_the_text_and_the_path(records):
    for record in records:
        split = ast.literal_eval(record["new_instructions"])
        for text, parts, spans in zip(record["instructions"], split, record["chunk_view"], strict=True):
            assert [word for part in parts for word in part] == re.findall(r"\w+", text.lower())
            assert (spans[0][0], spans[-1][1]) == (1, len(record["path"]))
            assert all(before[1] == after[0] for before, after in pairwise(spans))


def test_direction_words_are_true(records):
    said = set()
    for _, words, path, heading in clauses(records):
        for word in DIRECTIONS.keys() & words:
            said.add(word)
            error = wrap(bearing(path[0].point, path[1].point) - heading - math.radians(DIRECTIONS[word]))
            assert abs(math.degrees(error)) <= 48 + 15  # the agent's heading is rounded to 30°
    assert said == DIRECTIONS.keys()


def test_a_sofa_that_is_walked_to_lies_ahead_and_no_direction_gives_it_away(records):
    moves = [clause for clause in clauses(records) if clause[1][-1] == "sofa" and len(clause[2]) > 1]
    assert len(moves) > 30
    for house, words, (here, there, *_), _ in moves:
        sofas = [
            item.footprint.centre for item in house.items if item.name == "sofa" and item.room == there.room
        ]
        ahead = bearing(here.point, there.point)
        assert min(abs(wrap(bearing(here.point, sofa) - ahead)) for sofa in sofas) <= math.radians(45)
        assert not DIRECTIONS.keys() & words


def test_doors_are_counted_on_the_side_that_is_named(records):
    counted = set()
    for (house, _, walk, _), (_, words, step, _) in pairwise(clauses(records)):
        for ordinal in {"first", "second", "third"} & set(words):
            side = step[1].point[1]
            doors = sum(other.point[1] == side for stop in walk[1:] for other in house.neighbours[stop])
            assert ordinal == ["first", "second", "third"][doors - 1]
            counted.add(ordinal)
    assert {"first", "second"} <= counted
