import pytest
import torch

from tests.small_agents import small_agent
from vlnviz.agents.interface import Decision, Searching, Traits
from vlnviz.agents.minis.transformers import HamtMini
from vlnviz.agents.registry import WEIGHTS, list_agents
from vlnviz.navigation.driver import drive
from vlnviz.navigation.rollout import Batch, Job
from vlnviz.navigation.strategies.search import SearchStrategy

NORTH, EAST = 0.0, torch.pi / 2


class Lured(Searching):
    """From "a" it likes "b" best and "d" next, but all beyond "b" is poor. It would rather stop at "g"."""

    traits = Traits(name="lured", max_steps=5)

    def decide(self, state, observation):
        worth = torch.tensor([-9.0, 3.0, -9.0, 2.0, -8.0, -9.0, 1.0, -0.5, -9.0])[observation.moves.node]
        at_g = (observation.step == 2) & (observation.facing == 12)
        return Decision(torch.cat([worth, 5.0 * at_g[:, None]], dim=1), state)

    def rank(self, endings):
        return endings.logits


@pytest.fixture
def run(tiny_runner):
    episode = tiny_runner.episodes("r2r", "val_unseen")[0]
    return lambda forced=(), **options: tiny_runner.rollouts(
        Lured(), [Job(episode, forced=forced)], **options
    )[0]


def story(trace):
    return [("".join(step.backtrack), step.viewpoint, step.chosen.viewpoint) for step in trace.steps]


def test_it_goes_back_for_a_better_branch_and_again_for_the_best_ending(run):
    trace = run()
    assert story(trace) == [
        ("", "a", "b"), ("", "b", None), ("a", "d", "g"), ("", "g", "h"), ("", "h", None), ("", "g", None),
    ]  # fmt: skip
    assert "".join(trace.path) == "abadghg"
    assert [pose[0] for pose in trace.poses[1:4]] == pytest.approx([EAST, 3 * EAST, NORTH])


def test_the_step_limit_counts_expansions(run):
    assert "".join(run(max_steps=1).path) == "a"
    assert "".join(run(max_steps=4).path) == "abadg"
    assert story(run(max_steps=6))[-2:] == [("gdab", "e", None), ("bad", "g", None)]


def test_replaying_its_own_choices_changes_nothing(run):
    trace = run()
    for steps in range(len(trace.steps) + 1):
        assert story(run(tuple(step.choice for step in trace.steps[:steps]))) == story(trace)


def test_a_forced_choice_is_taken_and_never_undone(run):
    first, second = run().steps[:2]
    onward = [candidate.viewpoint for candidate in second.candidates].index("c")
    trace = run((first.choice, onward))
    assert trace.path[:3] == ("a", "b", "c")
    assert "a" not in trace.path[1:]
    assert run((len(first.candidates) - 1,)).path == ("a",)


def test_paths_are_the_same_without_steps_and_keep_to_the_graph(tiny_runner):
    agent, jobs = (
        small_agent("fast", max_steps=40),
        [Job(e) for e in tiny_runner.episodes("r2r", "val_unseen")[::3]],
    )
    house = tiny_runner.folder.house("house3")
    bare = tiny_runner.rollouts(agent, jobs, keep_steps=False)
    for trace, other in zip(tiny_runner.rollouts(agent, jobs), bare, strict=True):
        assert (trace.path, other.steps) == (other.path, ())
        assert trace.steps[-1].viewpoint == trace.path[-1]
        assert any(step.backtrack for step in trace.steps)
        shown = [at for step in trace.steps for at in (*step.backtrack, step.viewpoint)]
        for walk in (trace.path, shown):
            house.check_path(walk, "the walk")


class SearchingHamt(HamtMini, Searching):
    """Its history grows with each step, so its branches' states differ in shape."""

    def rank(self, endings):
        return endings.log_probabilities


@torch.inference_mode()
def test_a_resumed_branch_scores_as_if_it_had_been_walked_straight(tiny_runner):
    policy, episode = small_agent("hamt-mini", max_steps=9), tiny_runner.episodes("r2r", "val_unseen")[0]
    world, views, jobs = (
        tiny_runner.world([episode]),
        tiny_runner.views(policy),
        tiny_runner.ablated_jobs([Job(episode)]),
    )
    searching = SearchingHamt(policy.traits, policy.config, policy.vocabulary).eval()
    searching.load_state_dict(policy.state_dict())
    batch = Batch(searching, None, world, views, jobs, True, 15)
    search = SearchStrategy(batch)
    (searched,) = drive(batch, search)
    assert any(step.backtrack for step in searched.steps[:15])
    expansions, routes = search.trees[0].expansions, [()]
    for branch in (expansion.branch for expansion in expansions[1:]):
        routes.append((*routes[branch.parent], branch.move))
    straight = tiny_runner.rollouts(policy, [Job(episode, forced=route) for route in routes])
    for expansion, route, trace in zip(expansions, routes, straight, strict=True):
        odds = [
            [c.probability for c in step.candidates]
            for step in (searched.steps[expansion.index], trace.steps[len(route)])
        ]
        assert odds[0] == pytest.approx(odds[1], abs=1e-5)


def test_fast_mini_follows_its_policys_file(tiny_runner):
    agents = list_agents(tiny_runner.folder)
    assert WEIGHTS / "envdrop-mini.safetensors" in agents["fast-mini"].identity
    assert agents["fast-mini"].version != agents["envdrop-mini"].version
