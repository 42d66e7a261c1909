import json
from dataclasses import replace

import pytest

from tests.reverie_world import write_reverie
from vlnviz import Ablation, InputError, Job
from vlnviz.ablations.visual import plan_views
from vlnviz.navigation.runner import Runner


@pytest.fixture
def runner(tiny_data):
    return Runner(write_reverie(tiny_data), device="cpu")


def hidden(runner, episode, ablation):
    plan = plan_views(episode.instruction, ablation, runner.tagger, episode)
    return {at: set(edit.hidden) for at in "abehi" if (edit := plan.edit(runner.folder, "house3", at)).hidden}


def led(runner, agent, ablation):
    """The agent's traces when it is made to walk each reference path."""
    references = runner.rollouts(
        runner.agent("shortest"), [Job(it) for it in runner.episodes("reverie", "val_unseen")[:3]]
    )
    jobs = [Job(it.episode, ablation, tuple(step.choice for step in it.steps)) for it in references]
    return runner.rollouts(runner.agent(agent), jobs)


def test_the_target_is_masked_wherever_it_shows_and_the_control_never_takes_it(runner):
    sofa, _, lamp, _ = runner.episodes("reverie", "val_unseen")
    assert hidden(runner, sofa, Ablation.named("mask-target")) == {"e": {"7"}, "h": {"7"}}
    assert hidden(runner, lamp, Ablation.named("mask-target+flip")) == {"e": {"8"}, "i": {"8"}}
    for seed in range(8):  # a detected chair stands there too, and counts only for want of a nearer object
        assert hidden(runner, sofa, Ablation.named("control-target", seed=seed)) == {"e": {"8"}}
    halves = [len(hidden(runner, sofa, Ablation.named("mask-target", 0.5, seed))) for seed in range(20)]
    assert set(halves) == {0, 2}


def test_episodes_of_one_path_get_their_own_masks_in_one_batch(runner):
    before, after = (led(runner, "envdrop-mini", Ablation.named(it)) for it in ("vanilla", "mask-target"))
    for one, other in zip(before, after, strict=True):
        assert one.steps[0].candidates == other.steps[0].candidates
        assert one.steps[-1].candidates != other.steps[-1].candidates
    plans = [it.plan for it in runner.ablated_jobs([Job(it.episode, it.ablation) for it in after])]
    keys = [plan.key(runner.folder, after[0].episode.scan) for plan in plans]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("agent", "setting", "chosen"),
    [
        ("prevalent-mini", "vanilla", ["7", "7", "8"]),
        ("prevalent-mini", "mask-target", ["8", "8", "7"]),
        ("prevalent-mini", "no-instruction", ["7", "7", "7"]),
        ("prevalent-mini", "no-vision", ["", "", ""]),
        ("envdrop-mini", "vanilla", [None] * 3),
    ],
)
def test_an_object_is_chosen_by_its_name_among_those_left_in_view(runner, agent, setting, chosen):
    assert [it.chosen_object for it in led(runner, agent, Ablation.named(setting))] == chosen


def test_no_object_is_chosen_where_none_is_asked_for(runner):
    agent = runner.agent("prevalent-mini")
    assert runner.rollout(agent, runner.episodes("r2r", "val_unseen")[0]).chosen_object is None
    assert "alone" not in " ".join(runner.stand_ins(agent, Ablation(), "r2r"))


def test_it_is_refused_where_there_is_no_target(runner, cli, tmp_path):
    withheld = replace(runner.episodes("reverie", "val_unseen")[0], target="", has_goal=False, split="test")
    with pytest.raises(InputError, match=r"needs a target, and episode .* has no goal"):
        runner.rollout(runner.agent("envdrop-mini"), withheld, Ablation.named("mask-target"))
    done = cli(
        "views", "house3", "e", "--setting", "mask-target", "--data", runner.folder.root, "--out", tmp_path
    )
    assert "REVERIE's episodes alone" in done.err


def test_a_run_and_a_study_say_what_the_agent_learnt_and_how_it_chooses(runner, cli, tmp_path):
    data, out = ("--data", runner.folder.root), tmp_path / "run.json"
    ran = cli("run", "--dataset", "reverie", "--agent", "prevalent-mini", "--out", out, *data)
    studied = cli(
        "study",
        "target",
        "--dataset",
        "reverie",
        "--agent",
        "prevalent-mini",
        "--seeds",
        "1",
        "--workers",
        "1",
        *data,
    )
    for said in (" ".join(it.split()) for it in (ran.err, studied.out + studied.err)):
        assert "trained on R2R alone, not on REVERIE" in said and "its object by a fixed rule" in said
    assert "control-target" in studied.out
    assert all("predObjId" in result for result in json.loads(out.read_text()))
