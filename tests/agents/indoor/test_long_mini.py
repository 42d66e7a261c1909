"""The shipped long-mini: its limit, the datasets that open on it, and its card's scores on real RxR text."""

from dataclasses import replace

import numpy as np
import pytest

from tests.landmark_world import add_rxr
from tests.route_world import write_routes
from tests.test_documented_figures import assert_says, written
from vlnviz.datasets.catalogue import score_path
from vlnviz.export.views import open_link
from vlnviz.metrics.statistics import Clusters
from vlnviz.navigation.checks import count_cut
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner


@pytest.fixture(scope="module")
def rxr_runner(real_data, tmp_path_factory):
    if not (sample := real_data / "RxR" / "en_us_val_unseen_goals.jsonl").exists():
        pytest.skip("needs RxR's real records in data/RxR")
    root = tmp_path_factory.mktemp("long")
    (root / "RxR").mkdir()
    (root / "RxR" / "rxr_val_unseen_guide.jsonl").symlink_to(sample)
    for part in ("connectivity", "captions", "REVERIE"):
        (root / part).symlink_to(real_data / part)
    return Runner(root, tagger="offline", device="cpu")


def test_words_past_its_limit_are_counted_and_marked(tiny_runner):
    agent, episode = tiny_runner.agent("long-mini"), tiny_runner.episodes("r2r", "val_unseen")[0]
    jobs = [Job(replace(episode, instruction="walk " * count)) for count in (1, 598, 601)]
    traces = tiny_runner.rollouts(agent, jobs)
    assert [trace.cut_words for trace in traces] == [set(), set(), {598, 599, 600}]
    assert count_cut(agent, [trace.text for trace in traces]) == 1


def test_datasets_of_long_texts_open_on_their_best_agents(tiny_data):
    runner = Runner(write_routes(add_rxr(tiny_data)), device="cpu")
    opened = [open_link(runner, f"dataset={name}").chosen.agent for name in ("rxr", "r4r", "ndh")]
    assert opened == ["long-mini", "long-mini", "fast-mini"]


@pytest.mark.parametrize("name", ["long-mini", "random"])
def test_the_card_gives_its_success_on_real_instructions(rxr_runner, name):
    episodes = rxr_runner.episodes("rxr", "val_unseen")
    traces = rxr_runner.rollouts(rxr_runner.agent(name), list(map(Job, episodes)), keep_steps=False)
    successes = [score_path(rxr_runner.folder, trace.episode, trace.path)["sr"] for trace in traces]
    success = Clusters([episode.path_id for episode in episodes]).mean(successes, True)
    assert_says("docs/model-cards/long-mini.md", f"| `{name}` | {written(success)} |")


def test_it_reads_on_through_a_real_instruction_alike_in_any_batch(rxr_runner):
    agent, jobs = rxr_runner.agent("long-mini"), list(map(Job, rxr_runner.episodes("rxr", "val_unseen")[:20]))
    traces = rxr_runner.rollouts(agent, jobs)
    assert [it.path for it in rxr_runner.rollouts(agent, jobs, batch_size=1)] == [it.path for it in traces]

    def place(step):
        attention = step.word_attention[0, 0]
        return np.average(np.linspace(0, 1, len(attention)), weights=attention)

    first, last = (np.mean([place(trace.steps[end]) for trace in traces]) for end in (0, -1))
    assert first < 0.25 and last > 0.7
