import json
from dataclasses import replace

import pytest

from tests.reverie_world import write_reverie
from vlnviz import Ablation, InputError, Job, Lab
from vlnviz.ablations.visual import plan_views


@pytest.fixture
def lab(tiny_data):
    return Lab(write_reverie(tiny_data), device="cpu")


def hidden(lab, episode, ablation):
    plan = plan_views(episode.instruction, ablation, lab.tagger, episode)
    return {at: set(edit.hidden) for at in "abehi" if (edit := plan.edit(lab.folder, "house3", at)).hidden}


def led(lab, agent, ablation):
    """The agent's traces when it is made to walk each reference path."""
    references = lab.rollouts(
        lab.agent("shortest"), [Job(it) for it in lab.episodes("reverie", "val_unseen")[:3]]
    )
    jobs = [Job(it.episode, ablation, tuple(step.choice for step in it.steps)) for it in references]
    return lab.rollouts(lab.agent(agent), jobs)


def test_the_target_is_masked_wherever_it_shows_and_the_control_never_takes_it(lab):
    sofa, _, lamp, _ = lab.episodes("reverie", "val_unseen")
    assert hidden(lab, sofa, Ablation.named("mask-target")) == {"e": {"7"}, "h": {"7"}}
    assert hidden(lab, lamp, Ablation.named("mask-target+flip")) == {"e": {"8"}, "i": {"8"}}
    for seed in range(8):  # a detected chair stands there too, and counts only for want of a nearer object
        assert hidden(lab, sofa, Ablation.named("control-target", seed=seed)) == {"e": {"8"}}
    halves = [len(hidden(lab, sofa, Ablation.named("mask-target", 0.5, seed))) for seed in range(20)]
    assert set(halves) == {0, 2}


def test_episodes_of_one_path_get_their_own_masks_in_one_batch(lab):
    before, after = (led(lab, "envdrop-mini", Ablation.named(it)) for it in ("vanilla", "mask-target"))
    for one, other in zip(before, after, strict=True):
        assert one.steps[0].candidates == other.steps[0].candidates
        assert one.steps[-1].candidates != other.steps[-1].candidates
    plans = [it.plan for it in lab.brief([Job(it.episode, it.ablation) for it in after])]
    assert plans[0].key == plans[1].key != plans[2].key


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
def test_an_object_is_chosen_by_its_name_among_those_left_in_view(lab, agent, setting, chosen):
    assert [it.chosen_object for it in led(lab, agent, Ablation.named(setting))] == chosen


def test_no_object_is_chosen_where_none_is_asked_for(lab):
    agent = lab.agent("prevalent-mini")
    assert lab.rollout(agent, lab.episodes("r2r", "val_unseen")[0]).chosen_object is None
    assert "alone" not in " ".join(lab.stand_ins(agent, Ablation(), "r2r"))


def test_it_is_refused_where_there_is_no_target(lab, cli, tmp_path):
    withheld = replace(lab.episodes("reverie", "val_unseen")[0], target="", has_goal=False, split="test")
    with pytest.raises(InputError, match="test withholds them"):
        lab.rollout(lab.agent("envdrop-mini"), withheld, Ablation.named("mask-target"))
    done = cli(
        "views", "house3", "e", "--setting", "mask-target", "--data", lab.folder.root, "--out", tmp_path
    )
    assert "REVERIE's episodes alone" in done.err


def test_a_run_and_a_study_say_what_the_agent_learnt_and_how_it_chooses(lab, cli, tmp_path):
    data, out = ("--data", lab.folder.root), tmp_path / "run.json"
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
