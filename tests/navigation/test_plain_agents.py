import math
from dataclasses import fields

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.photo_world import POOLED, register_pooled, write_photos
from tests.street_world import write_street_folder
from vlnviz import Ablation, Choice, InputError, Job, score_path
from vlnviz.agents.answers import KeptAnswers
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.spending import Allowance, OverBudget, Reuse, allowed
from vlnviz.attribution.effects import word_effects
from vlnviz.attribution.smallest_edit import smallest_edit
from vlnviz.navigation.runner import Runner


def following(*targets):
    return lambda seen: targets[seen.step] if seen.step < len(targets) else None


def episode_from(runner, start):
    return next(it for it in runner.episodes("r2r", "val_unseen") if "".join(it.path).startswith(start))


def observed(runner, episode, ablation=Ablation(), targets=()):
    seen = []
    runner.rollout(lambda it: seen.append(it) or following(*targets)(it), episode, ablation)
    return seen[-1]


def test_the_observation_says_where_it_stands_and_never_where_the_goal_is(tiny_runner):
    episode = episode_from(tiny_runner, "abc")
    seen = observed(tiny_runner, episode, Ablation(words="mask-direction"), "b")
    assert (seen.step, seen.scan, seen.viewpoint, seen.history) == (1, "house3", "b", ("a",))
    assert (seen.position, seen.heading) == ((2.5, 0, 1.5), pytest.approx(math.pi / 2))
    assert "[MASK]" in seen.instruction and "left" not in seen.instruction
    turns = {it.viewpoint: (round(math.degrees(it.heading)) % 360, it.distance) for it in seen.candidates}
    assert turns == {"c": (0, 2.5), "e": (270, 2.5), "a": (180, 2.5)}
    held = [getattr(it, field.name) for it in (seen, seen._around) for field in fields(it)]
    assert not any(it is episode or it == episode.path for it in held)


def test_it_sees_the_candidates_that_a_batched_agent_sees(tiny_runner):
    for episode in tiny_runner.episodes("r2r", "val_unseen")[::3]:
        batched = tiny_runner.rollout(tiny_runner.agent("shortest"), episode)
        plain = tiny_runner.rollout(following(*episode.path[1:]), episode)
        assert plain.path == batched.path
        assert np.allclose(plain.poses, batched.poses, atol=1e-6)
        for ours, theirs in zip(plain.steps, batched.steps, strict=True):
            assert [(it.viewpoint, it.view) for it in ours.candidates] == [
                (it.viewpoint, it.view) for it in theirs.candidates
            ]
            assert (ours.choice, ours.is_hard) == (theirs.choice, True)


def test_what_it_asks_for_is_ablated(tiny_data, monkeypatch, tmp_path):
    register_pooled(monkeypatch, tmp_path)
    runner = Runner(write_photos(tiny_data), device="cpu")
    plain, masked, blank, flipped = (
        observed(runner, episode_from(runner, "beh"), Ablation(vision=name), "e")
        for name in ("vanilla", "mask-foreground", "no-vision", "flip")
    )
    assert "sofa" in [box.name for box in plain.boxes()[12]]
    assert not any(
        "sofa" in str(it)
        for it in (*masked.boxes(), *masked.captions(), *(it.caption for it in masked.candidates))
    )
    assert (masked.images((64, 48))[12] != plain.images((64, 48))[12]).any()
    assert (masked.features(POOLED.name)[12] != plain.features(POOLED.name)[12]).any()
    assert not (
        any(blank.captions())
        or any(blank.boxes())
        or blank.images((64, 48)).any()
        or blank.features(POOLED.name).any()
    )
    (sofa,), (mirrored,) = plain.boxes()[12], flipped.boxes()[23]
    assert (flipped.captions()[23], mirrored.x) == (plain.captions()[12], 640 - sofa.x - sofa.width)
    with pytest.raises(InputError, match="blur does not apply"):
        observed(runner, episode_from(runner, "beh"), Ablation(vision="blur")).captions()


