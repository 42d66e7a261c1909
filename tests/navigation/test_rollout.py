from dataclasses import replace

import numpy as np
import pytest
import torch

from vlnviz import Ablation, Agent, Decision, InputError, Job, Traits, score_path
from vlnviz.attribution import effects as attribution
from vlnviz.navigation import progress
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import parting_step


@pytest.fixture(scope="module")
def episodes(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")


@pytest.fixture(scope="module")
def mini(tiny_runner):
    return tiny_runner.agent("envdrop-mini")


def probabilities(trace):
    return [candidate.probability for step in trace.steps for candidate in step.candidates]


def test_every_real_reference_path_replays(real_runner):
    listed = [*real_runner.episodes("r2r", "val_unseen")[::3], *real_runner.episodes("r2r", "train")[::3]]
    traces = real_runner.rollouts(real_runner.agent("shortest"), list(map(Job, listed)), keep_steps=False)
    assert [trace.path for trace in traces] == [episode.path for episode in listed]


def test_the_shipped_agent_meets_its_target_and_uses_direction_words(real_runner):
    def success(ablation):
        jobs = [Job(episode, ablation) for episode in real_runner.episodes("r2r", "val_unseen")]
        traces = real_runner.rollouts(real_runner.agent("envdrop-mini"), jobs, keep_steps=False)
        return np.mean([score_path(real_runner.folder, run.episode, run.path)["sr"] for run in traces])

    vanilla = success(Ablation())
    assert vanilla >= 0.48
    assert success(Ablation(words="mask-direction")) < vanilla - 0.03


def test_a_trace_records_probabilities_and_attention(tiny_runner, mini, episodes):
    trace = tiny_runner.rollout(mini, episodes[0], Ablation(words="mask-object", mask_style="literal"))
    assert tuple(step.viewpoint for step in trace.steps) == trace.path
    assert trace.steps[-1].chosen.viewpoint is None
    for step in trace.steps:
        assert sum(candidate.probability for candidate in step.candidates) == pytest.approx(1, abs=1e-5)
        assert step.chosen.probability == max(candidate.probability for candidate in step.candidates)
        assert step.view_attention.shape == (1, 1, 36) and step.view_attention.sum() == pytest.approx(
            1, abs=1e-5
        )
        assert step.word_attention.shape == (1, 1, 15)  # the user's words, though each mask is three tokens
        assert step.word_attention.min() > 0 and step.word_attention.sum() < 1


@pytest.mark.parametrize("name", ["envdrop-mini", "random"])
def test_an_episode_runs_the_same_alone_as_in_any_batch(tiny_runner, episodes, name):
    agent, ablation = (
        tiny_runner.agent(name),
        Ablation(words="control-object", vision="control-foreground", seed=3),
    )
    together = tiny_runner.rollouts(
        agent, [Job(episode, ablation) for episode in reversed(episodes)], batch_size=5
    )
    for trace in together:
        alone = tiny_runner.rollout(agent, trace.episode, ablation)
        assert alone.path == trace.path
        assert probabilities(alone) == pytest.approx(probabilities(trace), abs=1e-5)


def test_the_random_walk_follows_its_seed(tiny_runner, episodes):
    paths = {
        tiny_runner.rollout(tiny_runner.agent("random"), episodes[0], Ablation(seed=s)).path for s in range(8)
    }
    assert len(paths) > 3 and all(len(set(path)) == len(path) <= 6 for path in paths)


def test_the_baselines_of_an_agent_ignore_what_they_lack(tiny_runner, mini, episodes):
    def first_odds(episode, **fields):
        return probabilities(tiny_runner.rollout(mini, episode, Ablation(**fields)))[:3]

    one, other = (replace(episodes[6], instruction=text) for text in ("Turn left now.", "Turn right now."))
    assert first_odds(one) != first_odds(other)
    assert first_odds(one, words="no-instruction") == first_odds(other, words="no-instruction")
    assert first_odds(one, vision="no-vision") != first_odds(one)


def test_forced_choices_are_taken_and_part_the_runs(tiny_runner, mini, episodes):
    free = tiny_runner.rollout(mini, episodes[0])
    stop = len(free.steps[1].candidates) - 1
    (led,) = tiny_runner.rollouts(mini, [Job(episodes[0], forced=(free.steps[0].choice, stop))])
    assert led.path == free.path[:2]
    assert (parting_step(free, led), parting_step(free, free)) == (1, None)


def test_words_past_the_length_limit_are_marked(tiny_runner, mini, episodes):
    trace = tiny_runner.rollout(mini, episodes[0], Ablation(text="go " * 100))
    assert trace.cut_words == set(range(78, 100))


def test_agents_and_goals_must_fit(tiny_runner, episodes):
    with pytest.raises(InputError, match="needs the goals"):
        tiny_runner.rollout(tiny_runner.agent("shortest"), replace(episodes[0], has_goal=False))
    with pytest.raises(InputError, match="Did you mean 'cuda'"):
        Runner(tiny_runner.folder, device="cudda")


class Listener(Agent):
    """Goes east while "left" is in its instruction and view 15 is not blank, and stops otherwise."""

    traits = Traits(name="listener")

    def begin(self, instructions):
        return {"told": torch.tensor(["left" in instruction.text for instruction in instructions])}

    def decide(self, state, observation):
        east = (observation.moves.facing == 15) & state["told"][:, None]
        return Decision(torch.nn.functional.pad(9.0 * east, (0, 1), value=4.0), state)


def test_a_causal_map_finds_the_one_word_that_matters(tiny_runner, episodes):
    from vlnviz.attribution.smallest_edit import smallest_edit

    agent = Listener()
    trace = tiny_runner.rollout(agent, episodes[0])
    effects = attribution.word_effects(tiny_runner, agent, trace)
    assert trace.path == ("a", "b", "c") and effects.shape == (3, 15)
    assert np.argwhere(np.abs(effects) > 0.5).tolist() == [[0, 7], [1, 7]]  # "left", at both moves
    assert smallest_edit(tiny_runner, agent, trace).ablation.masked_words == {7}
    assert smallest_edit(tiny_runner, agent, tiny_runner.rollout(agent, episodes[3])) is None


def test_view_and_object_effects_equal_single_reruns(tiny_runner, mini, episodes):
    episode = replace(episodes[6], path=("e", "h"))
    trace = tiny_runner.rollout(mini, episode)
    step = trace.steps[0]

    def fall(**fields):
        rerun = tiny_runner.rollout(mini, episode, Ablation(**fields))
        return step.chosen.probability - rerun.steps[0].candidates[step.choice].probability

    by_view, by_object = (
        how(tiny_runner, mini, trace, 0) for how in (attribution.view_effects, attribution.object_effects)
    )
    assert by_view[12] == pytest.approx(fall(blank_views=frozenset({("e", 12)})), abs=1e-5) != 0
    assert by_object["7"] == pytest.approx(fall(masked_objects=frozenset({"7"})), abs=1e-5) != 0


def test_agreement_ranks_the_size_of_effects():
    attention = np.array([0.1, 0.2, 0.7])
    assert attribution.agreement(attention, np.array([0.0, -0.1, 0.5])) == pytest.approx(1)
    assert attribution.agreement(attention, np.zeros(3)) is None


@pytest.mark.gpu
def test_a_gpu_walks_as_the_cpu_does(tiny_runner, mini, episodes):
    gpu, ablation = Runner(tiny_runner.folder, device="cuda"), Ablation(vision="flip")
    for ours, theirs in zip(
        tiny_runner.rollouts(mini, [Job(episode, ablation) for episode in episodes]),
        gpu.rollouts(gpu.agent("envdrop-mini"), [Job(episode, ablation) for episode in episodes]),
        strict=True,
    ):
        assert probabilities(ours) == pytest.approx(probabilities(theirs), abs=5e-3)


@pytest.mark.parametrize("name", ["shortest", "fast-mini"])
def test_a_watcher_hears_the_share_done_grow_across_batches(tiny_runner, name):
    heard, jobs = [], [Job(episode) for episode in tiny_runner.episodes("r2r", "val_unseen")[:4]]
    with progress.watched(heard.append), progress.part(1, 2):
        tiny_runner.rollouts(tiny_runner.agent(name), jobs, batch_size=2)
    assert heard == sorted(heard) and heard[0] == 0.5 and 0.75 < heard[-1] <= 1
    count = len(heard)
    tiny_runner.rollouts(tiny_runner.agent(name), jobs)
    assert len(heard) == count
