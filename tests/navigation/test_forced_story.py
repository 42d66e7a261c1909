"""The sentence about a run with forced moves."""

import math
from dataclasses import replace

import pytest

from vlnviz import Ablation
from vlnviz.navigation.move_words import forced_move, forced_moves, reaction
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.story import effective_ablation, tell
from vlnviz.navigation.trace import Candidate, Step

STOP = Candidate(None, 0, "stop")


@pytest.fixture
def episode(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")[0]


@pytest.fixture
def walk(tiny_runner, episode):
    def rollout(*forced, agent="shortest", episode=episode, **edits):
        return tiny_runner.rollouts(tiny_runner.agent(agent), [Job(episode, Ablation(**edits), forced)])[0]

    return rollout


@pytest.fixture
def told(tiny_runner):
    return lambda first, second: tell(tiny_runner.folder, first, second, tiny_runner.tagger)


def step(here, onward, forced=False, jump=()):
    """To the left. Where that is forced, the agent would go straight on."""
    moves = Candidate(onward, 0.2, heading=-math.pi / 2, distance=2), Candidate("ahead", 0.8, distance=3)
    return Step(here, 0, 0, (*moves, STOP), 0, jump=jump, forced=forced, preferred=1 if forced else None)


def turn(heading, forced=False):
    moves = Candidate("b", 0.8, "forward"), Candidate("a", 0.2, "left", heading=-1)
    return Step("a", heading, 0, (*moves, STOP), 1, forced=forced, preferred=0 if forced else None)


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([step("a", "b", True), step("b", "a")], "goes back at step 2"),
        ([step("a", "b", True), step("b", "c", jump=("a", "c"))], "goes back at step 2"),
        ([step("a", "b", True), step("b", "c"), step("c", "a")], "comes back at step 3"),
        ([step("a", "b", True), step("b", "c")], ""),
        ([step("a", "b", True), step("b", "a", True), step("a", "c")], ""),
        ([replace(step("a", "b", True), preferred=0), step("b", "a")], ""),
        ([turn(0, True), turn(3), replace(turn(0), choice=0)], "turns back at step 2"),
        ([turn(0, True), replace(turn(3), choice=0)], ""),
    ],
)
def test_it_goes_back_only_where_it_did_so_by_itself(walk, steps, said):
    assert reaction(replace(walk(), steps=tuple(steps))) == said


def test_a_forced_move_is_told_with_the_agents_own():
    forced = step("a", "b", True)
    assert forced_move(3, forced) == "to turn left at step 3, where it would go straight on"
    assert forced_move(3, replace(forced, preferred=None)).endswith("where it gives no valid answer")
    searching = replace(forced, preferred=2, scores={"search": {"c": 1.0}})
    assert forced_move(3, searching).endswith("where it would jump back to another branch")
    assert forced_move(3, replace(searching, scores={"search": {}})).endswith("where it would stop")
    alike = replace(forced, candidates=(forced.chosen, Candidate("c", 0.8, heading=-2, distance=1), STOP))
    assert forced_move(3, alike) == "to go 2.0 m at 90° left at step 3, where it would go 1.0 m at 115° left"


def test_a_chain_says_where_the_agent_disagreed(walk):
    against, free = step("a", "b", True), step("a", "b")
    agreed, trace = replace(against, preferred=0), walk()
    chains = [against] * 3, [agreed, free, against]
    assert [forced_moves(replace(trace, steps=tuple(it))) for it in chains] == [
        "at steps 1 to 3, each time against its own choice",
        "at steps 1 and 3, against its own choice at step 3",
    ]


def test_a_forced_stop_is_told_beside_the_agents_own_ending(walk, told):
    sentence = told(walk(), walk(-1, "stop"))
    assert sentence.startswith("Forced to stop at step 2, where it would ")
    assert sentence.endswith(" m from the goal. Otherwise it ends at the goal.")
    assert told(walk(-1, "stop"), walk()) == sentence


def test_a_move_that_it_would_make_anyway_needs_no_other_ending(walk, told, episode):
    for forced in (walk(episode.path[1]), walk(moves="true-first-step")):
        assert told(walk(), forced).endswith("at step 1, as it would anyway, the agent ends at the goal.")


def test_an_ablation_and_a_second_agent_are_named(walk, told):
    masked = walk("stop", words="mask-direction")
    assert told(walk(), masked).startswith("With direction words masked, and forced to stop at step 1, ")
    other = told(walk(agent="envdrop-mini"), walk("stop"))
    assert ", shortest ends " in other and " Left alone, envdrop-mini " in other


def test_a_setting_that_forced_nothing_says_why(tiny_runner, walk, told):
    spared = walk(moves="true-first-step", rate=0)
    assert effective_ablation(tiny_runner.folder, spared, tiny_runner.tagger) == (
        Ablation(rate=0),
        ["true-first-step"],
    )
    assert told(walk(), spared) == (
        "In this episode true-first-step changed nothing: the rate of 0 passed over it. "
        "The agent ends at the goal."
    )


def test_without_a_goal_nothing_is_scored(walk, told, episode):
    free = {"agent": "envdrop-mini", "episode": episode.without_goal()}
    assert "the agent ends where it started." in told(walk(**free), walk("stop", **free))
    sentence = told(walk(**free), walk(episode.path[1], "stop", **free))
    assert "the agent ends after 1 move." in sentence and "goal" not in sentence
