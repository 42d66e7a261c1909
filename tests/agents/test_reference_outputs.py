"""Each published agent, at full size and through its loader, against its authors' code."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from tests.formula import formula_features, formula_parts, formula_weight
from tests.tiny_world import write
from vlnviz.ablations.text import EditedText
from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.checkpoints import indoor as loaders
from vlnviz.agents.checkpoints.published import PUBLISHED
from vlnviz.agents.checkpoints.releases import Release, vocabulary_needs
from vlnviz.agents.interface import Instruction, Observation
from vlnviz.agents.layers.tokens import Token
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.dispatch import roll_out
from vlnviz.navigation.driver import drive
from vlnviz.navigation.rollout import AblatedJob, Batch, Job
from vlnviz.navigation.strategies.search import SearchStrategy
from vlnviz.world.house import read_house
from vlnviz.world.indoor import IndoorWorld
from vlnviz.world.moves import Moves

LOGITS, ATTENTION = 1e-4, 1e-6
PEAKED = 5e-6  # the LSTM decoder puts half its attention on one view, where float32 is coarser


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def reference(golden):
    return lambda name: json.loads((golden / "agents" / f"{name}.json").read_text())


@pytest.fixture
def load(real_data, monkeypatch):
    """Hands the loader what `torch.load` would, which saves writing gigabytes."""

    def loaded(name, parts, vocabulary=None):
        files = {real_data / part: tensors for part, tensors in parts.items()}
        if name != "fast":
            files = {real_data: {part: {"epoch": 1, "state_dict": held} for part, held in parts.items()}}
        monkeypatch.setattr(loaders, "read_checkpoint", files.get)
        needs = tuple(vocabulary_needs(PUBLISHED[vocabulary or name], DataFolder(real_data)))
        return getattr(loaders, name)(Release(name, PUBLISHED[name], tuple(files), needs)).eval()

    return loaded


def close(ours, theirs, tolerance):
    torch.testing.assert_close(ours, torch.as_tensor(theirs), atol=tolerance, rtol=0)


def letters(viewpoints):
    return "".join(viewpoints).upper()


def literal(inputs):
    return [Instruction(text, whole_masks=False) for text in inputs["instructions"]]


def check_tokens(tokens, expected):
    inputs = expected["inputs"]
    cases = zip(inputs["instructions"], inputs["token_ids"], inputs["lengths"], strict=True)
    listed = [(text, ids[:length]) for text, ids, length in cases]
    for text, ids in listed + [(case["text"], case["ids"]) for case in expected.get("tokenizer", [])]:
        assert [token.id for token in tokens(Instruction(text, whole_masks=False))] == ids


def observation_of(step, episodes, views):
    def column(*keys, padding=0.0):
        rows = [[next(c[k] for k in keys if k in c) for c in episode["candidates"]] for episode in episodes]
        return torch.tensor([row + [padding] * (max(map(len, rows)) - len(row)) for row in rows])

    facing = column("view_index", padding=-1)
    allowed = torch.nn.functional.pad(facing >= 0, (0, 1), value=True)
    heading, elevation = column("relative_heading", "heading"), column("elevation")
    moves = Moves(facing, facing.clamp(min=0), heading, elevation, None, allowed, None)
    pose = (
        torch.tensor([episode[key] for episode in episodes]) for key in ("heading", "elevation", "view_index")
    )
    return Observation(step, *pose, views, moves)


def panoramas(inputs):
    """The observations of files that name a panorama for each viewpoint."""
    for step, episodes in enumerate(inputs["steps"]):
        names = [episode["panorama"] for episode in episodes]
        views = torch.stack([formula_features(name, inputs["formula_inputs"][name]) for name in names])
        yield observation_of(step, episodes, views)


def scripted(inputs):
    """The observations and imposed actions of files that name a panorama for each step."""
    for step, listed in enumerate(inputs["steps"]):
        views = formula_features(f"input.{listed['panorama']}", inputs["formula_inputs"][listed["panorama"]])
        observation = observation_of(step, listed["episodes"], views)
        stop = observation.moves.stop
        actions = [e["action"] if e["action"] < len(e["candidates"]) else stop for e in listed["episodes"]]
        yield observation, torch.tensor(actions)


def on_views(observation, row, on_candidates):
    views = observation.moves.facing[row, : len(on_candidates)]
    return torch.zeros(36).index_add(0, views, torch.as_tensor(on_candidates))


def stage(inputs, tmp_path):
    """The reference's graph as a world, its features as views, and its episodes as jobs."""
    positions, edges = inputs["world"]["positions"], inputs["world"]["edges"]
    records = [
        {
            "image_id": name,
            "included": True,
            "unobstructed": [[name, other] in edges or [other, name] in edges for other in positions],
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1],
        }
        for name, (x, y, z) in positions.items()
    ]
    world = IndoorWorld([read_house(write(tmp_path / "graph.json", records), "graph")], torch.device("cpu"))
    features = {
        name[-1].lower(): formula_features(name, shape) for name, shape in inputs["formula_inputs"].items()
    }
    views = SimpleNamespace(look=lambda looks: torch.stack([features[look.viewpoint] for look in looks]))
    jobs = []
    for route, text in zip(inputs["episodes"], inputs["instructions"], strict=True):
        episode = Episode(
            scan="graph", path=tuple(map(str.lower, route["path"])), heading=route["heading"], id="1",
            path_id="1", instruction=text, dataset="r2r", split="made-up",
        )  # fmt: skip
        jobs.append(LiteralJob(Job(episode), EditedText(text, {}), ViewPlan()))
    return world, views, jobs