def test_a_jump_is_one_decision_and_its_walk_counts(tiny_runner):
    episode = episode_from(tiny_runner, "abc")
    trace = tiny_runner.rollout(following(*"bcd"), episode)
    assert ("".join(trace.path), len(trace.steps)) == ("abcbad", 4)  # e was seen, but its edge to d was not
    jump = trace.steps[2]
    assert (jump.jump, jump.chosen.viewpoint, jump.chosen.distance) == (("b", "a", "d"), "d", 7.5)
    assert score_path(tiny_runner.folder, episode, trace.path)["tl"] == 12.5


@given(st.lists(st.integers(0, 100), max_size=8))
def test_any_viewpoint_seen_is_legal_and_forcing_repeats_the_walk(tiny_runner, picks):
    class Roamer:
        def __init__(self):
            self.seen = {}

        def act(self, at):
            self.seen |= dict.fromkeys([at.viewpoint, *(it.viewpoint for it in at.candidates)])
            return [*self.seen][picks[at.step] % len(self.seen)] if at.step < len(picks) else None

    episode = episode_from(tiny_runner, "abc")
    trace, again = tiny_runner.rollouts(Roamer, [Job(episode)] * 2)
    tiny_runner.folder.house("house3").check_path(trace.path, "the walk")
    (led,) = tiny_runner.rollouts(following(), [Job(episode, forced=tuple(it.choice for it in trace.steps))])
    assert trace.path == again.path == led.path
    assert len(trace.steps) == len(picks) + 1


def test_it_walks_the_streets(tmp_path):
    runner = Runner(write_street_folder(tmp_path), device="cpu")
    episode = runner.episodes("touchdown", "dev")[0]
    trace = runner.rollout(following(*episode.path[1:]), episode)
    assert (trace.path, score_path(runner.folder, episode, trace.path)["tc"]) == (episode.path, 1)
    back = runner.rollout(following(*episode.path[1:3], episode.path[0]), episode)
    assert back.path == (*episode.path[:3], *episode.path[1::-1])
    assert "next junction" in observed(runner, episode).candidates[0].caption
    assert not observed(runner, episode, Ablation(vision="no-vision")).candidates[0].caption


def test_probabilities_attention_and_reasoning_reach_the_trace(tiny_runner):
    def act(at):
        words = at.instruction.split()
        return Choice(None, {None: 3, "b": np.float32(1)}, np.eye(len(words))[1], "<b>because</b>")

    (step,) = tiny_runner.rollout(act, episode_from(tiny_runner, "abc")).steps
    assert {it.viewpoint: it.probability for it in step.candidates} == {None: 0.75, "b": 0.25, "d": 0}
    assert (step.word_attention.argmax(), step.reasoning, step.is_hard) == (1, "<b>because</b>", False)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda at: "i", "step 1: chose 'i', which it has not seen"),
        (lambda at: at.candidates[0], "returned a Neighbour. Return a candidate's `viewpoint`"),
        (lambda at: 0, "returned a int"),
        (lambda at: Choice(None, [0.5, 0.5]), "unusable probabilities"),
        (lambda at: Choice(None, {None: math.nan}), "unusable probabilities"),
        (lambda at: Choice(None, attention=[1]), "unusable attention. Give 13 finite numbers"),
        (
            lambda at: 1 / at.step,
            r"episode 1_0, step 1: act raised ZeroDivisionError at .*test_plain_agents.py, line",
        ),
        ("random", "random is no agent"),
    ],
)
def test_a_mistake_is_named(tiny_runner, act, message):
    with pytest.raises(InputError, match=message):
        tiny_runner.rollout(act, episode_from(tiny_runner, "abc"))


def obedient(at):
    return "b" if "forward" in at.instruction and at.step == 0 else "c" if at.viewpoint == "b" else None


def test_causal_maps_and_the_smallest_edit_find_the_word_that_it_uses(tiny_runner):
    trace = tiny_runner.rollout(obedient, episode_from(tiny_runner, "abc"))
    effects = word_effects(tiny_runner, obedient, trace)
    assert np.argwhere(effects).tolist() == [[0, 1]]
    assert smallest_edit(tiny_runner, obedient, trace).ablation.masked_words == {1}


CALLS, BREAKS = [], []


