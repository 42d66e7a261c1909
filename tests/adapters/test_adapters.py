"""The adapters for DUET and HAMT, on a stand-in that has those programs' habits."""

import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vlnviz
from tests.adapters import stand_in_program
from tests.adapters.stand_in_program import CANDIDATE_VIEW, HISTORY, Tokenizer
from tests.stored_runs import imported_runs
from tests.tiny_world import write

ADAPTERS = Path(vlnviz.__file__).parent / "adapters"
SCRIPTS = {"duet": "map_nav_src/r2r/main_nav.py", "hamt": "finetune_src/r2r/main.py"}
WEIGHTS = ("--resume_file", "../datasets/weights")
RECORD = {"path_id": 7, "scan": "house3", "path": ["a", "b"], "instructions": ["Walk on", "Go [MASK] now"]}


@pytest.fixture(autouse=True)
def repo(tmp_path, monkeypatch):
    """A clone that has been evaluated before, and lacks the annotations of every split."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    root = tmp_path / "my clone"
    for script in SCRIPTS.values():
        (root / script).parent.mkdir(parents=True)
        shutil.copy(stand_in_program.__file__, root / script)
    for split in ("val_unseen", "test"):
        write(root / "datasets" / "experiment" / "preds" / f"submit_{split}.json", [])
    (root / "datasets" / "weights").touch()
    (root / "datasets" / "features.txt").write_text("its own features")
    write(Path("in", "R2R_val_unseen.json"), [RECORD])
    return root


def adapt(name, *options, theirs=WEIGHTS, out="out.json"):
    ours = ["--repo", "my clone", "--annotations", "in", "--out", out, *options]
    command = [sys.executable, ADAPTERS / f"{name}.py", *ours, "--", *theirs]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def results(name, *options, theirs=WEIGHTS, out="out.json"):
    done = adapt(name, *options, theirs=theirs, out=out)
    assert done.returncode == 0, done.stderr
    return json.loads(Path(out).read_text())


def contents(folder):
    return {it: it.is_file() and it.read_bytes() for it in folder.rglob("*")}


def command_for(name, repo):
    start = shlex.join([sys.executable, f"{{adapters}}/{name}.py", "--repo", str(repo)])
    return f"{start} --annotations {{in_dir}} --split {{split}} --out {{out}} -- {shlex.join(WEIGHTS)}"


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_study_walks_each_setting_and_leaves_the_clone_as_it_was(name, cli, tiny_data, repo, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(repo.parent / "home"))
    Path("study.toml").write_text('settings = ["mask-direction"]\nseeds = 1')
    before, command = contents(repo), command_for(name, repo)
    done = cli("study", "study.toml", "--data", tiny_data, "--save-as", "mine", "--command", command)
    assert done.code == 0, done.err
    lengths = {run.about.condition.setting: list(map(len, run.rows()["path"])) for run in imported_runs()}
    assert lengths == {"vanilla": [4] * 12, "mask-direction": [1] * 12, "control-direction": [1] * 12}
    assert contents(repo) == before


def test_the_same_command_serves_a_diagnosis(cli, tiny_data, repo, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(repo.parent / "home"))
    options = ["--data", tiny_data, "--seeds", 1, "--json"]
    done = cli("diagnose", "mine", *options, "--command", command_for("duet", repo))
    assert done.code == 0, done.err
    found = json.loads(done.out)
    assert found["success"]["value"] == 1 and found["skills"]
    assert {"mask-direction", "no-instruction"} <= set(found["uses"])


def test_one_record_is_walked_once_and_with_the_features_given():
    Path("flipped.txt").write_text("flipped features")
    walked = [line for line in adapt("duet").stdout.splitlines() if line.startswith("Walking")]
    assert walked == ["Walking 2 instructions with its own features."]
    assert "with flipped features" in adapt("duet", "--features", "flipped.txt").stdout
    assert json.loads(Path("out.json").read_text()) == [
        {"instr_id": "7_0", "trajectory": ["a", "b"]},
        {"instr_id": "7_1", "trajectory": ["a"]},
    ]


def test_runs_at_once_each_walk_their_own_file():
    files = [write(Path(f"{number}.json"), [RECORD | {"path_id": number}]) for number in range(3)]
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda it: results("hamt", "--annotations", it, out=f"out-{it}"), files)
    assert [it[0]["instr_id"] for it in found] == ["0_0", "1_0", "2_0"]


def test_the_splits_edition_with_token_ids_is_read_and_its_ids_are_kept():
    ids = [Tokenizer().encode(text) for text in ("Walk on", "Go elsewhere")]
    write(Path("in", "R2R_val_unseen_enc.json"), [RECORD | {"instr_encodings": ids}])
    write(Path("in", "R2R_val_seen_enc.json"), [])
    assert results("duet", "--steps")[1]["tokens"] == ["[CLS]", "Go", "elsewhere", "[SEP]"]


@pytest.mark.parametrize(
    ("name", "word_query", "view_query", "candidate_key", "first_other_key"),
    [("duet", 2, 1, 1, 3), ("hamt", HISTORY, HISTORY, HISTORY, HISTORY + 3)],
)
def test_steps_hold_the_best_actions_attention(name, word_query, view_query, candidate_key, first_other_key):
    walker, stayer = results(name, "--heads")
    move, stop = walker["steps"]
    assert walker["tokens"] == ["[CLS]", "Walk", "on", "[SEP]"]
    assert [(it["viewpoint"], it["choice"]) for it in (move, stop)] == [("a", "b"), ("b", "stop")]
    assert [it["probabilities"] for it in (move, *stayer["steps"])] == [
        {"b": 0.75, "stop": 0.25},
        {"b": 0.25, "stop": 0.75},
    ]
    assert move["word_attention"] == pytest.approx(np.eye(2, 4) * (word_query + 1) / 100)
    views = [view_query + first_other_key + other for other in range(35)]
    views.insert(CANDIDATE_VIEW, 2 * (view_query + candidate_key) + 1)  # the sum of two candidates
    assert move["view_attention"][0] == pytest.approx(np.array(views) / 1000)
    mean = results(name, "--steps")[0]["steps"][0]
    for items in ("word_attention", "view_attention"):
        assert mean[items] == pytest.approx(np.mean(move[items], axis=0))


def test_a_walk_that_the_step_limit_ends_says_so():
    walks = results("hamt", "--steps", theirs=[*WEIGHTS, "--max_action_len", "1"])
    assert [it["ran_out"] for it in walks] == [True, False]


@pytest.mark.parametrize(
    ("options", "theirs", "message"),
    [
        (["--repo", "in"], WEIGHTS, "has no map_nav_src/r2r/main_nav.py"),
        ([], ["--dataset", "reverie"], "has no map_nav_src/reverie/main_nav_obj.py"),
        (["--annotations", "nowhere"], WEIGHTS, "must hold one file of val_unseen, and has none"),
        (["--annotations", "broken.json"], WEIGHTS, "broken.json cannot be read as JSON"),
        (["--annotations", "results.json"], WEIGHTS, "no list of records with instructions"),
        (["--annotations", "xlmr.json"], WEIGHTS, "not what the program's tokenizer makes"),
        (["--out", "in/R2R_val_unseen.json"], WEIGHTS, "must name a result file"),
        (["--features", "absent.hdf5"], WEIGHTS, "absent.hdf5, which is missing"),
        ([], ["--resume-file", "../datasets/weights"], "The program has no weights"),
        ([], ["--resume_file", "weights"], "weights, which is missing"),
    ],
)
def test_a_mistake_gets_one_line(options, theirs, message):
    Path("broken.json").write_text("[{")
    write(Path("results.json"), [{"instr_id": "7_0", "trajectory": ["a"]}])
    write(Path("xlmr.json"), [RECORD | {"instr_encodings": [[0, 9, 2], [0, 8, 2]]}])
    done = adapt("duet", *options, theirs=theirs)
    assert done.returncode == 1 and message in done.stderr and len(done.stderr.splitlines()) == 1
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import argparse", "import MatterSim", "No module named 'MatterSim'. Start the adapter with"),
        ("self.x_layers", "self.layers", "--steps does not know this network"),
        ("make_equiv_action", "move", "--steps finds no agent"),
    ],
)
def test_another_environment_or_network_is_named(repo, old, new, message):
    script = repo / SCRIPTS["hamt"]
    script.write_text(script.read_text().replace(old, new))
    assert message in adapt("hamt", "--steps").stderr.splitlines()[0]
