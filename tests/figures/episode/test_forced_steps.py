"""A forced move is never drawn or told as the agent's own."""

from dataclasses import replace

import pytest

from tests.reasoners import Decider, mute
from vlnviz import Ablation
from vlnviz.api.shown import figure_of, given_runs
from vlnviz.export.slides import key_steps
from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import draw_probabilities
from vlnviz.figures.episode.reasoning import part_title
from vlnviz.figures.episode.runs import draw_attention, draw_surroundings, run_status, run_tracks
from vlnviz.figures.episode.scenery import episode_ground, episode_map
from vlnviz.figures.episode.slide import draw_before_and_after, draw_step
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.maps.zoom import draw_zoom_map
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.trace import Candidate, Step


@pytest.fixture
def subject(tiny_runner):
    return Subject(tiny_runner.folder, tiny_runner.tagger, tiny_runner.episodes("r2r", "val_unseen")[0])


def overruled(runner, agent, episode):
    """The agent's own run, and one whose first move is another."""
    own = runner.rollout(agent, episode)
    step = own.steps[0]
    move = next(it.move for it in step.candidates if it.move != step.chosen.move)
    return [own, *runner.rollouts(agent, [Job(episode, forced=(move,))])]


@pytest.fixture
def runs(tiny_runner, subject):
    return overruled(tiny_runner, tiny_runner.agent("envdrop-mini"), subject.episode)


def texts(figure):
    return [it.text for it in figure.iter("text") if it.text]


def test_the_forced_pin_is_ink_and_the_own_choice_is_dashed(subject, runs):
    step, figure = runs[1].steps[0], draw_surroundings(subject, runs[1], 1, 0)
    forced, own = (figure.find(f".//g[@data-candidate='{at}']") for at in (step.choice, step.preferred))
    assert forced[0].get("fill") == colours.INK and forced[1].text.endswith("forced")
    assert own[0].get("stroke-dasharray") and own[1].text.endswith("own choice")
    assert not figure.findall(f".//g[@data-candidate]/rect[@fill='{colours.ABLATED}']")
    assert "forced (own choice: " in run_status(runs[1], 0) and "forced" not in run_status(runs[0], 0)


def test_an_unlikely_own_choice_stays_listed_and_named():
    moves = [Candidate(f"v{at}", 0.125, heading=at / 3) for at in range(8)]
    step = Step("here", 0, 0, (*moves, Candidate(None, 0, "stop")), 7, forced=True, preferred=8)
    assert texts(draw_probabilities([step]))[:7] == [
        *("H", "134° right", "12%", "forced"),
        *("stop", "0%", "own choice"),
    ]


def test_the_maps_and_the_heatmap_mark_the_step_and_have_a_key(subject, runs):
    tracks = run_tracks(subject, runs)
    above, (heatmap,) = episode_map(subject, tracks, 320, 238), draw_attention(subject, runs, None)
    for figure in (above, heatmap):
        (mark,) = figure.findall(".//g[@class='forced']")
        assert mark.get("data-tip").startswith("Step 1: forced (own choice: ")
    assert any(it.startswith("own choice") for it in texts(above)) and "forced step" in texts(heatmap)
    zoomed = draw_zoom_map(episode_ground(subject, tracks), subject.episode.path, tracks)
    assert [it.name for it in zoomed.data][-2:] == ["own choice", "forced move"]
    unforced = episode_map(subject, tracks[:1], 320, 238), *draw_attention(subject, runs[:1], None)
    assert not any("forced" in text for figure in unforced for text in texts(figure))


def test_a_hard_choice_is_not_called_chosen_where_it_was_overruled(tiny_runner, subject):
    _, forced = overruled(tiny_runner, Decider, subject.episode)
    said = texts(draw_step(subject, [forced], 0))
    assert "forced" in said and not any("chosen" in it for it in said)
    assert "Forced instead" in part_title(forced, 0, "reasoning")


def test_no_valid_answer_is_not_drawn_as_a_wish_to_stop(tiny_runner, subject):
    job = Job(subject.episode, Ablation(words="mask-direction"), (subject.episode.path[1],))
    (trace,) = tiny_runner.rollouts(mute, [job])
    odds = draw_probabilities([trace.steps[0]])
    assert "no valid answer" in texts(odds) and "own choice" not in texts(odds)
    assert not any(float(it.get("width")) for it in odds.iterfind(f".//rect[@fill='{colours.ORIGINAL}']"))
    assert "stop" not in texts(draw_surroundings(subject, trace, 0, 0))
    assert run_status(trace, 0).endswith("forced (no valid answer)")


@pytest.mark.parametrize("form", ["svg", "html"])
def test_a_programs_forced_trace_is_titled_and_captioned(tiny_runner, runs, tmp_path, form):
    figure_of(*given_runs(tiny_runner, runs), "episode").save(file := tmp_path / f"episode.{form}")
    written = file.read_text("utf-8")
    assert "Forced run" in written and "Ablated" not in written
    assert "envdrop-mini, forced to " in written


def test_the_panorama_slide_marks_a_move_forced_at_its_viewpoint(subject, runs):
    assert any(it.endswith(" forced") for it in texts(draw_before_and_after(subject, runs, 0, True)))


def test_a_long_routes_slides_include_the_forced_step(runs):
    steps = [runs[0].steps[0]] * 60
    long = replace(runs[0], steps=tuple(steps))
    steps[37] = replace(steps[37], forced=True, preferred=steps[37].choice)
    assert 37 in key_steps([long, replace(long, steps=tuple(steps))], 0)
    assert 37 not in key_steps([long, long], 0)


def test_without_a_goal_no_map_has_one_or_a_true_path(tiny_runner, subject):
    subject = subject._replace(episode=subject.episode.without_goal())
    runs = overruled(tiny_runner, tiny_runner.agent("duet-mini"), subject.episode)
    assert not {"goal", "true path"} & set(texts(draw_step(subject, runs, 0)))
    tracks = run_tracks(subject, runs)
    zoomed = draw_zoom_map(episode_ground(subject, tracks), subject.episode.path, tracks)
    assert "true path" not in [it.name for it in zoomed.data]
