"""DUET, through its loader and the runner, against its authors' code: whole rollouts in real houses."""

import json

import h5py
import numpy as np
import pytest
import torch

from tests.formula import formula_features, formula_parts
from tests.object_files import write_objects
from vlnviz import Job
from vlnviz.agents.checkpoints import duet as loader
from vlnviz.agents.interface import Instruction
from vlnviz.datasets.episode import Episode
from vlnviz.navigation.runner import Runner
from vlnviz.vision.encoders import get_encoder

AGENTS = {"r2r": "duet", "reverie": "duet-reverie", "reverie_scalevln": "scalevln-reverie"}


def variant(golden, name):
    whole = json.loads((golden / "agents" / "duet.json").read_text())
    own = whole["variants"].get(name, whole)
    return own | {
        key: whole[key]["vln_bert"] | own[key]["vln_bert"] for key in ("tensors", "published_tensors")
    }


def open_runner(name, tensors, real_data, root, monkeypatch):
    for shared in ("connectivity", "vocab"):
        (root / shared).symlink_to(real_data / shared)
    (root / "checkpoint").touch()
    monkeypatch.setattr(loader, "read_checkpoint", lambda _: {"vln_bert": {"state_dict": tensors}})
    runner = Runner(root, tagger="offline", device="cpu")
    return runner, runner.agent(f"{AGENTS[name]}:{root / 'checkpoint'}")


def write_features(root, encoder, case):
    (root / "img_features").mkdir()
    objects = {}
    with h5py.File(root / "img_features" / f"{encoder.stem}.hdf5", "w") as file:
        for given, walked in zip(case["inputs"]["episodes"], case["outputs"]["episodes"], strict=True):
            for at in {step["viewpoint"] for step in walked["steps"]}:
                key = f"{given['scan']}_{at}"
                if key not in file:
                    file[key] = formula_features(f"input.{key}", (36, encoder.width)).numpy()
                if listed := given.get("objects", {}).get(at):
                    objects[key] = (
                        listed,
                        formula_features(f"input.objects_{key}", (len(listed), 768)).numpy(),
                    )
    if encoder.objects:
        write_objects(root / "img_features" / encoder.objects.file, objects)


def close(ours, theirs, tolerance=1e-4):
    theirs = [-np.inf if value is None else value for value in theirs]
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)


def check_step(step, decision, order, expected):
    """`order` gives our number for each of their nodes. Some episodes list only a few of the fields."""
    assert step.viewpoint == expected["viewpoint"]
    close(decision.logits[0, order], expected["logits"])
    close([step.candidates[-1].probability], [expected["stop_probability"]], 1e-5)
    if "candidates" in expected:
        assert [it.viewpoint for it in step.candidates[:-1]] == [
            it["viewpoint"] for it in expected["candidates"]
        ]
    if "fusion_weight" in expected:
        close([step.global_weight], [expected["fusion_weight"]], 1e-5)
        close(decision.global_logits[0, order], expected["global_logits"])
        close(decision.local_logits[0].roll(1), expected["local_logits"])
        local, overall = decision.local_logits[0].softmax(0), decision.global_logits[0, order].softmax(0)
        close([step.scores["local"][it.viewpoint] for it in step.candidates], local.tolist(), 1e-6)
        close([step.scores["global"].get(node, 0) for node in expected["nodes"]], overall.tolist(), 1e-6)
    if "object_logits" in expected:
        close(decision.object_logits[0], expected["object_logits"])
    if "word_attention" in expected:
        close(decision.word_attention[0, -1].mean(0), expected["word_attention"], 1e-6)
        close(step.view_attention[-1].mean(0), expected["view_attention"], 1e-6)


@pytest.mark.parametrize("name", AGENTS)
def test_logits_attention_paths_and_objects(name, golden, real_data, tmp_path, monkeypatch):
    case = variant(golden, name)
    tensors = formula_parts({"vln_bert": case["tensors"]})["vln_bert"]
    runner, agent = open_runner(name, tensors, real_data, tmp_path, monkeypatch)
    write_features(tmp_path, get_encoder(agent.traits.sees), case)
    seen, plan, jobs = [], agent.plan, []
    monkeypatch.setattr(agent, "plan", lambda *given: seen.append((given[1], plan(*given))) or seen[-1][1])
    for given, expected in zip(case["inputs"]["episodes"], case["outputs"]["episodes"], strict=True):
        text, route = given["instruction"], (given["scan"], (given["start"],), given["heading"])
        assert [token.id for token in agent.tokens(Instruction(text))] == given["token_ids"]
        jobs.append(Job(episode := Episode(*route, given["instr_id"], "", text, "r2r", "val_unseen")))
        seen.clear()
        trace = runner.rollout(agent, episode)
        assert list(trace.path) == [at for route in expected["trajectory"] for at in route]
        assert trace.chosen_object == expected.get("pred_objid")
        for step, (observation, decision), theirs in zip(trace.steps, seen, expected["steps"], strict=True):
            unvisited = (observation.chart.visits[0] == 0).byte()
            assert observation.facing == theirs["view_index"]
            check_step(step, decision, [-1, *unvisited.argsort(stable=True).tolist()], theirs)
    for trace, expected in zip(runner.rollouts(agent, jobs), case["outputs"]["episodes"], strict=True):
        stops = [step["stop_probability"] for step in expected["steps"]]
        close([step.candidates[-1].probability for step in trace.steps], stops, 1e-5)


@pytest.mark.parametrize("name", AGENTS)
def test_the_published_tensors_fit(name, golden, real_data, tmp_path, monkeypatch):
    """The loader refuses any that is missing, unexpected or misshapen. Expanded zeros take no memory."""
    shapes = variant(golden, name)["published_tensors"]
    tensors = {key: torch.zeros(()).expand(shape) for key, shape in shapes.items()}
    _, agent = open_runner(name, tensors, real_data, tmp_path, monkeypatch)
    assert (len(agent.state_dict()), agent.config.width, agent.config.heads) == (len(shapes), 768, 12)
