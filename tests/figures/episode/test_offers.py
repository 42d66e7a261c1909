"""The clicks that force a move."""

import math
from dataclasses import replace
from itertools import combinations

import pytest

from tests.reasoners import Jumper
from tests.street_world import LONG_ROUTE, write_routes, write_street_folder
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.offers import offers_at
from vlnviz.figures.episode.runs import draw_odds, draw_own_map, draw_surroundings, run_tracks
from vlnviz.figures.episode.scenery import episode_map
from vlnviz.figures.episode.slide import draw_step
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.svg import markup
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import Candidate, Step


def offering(runner, episode):
    return Subject(runner.folder, runner.tagger, episode, offers_moves=True)


@pytest.fixture
def subject(tiny_runner):
    return offering(tiny_runner, tiny_runner.episodes("r2r", "val_unseen")[0])


def offered(figure):
    return {it.get("data-click"): it for it in figure.iter() if it.get("data-click", "").startswith("force:")}


def clicks_of(step, moves, side):
    return {f"force:{side}:{move.move}@{step.viewpoint[:6]}" for move in moves}


def map_at(subject, runs, index):
    return episode_map(subject, run_tracks(subject, runs, index), 320, 238)


@pytest.mark.parametrize("agent", ["envdrop-mini", "duet-mini", "fast-mini", Jumper])
def test_every_pin_row_and_neighbour_forces_its_move(tiny_runner, subject, agent):
    agent = tiny_runner.agent(agent) if isinstance(agent, str) else agent
    trace = tiny_runner.rollout(agent, subject.episode)
    for index, step in enumerate(trace.steps):
        panorama, odds = draw_surroundings(subject, trace, 1, index), draw_odds(subject, [trace] * 2, index)
        above = draw_own_map(subject, [trace] * 2, 1, index, 350, 270)
        if not step.can_be_forced:
            assert not (offered(panorama) or offered(odds) or offered(above))
            continue
        assert set(offered(panorama)) == clicks_of(step, step.candidates, 1)
        assert set(offered(odds)) >= clicks_of(step, step.candidates, 0) | clicks_of(step, step.candidates, 1)
        assert set(offered(above)) >= clicks_of(step, (it for it in step.actions if it.viewpoint), 1)
        assert all(it.get("data-tip").startswith("Force ") for it in offered(panorama).values())


def test_the_street_offers_its_four_actions_and_each_is_taken(tmp_path):
    root = write_street_folder(tmp_path)
    write_routes(root / "touchdown/data/dev.json", [LONG_ROUTE])
    runner = Runner(root, tagger="offline", device="cpu")
    subject = offering(runner, runner.episodes("touchdown", "dev")[0])
    agent = runner.agent("shortest")
    trace = runner.rollout(agent, subject.episode)
    step = trace.steps[0]
    assert set(offered(map_at(subject, [trace], 0))) == clicks_of(step, step.candidates[:-1], 0)
    moves = [click.split(":")[2].split("@")[0] for click in offered(draw_surroundings(subject, trace, 0, 0))]
    assert sorted(moves) == ["forward", "left", "right", "stop"]
    forced = runner.rollouts(agent, [Job(subject.episode, forced=(move,)) for move in moves])
    assert [it.steps[0].chosen.action for it in forced] == moves


def test_a_map_of_two_runs_offers_the_moves_of_the_last_that_has_not_ended(tiny_runner, subject):
    long = tiny_runner.rollout(tiny_runner.agent("shortest"), subject.episode)
    (short,) = tiny_runner.rollouts(tiny_runner.agent("shortest"), [Job(subject.episode, forced=("stop",))])
    sides = [{click.split(":")[1] for click in offered(map_at(subject, [long, short], at))} for at in (0, 1)]
    assert sides == [{"1"}, {"0"}]


def test_neighbours_in_one_spot_can_all_be_clicked(tiny_runner, subject):
    trace = tiny_runner.rollout(tiny_runner.agent("shortest"), subject.episode)
    twins = [Candidate(f"off the map {at}", 0.25, heading=0.5, distance=2) for at in range(3)]
    step = replace(trace.steps[0], candidates=(*twins, Candidate(None, 0.25, "stop")), choice=0)
    trace = replace(trace, steps=(step,))
    dots = [it[0] for it in offered(map_at(subject, [trace], 0)).values()]
    assert len(dots) == 3
    for pair in combinations(dots, 2):
        middles = [(float(it.get("cx")), float(it.get("cy"))) for it in pair]
        assert math.dist(*middles) >= sum(float(it.get("r")) for it in pair) - 0.05 >= 13
    pins = [it[0] for it in offered(draw_surroundings(subject, trace, 0, 0)).values()]
    boxes = [[float(it.get(name)) for name in ("x", "y", "width", "height")] for it in pins]
    assert len(boxes) == 4
    for (x, y, width, height), (u, v, across, down) in combinations(boxes, 2):
        assert max(u - x - width, x - u - across, v - y - height, y - v - down) > -0.05


def test_the_stop_is_on_offer_however_unlikely(subject):
    moves = [Candidate(f"v{at}", 0.125, heading=at / 3) for at in range(8)]
    step = Step("here", 0, 0, (*moves, Candidate(None, 0, "stop")), 0)
    rows = offered(draw_probabilities([step], offers=[offers_at(subject, step, 0)]))
    assert len(rows) == 6 and rows["force:0:stop@here"].get("data-tip") == "Force the stop"
    assert rows["force:0:v2@here"].get("data-tip").startswith("Force C, 38° right")
    assert "stop" not in markup(draw_probabilities([step]))


def test_nothing_is_on_offer_unless_the_page_asks(tiny_runner, subject):
    subject = subject._replace(offers_moves=False)
    runs = [tiny_runner.rollout(tiny_runner.agent("duet-mini"), subject.episode)] * 2
    figures = draw_step(subject, runs, 0), draw_own_map(subject, runs, 0, 0, 350), draw_odds(subject, runs, 0)
    assert not any("force" in markup(it).lower() for it in figures)