class LiteralJob(AblatedJob):
    @property
    def instruction(self):
        return Instruction(self.text.source, whole_masks=False)


def check_decoder(agent, state, expected, backwards=False):
    for observation, wanted in zip(panoramas(expected["inputs"]), expected["outputs"]["steps"], strict=True):
        decision = agent.decide(state, observation)
        state = decision.state
        for row, length in enumerate(expected["inputs"]["lengths"]):
            close(decision.logits[row, observation.moves.allowed[row]], wanted["logits"][row], LOGITS)
            words = wanted["word_attention"][row][:length]
            close(
                decision.word_attention[row, -1].mean(0)[:length], words[:: -1 if backwards else 1], ATTENTION
            )
            close(decision.view_attention[row, -1].mean(0), wanted["view_attention"][row], PEAKED)


@pytest.mark.parametrize(("name", "sees"), [("envdrop", "resnet152-imagenet"), ("clipvil", "clip-vit-b32")])
def test_envdrop_and_clipvil(name, sees, reference, load, tmp_path):
    expected = reference(name)
    agent = load(name, formula_parts(expected["tensors"]), vocabulary="envdrop")
    limit = expected["config"]["max_instruction_length"]
    assert (agent.traits.sees, agent.traits.max_steps) == (sees, expected["config"]["max_steps"])
    assert len(agent.token_spans(Instruction("go " * 300))) == limit
    check_tokens(lambda instruction: agent.tokenizer.framed(instruction, limit), expected)

    state = agent.begin(literal(expected["inputs"]))
    state["attended"] = agent.encoder.encoder2decoder(state["context"].amax(1)).tanh()  # pooled over padding
    check_decoder(agent, state, expected)

    world, views, jobs = stage(expected["inputs"], tmp_path)
    unpadded = roll_out(Batch(agent, None, world, views, jobs, False, agent.traits.max_steps))[0]
    assert list(letters(unpadded.path)) == expected["outputs"]["greedy"][0]["viewpoints"]


def test_prevalent(reference, load, tmp_path):
    expected = reference("prevalent")
    agent = load("prevalent", formula_parts(expected["tensors"]))
    check_tokens(agent.tokens, expected)
    check_decoder(agent, agent.begin(literal(expected["inputs"])), expected, backwards=True)

    agent.traits = replace(agent.traits, revisits=False)
    world, views, jobs = stage(expected["inputs"], tmp_path)
    walked = roll_out(Batch(agent, None, world, views, jobs[:1], False, agent.traits.max_steps))[0]
    assert list(letters(walked.path)) == expected["outputs"]["greedy_no_revisit"][0]["viewpoints"]


def test_recbert(reference, load):
    expected = reference("recbert")
    agent = load("recbert", formula_parts(expected["tensors"]))
    assert agent.traits.sees == "resnet152-places365"
    check_tokens(agent.tokens, expected)
    state = agent.begin(literal(expected["inputs"]))
    close(state["state"][:, :8], expected["outputs"]["initial_state"], LOGITS)
    for (observation, action), wanted in zip(
        scripted(expected["inputs"]), expected["outputs"]["steps"], strict=True
    ):
        decision = agent.decide(state, observation)
        state = agent.after(decision.state, observation, action)
        close(state["state"][:, :8], wanted["state"], LOGITS)
        for row, length in enumerate(expected["inputs"]["lengths"]):
            close(decision.logits[row, observation.moves.allowed[row]], wanted["logits"][row], LOGITS)
            close(
                decision.word_attention[row, -1].mean(0)[1:length], wanted["word_attention"][row], ATTENTION
            )
            on_moves = torch.tensor(wanted["logits"][row]).softmax(0)[:-1]
            close(decision.view_attention[row, -1].mean(0), on_views(observation, row, on_moves), ATTENTION)


def check_hamt(agent, inputs, outputs):
    state = agent.begin(literal(inputs))
    close(state["history"][0, 0, :8], outputs["initial_history"], LOGITS)
    for (observation, action), wanted in zip(scripted(inputs), outputs["steps"], strict=True):
        fused = agent.fuse(state, observation)
        words, views = (layered[:, -1].mean(1) for layered in agent.attention(fused, observation, action))
        state = agent.after(state, observation, action)
        if observation.step < len(inputs["steps"]) - 1:  # the reference adds no token after its last step
            close(state["history"][:, -1, :8], wanted["history"], LOGITS)
        for row, length in enumerate(inputs["lengths"]):
            close(fused.logits[row, observation.moves.allowed[row]], wanted["logits"][row], LOGITS)
            close(words[row, :length], wanted["word_attention"][row], ATTENTION)
            present, moves = (
                wanted["view_attention"][row][observation.step + 1 :],
                len(wanted["logits"][row]) - 1,
            )
            summed = on_views(observation, row, present[:moves])
            summed[summed == 0] = torch.tensor(present[moves + 1 :])
            close(views[row], summed, ATTENTION)


