import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.damage import DAMAGES
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.demo import photos
from vlnviz.demo.folder import SPLITS, RenderOnDemand, open_demo, write_splits
from vlnviz.demo.house import generate_house
from vlnviz.storage.cache import stamp
from vlnviz.storage.errors import InputError

SCAN = "demo-house-1"


def files_in(root):
    found = (path for path in root.rglob("*") if path.is_file() and path.parent.name[0] != ".")
    return {path.relative_to(root): path.read_bytes() for path in found}


def test_the_real_loaders_read_it(demo):
    episodes = get_dataset("r2r").episodes(demo, "val_unseen")
    assert len(episodes) == 300
    assert {episode.scan for episode in episodes} == set(SPLITS["val_unseen"])
    assert {episode.scan for episode in get_dataset("r2r").episodes(demo, "train")} == set(SPLITS["train"])
    for episode in episodes:
        house = demo.house(episode.scan)
        nodes = house.nodes(episode.path)
        walked = house.distances[nodes[:-1], nodes[1:]].sum()
        assert walked == pytest.approx(house.distances[nodes[0], nodes[-1]], abs=0.01)


def test_two_processes_write_the_same_folder_and_render_nothing(demo, tmp_path):
    code = "from vlnviz.demo.folder import open_demo; open_demo()"
    environments = [os.environ | {"VLNVIZ_CACHE": str(tmp_path), "PYTHONHASHSEED": seed} for seed in "12"]
    runs = [subprocess.Popen([sys.executable, "-c", code], env=environment) for environment in environments]
    assert [run.wait() for run in runs] == [0, 0]
    written = files_in(tmp_path / demo.root.name)
    assert {path.parts[0] for path in written} == {"connectivity", "labels", "R2R", "FGR2R"}
    assert all((demo.root / path).read_bytes() == content for path, content in written.items())


def test_a_deleted_file_comes_back(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path))
    before = files_in(root := open_demo().root)
    (root / "connectivity" / f"{SCAN}_connectivity.json").unlink()
    assert files_in(open_demo().root) == before


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_damaged_file_is_made_again_and_a_whole_one_is_not(tmp_path, damage):
    viewpoint = generate_house(SCAN).viewpoints[0].id

    def opened():
        write_splits(tmp_path, {"val_unseen": [SCAN]}, 1)
        RenderOnDemand(tmp_path, face=16)(SCAN, viewpoint)
        return files_in(tmp_path)

    before = opened()
    for path in [*before, *(tmp_path / ".made").iterdir()]:
        damage(tmp_path / path)
        assert opened() == before, path
    stamps = [stamp(tmp_path / path) for path in before]
    assert len(opened()) == 7 and [stamp(tmp_path / path) for path in before] == stamps


def test_another_process_takes_the_light_from_the_cache_and_makes_the_same_photo(tmp_path, monkeypatch):
    viewpoint = generate_house(SCAN).viewpoints[0].id

    def rendered_anew(root):
        photos._camera.cache_clear()
        RenderOnDemand(root, face=32)(SCAN, viewpoint)
        return files_in(root)

    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    baked = rendered_anew(tmp_path / "first")
    monkeypatch.delattr(photos, "bake")
    assert rendered_anew(tmp_path / "second") == baked


def test_many_threads_render_a_viewpoint_once(tmp_path, monkeypatch):
    calls, write = [], photos.write_viewpoint
    monkeypatch.setattr(photos, "write_viewpoint", lambda *arguments: calls.append(write(*arguments)))
    prepare = pickle.loads(pickle.dumps(RenderOnDemand(tmp_path, face=32)))
    viewpoint = generate_house(SCAN).viewpoints[0].id
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(prepare, [SCAN] * 6, [viewpoint] * 6))
    assert len(calls) == 1
    assert {path.parts[0] for path in files_in(tmp_path)} == {"v1", "REVERIE", "objects"}


@pytest.mark.parametrize(("scan", "message"), [(SCAN, "Unknown viewpoint"), ("../x", "Unknown demo house")])
def test_unknown_places_are_refused(tmp_path, scan, message):
    with pytest.raises(InputError, match=message):
        RenderOnDemand(tmp_path, face=32)(scan, "nowhere")
    assert not list(tmp_path.iterdir())


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="VLNVIZ_CACHE"):
        open_demo()
