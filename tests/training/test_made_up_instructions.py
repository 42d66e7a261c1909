import math
import re
from itertools import pairwise

import torch

from vlnviz.text.words import split_words
from vlnviz.training import speaker
from vlnviz.training.courses import caption_vocabulary
from vlnviz.training.templates import templated_episodes
from vlnviz.world.views import bearings, wrap


def test_templates_describe_fresh_shortest_paths_truly(tiny_runner):
    made = templated_episodes(tiny_runner.folder, tiny_runner.episodes("r2r", "train"), 80)
    assert len(made) == 80 and {episode.scan for episode in made} == {"house1", "house2"}
    said_any = False
    for episode in made:
        house = tiny_runner.folder.house(episode.scan)
        nodes = house.nodes(episode.path)
        assert 2.5 * (len(nodes) - 1) == house.distances[nodes[0], nodes[-1]] >= 5
        headings = [episode.heading, *bearings(house.positions[nodes[1:]] - house.positions[nodes[:-1]])[0]]
        turns = [wrap(after - before) for before, after in pairwise(headings)]
        taken = iter("right" if turn > 0 else "left" for turn in turns if abs(turn) > math.radians(25))
        said = re.findall(r"(?<!your )\b(left|right)", episode.instruction)
        assert all(side in taken for side in said)  # in order, though some are left unsaid
        said_any |= bool(said)
    assert said_any


def test_a_speaker_learns_to_tell_routes_apart_and_describes_fresh_ones(tiny_runner, monkeypatch):
    monkeypatch.setattr(
        speaker, "word_vectors", lambda words, width, length: torch.randn(len(words), width) / 4
    )
    episodes = [episode for episode in tiny_runner.episodes("r2r", "train") if episode.id.endswith("_0")] * 3
    sights = caption_vocabulary(tiny_runner, episodes=episodes)
    torch.manual_seed(0)
    taught = speaker.Speaker(tiny_runner.folder, episodes, sights)
    taught.learn(60)
    for told, episode in zip(taught.describe(episodes[:4]), episodes[:4], strict=True):
        assert split_words(told.instruction)[:3] == split_words(episode.instruction.lower())[:3]
    fresh = speaker.spoken_episodes(tiny_runner.folder, episodes, sights, 9, updates=2)
    assert 0 < len(fresh) <= 9 and all(len(episode.path) == 5 and episode.instruction for episode in fresh)
