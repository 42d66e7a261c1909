"""The user's forced moves: how they are named, marked, dropped and refused, for every kind of agent."""

from dataclasses import replace

import numpy as np
import pytest

from tests.navigation.test_driver import AGENTS, onward
from tests.navigation.test_maps import Roamer
from tests.navigation.test_rollout import Listener
from tests.navigation.test_search import Lured
from tests.street_world import write_street_folder
from vlnviz import Ablation, InputError, Job
from vlnviz.ablations.forced import ForcedMove, parse_forced
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.spending import Allowance, allowed
from vlnviz.attribution.effects import word_effects
from vlnviz.attribution.smallest_edit import smallest_edit
from vlnviz.navigation.forcing import IllegalMove
from vlnviz.navigation.runner import Runner
from vlnviz.studies.provenance import Condition


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]()


@pytest.fixture
def episode(tiny_runner):
    return tiny_runner.episodes("r2r", "val_unseen")[0]


@pytest.fixture
def run(tiny_runner, episode):
    def roll_out(agent, forced=(), clicked=(), **options):
        job = Job(episode, Ablation(forced=tuple(map(parse_forced, clicked))), forced)
        return tiny_runner.rollouts(agent, [job], **options)[0]

    return roll_out


@pytest.fixture
def costly(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    agent = PlainAgent(onward)
    agent.traits = replace(agent.traits, costly=True)
    return agent


def forced_steps(trace):
    return [number for number, step in enumerate(trace.steps, start=1) if step.forced]


@pytest.mark.parametrize("stop", [None, "stop"])
def test_viewpoints_lead_the_agent_and_the_stop_ends_it_there(run, agent, stop):
    trace = run(agent, ("d", "e", stop))
    assert (trace.path, forced_steps(trace)) == (tuple("ade"), [1, 2, 3])
    assert [it.in_link for it in trace.ablation.forced] == ["1:d", "2:e", "3:stop"]


def test_a_forced_step_keeps_what_the_agent_preferred(run, agent):
    free = run(agent).steps[0]
    for move in ("b", "d"):
        first, *later = run(agent, (move,)).steps
        assert (first.forced, first.chosen.move, first.preferred) == (True, move, free.choice)
        assert [it.probability for it in first.actions] == [it.probability for it in free.actions]
        assert not any(step.forced or step.preferred is not None for step in later)


@pytest.mark.parametrize(("kind", "halted"), [(Roamer, "adab"), (Lured, "abadgh")], ids=["map", "search"])
def test_the_stop_by_name_halts_where_the_agents_own_would_walk_back(run, kind, halted):
    own = run(kind(), max_steps=3 if kind is Roamer else 5)
    limit = sum(step.can_be_forced for step in own.steps) + 1
    by_name = run(kind(), clicked=[f"{limit}:stop"], max_steps=limit)
    assert "".join(by_name.path) == halted != "".join(own.path)
    assert by_name.steps[-1].jump == ()
    assert run(kind(), [step.choice for step in own.steps], max_steps=limit).path == own.path


@pytest.mark.parametrize("kind", [Roamer, Lured], ids=["map", "search"])
def test_only_the_stop_is_left_at_the_step_limit(run, kind):
    assert [step.can_be_forced for step in run(kind(), max_steps=2).steps][:2] == [True, False]
    with pytest.raises(IllegalMove, match=r"step 2: “e” cannot be forced.*one legal move: stop"):
        run(kind(), ("b", "e"), max_steps=2)
    assert forced_steps(run(kind(), clicked=["1:b@a", "2:e@b"], max_steps=2)) == [1]


def test_a_search_may_go_back_on_a_named_move_and_not_on_a_number(tiny_runner, run):
    agent = Lured()
    by_name = run(agent, (-1, "c"))
    by_number = run(agent, (-1, by_name.steps[1].choice))
    assert "".join(by_name.path) == "abcbadg"
    assert by_number.path[:3] == tuple("abc") and "a" not in by_number.path[1:]
    for trace in (run(agent), by_name, by_number):  # it reads no word, so its causal map is flat
        assert word_effects(tiny_runner, agent, trace) == pytest.approx(0, abs=1e-6)


def test_a_move_meant_for_elsewhere_is_dropped_with_all_later_ones(run, agent):
    trace = run(agent, clicked=["1:d@a", "2:c@b", "3:stop"])
    assert trace.path == run(agent, ("d",)).path
    assert (forced_steps(trace), trace.ablation.forced) == ([1], (ForcedMove(1, "d", "a"),))


def test_an_illegal_move_is_refused_with_its_step_and_the_legal_ones(run, agent):
    named = r"Episode 1_0, step 2: “i” cannot be forced. The legal moves at b are (., ){3}stop"
    with pytest.raises(IllegalMove, match=named) as refusal:
        run(agent, ("b", "i"))
    assert refusal.value.step == 2
    for numbered in ({"forced": (99,)}, {"clicked": ["1:99"]}):
        with pytest.raises(IllegalMove, match=r"step 1: move 99 .* are 0 \(.\), 1 \(.\), 2 \(stop\)"):
            run(agent, **numbered)


def test_past_the_end_of_the_run_only_a_named_move_is_refused(run, agent):
    with pytest.raises(IllegalMove, match=r"step 3: “e” cannot be forced. The run ends at step 2"):
        run(agent, ("b", None, "e"))
    with pytest.raises(IllegalMove, match="The run ends at step 1"):
        run(agent, (-1, "e"), max_steps=1)
    assert run(agent, ("b", None, 0, None)).path == run(agent, clicked=["1:b", "2:stop", "3:e@b"]).path


def test_on_the_street_moves_have_names(tmp_path):
    city = Runner(write_street_folder(tmp_path), device="cpu")
    agent, episode = city.agent("shortest"), city.episodes("touchdown", "dev")[0]  # north from P5_2
    (trace,) = city.rollouts(agent, [Job(episode, forced=("P5_3", "left", "forward", None))])
    assert trace.path == ("P5_2", "P5_3", "P5_2")
    assert [step.chosen.move for step in trace.steps] == ["forward", "left", "forward", "stop"]
    for move in ("P5_2", "P5_1"):  # where a turn leaves it, and a neighbour that it does not face
        with pytest.raises(IllegalMove, match="are forward, left, right, stop"):
            city.rollouts(agent, [Job(episode, forced=(move,))])


@pytest.mark.parametrize("given", [[1, -1, 0], np.array([1, -1, 0]), tuple(np.array([1, -1, 0]))], ids=type)
def test_numbers_may_come_in_a_list_or_from_numpy(run, costly, given):
    with allowed(Allowance(99)):
        trace = run(costly, given)
    assert trace.ablation.forced == (ForcedMove(1, 1), ForcedMove(3, 0))
    assert run(onward, clicked=[it.in_link for it in trace.ablation.forced]).path == trace.path


@pytest.mark.parametrize("given", ["b", 1, None, iter("b"), (0.5,)], ids=type)
def test_what_is_no_list_of_moves_is_refused(run, given):
    with pytest.raises(InputError, match=r"a move for each step|step 1 is a float"):
        run(onward, given)


def test_an_ablation_orders_its_moves_and_has_one_for_a_step():
    first, second = ForcedMove(1, "b"), ForcedMove(2, "e")
    assert Ablation(forced=[second, first, first]) == Ablation(forced=(first, second))
    assert Condition.of(Ablation(forced=(first,))) is None
    with pytest.raises(InputError, match="Step 1 is forced twice"):
        Ablation(forced=(first, ForcedMove(1, "d")))
    for wrong in ("b", ForcedMove(0, "b")):
        with pytest.raises(InputError, match="is no forced move"):
            Ablation(forced=(wrong,))


def test_a_costly_agent_pays_once_for_each_way_that_it_is_led(run, costly):
    ways = [{}, {"forced": ("d",)}, {"clicked": ["1:d@a"]}, {"clicked": ["1:d@b"]}, {"forced": (-1, None)}]
    with allowed(Allowance(99)) as spent:
        first = [run(costly, **way) for way in ways]
        assert spent.calls == sum(len(trace.steps) for trace in first)
        spent.calls = 0
        again = [run(costly, **way) for way in ways]
        assert run(costly, clicked=["1:d"]).path == first[1].path and spent.calls == 0
    assert [it.path for it in again] == [it.path for it in first] == [run(onward, **it).path for it in ways]


def test_a_causal_map_keeps_its_answers_under_the_choices_alone(tiny_runner, episode, costly):
    with allowed(Allowance(999)) as spent:
        trace = tiny_runner.rollout(costly, episode)
        masked = Job(episode, Ablation(masked_words=frozenset({0})), tuple(it.choice for it in trace.steps))
        word_effects(tiny_runner, costly, trace)
        spent.calls = 0
        tiny_runner.rollouts(costly, [masked], max_steps=len(trace.steps))
    assert spent.calls == 0


def test_the_smallest_edit_of_a_forced_run_may_take_it_off_the_forced_route(tiny_runner, run):
    agent = Listener()
    trace = run(agent, (-1, -1, "f"))
    found = smallest_edit(tiny_runner, agent, trace)
    assert (trace.path, found.path, found.ablation.forced) == (tuple("abcf"), ("a",), ())
    assert len(found.ablation.masked_words) == 1
