"""Steps as a lab's own program writes them: what is inferred, what is refused, and how they are stored."""

import copy
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.tiny_world import ROUTES, write
from vlnviz import Ablation, InputError, Lab
from vlnviz.datasets.continuous.records import read_run
from vlnviz.diagnosis.request import DiagnosisRequest, diagnose
from vlnviz.export.examples import example_of
from vlnviz.navigation.runner import Runner
from vlnviz.studies.replaying import replay_stored
from vlnviz.studies.store import Store

# Of 3_0: "Walk past the sofa and two chairs, then turn right. Stop at the lamp."
TOKENS = ["[CLS]", "walk", "past", "the", "so", "##fa", "and", "two", "[SEP]"]
ON_SOFA = [0.2, 0, 0, 0, 0.3, 0.4, 0, 0, 0.1]
RESULT = {
    "instr_id": "3_0",
    "trajectory": [["b"], ["e"], ["h"]],
    "tokens": TOKENS,
    "steps": [
        {"viewpoint": "b", "probabilities": {"e": 0.7, "a": 0.2, "stop": 0.1}, "word_attention": ON_SOFA},
        {"viewpoint": "e", "probabilities": {"h": 0.5, "a": 0.3, "f": 0.2}, "word_attention": ON_SOFA},
        {"viewpoint": "h", "probabilities": {"i": 0.4, "stop": 0.6}, "view_attention": [1 / 36] * 36},
    ],
}


@pytest.fixture
def store(cli, tiny_data, tmp_path, monkeypatch):
    """Stores results as `mine`, and gives how the command went."""
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    monkeypatch.chdir(tmp_path)

    def run(*results, options=()):
        return cli("score", write(Path("run.json"), results), "--sample", "--save-as", "mine", *options)

    return run


@pytest.fixture
def shown(tiny_data):
    runner = Runner(tiny_data, device="cpu")

    def replay(episode="3_0", ablation=Ablation()):
        (found,) = (it for it in runner.episodes("r2r", "val_unseen") if it.id == episode)
        return replay_stored(runner, "mine", found, ablation)

    return replay


def changed(step=None, **fields):
    """The result, with other fields in a step, from 1, or in itself."""
    result = copy.deepcopy(RESULT)
    (result["steps"][step - 1] if step else result).update(fields)
    return result


def odds_of(step):
    return {it.viewpoint: it.probability for it in step.actions if it.probability}


def test_choices_come_from_the_trajectory_and_pieces_add_up_to_words(store, shown):
    done = store(RESULT)
    assert done.code == 0 and "not read" not in done.err
    trace = shown()
    assert [step.chosen.viewpoint for step in trace.steps] == ["e", "h", None]
    assert odds_of(trace.steps[0]) == {"e": 0.7, "a": 0.2, None: 0.1}
    assert trace.steps[0].word_attention[0, 0, :6] == pytest.approx([0, 0, 0, 0.7, 0, 0])
    assert trace.cut_words == frozenset(range(6, 17))
    assert trace.steps[2].view_attention.shape == (1, 1, 36)
    (far,) = trace.steps[1].elsewhere
    assert (far.viewpoint, far.distance) == ("a", 5)
    assert [it.viewpoint for it in trace.steps[1].candidates if not it.allowed] == ["b"]


def test_duets_routes_are_jumps_and_its_walk_back_follows_its_stop(store, shown):
    trajectory = [["b"], ["e"], ["b", "a"], ["b", "e"]]
    steps = [
        {"viewpoint": "b", "probabilities": {"e": 0.9, "null": 0.1, "b": 0}},
        {"viewpoint": "e", "probabilities": {"a": 0.6, "null": 0.4, "b": 0, "e": 0}},
        {"viewpoint": "a", "probabilities": {"d": 0.7, "null": 0.3, "b": 0, "e": 0}},
    ]
    details = {it["viewpoint"]: {"stop_prob": it["probabilities"]["null"]} for it in steps}
    records = [{"instr_id": "3_0", "steps": steps}, {"instr_id": "3_1", "details": details}]
    assert store(*(it | {"trajectory": trajectory} for it in records)).code == 0
    for episode in ("3_0", "3_1"):
        taken = [(step.viewpoint, step.chosen.viewpoint, step.jump) for step in shown(episode).steps]
        assert taken == [("b", "e", ()), ("e", "a", ("b", "a")), ("a", None, ("b", "e"))]
    assert [step.stop_probability for step in shown("3_1").steps] == [0.1, 0.4, 0.3]


