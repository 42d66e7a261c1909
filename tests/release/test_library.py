"""Python programs written against a release keep working."""

import math
import re
import shutil
from dataclasses import replace

import pytest
import torch

import vlnviz
from tests.release import manual
from tests.release.stored import NEWEST, RELEASES, assert_holds, rows_of
from tests.release.surface import arguments
from vlnviz import Ablation, Agent, Decision, Episode, InputError, Instruction, Job, Lab, Traits, score_path

LIBRARIES = [release.recorded("library") for release in RELEASES]
NAMES = list(dict.fromkeys(name for library in LIBRARIES for name in library))


class Eastward(Agent):
    """Walks east twice, and keeps what it was given."""

    traits = Traits(
        name="eastward", world="indoor", sees="demo-colour", max_steps=3, revisits=False, impatience=0.0,
        knows_route=True, stand_in="a compass",
    )  # fmt: skip

    def begin(self, instructions):
        self.instruction = instructions[0]
        return {"moved": torch.zeros(len(instructions), 1, device=self.device)}

    def decide(self, state, observation):
        self.observation, count = observation, len(state["moved"])
        east = (observation.heading[:, None] + observation.moves.heading).sin()
        logits = torch.cat([east, 9 * (state["moved"] - 1.5)], dim=1)
        words, views = torch.ones(count, 1, 1, 1), torch.full((count, 1, 1, 36), 1 / 36)
        return Decision(
            logits, state, word_attention=words, view_attention=views, progress=torch.zeros(count)
        )

    def after(self, state, observation, action):
        return {"moved": state["moved"] + (action != observation.moves.stop)[:, None]}

    def token_spans(self, instruction):
        return super().token_spans(instruction)[:1]


@pytest.fixture
def lab(released):
    return Lab(data="data", tagger="offline", device="cpu")


@pytest.fixture
def episode(lab):
    return lab.episodes(dataset="R2R", split="val_unseen")[0]


@pytest.mark.parametrize("name", [name for name in NAMES if any(it.get(name) for it in LIBRARIES)])
def test_every_released_call_is_still_understood(name):
    owner, _, member = name.partition(".")
    function = getattr(getattr(vlnviz, owner), member) if member else getattr(vlnviz, owner)
    for library in LIBRARIES:
        if library.get(name):
            assert_understands(arguments(function), library[name])


def assert_understands(today, released):
    positional = [
        [it for it, how in taken.items() if how.startswith("positional")] for taken in (released, today)
    ]
    assert positional[1][: len(positional[0])] == positional[0]
    for argument, how in released.items():
        default = how.partition(" ")[2]
        assert argument in today and default in ("required", today[argument].partition(" ")[2]), argument
    assert not [
        it
        for it, how in today.items()
        if it not in released and how.endswith(("word required", "only required"))
    ]


def test_every_released_name_field_and_property_is_there(lab, episode):
    agent = Eastward()
    trace = lab.rollout(agent, episode)
    things = [lab, episode, agent, agent.traits, agent.instruction, agent.observation, trace, trace.ablation]
    things += [Job(episode), Decision(torch.zeros(1, 1), {})]
    table = lab.score("results.json")
    things += [vlnviz.Choice(None), table, lab.figure("map", trace)]
    assert table.title and table.notes
    for name in NAMES:
        owner, _, member = name.partition(".")
        assert owner in vlnviz.__all__
        if member:
            assert hasattr(next(it for it in things if isinstance(it, getattr(vlnviz, owner))), member), name


def test_an_agent_of_ones_own_gets_the_released_inputs(lab, episode):
    agent = Eastward().to(lab.device)
    assert lab.rollout(agent, episode, Ablation(words="mask-direction")).path == ("a", "b", "c")
    text, whole_masks, seed = agent.instruction
    assert "turn [MASK] and" in text and whole_masks and Instruction(text, True, seed) == agent.instruction
    seen, moves = agent.observation, agent.observation.moves
    assert (seen.step, seen.facing.item(), seen.elevation.item(), seen.views.shape) == (2, 15, 0, (1, 36, 45))
    assert seen.heading.item() == pytest.approx(math.pi / 2)
    (north,) = moves.allowed[0, :-1].nonzero()[0].tolist()
    assert seen.teacher.item() == north and moves.facing[0, north] == 12
    taught = [it[0, north].item() for it in (moves.heading, moves.elevation, moves.distance)]
    assert taught == pytest.approx([-math.pi / 2, 0, 2.5], abs=1e-5)
    assert any("a compass" in note for note in lab.stand_ins(agent=agent, ablation=Ablation()))


