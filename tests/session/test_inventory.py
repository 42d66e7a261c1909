import json
import re
import zipfile
from pathlib import Path

import pytest

from tests.photo_world import SCAN, skybox_path, write_skybox
from vlnviz import InputError, open_demo
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.runner import Runner
from vlnviz.session.inventory import agent_findings, data_findings
from vlnviz.vision.encoders import ENCODERS
from vlnviz.vision.features.availability import cannot_encode
from vlnviz.vision.skybox import find_skybox


def test_the_demo_passes_for_no_real_data_and_sends_nothing_to_the_cache():
    demo = open_demo()
    files, agents = data_findings(demo), {it.name: it for it in agent_findings(demo)}
    assert [it.name for it in files if it.found] == ["Demo"]
    assert all("DIR" in it.advice and "DIR" not in it.found for it in files[1:])
    assert agents["demo-mini"].found and not any(str(demo.root) in it.advice for it in agents.values())
    assert not agents["arc-mini"].found and "fetch touchdown" in agents["arc-mini"].advice
    assert all(str(Path("DIR/checkpoints")) in agents[name].advice for name in ("envdrop", "rcm", "arc"))
    with pytest.raises(InputError, match=r"^DIR.RxR: no"):
        Runner(demo, device="cpu").episodes("rxr", "val_unseen")


def test_matterports_archive_counts_once_it_is_unpacked_as_fetch_says(cli, tiny_data):
    def found():
        report = json.loads(cli("doctor", "--data", tiny_data, "--json").out)
        return next(it["found"] for it in report["files"] if it["name"] == "Matterport3D photos")

    write_skybox(tiny_data, "a", side=8, merged=False)
    images = skybox_path(tiny_data, "a").parent
    with zipfile.ZipFile(images.with_suffix(".zip"), "w") as archive:
        for face in list(images.iterdir()):
            archive.write(face, f"{SCAN}/matterport_skybox_images/{face.name}")
            face.unlink()
    with zipfile.ZipFile(images.with_suffix(".zip")) as archive:
        for too_deep in (images, images.parent):
            archive.extractall(too_deep)
        assert not found() and "no photos" in cannot_encode(DataFolder(tiny_data), ENCODERS["resnet18"])
        told = cli("fetch", "matterport", "--data", tiny_data).out
        archive.extractall(re.search(r"Unpack each archive into (.+),", told)[1])
    assert found() == "1 houses" and len(find_skybox(DataFolder(tiny_data), SCAN, "a").files) == 6


def test_a_demo_agent_on_real_data_gets_one_plain_message(cli, tiny_data, tmp_path):
    advice = next(it.advice for it in agent_findings(DataFolder(tiny_data)) if it.name == "demo-mini")
    assert advice.startswith("demo-cnn is made for the demo's houses") and "leave out `--data`" in advice
    assert advice in cli("run", "--data", tiny_data, "--agent", "demo-mini", "--out", tmp_path / "o.json").err