def test_hamt_in_its_three_settings(reference, load, monkeypatch):
    expected = reference("hamt")
    tensors, inputs = formula_parts(expected["tensors"])["vln_bert"], expected["inputs"]
    agent = load("hamt", {"vln_bert": {f"module.{key}": tensor for key, tensor in tensors.items()}})
    check_tokens(agent.tokens, expected)
    check_hamt(agent, inputs, expected["outputs"])

    # The XLM-R variant has made-up ids and BERT's number of words.
    listed = zip(expected["variants"]["rxr_xlmr"]["inputs"]["token_ids"], inputs["lengths"], strict=True)
    ids = dict(zip(inputs["instructions"], (ids[:length] for ids, length in listed), strict=True))
    pieces = SimpleNamespace(
        vocabulary=agent.vocabulary, framed=lambda read, _: [Token(at, None) for at in ids[read.text]]
    )
    monkeypatch.setattr(loaders, "SentencePieces", lambda _: pieces)
    bert = Release.vocabulary
    monkeypatch.setattr(Release, "vocabulary", lambda release, which=0: bert(release))
    for name, limits in (("rxr_xlmr", ("clip-vit-b32", 20, 250)), ("r2r", ("vit-b16", 15, 60))):
        variant = expected["variants"][name]
        shapes = variant["tensors"]["vln_bert"]
        changed = {key: formula_weight(f"vln_bert.{key}", shape) for key, shape in shapes.items()}
        agent = load("hamt", {"vln_bert": tensors | changed})
        assert (agent.traits.sees, agent.traits.max_steps, agent.config.max_tokens) == limits
        check_hamt(agent, inputs | variant["inputs"], variant["outputs"])


def pad_as_the_reference(agent, widths):
    """The reference attends to its batch's padding: rows of zeros, up to a width for each step."""
    decode, widths = type(agent).decode, iter(widths)

    def padded(state, rows, real):
        rows = torch.nn.functional.pad(rows * real[..., None], (0, 0, 0, next(widths) - real.shape[1]))
        step, actions = decode(agent, state, rows, torch.ones(rows.shape[:2], dtype=bool)), real.shape[1]
        on_actions = step.view_attention[..., :actions] * real[:, None, None]
        return replace(step, logits=step.logits[:, :actions], view_attention=on_actions)

    agent.decode = padded


def test_fast_and_its_search(reference, load, tmp_path):
    expected = reference("fast")
    inputs, outputs = expected["inputs"], expected["outputs"]
    agent = load("fast", formula_parts(expected["tensors"]))
    check_tokens(agent.tokens, expected)

    state = agent.begin(literal(inputs))
    for observation, episodes, wanted in zip(
        panoramas(inputs), inputs["steps"], outputs["steps"], strict=True
    ):
        pad_as_the_reference(agent, [observation.moves.stop + 1])
        decision = agent.decide(state, observation)
        state = agent.after(decision.state, observation, torch.tensor([e["action"] - 1 for e in episodes]))
        close(decision.progress, wanted["progress"], LOGITS)
        for row, length in enumerate(inputs["lengths"]):
            logits = decision.logits[row, observation.moves.allowed[row]].roll(1)  # its stop comes first
            close(logits, wanted["logits"][row], LOGITS)
            close(
                decision.word_attention[row, 0, 0, :length], wanted["word_attention"][row][:length], ATTENTION
            )
            on_moves = wanted["view_attention"][row][1 : len(logits)]
            close(decision.view_attention[row, 0, 0], on_views(observation, row, on_moves), ATTENTION)

    world, views, jobs = stage(inputs, tmp_path)
    rounds = zip(*(search["endings"] for search in outputs["search"]), strict=True)
    degree = {
        name: sum(name in edge for edge in inputs["world"]["edges"]) for name in inputs["world"]["positions"]
    }
    widths = [1 + max(degree[ending["path"][-1]] for ending in endings) for endings in rounds]
    for job, wanted in zip(jobs, outputs["search"], strict=True):
        pad_as_the_reference(agent, widths)
        batch = Batch(agent, None, world, views, [job], False, agent.traits.max_steps)
        search = SearchStrategy(batch)
        (trace,) = drive(batch, search)
        tree = search.trees[0]
        paths = [letters(world.place(node)[1] for node in ending.branch.trail) for ending in tree.endings]
        assert paths == [ending["path"] for ending in wanted["endings"]]
        features = torch.tensor([ending["features"] for ending in wanted["endings"]])
        close(torch.stack(search.endings(tree), dim=1), features[:, [0, 1, 3, 5]], LOGITS)
        close(agent.rank(search.endings(tree)), [ending["score"] for ending in wanted["endings"]], LOGITS)
        assert letters(trace.path) == wanted["walked"]
