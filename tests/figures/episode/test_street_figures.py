import math
import re

import numpy as np
import pytest

from tests.street_world import way, write_street_folder
from vlnviz.ablations.setting import StreetEdit
from vlnviz.figures.episode.street_view import StreetView, draw_street_view
from vlnviz.figures.maps.ground import street_ground
from vlnviz.figures.maps.paths import Projection
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(write_street_folder(tmp_path_factory.mktemp("city")), tagger="offline", device="cpu")


def test_the_map_is_to_scale_with_north_up(runner):
    route = way((5, 0), (5, 5), (15, 5))
    place = Projection(street_ground(runner.folder.streets, route), route, 300, 200)
    start, corner, goal = (np.array(place(panoid)) for panoid in ("P5_0", "P5_5", "P15_5"))
    assert (corner - start) / place.scale == pytest.approx([0, -50], abs=0.1)
    assert (goal - corner) / place.scale == pytest.approx([100, 0], abs=0.1)


def test_only_the_streets_near_a_route_are_gathered(real_runner):
    route = real_runner.episodes("touchdown", "dev")[0].path
    ground = street_ground(real_runner.folder.streets, route)
    assert set(route) < set(ground.positions)
    assert len(ground.positions) < 2_000


@pytest.mark.parametrize(("heading", "flip", "side"), [(0, False, 1), (math.pi, False, -1), (0, True, -1)])
def test_the_schematic_has_the_city_on_the_agents_side(runner, heading, flip, side):
    figure = draw_street_view(
        StreetView(runner.folder.streets, "P0_5", heading, StreetEdit(False, flip)), 540
    )
    outline = figure.find(".//path[@class='streets']").get("d")
    assert side * (np.mean([float(x) for x in re.findall(r"[ML](\S+)", outline)]) - 270) > 50


@pytest.mark.parametrize("photo", [None, np.zeros((60, 120, 3), np.uint8)])
@pytest.mark.parametrize("step", [1, 3])  # along a block, and at a crossing
def test_each_move_is_pinned_on_its_side(runner, photo, step):
    (trace,) = runner.rollouts(runner.agent("shortest"), [Job(runner.episodes("touchdown", "dev")[0])])
    at = trace.steps[step]
    figure = draw_street_view(
        StreetView(runner.folder.streets, at.viewpoint, at.heading, photo=photo), step=at
    )
    labels = [figure.find(f".//g[@data-action='{move}']/text") for move in ("left", "forward", "right")]
    left, forward, right = (float(label.get("x")) for label in labels)
    assert left + 40 < forward < right - 40
    assert [label.text for label in labels if label.get("font-weight") == "700"] == [at.chosen.action]
    assert (figure.find(".//image") is None) == (photo is None)
