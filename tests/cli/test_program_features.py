"""`study --command` with `{features}`: what the program is given, and when its runs are used again."""

import base64
import csv
import json
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import torch

from tests.photo_world import CPU, POOLED, SCAN, look, register_pooled, write_photos, write_skybox
from tests.stored_runs import imported_runs
from tests.tiny_world import VIEWPOINTS
from vlnviz.ablations.ablation import Ablation
from vlnviz.datasets.sample import split_episodes
from vlnviz.storage.errors import InputError
from vlnviz.studies.agents import command_agent
from vlnviz.studies.runs.command import run_program
from vlnviz.text.taggers import open_tagger
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.export import streaming_photos
from vlnviz.vision.features.for_program import ProgramFeatures
from vlnviz.vision.photo_views import PhotoViews

PROGRAM = """\
import json, pathlib, shutil, sys
given, out, features_dir, setting = sys.argv[1:]
shutil.copytree(features_dir, f"got/{setting}", dirs_exist_ok=True)
if pathlib.Path("break").exists():
    sys.exit("KeyError")
json.dump([
    {"instr_id": f"{it['path_id']}_{k}", "trajectory": it["path"]}
    for it in json.load(open(given)) for k, text in enumerate(it["instructions"])
], open(out, "w"))
"""
COMMAND = f"{shlex.quote(sys.executable)} -S eval.py {{in}} {{out}} {{features_dir}} {{setting}}"
ENCODER = """\
import pathlib

def encode(images):
    return images.mean(axis=1).reshape(len(images), 12) * float(pathlib.Path("weight.txt").read_text())

encode.size = (4, 3)
"""
ROWS = np.random.default_rng(0).random((len(VIEWPOINTS), 36, 20))