def test_other_letter_case_and_numbers_as_text_read_alike(store, shown):
    assert store(changed(1, viewpoint="B", probabilities={"E": "0.9", "STOP": 0.1})).code == 0
    assert odds_of(shown().steps[0]) == {"e": 0.9, None: 0.1}


@pytest.mark.parametrize(
    ("step", "fields", "said"),
    [
        (2, {"word_attention": [*ON_SOFA, 0, 0]}, "shape [11]. Give one number for each of the 9 `tokens`"),
        (3, {"view_attention": [[0.5, 0.5]]}, "shape [1, 2]. Give one number for each of the 36 views"),
        (1, {"word_attention": [ON_SOFA, [1]]}, "no even array"),
        (1, {"word_attention": "high"}, "no even array"),
        (2, {"word_attention": [-1, *ON_SOFA[1:]]}, "after the softmax"),
        (2, {"word_attention": [float("nan"), *ON_SOFA[1:]]}, "after the softmax"),
        (2, {"word_attention": [ON_SOFA, ON_SOFA]}, "[1, 2] layers and heads. Give [1, 1]"),
        (1, {"probabilities": {"e": 0.5, "i": 0.5}}, "no candidate there: i."),
        (1, {"probabilities": {"0": 0.5, "1": 0.5}}, "no candidate there: 0, 1."),
        (1, {"probabilities": [0.5, 0.5]}, "Expected `object | null`, got `array`"),
        (2, {"probabilities": {"e": 0.7, "a": 0.3}}, "where it stands"),
        (2, {"probabilities": {"h": 3.1, "f": -2}}, "softmax of the logits"),
        (2, {"probabilities": {"h": 0.5}}, "sum to 0.50"),
        (2, {"choice": "f"}, "chose f, but the trajectory goes on to h"),
        (3, {"choice": "i"}, "chose i, but the trajectory ends"),
        (1, {"viewpoint": "e"}, "first step at the start"),
        (3, {"viewpoint": "b"}, "the trajectory does not go there"),
        (2, {"jump": ["g"]}, "not in the trajectory"),
        (2, {"global_weight": 0.5}, '"global" and "local"'),
    ],
)
def test_a_bad_step_is_refused_with_its_episode_and_number(store, step, fields, said):
    refused = store(changed(step, **fields))
    assert refused.code == 2 and f"run.json, instruction 3_0, step {step}: " in refused.err
    assert said in refused.err and not list(Path("home").rglob("*.*"))


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"tokens": None}, "list the words or pieces read as `tokens`"),
        ({"tokens": [str(101 + at) for at in range(9)]}, "do not spell its instruction"),
        ({"tokens": list(range(9))}, "Expected `str`, got `int`"),
        ({"steps": RESULT["steps"][::2]}, "step 1: leads to h, which it has not seen"),
        ({"tokens": ["a"] * 20_001}, "length <= 20000"),
        ({"word_layers": ["first", "second"]}, "a name for each layer"),
    ],
)
def test_a_bad_recording_is_refused_with_its_episode(store, fields, said):
    refused = store(changed(**fields))
    assert refused.code == 2 and "instruction 3_0" in refused.err and said in refused.err


def test_tokens_of_another_text_than_the_settings_are_not_drawn_on_it(store, shown):
    assert store(changed(tokens=list("qwxyzkjvq")), options=["--setting", "mask-object"]).code == 0
    with pytest.raises(InputError, match="do not spell the instruction with object words masked"):
        shown(ablation=Ablation.named("mask-object"))


