"""Agents that keep a map: their ways, their jumps and forced choices."""

import random
from dataclasses import replace

import pytest
import torch

from tests.small_agents import small_agent
from vlnviz import Job, Traits
from vlnviz.agents.mapping import MapDecision, Mapping
from vlnviz.world.known_map import known_ways
from vlnviz.world.terrain import Indoors


class Roamer(Mapping):
    """Takes the node found first, never stops while one is left, and likes best to end at its second."""

    traits = Traits(name="roamer", revisits=False)

    def plan(self, state, observation):
        chart = observation.chart
        logits = -torch.arange(observation.moves.stop + 1.0).expand(len(chart.here), -1)
        return MapDecision(
            logits,
            state,
            endings=(chart.visits == 2).float(),
            global_logits=logits,
            local_logits=torch.zeros(len(logits), chart.neighbours.shape[1] + 1),
            global_weight=torch.ones(len(logits)),
        )


def walked(trace):
    moves = (step.jump or filter(None, [step.chosen.viewpoint]) for step in trace.steps)
    return (trace.path[0], *(at for move in moves for at in move))


@pytest.mark.parametrize(("limit", "decisions"), [(15, 9), (4, 4)], ids=["map exhausted", "step limit"])
def test_a_walk_ends_with_the_way_back_to_the_best_ending(tiny_runner, limit, decisions):
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    (trace,) = tiny_runner.rollouts(Roamer(), [Job(episode)], max_steps=limit)
    assert len({step.viewpoint for step in trace.steps}) == len(trace.steps) == decisions
    assert trace.steps[-1].chosen.viewpoint is None and trace.path[-1] == trace.steps[1].viewpoint
    assert walked(trace) == trace.path and len(trace.poses) == len(trace.path)
    tiny_runner.folder.house(episode.scan).check_path(trace.path, "")


def test_the_batched_map_agrees_with_dijkstra_on_real_houses(real_runner):
    draws = random.Random(0)
    episodes = draws.sample(real_runner.episodes("r2r", "val_unseen"), 20)
    jobs = [Job(it, forced=tuple(draws.choice((-1, 0, 0, 0)) for _ in range(14))) for it in episodes]
    traces = real_runner.rollouts(Roamer(), jobs)
    assert sum(len(step.jump) > 2 for trace in traces for step in trace.steps) > 20
    for trace in traces:
        terrain, visited = Indoors(real_runner.folder.house(trace.episode.scan)), set()
        assert walked(trace) == trace.path
        for step, following in zip(trace.steps, trace.steps[1:], strict=False):
            visited.add(step.viewpoint)
            ways = known_ways(terrain, visited, step.viewpoint)
            offered = {it.viewpoint: it.distance for it in step.actions if it.viewpoint and it.allowed}
            assert offered == pytest.approx({at: ways[at].length for at in ways.keys() - visited}, abs=1e-3)
            arrival = ways[step.chosen.viewpoint].edges[-1].arrival
            assert (following.heading, following.elevation) == pytest.approx(arrival[2:], abs=1e-5)


@pytest.mark.parametrize("name", ["duet", "duet-mini"])
def test_any_action_can_be_forced_and_its_own_choices_replay(tiny_runner, name):
    agent, job = small_agent(name), Job(tiny_runner.episodes("r2r", "val_unseen")[0], forced=(0, 0))
    (first,) = tiny_runner.rollouts(agent, [job])
    step = first.steps[2]
    assert step.elsewhere and not all(it.allowed for it in step.candidates)
    assert [sum(odds.values()) for odds in step.scores.values()] == pytest.approx([1, 1])
    assert sum(it.probability for it in step.actions) == pytest.approx(1) and 0 < step.global_weight < 1
    jobs = [replace(job, forced=(0, 0, choice)) for choice in range(len(step.actions))]
    for action, trace in zip(step.actions, tiny_runner.rollouts(agent, jobs), strict=True):
        assert trace.steps[2].chosen.viewpoint == action.viewpoint and walked(trace) == trace.path
        assert action.viewpoint == (trace.steps[3].viewpoint if trace.steps[3:] else None)
        (again,) = tiny_runner.rollouts(agent, [replace(job, forced=tuple(it.choice for it in trace.steps))])
        assert again.path == trace.path
