"""Code asks what a world has, and never which world it is."""

import ast
import re
from pathlib import Path
from typing import get_args

import pytest

from vlnviz.cli.features import WRITERS
from vlnviz.datasets.catalogue import DATASETS, world_of
from vlnviz.datasets.dataset import WorldKind
from vlnviz.datasets.episode import Episode
from vlnviz.figures.episode.scenery import SCENERIES
from vlnviz.ui.panorama import BODIES
from vlnviz.world.kinds import WORLDS
from vlnviz.world.street_graph import STREETS

ROOT = Path(__file__).parents[1]
MAY_COMPARE = {"vlnviz/world/kinds.py"}


def names_a_world(node):
    match node:
        case ast.Constant(value=value):
            return value in WORLDS
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name == "STREETS"
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return any(map(names_a_world, items))
    return False


def lines_that_compare(source):
    if not re.search(rf"""STREETS|["']({"|".join(WORLDS)})["']""", source):  # spares parsing most files
        return []
    lines = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare) and any(map(names_a_world, [node.left, *node.comparators])):
            lines.append(node.lineno)
        if isinstance(node, ast.MatchValue) and names_a_world(node.value):
            lines.append(node.lineno)
    return lines


def test_no_module_compares_with_a_worlds_name():
    files = [file for package in ("vlnviz", "pages") for file in (ROOT / package).rglob("*.py")]
    found = {file.relative_to(ROOT).as_posix(): lines_that_compare(file.read_text("utf-8")) for file in files}
    comparing = {name: lines for name, lines in found.items() if lines}
    assert comparing.keys() == MAY_COMPARE, f"Ask the world's traits, or look it up in a table: {comparing}"


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ('data.world != "indoor"', [1]),
        ("STREETS in scans", [1]),
        ("scan == street_graph.STREETS", [1]),
        ('world in (None, "street")', [1]),
        ('match world:\n    case "street": pass', [2]),
        ('Traits(world="street")', []),
        ('{"indoor": draw}[world] is None', []),
    ],
)
def test_comparisons_are_told_from_declarations(source, lines):
    assert lines_that_compare(source) == lines


def test_every_world_has_a_row_in_every_table():
    for table in (get_args(WorldKind), SCENERIES, BODIES, WRITERS):
        assert set(table) == set(WORLDS)
    assert all(DATASETS[world.usual_dataset].world_traits is world for world in WORLDS.values())


@pytest.mark.parametrize(("scan", "world"), [(STREETS, "street"), ("tiny", "indoor")])
def test_an_episode_of_no_known_dataset_lies_in_its_scans_world(scan, world):
    episode = Episode(scan, ("a",), 0.0, "1", "1", "Stop.", "generated", "train")
    assert world_of(episode) is WORLDS[world]
