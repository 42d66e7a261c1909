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
    assert outcomes == [[True, False], [True, False], [True, True], [True, True], [True, False]]
