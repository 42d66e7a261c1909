"""The manual's program with its own features, from end to end on the demo."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from streamlit.testing.v1 import AppTest

from tests.test_manual import blocks
from tests.ui.conftest import pictures_of  # noqa: F401
from vlnviz.demo import folder as demo
from vlnviz.ui import walkthrough
from vlnviz.ui.explorer import look_again


@pytest.fixture
def small_demo(tmp_path, monkeypatch):
    """The demo's first house alone, with small photos: rendering all four takes a minute."""
    monkeypatch.setattr(demo, "SPLITS", {"val_unseen": demo.SPLITS["val_unseen"][:1]})
    monkeypatch.setattr(demo, "FACE", 128)
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    look_again()  # the explorer may hold the whole demo, from another test
    yield
    look_again()


def example(language, containing):
    (block,) = (text for text in blocks("own-agent.md", language) if containing in text)
    return block


def test_a_program_with_its_own_features_reaches_table_10_in_one_command(cli, small_demo, pictures_of):  # noqa: F811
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

    # Its attention then shows in Walkthrough, on the words that it follows and on the views.
    drawn = pictures_of(walkthrough)
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=120)
    app.query_params.update(agent="looker", vision="flip")
    assert not app.run().exception and not app.error
    assert "looker's attention on words" in drawn["heatmap_notes"] and "%" in drawn["probabilities"]
    followed = "".join(fromstring(drawn["words0"]).find(".//*[@data-follow]").itertext()).strip()
    assert f'"{followed.lower()}":' in program and "of the attention" in drawn["heatmap0"]
    assert any("small CNN" in it.value for it in app.sidebar.caption)
    assert "attention, up to" in drawn["panorama1"]
