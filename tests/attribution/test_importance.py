"""The words and objects that matter, shown with agents whose habits are known."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from tests.small_agents import small_agent
from vlnviz import Choice
from vlnviz.attribution.effects import word_effects
from vlnviz.attribution.importance import (
    CannotMeasure,
    object_walks,
    objects_that_matter,
    word_walks,
    words_that_matter,
)
from vlnviz.attribution.importances import Example, Importances
from vlnviz.diagnosis.measure import Observed, measured
from vlnviz.metrics.statistics import SIGNIFICANT
from vlnviz.navigation import progress
from vlnviz.text.lemmas import lemmas


@pytest.fixture
def episodes(tiny_runner):
    """24 that start at b, of which half say "Stairs" and half "stair". Too few name the lamp."""
    episode = tiny_runner.episodes("r2r", "val_unseen")[6]
    texts = ["Pass the door, take the Stairs.", "Passing the lamp, take the stair."] * 12
    return [replace(episode, id=f"{at}_0", path_id=str(at), instruction=it) for at, it in enumerate(texts)]


def walker(is_sure, attention=None):
    """Goes from b to e, and stops there: surely, or only just."""

    def agent(seen):
        if not seen.step:
            return Choice("e", {"e": 0.7, None: 0.3}, attention and attention(seen))
        stop = 0.9 if is_sure(seen) else 0.55
        return Choice(None, {None: stop, "h": 1 - stop}, attention and attention(seen))

    return agent


def effect_of(item):
    """As a diagnosis measures it."""
    clusters = np.unique(item.clusters, return_inverse=True)[1]
    return measured(item.name, item.name, "points", Observed(item.episodes, clusters, np.array(item.effects)))


def hears_stairs(seen):
    return "stair" in seen.instruction.lower()


def test_the_one_word_that_an_agent_needs_is_found_wherever_its_attention_lies(tiny_runner, episodes):
    agent = walker(hears_stairs, lambda seen: [float(it == "the") for it in seen.instruction.split()])
    shares = []
    with progress.watched(shares.append):
        found = words_that_matter(tiny_runner, agent, episodes)
    assert [it.name for it in found.items] == ["stair", "pass", "take", "the"]
    stair, *others = found.items
    assert stair.effects == (0.35,) * 24 and effect_of(stair).p < SIGNIFICANT
    assert (stair.example.word, stair.example.step, stair.attention) == (6, 2, 0)
    assert not any(effect for it in others for effect in it.effects)
    assert (others[-1].attention, others[-1].occurrences) == (1, 2)
    assert found.walks == word_walks(episodes) == 24 * 6
    assert shares == sorted(shares) and shares[-1] > 0.9
    assert msgspec.json.decode(msgspec.json.encode(found), type=Importances) == found


def test_two_agents_are_paired_on_the_episodes_that_both_samples_have(tiny_runner, episodes):
    listens = words_that_matter(tiny_runner, walker(hears_stairs), episodes).items[0]
    deaf = words_that_matter(tiny_runner, walker(lambda seen: True), episodes[::-1], limit=22)
    other = next(it for it in deaf.items if it.name == "stair")
    assert deaf.episodes == 22 and other.attention is None
    listens, other = effect_of(listens), effect_of(other)
    assert listens.minus(other).value == pytest.approx(0.35) == -other.minus(listens).value


def test_the_one_kind_of_object_that_an_agent_looks_at_is_found(tiny_runner, episodes):
    agent = walker(lambda seen: any(box.name == "chair" for view in seen.boxes() for box in view))
    found = objects_that_matter(tiny_runner, agent, episodes)
    chair, sofa = found.items
    assert (chair.name, set(chair.effects), sofa.name, set(sofa.effects)) == ("chair", {0.35}, "sofa", {0})
    assert chair.example.step == 2 and sofa.example == Example(sofa.example.episode, 1, objects=("7",))
    assert found.walks <= object_walks(episodes)


@pytest.mark.parametrize("name", ["envdrop-mini", "duet-mini"])
def test_an_effect_is_the_largest_in_the_words_column_of_the_causal_map(tiny_runner, episodes, name):
    agent = small_agent(name)
    stair = next(it for it in words_that_matter(tiny_runner, agent, episodes).items if it.name == "stair")
    column = word_effects(tiny_runner, agent, tiny_runner.rollout(agent, episodes[0]))[:, 6]
    assert stair.effects[0] == pytest.approx(column[np.abs(column).argmax()], abs=1e-4)
    assert 0 < stair.attention < 1


def test_what_cannot_be_measured_says_why(tiny_runner, episodes):
    for measure, walks in ((words_that_matter, word_walks), (objects_that_matter, object_walks)):
        with pytest.raises(CannotMeasure, match="gives only its choices"):
            measure(tiny_runner, lambda seen: None, episodes)
        with pytest.raises(CannotMeasure, match="20 episodes of a sample of 19"):
            measure(tiny_runner, walker(hears_stairs), episodes, 19)
        assert walks(episodes, 19) == 0
    with pytest.raises(CannotMeasure, match="is blind"):
        objects_that_matter(tiny_runner, tiny_runner.agent("random"), episodes)


def test_lemmas_keep_directions_and_drop_punctuation():
    text = "Turning left, you're facing glass shelves; go upstairs as this stops."
    assert " ".join(lemmas(text).values()) == "turn left face glass shelf go upstairs as this stop"