def test_a_trace_holds_the_released_fields(lab, episode):
    ablation = Ablation(text="Go east now.", masked_words=frozenset({1}))
    trace = lab.rollout(agent=Eastward(), episode=episode, ablation=ablation)
    assert (trace.agent, trace.episode, trace.ablation) == ("eastward", episode, ablation)
    assert (trace.text.source, trace.text.text) == ("Go east now.", "Go [MASK] now.")
    assert 2 in trace.cut_words and 0 not in trace.cut_words and len(trace.poses) == 3
    assert trace.step_at(3) is None and trace.stand_at(3) == ("c", pytest.approx(math.pi / 2))
    step = trace.step_at(index=0)
    assert (step.viewpoint, step.heading, step.elevation) == ("a", pytest.approx(math.pi / 2), 0)
    assert step.word_attention.shape == (1, 1, 4) and step.view_attention.shape == (1, 1, 36)
    move = step.candidates[step.choice]
    assert move == step.chosen and step.candidates[-1].viewpoint is None and step.backtrack == ()
    assert (move.viewpoint, move.view, move.action, move.allowed) == ("b", 15, "", True)
    measured = [move.probability, move.heading, move.elevation, move.distance]
    assert measured == pytest.approx([math.e / (1 + math.e), 0, 0, 2.5], abs=1e-4)


def test_jobs_are_batched_forced_and_scored(lab, episode):
    agent = lab.agent(name="shortest")
    north = [it.viewpoint for it in lab.rollout(agent, episode).steps[0].candidates].index("d")
    jobs = [Job(episode, Ablation(), forced=(north,)), Job(episode=episode)]
    forced, free = lab.rollouts(agent, jobs, keep_steps=False, batch_size=1, max_steps=1)
    assert (forced.path, len(free.path), free.steps) == (("a", "d"), 2, ())
    scores = score_path(folder=lab.folder, episode=episode, path=episode.path)
    perfect = dict.fromkeys(["sr", "spl", "osr", "ndtw", "sdtw", "cls"], 1) | {"ne": 0, "tl": 7.5}
    assert next(iter(scores)) == "sr" and {it: scores[it] for it in perfect} == pytest.approx(perfect)
    street = lab.episodes("touchdown", "dev")[0]
    scores = score_path(lab.folder, street, street.path)
    assert next(iter(scores)) == "tc" and [scores[it] for it in ("tc", "spd", "sed")] == [1, 0, 1]


def test_an_episode_of_ones_own_runs(lab):
    own = Episode("house3", ("a", "b", "e"), 0.0, "mine", "7", "Go to the sofa.", "r2r", "val_unseen")
    trace = lab.rollout(lab.agent("shortest"), own)
    assert score_path(lab.folder, own, trace.path)["ne"] == 0
    with pytest.raises(InputError):
        score_path(lab.folder, replace(own, has_goal=False), trace.path)


def test_an_ablation_is_the_released_value(lab, episode):
    named = Ablation.named("Mask_Numeric", 0.5, 3, "literal")
    assert {named} == {
        Ablation(words="mask-numeric", vision="vanilla", rate=0.5, seed=3, mask_style="literal")
    }
    assert (named.words, named.vision, replace(named, seed=4).seed) == ("mask-numeric", "vanilla", 4)
    flags = ("edits_words", "edits_views", "edits_anything", "is_numeric", "needs_boxes", "needs_tagger")
    mentioned = Ablation(vision="mask-mentioned")
    assert [getattr(named, flag) for flag in flags] == [True, False, True, True, False, False]
    assert [getattr(mentioned, flag) for flag in flags] == [False, True, True, False, True, True]
    assert named.is_random and not mentioned.is_random and "masked" in named.describe()
    assert named.draws("a").random() == replace(mentioned, seed=3).draws("a").random()
    assert len(named.sample("abcdef", 4, "about")) == 2
    blank = Ablation(masked_objects=frozenset({"7"}), blank_views=frozenset({("c", 3)}))
    lab.rollout(agent := Eastward(), episode, blank)
    assert not agent.observation.views[0, 3].equal(agent.observation.views[0, 4])
    assert agent.observation.views[0].any(1).tolist() == [view != 3 for view in range(36)]
    with pytest.raises(InputError):
        Ablation(words="flip")


# Intervals and tests have other methods since 39ecbb4, and a chosen setting is tested against its control.
_REWORKED = re.compile(r"low$|high$|^p$|^p_holm$|^gap$|^against$")


def test_a_program_that_follows_the_manual_gives_the_released_numbers(released):
    shutil.rmtree("home")
    tables, values = manual.follow()
    recorded = NEWEST.recorded("manual")
    assert values == recorded["values"]
    for name, rows in recorded["tables"].items():
        today = rows_of(tables[name])
        assert rows[0].keys() <= today[0].keys()
        rows = [row for row in rows if row.get("by") != "failure"]  # first mistakes have taken their place
        assert_holds(
            today, [{key: it for key, it in row.items() if not _REWORKED.search(key)} for row in rows]
        )


def test_the_demo_opens():
    lab = Lab(vlnviz.open_demo(), device="cpu")
    assert len(lab.episodes("r2r", "val_unseen")) == 300 and lab.folder.stand_in