@pytest.mark.parametrize(
    ("result", "named"),
    [
        (changed(attentions=[[0.5]], action_probs=[[1]]), "`action_probs`, `attentions`"),
        (changed(2, attn=[1]), "`steps.attn`"),
        (changed(steps=[{"vp": "b", "probabilities": {"e": 1}}]), "`steps`"),
        (changed(steps=None, word_attention=[ON_SOFA]), "`word_attention`"),
        (changed(steps=3, details={"b": {"stop_prob": 0, "obj_logits": [1]}}), "`details.obj_logits`"),
    ],
)
def test_a_field_that_looks_like_steps_is_named_if_it_is_not_read(store, result, named):
    done = store(result)
    assert done.code == 0 and f"run.json: not read, though it may tell of steps: {named}." in done.err


def test_repeats_may_differ_in_their_last_digits(store):
    again = changed(1, probabilities={"e": 0.7001, "a": 0.1999, "stop": 0.1})
    assert "identical repeats count once" in store(RESULT, again).err


def test_habitats_results_say_so_too(tmp_path):
    record = {"episode_id": 1, "success": 1, "steps_taken": 9, "attention": [[0.5, 0.5]]}
    notes = read_run(write(tmp_path / "run.json", [record])).notes
    assert len(notes) == 1 and "`attention`. Steps are read only of runs on the graph." in notes[0]


def whole_split():
    return [
        {"instr_id": f"{number}_{k}", "trajectory": [route[0]], "steps": [stop_at(route[0], 3 * number + k)]}
        for number, (route, _, _) in enumerate(ROUTES, start=1)
        for k in range(3)
    ]


def stop_at(viewpoint, view):
    return {"viewpoint": viewpoint, "view_attention": np.eye(36)[view].tolist()}


def test_opening_an_episode_reads_its_steps_and_no_others(store, shown, monkeypatch):
    assert store(*whole_split()).code == 0
    opened, read = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *given: opened.append(given) or read(*given))
    assert shown("2_1").steps[0].view_attention.argmax() == 7 and len(opened) == 1


def test_other_steps_replace_a_run_only_on_request_and_the_old_ones_come_back(store, shown, tiny_data):
    other = changed(1, probabilities={"e": 1})
    assert store(RESULT).code == store(RESULT).code == 0
    assert len(list(Path("home").rglob("*.zip"))) == 1
    assert "--replace" in store(other).err
    assert store(other, options=["--replace"]).code == 0 and odds_of(shown().steps[0]) == {"e": 1}
    kept = Store.of(Runner(tiny_data, device="cpu"))
    kept.restore(kept.find_forgotten())
    assert odds_of(shown().steps[0])["e"] == 0.7


def test_a_damaged_file_of_steps_is_named_and_importing_again_mends_it(store, shown):
    assert store(RESULT).code == 0
    (file,) = Path("home").rglob("*.zip")
    file.write_bytes(file.read_bytes().replace(b"##fa", b"##fx"))
    with pytest.raises(InputError, match=f"{file.name}: missing or damaged"):
        shown()
    assert store(RESULT).code == 0 and odds_of(shown().steps[0])["e"] == 0.7


def test_a_diagnosis_of_the_file_shows_its_attention(store, tiny_data):
    texts = [text for _, _, text in ROUTES for text in (text, text.lower(), f"Now {text}")]
    results = whole_split()
    for result, text in zip(results, texts, strict=True):
        result["tokens"] = text.split()
        result["steps"][0]["word_attention"] = [1 / len(text.split())] * len(text.split())
    Path("run.json").write_text(json.dumps(results))
    lab = Lab(tiny_data, device="cpu")
    diagnosed = diagnose(Store.of(lab.runner), DiagnosisRequest(agent="run.json"))
    (trace,) = example_of(lab.runner, diagnosed, diagnosed.diagnosis.success.example).traces
    assert trace.steps[0].word_attention.sum() == pytest.approx(1)
