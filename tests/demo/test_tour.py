from vlnviz import open_demo
from vlnviz.demo.tour import TOUR
from vlnviz.export.views import open_link
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.story import succeeded
from vlnviz.text.words import split_words


def test_the_random_words_are_words():
    (stop,) = (stop for stop in TOUR if "random words" in stop.name)
    text = open_link(Runner(open_demo(), device="cpu"), stop.link).runs()[1].text
    assert [split_words(text.source)[at].isalpha() for at in text.changes] == [True] * 3


def test_each_stop_shows_what_its_title_says():
    runner = Runner(open_demo(), device="cpu")
    outcomes = [
        [succeeded(runner.folder, run) for run in open_link(runner, stop.link).runs()] for stop in TOUR
    ]
    assert outcomes == [
        [True, False],
        [True, False],
        [True, True],
        [True, True],
        [True, False],
        [True, True],
        [True, True],
    ]


def test_the_forced_move_is_off_the_route_and_the_agent_rejoins_it_by_itself():
    (stop,) = (stop for stop in TOUR if "wrong door" in stop.name)
    original, forced = open_link(Runner(open_demo(), device="cpu"), stop.link).runs()
    first, *later = forced.steps
    assert first.forced and first.preferred != first.choice and not any(step.forced for step in later)
    assert original.path == original.episode.path and forced.path[1] not in original.path
    assert forced.path[-4:] == original.path[-4:]


def test_free_play_leads_from_a_bed_to_a_stove():
    (stop,) = (stop for stop in TOUR if "Free play" in stop.name)
    view = open_link(Runner(open_demo(), device="cpu"), stop.link)
    path = view.runs()[0].path
    first, last = (
        {it.name for it in view.folder.scene(view.episode.scan, path[at]).objects} for at in (0, -1)
    )
    assert view.episode.is_own and "bed" in first and {"stove", "fridge"} <= last
