"""The settings that force a move: for every kind of agent, indoors and on the street."""

from dataclasses import replace

import pytest
import torch

from tests.navigation.test_driver import AGENTS
from tests.street_world import write_street_folder
from vlnviz import Ablation, Agent, Decision, InputError, Job, Traits
from vlnviz.ablations.forced import ForcedMove
from vlnviz.ablations.registry import get_setting
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.datasets.catalogue import score_path
from vlnviz.navigation.runner import Runner

FIRST, WRONG = Ablation(moves="true-first-step"), Ablation(moves="wrong-step")


class Straight(Agent):
    """On the street, it goes forward a dozen times."""

    traits = Traits(name="straight", world="street", max_steps=14)

    def decide(self, state, observation):
        action = 0 if observation.step < 12 else observation.moves.stop
        return Decision(torch.eye(observation.moves.stop + 1)[[action] * len(observation.facing)], state)


def stays(observation):
    return None


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]()


@pytest.fixture
def episodes(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return Runner(write_street_folder(tmp_path_factory.mktemp("city")), device="cpu")


def forced_steps(trace):
    return [(number, step.chosen.move) for number, step in enumerate(trace.steps, start=1) if step.forced]


def seeded(episodes, seeds=4):
    return [Job(episode, replace(WRONG, seed=seed)) for episode in episodes for seed in range(seeds)]


def test_the_true_first_step_is_the_one_forced_move(tiny_runner, agent, episodes):
    for trace in tiny_runner.rollouts(agent, [Job(it, FIRST) for it in episodes]):
        assert trace.path[:2] == trace.episode.path[:2]
        assert forced_steps(trace) == [(1, trace.episode.path[1])] and trace.steered_at == 1
        assert trace.steps[0].preferred == tiny_runner.rollout(agent, trace.episode).steps[0].choice
        assert trace.ablation == FIRST


def test_the_wrong_step_leaves_the_route_once_and_is_the_same_in_any_batch(tiny_runner, agent, episodes):
    jobs = seeded(episodes[::3])
    together = tiny_runner.rollouts(agent, jobs)
    assert len({trace.steered_at for trace in together} - {None}) > 1
    for job, trace in zip(jobs, together, strict=True):
        (alone,) = tiny_runner.rollouts(agent, [job], keep_steps=False)
        assert (alone.path, alone.steered_at) == (trace.path, trace.steered_at)
        assert [step for step, _ in forced_steps(trace)] == [trace.steered_at] * bool(trace.steered_at)
        assert all(move in trace.path and move not in job.episode.path for _, move in forced_steps(trace))


def test_the_wrong_step_is_drawn_among_the_places_where_the_route_can_be_left(tiny_runner, episodes):
    episode = replace(episodes[0], path=tuple("bcfi"))  # both neighbours of "c" are on it
    traces = tiny_runner.rollouts(tiny_runner.agent("shortest"), seeded([episode], 40))
    assert {move for it in traces for move in forced_steps(it)} == {(1, "a"), (1, "e"), (3, "e")}


def test_the_wrong_step_waits_for_a_neighbour_off_the_route(tiny_runner, episodes):
    episode = replace(episodes[0], path=tuple("bed"))

    def by_the_corner(observation):  # both neighbours of "a" are on the route
        return {"b": "a", "a": "d"}.get(observation.viewpoint) if observation.step < 2 else None

    traces = tiny_runner.rollouts(by_the_corner, seeded([episode], 12))
    late = {("".join(it.path), it.steered_at) for it in traces if it.steered_at != 1}
    assert late == {("badg", 3), ("bada", 3)}


def test_nothing_is_forced_where_the_move_never_comes_up(tiny_runner, episodes):
    stopping = tiny_runner.rollouts(stays, seeded(episodes[:1], 12))
    assert {(len(it.path), it.steered_at) for it in stopping} == {(2, 1), (1, None)}

    on_the_spot, everywhere = (replace(episodes[0], path=tuple(path)) for path in ("a", "abcfedghi"))
    jobs = [Job(on_the_spot, FIRST), Job(on_the_spot, WRONG), Job(everywhere, WRONG)]
    for trace in tiny_runner.rollouts(stays, jobs):
        assert (trace.path, trace.steered_at, forced_steps(trace)) == (("a",), None, [])


def test_an_episode_without_a_goal_is_refused(tiny_runner, episodes):
    with pytest.raises(InputError, match="wrong-step needs the reference path, and episode 1_0 has no goal"):
        tiny_runner.rollout(stays, replace(episodes[0], path=("a",), has_goal=False), WRONG)


def test_the_rate_is_the_share_of_episodes_and_a_higher_one_adds_to_a_lower(tiny_runner, episodes):
    def steered(rate):
        traces = tiny_runner.rollouts(stays, [Job(it, replace(FIRST, rate=rate)) for it in episodes])
        return {trace.episode.id for trace in traces if trace.steered_at}

    assert set() == steered(0) < steered(0.3) < steered(0.7) < steered(1) == {it.id for it in episodes}


def test_the_users_move_wins_at_its_step_alone(tiny_runner, agent, episodes):
    instead, after = (replace(FIRST, forced=(it,)) for it in (ForcedMove(1, "d"), ForcedMove(2, "e")))
    traces = tiny_runner.rollouts(agent, [Job(episodes[0], it) for it in (instead, after)])
    assert [forced_steps(it) for it in traces] == [[(1, "d")], [(1, "b"), (2, "e")]]
    assert [(it.steered_at, it.ablation) for it in traces] == [(None, instead), (1, after)]


@pytest.mark.parametrize(
    ("heading", "turns"), [(0, []), (30, ["left"]), (300, ["right"]), (180, ["left", "left"])]
)
def test_on_the_street_the_agent_is_turned_the_shorter_way_and_then_sent_forward(city, heading, turns):
    route = ("P5_5", "P5_5", "P5_6", "P5_7")  # Touchdown lists a panorama again for a turn
    episode = replace(city.episodes("touchdown", "dev")[0], path=route, heading=torch.pi * heading / 180)
    trace = city.rollout(Straight(), episode, FIRST)
    assert forced_steps(trace) == list(enumerate([*turns, "forward"], start=1))
    assert trace.path[:2] == ("P5_5", "P5_6") and trace.steered_at == len(turns) + 1
    assert city.rollout(stays, episode, FIRST).path == ("P5_5", "P5_6")


def test_on_the_street_the_wrong_step_is_taken_at_a_junction(city):
    episode = city.episodes("touchdown", "dev")[1]  # east from P2_5, and left at P10_5
    departures = set()
    for trace in city.rollouts(Straight(), seeded([episode], 24)):
        step = trace.steps[trace.steered_at - 1]
        departures.add((step.viewpoint, step.chosen.viewpoint))
    at_junctions = {("P5_5", "P5_4"), ("P5_5", "P5_6"), ("P10_5", "P10_4"), ("P10_5", "P11_5")}
    assert departures == {("P2_5", "P1_5"), *at_junctions}


def test_a_move_setting_joins_the_others_in_any_order(tiny_runner, episodes):
    ablation = Ablation.named("wrong-step+mask-object+mask-mentioned+flip")
    assert ablation == Ablation(words="mask-object", vision="mask-mentioned+flip", moves="wrong-step")
    assert get_setting(ablation.setting.name).sides == ablation.setting.sides
    assert get_setting("mask-object+wrong-step").control == "control-object+wrong-step"

    trace = tiny_runner.rollout(stays, episodes[0], Ablation.named("no-instruction+true-first-step"))
    assert trace.path == ("a", "b") and "table" not in trace.text.text
    assert trace.ablation.describe() == "every word masked and the true first step forced"
    for name in ("true-first-step+wrong-step", "wrong-step+flip+wrong-step", "vanilla+wrong-step"):
        with pytest.raises(InputError, match="cannot be on together"):
            Ablation.named(name)


def test_a_costly_agents_kept_answers_are_apart_from_vanillas(tiny_runner, episodes, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    agent = PlainAgent(lambda seen: None if seen.step else seen.candidates[-1].viewpoint)
    agent.traits = replace(agent.traits, costly=True)
    other_route = replace(episodes[0], path=tuple("adg"))
    jobs = [Job(episodes[0]), Job(episodes[0], FIRST), Job(other_route, FIRST), Job(episodes[0], WRONG)]
    with allowed(Allowance(99)) as spent:
        for job in jobs:
            before = spent.calls
            (trace,) = tiny_runner.rollouts(agent, [job])
            assert spent.calls - before == len(trace.steps)
        before = spent.calls
        tiny_runner.rollouts(agent, [*jobs, Job(episodes[0], replace(FIRST, rate=0))])
        assert spent.calls == before


@pytest.mark.parametrize(("name", "success"), [("envdrop-mini", 64.88), ("prevalent-mini", 68.20)])
def test_the_gain_of_the_true_first_step_on_r2r(real_runner, name, success):
    jobs = [Job(episode, FIRST) for episode in real_runner.episodes("r2r", "val_unseen")]
    traces = real_runner.rollouts(real_runner.agent(name), jobs, keep_steps=False)
    successes = [score_path(real_runner.folder, it.episode, it.path)["sr"] for it in traces]
    assert 100 * sum(successes) / len(successes) == pytest.approx(success, abs=0.005)