class Dear:
    costly, max_steps = True, 3

    def act(self, at):
        CALLS.append(at.instruction)
        if BREAKS and BREAKS[0] in at.instruction:
            raise TimeoutError
        return Choice(
            at.candidates[0].viewpoint, {None: 0.5, at.candidates[0].viewpoint: 0.5}, reasoning="why"
        )


@pytest.fixture
def jobs(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    CALLS.clear(), BREAKS.clear()
    return [Job(episode) for episode in tiny_runner.episodes("r2r", "val_unseen")]


def test_a_costly_agent_spends_only_what_is_allowed_and_pays_once(tiny_runner, jobs):
    with pytest.raises(OverBudget, match="Dear is costly, and this may take up to 36 more calls"):
        tiny_runner.rollouts(Dear, jobs, batch_size=2)
    assert not CALLS
    with allowed(Allowance(9, concurrency=1)), pytest.raises(OverBudget, match="up to 27 more"):
        tiny_runner.rollouts(Dear, jobs)
    with allowed(Allowance(27, reuse=Reuse.VOUCHED)) as spent:
        first = tiny_runner.rollouts(Dear, jobs)
    assert (len(CALLS), spent.calls, spent.reused) == (36, 27, 9)
    plain = next(job.episode for job in jobs if "Go straight" in job.episode.instruction)
    with allowed(Allowance(0, reuse=Reuse.VOUCHED)):
        again = tiny_runner.rollouts(Dear, jobs)
        tiny_runner.rollout(Dear, plain, Ablation(words="mask-numeric"))
    for before, after in zip(first, again, strict=True):
        assert (before.path, before.steps[0].candidates, "why") == (
            after.path,
            after.steps[0].candidates,
            after.steps[0].reasoning,
        )
    assert len(CALLS) == 36


def test_a_failure_loses_no_finished_episode(tiny_runner, jobs):
    BREAKS.append("Exit the room")
    with allowed(Allowance(100, concurrency=1)), pytest.raises(InputError, match="TimeoutError"):
        tiny_runner.rollouts(Dear, jobs)
    finished = {text for text in CALLS if CALLS.count(text) == 3 and BREAKS[0] not in text}
    CALLS.clear(), BREAKS.clear()
    with allowed(Allowance(100, reuse=Reuse.VOUCHED)):
        tiny_runner.rollouts(Dear, jobs)
    assert len(finished) > 3 and CALLS and finished.isdisjoint(CALLS)


class FixedIdentity(PlainAgent):
    answers = KeptAnswers("act", "fixed", list[Choice], list)


@pytest.mark.parametrize(
    ("dataset", "vision", "key", "target"),
    [
        ("r2r", "vanilla", "5212a9ce5d9b62ebdc2a4d71", "d"),
        ("r2r", "flip", "849fceae18760e4c5fd14c58", "d"),
        ("touchdown", "vanilla", "4027d7cfad5ca4e8fdac1432", "P5_3"),
    ],
)
def test_choices_that_the_release_paid_for_still_serve(
    tiny_runner, tmp_path, monkeypatch, dataset, vision, key, target
):
    """The keys and the fields are those that 39ecbb4 wrote."""
    fields = {"probabilities": None, "attention": None, "reasoning": "paid", "prompt": ""}
    fields |= {"view_attention": None, "is_valid": True}
    file = tmp_path / "answers" / key[:2] / f"{key}.msgpack"
    file.parent.mkdir(parents=True)
    file.write_bytes(msgspec.msgpack.encode((1, [{"viewpoint": it} | fields for it in (target, None)])))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))

    def act(at):
        return Choice(target if at.step == 0 else None, reasoning="paid")

    act.costly = True
    runner, split = tiny_runner, "val_unseen"
    if dataset == "touchdown":
        runner, split = Runner(write_street_folder(tmp_path / "streets"), device="cpu"), "dev"
    with allowed(Allowance(0)) as spent:
        trace = runner.rollout(
            FixedIdentity(act), runner.episodes(dataset, split)[0], Ablation(vision=vision)
        )
    assert (trace.path[1:], trace.steps[0].reasoning, spent.reused) == ((target,), "paid", 2)
