"""Finding and reading published files, with a tiny EnvDrop saved as its authors save theirs."""

import base64
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.photo_world import write_photos
from tests.small_agents import VOCABULARY
from tests.tiny_world import VIEWPOINTS
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.checkpoints.published import PUBLISHED
from vlnviz.agents.indoor.envdrop import EnvDrop, EnvDropConfig
from vlnviz.agents.interface import Traits
from vlnviz.agents.layers.tokens import BEGIN
from vlnviz.agents.registry import find_agent, list_agents
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.features import writing

WORDS = [word for word in VOCABULARY if word != BEGIN]


def released(features=512):
    torch.manual_seed(0)
    config = EnvDropConfig(features=features, angles=8, words=6, hidden=10, pose=4)
    agent = EnvDrop(Traits(name="made-up"), config, [*WORDS, BEGIN])
    parts = {"encoder": agent.encoder, "decoder": agent.decoder, "critic": torch.nn.Linear(2, 1)}
    saved = {
        name: {
            "epoch": 1,
            "state_dict": part.state_dict(),
            "optimizer": torch.optim.SGD(part.parameters()).state_dict(),
        }
        for name, part in parts.items()
    }
    saved["decoder"]["state_dict"]["feat_att_layer.linear_out.weight"] = torch.zeros(2, 2)
    return saved


def put(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        torch.save(content, path, **options)
    return path


@pytest.fixture
def data(tiny_data):
    put(tiny_data / "vocab" / "envdrop.txt", "\n".join([*WORDS, ""]).encode())
    put(tiny_data / "vocab" / "bert.txt", b"[PAD]\n")
    return tiny_data


def load(data, name):
    return Runner(data, device="cpu").agent(name)


def write_features(data, width, encoder="clip-vit-b32"):
    draws = np.random.default_rng(0)
    rows = [
        f"house3\t{at}\t640\t480\t60\t{base64.b64encode(draws.random((36, width), 'float32')).decode()}\n"
        for at in VIEWPOINTS
    ]
    put(data / "img_features" / f"{get_encoder(encoder).stem}.tsv", "".join(rows).encode())


def test_an_absent_agent_is_listed_with_the_source_and_place_of_its_files(tiny_data):
    entries = list_agents(DataFolder(tiny_data))
    assert all(entries[name].missing for name in PUBLISHED)
    for part in (str(tiny_data / "checkpoints/recbert/best_val_unseen"), "zenodo.org", "bert.txt"):
        assert part in entries["recbert"].missing
    assert "*_dec, *_pm, candidates_ranker*" in entries["fast"].missing


def test_listing_agents_imports_no_torch(tiny_data):
    script = (
        "import sys; from vlnviz.agents.registry import DataFolder, list_agents;"
        "list_agents(DataFolder(sys.argv[1])); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tiny_data], check=False).returncode == 0


@pytest.mark.parametrize("zipped", [True, False], ids=["zip", "before torch 1.6"])
def test_a_checkpoint_loads_from_its_folder_with_sizes_from_its_tensors(zipped, data):
    saved = released()
    put(data / "checkpoints" / "envdrop" / "best_val_unseen", saved, _use_new_zipfile_serialization=zipped)
    agent = load(data, "EnvDrop")
    assert (agent.traits.name, agent.traits.sees, agent.config.hidden) == ("envdrop", "clip-vit-b32", 10)
    assert torch.equal(agent.decoder.lstm.weight_hh, saved["decoder"]["state_dict"]["lstm.weight_hh"])


def test_files_are_found_where_diagnose_vln_has_them(tiny_data):
    envdrop = PUBLISHED["envdrop"]
    put(tiny_data / envdrop.checkpoints[0].original, released())
    put(tiny_data / envdrop.vocabularies[0].original, ("\ufeff" + "\r\n".join([*WORDS, "", ""])).encode())
    assert load(tiny_data, "envdrop").vocabulary == (*WORDS, BEGIN)


def test_a_checkpoint_from_anywhere_runs_and_is_fingerprinted_by_its_content(data, tmp_path, cli):
    name = f"envdrop:{put(tmp_path / 'my run' / 'best', released())}"
    write_features(data, 512)
    assert cli("run", "--data", data, "--agent", name, "--out", tmp_path / "out.json").code == 0
    assert len(json.loads((tmp_path / "out.json").read_text())) == 12
    before = find_agent(name, DataFolder(data)).version
    put(tmp_path / "my run" / "best", released(2048))
    assert find_agent(name, DataFolder(data)).version != before


def test_features_of_the_wrong_width_are_refused(data, tmp_path, cli):
    write_features(data, 640)
    ran = cli(
        "run",
        "--data",
        data,
        "--agent",
        f"envdrop:{put(tmp_path / 'a', released())}",
        "--out",
        tmp_path / "o",
    )
    assert (ran.code, "36×640 features, not 36×512" in ran.err) == (2, True)
    with pytest.raises(InputError, match="expects image features of width 640"):
        load(data, f"envdrop:{put(tmp_path / 'b', released(640))}")


@pytest.mark.parametrize(
    ("file", "own", "other", "width"),
    [
        ("pth_vit_base_patch32_224_clip", "clip-vit-b32-hamt", "clip-vit-b32", 512),
        ("pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k", "vit-b16-e2e", "vit-b16", 768),
    ],
)
def test_hamts_features_are_found_and_asked_for_where_two_fit(data, monkeypatch, file, own, other, width):
    """With HAMT's list of features, and the tiny EnvDrop in place of its large network."""
    tiny = PUBLISHED["envdrop"]
    monkeypatch.setitem(
        PUBLISHED, "hamt", replace(PUBLISHED["hamt"], loader=tiny.loader, vocabularies=tiny.vocabularies)
    )
    checkpoint = put(data / "checkpoints/hamt/best_val_unseen", released(width))
    rows = [(("house3", at), np.ones((36, width), "float32")) for at in VIEWPOINTS]
    writing.write_features(data / "R2R" / "features" / f"{file}.hdf5", rows, writing.Origin(own, ""))
    runner = Runner(data, device="cpu")
    assert not why_unavailable(runner.folder, find_agent("hamt", runner.folder))
    assert file in runner.views(runner.agent("hamt")).description
    write_photos(data)  # which the other encoder could take, and which say nothing of the checkpoint
    assert load(data, "hamt").traits.sees == own
    write_features(data, width, other)
    with pytest.raises(InputError, match=f"--agent hamt@{other} or --agent hamt@{own}"):
        load(data, "hamt")
    for name, sees in ((f"HAMT@{own}", own), (f"hamt@{other}:{checkpoint}", other)):
        assert load(data, name).traits.sees == find_agent(name, runner.folder).sees == sees
    for name, cause in (
        ("hamt@resnet152", "fits none of"),
        ("hamt@vit", "Unknown encoder"),
        ("rconcat@vit-b16", "maps alone"),
    ):
        with pytest.raises(InputError, match=cause):
            load(data, name)


@pytest.mark.parametrize("module", [b"numpy._core", b"numpy.core"], ids=["numpy 2", "numpy 1"])
def test_numpy_scalars_beside_the_weights_are_plain_values(data, tmp_path, module):
    beside = {"sr": np.float64(0.5), "loss": np.float32(2), "epoch": np.int64(3), "best": np.True_}
    path = put(tmp_path / "best", released() | beside, _use_new_zipfile_serialization=False)
    path.write_bytes(path.read_bytes().replace(b"numpy._core", module))
    assert load(data, f"envdrop:{path}").config.hidden == 10


def test_missing_unexpected_and_misshapen_tensors_are_named(data, tmp_path):
    saved = released()
    tensors = saved["decoder"]["state_dict"]
    tensors |= {"extra.bias": tensors.pop("lstm.bias_ih"), "lstm.bias_hh": torch.zeros(3)}
    with pytest.raises(InputError) as refusal:
        load(data, f"envdrop:{put(tmp_path / 'odd', saved)}")
    for part in (
        "missing: decoder.lstm.bias_ih",
        "unexpected: decoder.extra.bias",
        "bias_hh ([3], not [40])",
    ):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("recbert", "no part 'vln_bert'"),
        ("hamt", "no part 'vln_bert'"),
        ("prevalent", "word_embeddings.weight"),
    ],
)
def test_another_agents_checkpoint_is_refused(name, cause, data, tmp_path):
    with pytest.raises(InputError, match=f"theirs: .*{cause}.*another agent's file"):
        load(data, f"{name}:{put(tmp_path / 'theirs', released())}")


