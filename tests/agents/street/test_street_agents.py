import argparse
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.formula import formula_features, formula_parts
from tests.street_world import SPOTS, name, write_street_folder
from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.checkpoints import street as street_loaders
from vlnviz.agents.checkpoints.published import PUBLISHED
from vlnviz.agents.checkpoints.releases import Need, Release
from vlnviz.agents.interface import Instruction, Traits
from vlnviz.agents.layers.bert import BertSizes
from vlnviz.agents.layers.wordpiece import BERT_SPECIALS
from vlnviz.agents.registry import list_agents
from vlnviz.agents.street.arc import Arc
from vlnviz.agents.street.pilots import StreetLstmConfig
from vlnviz.agents.street.rconcat import RConcat
from vlnviz.agents.street.vlntrans import VlnTransConfig, VlnTransformer
from vlnviz.datasets.catalogue import score_path
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.text.words import split_words

MINIS = ("rconcat-mini", "arc-mini", "vlntrans-mini")
WORDS = ["go", "turn", "left", "right", "stop", "light", "."]
SEEING = Traits(name="small", world="street", sees="resnet18-maps", max_steps=6)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    root = write_street_folder(tmp_path_factory.mktemp("city"))
    (root / "touchdown/features").mkdir()
    for seed, spot in enumerate(SPOTS):
        features = np.random.default_rng(seed).random((1, 464, 100), np.float32)
        np.save(root / f"touchdown/features/{name(*spot)}.npy", features)
    return Runner(root, tagger="offline", device="cpu")


def small_vlntrans():
    sizes = BertSizes(16, 2, 32)
    return VlnTransformer(SEEING, VlnTransConfig(sizes, 1, 64, sizes, 2), [*BERT_SPECIALS, *WORDS]).eval()


def build(runner, kind):
    torch.manual_seed(0)
    if kind in ("rconcat", "arc"):
        vocabulary = ["<PAD>", "<UNK>", "<EOS>", "<BOS>", "<START>", *WORDS]
        return {"rconcat": RConcat, "arc": Arc}[kind](SEEING, StreetLstmConfig(8, 16), vocabulary).eval()
    return small_vlntrans() if kind == "vlntrans" else runner.agent(kind)


def probabilities(trace):
    return np.array([[candidate.probability for candidate in step.candidates] for step in trace.steps])


@pytest.mark.parametrize("kind", ["rconcat", "arc", "vlntrans", *MINIS, "random", "straight"])
def test_an_episode_runs_alike_alone_and_in_a_batch(runner, kind):
    agent = build(runner, kind)
    jobs = [Job(episode, forced=(0, 0, 2)) for episode in runner.episodes("touchdown", "dev")]
    for job, batched in zip(jobs, runner.rollouts(agent, jobs), strict=True):
        (alone,) = runner.rollouts(agent, [job])
        assert alone.path == batched.path
        assert probabilities(alone) == pytest.approx(probabilities(batched), abs=1e-4)
        assert [candidate.action for candidate in alone.steps[0].candidates] == [
            "forward",
            "left",
            "right",
            "stop",
        ]
        attention = alone.steps[-1].word_attention
        if kind.startswith(("arc", "vlntrans")):
            assert attention.shape[2] == len(split_words(job.episode.instruction))
            assert attention == pytest.approx(batched.steps[-1].word_attention, abs=1e-4)
        else:
            assert attention is None


@pytest.mark.parametrize("kind", ["vlntrans", "vlntrans-mini"])
def test_vlntrans_attends_to_whole_sentences(runner, kind):
    episode = replace(runner.episodes("touchdown", "dev")[0], instruction="Go left. Stop.")
    go, left, _, stop, _ = runner.rollout(build(runner, kind), episode).steps[0].word_attention[-1, 0]
    assert go == pytest.approx(left)
    assert go != pytest.approx(stop)


