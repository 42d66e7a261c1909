"""A figure with nothing to show is refused, and never written as an apology."""

from dataclasses import replace

import pytest

from vlnviz import Ablation, InputError
from vlnviz.export.episode_runs import EpisodeRuns, NamedRun
from vlnviz.export.figures import draw_figure
from vlnviz.figures.episode.move_names import pin_name
from vlnviz.figures.episode.subject import Subject
from vlnviz.navigation.replay import replay


@pytest.fixture
def drawn(tiny_runner):
    """The texts in a figure of an imported run, whose first step is given these fields."""
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    subject = Subject(tiny_runner.folder, tiny_runner.tagger, episode)
    imported = replay(tiny_runner, "mine", episode, Ablation(), episode.path)

    def draw(figure, step, **fields):
        trace = replace(imported, steps=(replace(imported.steps[0], **fields), *imported.steps[1:]))
        shown = EpisodeRuns(subject, (NamedRun(trace, "mine", Ablation()),), step=step)
        return [text.text for text in draw_figure(figure, shown, None, 380).iter("text") if text.text]

    return draw


def test_the_probabilities_of_a_result_file_that_has_none_are_refused(drawn):
    with pytest.raises(InputError, match="result file of mine holds no probabilities"):
        drawn("probabilities", 1)


def test_a_stop_probability_is_drawn_at_its_step_and_no_other(drawn):
    assert drawn("probabilities", 1, stop_probability=0.1)[-4:] == [
        "stop",
        "10%",
        "all moves together",
        "90%",
    ]
    assert "0%" in drawn("probabilities", 1, stop_probability=0.0)
    with pytest.raises(InputError, match="no probabilities at step 2"):
        drawn("probabilities", 2, stop_probability=0.1)


def test_a_step_without_reasoning_is_refused(drawn):
    assert "Go on." in drawn("reasoning", 1, reasoning="Go on.")
    with pytest.raises(InputError, match="mine gives no reasoning at step 2"):
        drawn("reasoning", 2, reasoning="Go on.")


def test_pins_take_the_agents_own_letters(tiny_runner):
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    step = tiny_runner.rollout(tiny_runner.agent("shortest"), episode).steps[0]
    lettered = replace(step, letters={None: "A", step.candidates[0].viewpoint: "Q"})
    stop = len(step.candidates) - 1
    assert (pin_name(step, stop), pin_name(lettered, stop), pin_name(lettered, 0)) == ("stop", "A stop", "Q")