@pytest.fixture(autouse=True)
def folder(tiny_data, tmp_path, monkeypatch):
    register_pooled(monkeypatch, tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("eval.py").write_text(PROGRAM)
    write_hdf5("mine.hdf5")
    yield write_photos(tiny_data)
    for module in ("lab_encoder", "lab_settings"):
        sys.modules.pop(module, None)


@pytest.fixture
def study(cli):
    def call(*settings, more=(), file="mine.hdf5", command=COMMAND):
        chosen = [word for setting in settings for word in ("--setting", setting)]
        own = ["--command", command, "--save-as", "mine", *(["--features", file] if file else [])]
        return cli("study", *chosen, *own, "--seeds", 1, "--device", "cpu", "--json", *more)

    return call


def write_hdf5(name, width=12, scans=("house1", SCAN)):
    """As HAMT's script does: in double precision, compressed, and with attributes."""
    Path(name).unlink(missing_ok=True)  # this process may have it open
    with h5py.File(name, "w") as file:
        file.attrs["model"] = "mine"
        for scan in scans:
            for viewpoint, rows in zip(VIEWPOINTS, ROWS, strict=True):
                dataset = file.create_dataset(f"{scan}_{viewpoint}", data=rows[:, :width], compression="gzip")
                dataset.attrs.update(scanId=scan, viewpointId=viewpoint, vfov=60)


def got(setting, viewpoint="e"):
    with h5py.File(f"got/{setting}/mine.hdf5") as file:
        return file[f"{SCAN}_{viewpoint}"][...]


def skipped(done):
    assert done.code == 0, done.err
    reasons = json.loads(done.out)["skipped"]
    return {what.removesuffix(" for mine"): it["why"] for it in reasons for what in it["what"]}


def notes(done):
    assert done.code == 0, done.err
    return " ".join(json.loads(done.out)["tables"][0]["notes"])


def test_without_an_encoder_rows_come_from_the_users_file_in_its_layout(study):
    done = study("no-vision", "mask-direction", "flip")
    assert list(skipped(done)) == ["flip"] and "--encoder" in skipped(done)["flip"]
    assert "mine sees features from mine.hdf5." in notes(done)
    assert "may never have reached it" in notes(done)  # this program reads no features
    assert np.array_equal(got("vanilla"), ROWS[4, :, :12])
    assert np.array_equal(got("mask-direction"), got("vanilla"))
    assert got("no-vision").shape == (36, 12) and not got("no-vision").any()
    assert [it.name for it in Path("got/no-vision").iterdir()] == ["mine.hdf5"]
    with h5py.File("got/no-vision/mine.hdf5") as file:
        assert list(file) == [f"{SCAN}_{viewpoint}" for viewpoint in VIEWPOINTS]
        assert dict(file.attrs) == {"model": "mine"} and file[f"{SCAN}_e"].dtype == np.float64
        assert dict(file[f"{SCAN}_e"].attrs) == {"scanId": SCAN, "viewpointId": "e", "vfov": 60}


def test_with_an_encoder_every_run_comes_from_the_photos(study, folder):
    done = study("mask-foreground", "flip", "blur", "mask-direction", more=["--encoder", "pooled"])
    assert not skipped(done)
    assert "mean colours, in place of mine.hdf5" in notes(done) and "never have learnt" in notes(done)
    photos = PhotoViews(folder, POOLED, CPU)
    for setting in ("vanilla", "mask-foreground", "control-foreground", "flip", "blur"):
        assert np.array_equal(got(setting), look(photos, vision=setting)) and got(setting).dtype == np.float64
    assert np.array_equal(got("mask-direction"), got("vanilla"))
    assert np.flatnonzero((got("mask-foreground") != got("vanilla")).any(axis=1)).tolist() == [12, 13]


def test_a_tsv_keeps_its_header_and_camera(study):
    lines = ["scanId\tviewpointId\timage_w\timage_h\tvfov\tfeatures"]
    for viewpoint, rows in zip(VIEWPOINTS, ROWS.astype("<f4"), strict=True):
        lines.append(f"{SCAN}\t{viewpoint}\t224\t224\t90\t{base64.b64encode(rows.tobytes()).decode()}")
    Path("Mine.TSV").write_bytes("\r\n".join(lines).encode())
    assert study("no-vision", file="Mine.TSV").code == 0
    assert Path("got/vanilla/Mine.TSV").read_text().splitlines() == lines
    blank = list(csv.DictReader(Path("got/no-vision/Mine.TSV").read_text().splitlines(), delimiter="\t"))
    assert [base64.b64decode(row["features"]) for row in blank] == [bytes(36 * 20 * 4)] * 9


def test_logits_follow_the_features_and_are_blank_with_them(study, monkeypatch):
    write_hdf5("mine.hdf5", width=20)
    refused = study("flip", more=["--encoder", "pooled"])
    assert refused.code == 2 and "has 20 numbers for each view, and pooled gives 12" in refused.err
    layer = torch.nn.Linear(12, 8)
    monkeypatch.setattr(Encoder, "classifier", lambda *_: layer)
    assert study("flip", "no-vision", more=["--encoder", "pooled"]).code == 0
    features, logits = np.hsplit(got("flip"), [12])
    assert np.allclose(logits, layer(torch.tensor(features).float()).detach(), atol=1e-6)
    assert got("no-vision").shape == (36, 20) and not got("no-vision").any()


def test_what_one_file_cannot_hold_is_skipped_with_the_reason(study):
    Path("lab_settings.py").write_text(
        "def ceiling(place, objects):\n    return place.elevation > 0\n"
        "def left(place, objects):\n    return place.heading < 0\n"
        "def sofa(place, objects):\n    return ['sofa']\n"
    )
    own = [f"lab_settings:{name}" for name in ("ceiling", "left", "sofa")]
    why = skipped(study("mask-mentioned", "blank-left", *own))
    assert set(why) == {"mask-mentioned", "control-mentioned", "blank-left", "control-side", "left", "sofa"}
    assert "episode to episode" in why["mask-mentioned"] and "--encoder" in why["sofa"]
    assert why["left"] == why["control-side"] == why["blank-left"] and "turn with the agent" in why["left"]
    assert got("ceiling").any(axis=1).tolist() == [True] * 24 + [False] * 12


def test_one_episode_in_each_house_gets_the_masks_of_its_own_words(study):
    Path("ids.txt").write_text("3_0")  # it names the sofa
    assert not skipped(study("mask-mentioned", more=["--encoder", "pooled", "--episodes", "ids.txt"]))
    assert (got("mask-mentioned")[12] != got("vanilla")[12]).any()


def test_a_command_without_features_says_how_to_get_visual_settings(study):
    command = COMMAND.replace("{features_dir}", "{in_dir}")
    why = skipped(study("flip", "mask-direction", command=command, file=""))
    assert list(why) == ["flip"] and "Put {features} in the command" in why["flip"]


def test_runs_are_made_again_once_the_file_or_a_photo_has_changed(study, folder):
    def computed(*more):
        return int(study("no-vision", more=more).err.partition("Runs: ")[2].split()[0])

    assert [computed(), computed()] == [2, 0]
    write_hdf5("mine.hdf5", scans=[SCAN])
    assert [computed(), computed("--encoder", "pooled"), computed("--encoder", "pooled")] == [2, 2, 0]
    write_skybox(folder.root, "e", side=48)
    assert computed("--encoder", "pooled") == 2
    assert len(imported_runs()) == 8


def test_no_stale_view_outlives_a_change_to_the_users_encoder(study):
    def given():
        done = study("flip", more=["--encoder", "lab_encoder:encode"])
        assert done.code == 0, done.err
        return got("flip"), "Runs: 2 computed" in done.err

    Path("lab_encoder.py").write_text(ENCODER)
    Path("weight.txt").write_text("1")
    first, _ = given()
    assert not given()[1]
    Path("weight.txt").write_text("2")  # which it does not list
    doubled, is_new = given()
    assert is_new and np.allclose(doubled, 2 * first)
    Path("lab_encoder.py").write_text(ENCODER + "# the same features, for all that vlnviz knows\n")
    assert given()[1]


def test_disk_is_stated_first_and_given_back(study, monkeypatch):
    Path("break").touch()
    failed = study("no-vision")
    assert failed.code == 2 and "KeyError" in failed.err and not list(Path("home").rglob("*.hdf5"))
    assert "mine.hdf5 needs 40.1 kB of disk for 9 viewpoints" in failed.err
    assert Path("got/vanilla/mine.hdf5").stat().st_size == pytest.approx(40_100, rel=0.2)
    shutil.rmtree("got")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=30_000))
    refused = study("no-vision")
    assert refused.code == 2 and "has 30.0 kB free" in refused.err and not Path("got").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"file": ""}, "{features} and --features go together"),
        ({"command": COMMAND.replace("{features_dir}", "x")}, "{features} and --features go together"),
        ({"file": "", "more": ["--encoder", "pooled"]}, "--encoder needs --features"),
        ({"file": "absent.tsv"}, "absent.tsv: no such file"),
        ({"file": "eval.py"}, "is no feature file"),
        ({"file": "text.tsv"}, "text.tsv, row 1"),
        ({"file": "text.h5"}, "is damaged"),
        ({"file": "nested.h5"}, "<scan>_<viewpoint>"),
        ({"file": "train.h5"}, "lacks house house3"),
        ({"file": "Pooled.h5", "more": ["--encoder", "demo-colour"]}, "encoded by pooled, not demo-colour"),
    ],
)
def test_bad_features_are_explained(study, arguments, cause):
    for name in ("text.tsv", "text.h5"):
        Path(name).write_text("a\tb\n")
    with h5py.File("nested.h5", "w") as file:
        file[f"{SCAN}/e"] = ROWS[0]
    write_hdf5("train.h5", scans=["house1"])
    write_hdf5("Pooled.h5")
    done = study("no-vision", **arguments)
    assert done.code == 2 and cause in done.err and not imported_runs()


