"""What the one driver does alike for every kind of agent: forcing, the step limit and paying."""

from dataclasses import replace

import pytest

from tests.navigation.test_maps import Roamer
from tests.navigation.test_rollout import Listener
from tests.navigation.test_search import Lured
from vlnviz import Choice, Job
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.spending import Allowance, OverBudget, allowed


def onward(observation):
    return observation.candidates[0].viewpoint if observation.step < 3 else None


AGENTS = {"greedy": Listener, "map": Roamer, "search": Lured, "plain": lambda: PlainAgent(onward)}


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]()


@pytest.fixture
def episode(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")[0]


def choices(trace):
    return [step.choice for step in trace.steps]


def test_a_negative_choice_is_the_agents(tiny_runner, agent, episode):
    free, left_alone = tiny_runner.rollouts(agent, [Job(episode), Job(episode, forced=(-1, -5))])
    assert len(free.steps) > 2 and (left_alone.path, choices(left_alone)) == (free.path, choices(free))
    assert not any(step.forced for step in left_alone.steps) and left_alone.ablation == free.ablation


def test_every_listed_action_can_be_forced(tiny_runner, agent, episode):
    actions = tiny_runner.rollout(agent, episode).steps[1].actions
    jobs = [Job(episode, forced=(-1, choice)) for choice in range(len(actions))]
    for choice, trace in enumerate(tiny_runner.rollouts(agent, jobs)):
        assert trace.steps[1].choice == choice
        if actions[choice].viewpoint:
            assert trace.steps[2].viewpoint == actions[choice].viewpoint


def test_no_forced_choice_passes_the_step_limit(tiny_runner, agent, episode):
    (trace,) = tiny_runner.rollouts(agent, [Job(episode, forced=(0,) * 9)], max_steps=2)
    assert len(trace.steps) == 2


def test_a_costly_agent_pays_for_each_decision(tiny_runner, agent, episode, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    agent.traits = replace(agent.traits, costly=True)
    jobs = [Job(episode, forced=(0, "stop"))]
    with allowed(Allowance(1)), pytest.raises(OverBudget, match="up to 4 more calls"):
        tiny_runner.rollouts(agent, jobs, max_steps=4)
    with allowed(Allowance(9)) as spent:
        tiny_runner.rollouts(agent, jobs, max_steps=4)
    assert spent.calls == 2


@pytest.mark.parametrize("answer", [Choice(None, is_valid=False), "nowhere"])
def test_a_forced_choice_replaces_a_plain_agents_unusable_one(tiny_runner, episode, answer):
    stop = len(tiny_runner.rollout(onward, episode).steps[0].candidates) - 1
    (trace,) = tiny_runner.rollouts(lambda observation: answer, [Job(episode, forced=(stop,))])
    assert (trace.path, trace.unanswered) == (episode.path[:1], False)