class _WritesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_that_wants_to_run_code_is_refused_unrun(zipped, data, tmp_path):
    saved = released() | {"hook": _WritesAFile(tmp_path / "ran")}
    with pytest.raises(InputError, match="wants to run code"):
        load(data, f"envdrop:{put(tmp_path / 'odd', saved, _use_new_zipfile_serialization=zipped)}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"<html>Quota exceeded</html>", b"PK\x03\x04 cut short"])
def test_a_failed_download_is_named(content, data, tmp_path):
    with pytest.raises(InputError, match="best: not a readable PyTorch checkpoint"):
        load(data, f"envdrop:{put(tmp_path / 'best', content)}")


def test_the_wrong_vocabulary_is_refused(data, tmp_path):
    put(data / "vocab" / "envdrop.txt", "\n".join(WORDS[:-2]).encode())
    with pytest.raises(
        InputError, match=f"has {len(WORDS) - 2} words, and the checkpoint was trained with {len(WORDS)}"
    ):
        load(data, f"envdrop:{put(tmp_path / 'best', released())}")


def test_a_mistyped_name_says_what_to_type(data, tmp_path):
    path = put(tmp_path / "best", b"")
    for name, message in {
        str(path): "say which architecture",
        f"envdorp:{path}": "Did you mean 'envdrop'",
        f"envdrop:{path}x": "bestx: not found",
        f"fast:{path}": "Give the folder",
    }.items():
        with pytest.raises(InputError, match=message):
            load(data, name)


def test_two_snapshots_of_fast_are_never_mixed(data):
    for snapshot in ("a", "b"):
        put(data / "checkpoints" / "fast" / f"{snapshot}_enc", b"")
    assert "2 files match" in list_agents(DataFolder(data))["fast"].missing