@pytest.mark.parametrize("kind", ["vlntrans", "vlntrans-mini"])
@pytest.mark.parametrize("text", ["go left", "go . " * 70, "."])
def test_vlntrans_runs_on_no_sentence_and_on_too_many(runner, kind, text):
    trace = runner.rollout(build(runner, kind), runner.episodes("touchdown", "dev")[0], Ablation(text=text))
    assert probabilities(trace).sum(1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("kind", MINIS)
@pytest.mark.parametrize(("side", "street"), [("left", "P4_5"), ("right", "P6_5")])
def test_a_mini_turns_as_it_is_told_in_a_city_that_it_never_saw(runner, kind, side, street):
    text = f"Go to the first light and turn {side}. Go through the next light. Stop halfway down the block."
    assert (
        street
        in runner.rollout(
            runner.agent(kind), runner.episodes("map2seq", "unseen_dev")[0], Ablation(text=text)
        ).path
    )


def test_the_baselines_walk_on_without_reading(runner):
    episode = runner.episodes("touchdown-heading", "dev")[0]
    straight = runner.rollout(runner.agent("straight"), episode)
    assert {step.chosen.action for step in straight.steps} == {"forward", "stop"}
    paths = {runner.rollout(runner.agent("random"), episode, Ablation(seed=seed)).path for seed in range(4)}
    assert len(paths) > 1
    assert all(before != after for path in paths for before, after in zip(path, path[2:], strict=False))


def test_what_the_full_size_agents_lack_is_said(runner, tmp_path):
    listed = list_agents(runner.folder)
    assert "ckpt_model_TC_best.pth.tar" in why_unavailable(runner.folder, listed["vlntrans"])
    with pytest.raises(InputError, match=r"no published checkpoint.*vlnviz train arc"):
        runner.agent("arc")
    bare = Runner(write_street_folder(tmp_path), tagger="offline", device="cpu")
    with pytest.raises(InputError, match="vlnviz features --dataset touchdown"):
        bare.rollout(build(bare, "rconcat"), bare.episodes("touchdown", "dev")[0])


@pytest.mark.parametrize("kind", MINIS)
def test_a_mini_beats_both_baselines_on_real_routes(real_runner, kind):
    def completed(agent):
        jobs = [Job(episode) for episode in real_runner.episodes("map2seq", "unseen_dev")[:150]]
        traces = real_runner.rollouts(real_runner.agent(agent), jobs, keep_steps=False)
        return sum(score_path(real_runner.folder, trace.episode, trace.path)["tc"] for trace in traces)

    assert completed(kind) > 5 + max(completed("random"), completed("straight"))


def reference_agent(kind, golden, real_data, save):
    """The agent with the formula's weights, loaded from the layout of its authors' checkpoint."""
    reference = json.loads((golden / "agents" / f"{kind}.json").read_text())
    path = save(formula_parts(reference["tensors"]) | {"opts": argparse.Namespace(model=kind), "epoch": 3})
    vocabulary = real_data / "vocab" / f"{kind}.txt"
    need = Need(vocabulary, PUBLISHED[kind].vocabularies[0], vocabulary)
    return getattr(street_loaders, kind)(Release(kind, PUBLISHED[kind], (path,), (need,))).eval(), reference


def seen(step):
    return SimpleNamespace(step=step, views=formula_features(f"input.image_{step}", (2, 1, 100, 100))[:, 0])


def close(found, expected):
    return np.allclose(found, expected, atol=1e-4)


@torch.no_grad()
def test_rconcat_matches_the_reference(golden, real_data, tmp_path):
    def save(checkpoint):
        torch.save(checkpoint, tmp_path / "ckpt.pth.tar")
        return tmp_path / "ckpt.pth.tar"

    agent, reference = reference_agent("rconcat", golden, real_data, save)
    for case in reference["tokenizer_cases"]:
        tokens = agent.tokens(Instruction(case["text"], whole_masks=False))
        assert [token.id for token in tokens] == case["token_ids"]
    state = agent.begin([Instruction(text) for text in reference["inputs"]["texts"]])
    assert close(state["text"], reference["outputs"]["instruction"])
    taken = reference["inputs"]["previous_actions"][1:]
    for step, expected in enumerate(reference["outputs"]["steps"]):
        decision = agent.decide(state, seen(step))
        assert close(decision.logits, expected["logits"])
        state = agent.after(decision.state, seen(step), torch.tensor(taken[step % len(taken)]))


@torch.no_grad()
def test_vlntrans_matches_the_reference(golden, real_data, monkeypatch):
    def hand_over(checkpoint):  # spares writing half a gigabyte
        monkeypatch.setattr(street_loaders, "read_checkpoint", lambda _: checkpoint)

    agent, reference = reference_agent("vlntrans", golden, real_data, hand_over)
    outputs, cases = reference["outputs"], reference["tokenizer_cases"]
    shares = agent.begin([Instruction(case["text"]) for case in cases])["shares"]
    for case, rows in zip(cases, shares, strict=True):
        count, sentences = case["sentence_count"], torch.where(rows.any(0), rows.argmax(0), -1).tolist()
        assert sentences[: len(case["token_ids"])] == [
            at if at < count else -1 for at in case["sentence_ids"]
        ]
    state = agent.begin([Instruction(text) for text in reference["inputs"]["texts"]])
    for rows, expected in zip(state["rows"], outputs["sentences"], strict=True):
        assert close(rows[: len(expected)], expected)
    for step, expected in enumerate(outputs["steps"]):
        decision = agent.decide(state, seen(step))
        state = decision.state
        assert close(decision.logits, expected["logits"])
        for row, count in enumerate(reference["inputs"]["sentence_counts"]):
            on_sentences = decision.word_attention[row, -1] @ (state["shares"][row, :count] > 0).float().T
            assert close(on_sentences, np.array(expected["attention_last_layer_newest_view"][row])[:, :count])
    late = outputs["late_step"]
    views = torch.stack([agent.eyes(seen(step).views) for step in range(3, late["t"])], dim=1)
    state["rows"] = torch.cat([state["rows"], views], dim=1)
    assert close(agent.decide(state, seen(late["t"])).logits, late["logits"])
