"""The manual's program with its own features, from end to end on the demo."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.test_manual import blocks
from vlnviz.demo import folder as demo


@pytest.fixture
def small_demo(tmp_path, monkeypatch):
    """The demo's first house alone, with small photos: rendering all four takes a minute."""
    monkeypatch.setattr(demo, "SPLITS", {"val_unseen": demo.SPLITS["val_unseen"][:1]})
    monkeypatch.setattr(demo, "FACE", 128)
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def example(language, containing):
    (block,) = (text for text in blocks("own-agent.md", language) if containing in text)
    return block


def test_a_program_with_its_own_features_reaches_table_10_in_one_command(cli, small_demo):
    program = example("python", "h5py")
    assert "vlnviz" not in program
    Path("look.py").write_text(program)
    assert cli(*shlex.split(example("sh", "vlnviz features"))[1:]).code == 0
    theirs = Path("views.hdf5").read_bytes()

    command = example("sh", "table-10").replace("'python ", f"'{Path(sys.executable).as_posix()} ")
    done = cli(*shlex.split(command)[1:], "--seeds", 1, "--json")
    assert done.code == 0, done.err
    printed = json.loads(done.out)
    scores = {row["setting"]: row["score"] for row in printed["tables"][0]["rows"]}
    assert list(scores) == ["vanilla", "mask-visible", "mask-foreground", "control-foreground", "flip"]
    assert scores["vanilla"] > max(scores["mask-visible"], scores["flip"]) and not printed["skipped"]
    assert "looker sees photos, encoded by a small CNN" in " ".join(printed["tables"][0]["notes"])
    assert Path("views.hdf5").read_bytes() == theirs and not list(Path("home").rglob("*.hdf5"))

    (results,) = Path("home").glob("commands/looker/vanilla*/out/results.json")
    for record in json.loads(results.read_text()):
        assert [step["viewpoint"] for step in record["steps"]] == record["trajectory"]
        for step in record["steps"]:
            assert (len(step["word_attention"]), len(step["view_attention"])) == (len(record["tokens"]), 36)
            assert sum(step["probabilities"].values()) == pytest.approx(1)
