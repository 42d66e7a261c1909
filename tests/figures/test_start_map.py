"""The map that free play is clicked on."""

import math

import pytest

from tests.street_world import write_street_folder
from tests.tiny_world import VIEWPOINTS, connectivity, write, write_tiny_folder
from vlnviz import Lab
from vlnviz.figures.start_map import draw_start_map

WIDTH, HEIGHT = 680, 236


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = write_street_folder(write_tiny_folder(tmp_path_factory.mktemp("start_map")))
    floors = connectivity()
    for upstairs in floors[6:]:  # above the first row
        upstairs["pose"][7], upstairs["pose"][11] = 0, 4.5
    write(root / "connectivity" / "tower_connectivity.json", floors)
    views = {str(view): {"global_cap": "a kitchen with a door"} for view in range(36)}
    write(root / "captions" / "tower.json", dict.fromkeys(VIEWPOINTS, views))
    return Lab(root, tagger="offline", device="cpu")


def clickable(lab, episode, headings, role="start", close=False):
    """Of a viewpoint that shows twice, the mark in the overview or else that in the close-up."""
    marks = list(draw_start_map(lab.folder, episode, [], headings, role, WIDTH, HEIGHT).iter())
    return {it.get("data-click"): it for it in (marks if close else marks[::-1]) if it.get("data-click")}


def centre(spot):
    return float(spot.get("cx")), float(spot.get("cy"))


def test_every_viewpoint_of_every_floor_has_a_place_of_its_own_and_names_its_room(lab):
    marks = clickable(lab, lab.own_episode("tower", "a", "Go."), [0], "goal")
    centres = {centre(marks[f"goal:{viewpoint}"]) for viewpoint in VIEWPOINTS}
    assert len(centres) == 9 and all(0 < x < WIDTH and 0 < y < HEIGHT for x, y in centres)
    assert marks["goal:h"].get("data-tip") == "Put the goal here: kitchen, by its captions"


def test_the_ring_points_where_the_map_does(lab):
    marks = clickable(lab, lab.own_episode("streets", "P5_5", "Go."), [0, 90, 180, 270], close=True)
    x, y = centre(marks["start:P5_5"])

    def bearing(u, v):
        return round(math.degrees(math.atan2(u - x, y - v))) % 360

    for heading, ahead in ((0, "P5_7"), (90, "P7_5"), (180, "P5_3"), (270, "P3_5")):
        middle = marks[f"heading:{heading}"].get("d").split("L")[4]
        assert bearing(*map(float, middle.split())) == bearing(*centre(marks[f"start:{ahead}"])) == heading


def test_real_houses_fit_with_all_their_viewpoints(real_runner):
    folder, lab = real_runner.folder, Lab(real_runner.folder, tagger="offline", device="cpu")
    for scan in sorted({episode.scan for episode in lab.episodes("r2r")})[:4]:
        viewpoints = folder.house(scan).viewpoints
        marks = clickable(lab, lab.own_episode(scan, viewpoints[0], "Go."), [0])
        assert set(marks) == {"heading:0", *(f"start:{it}" for it in viewpoints)}