def test_a_diagnosis_takes_the_same_options(cli):
    own = ["--command", COMMAND, "--features", "mine.hdf5", "--encoder", "pooled"]
    done = cli("diagnose", "mine", *own, "--seeds", 1, "--device", "cpu")
    assert done.code == 0, done.err
    assert not got("no-vision").any() and (got("flip") != got("vanilla")).any()


def test_one_episode_runs_under_clicked_masks_without_a_study(folder):
    features = ProgramFeatures(folder, Path("mine.hdf5"), streaming_photos(folder, POOLED, CPU))
    agent = command_agent(folder, COMMAND, "mine", features=features)
    episode = next(it for it in split_episodes(folder, "r2r", "val_unseen") if it.id == "3_2")
    sofa = next(thing.id for thing in folder.scene(SCAN, "e").objects if thing.name == "sofa")
    clicks = Ablation(
        masked_words=frozenset({1}), masked_objects=frozenset({sofa}), blank_views=frozenset({("e", 0)})
    )
    tagger = open_tagger("offline", [])
    written, _ = run_program(folder, tagger, agent, [episode], clicks, Path("once"))
    assert "3_2" in [record["instr_id"] for record in json.loads(written.read_text())]
    assert "Now [MASK] past the sofa" in next(Path("once/in").iterdir()).read_text()
    changed = (got("vanilla") != look(PhotoViews(folder, POOLED, CPU)).numpy()).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [0, 12, 13] and not imported_runs()
    agent = command_agent(folder, COMMAND, "mine", features=ProgramFeatures(folder, Path("mine.hdf5")))
    with pytest.raises(InputError, match="needs the photos"):
        run_program(folder, tagger, agent, [episode], clicks, Path("once"))
