"""A skill test's pair opens like any episode."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.tiny_world import write
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.folder import DataFolder

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture
def app(tiny_data, tmp_path, cli, monkeypatch):
    """Walkthrough, with an agent that walks the first side's path under both instructions."""
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    episodes = get_dataset("skills").episodes(DataFolder(tiny_data), "val_unseen")
    paths = {it.path_id: it.path for it in reversed(episodes)}
    results = [{"instr_id": it.id, "trajectory": paths[it.path_id]} for it in episodes]
    file = write(tmp_path / "deaf.json", results)
    assert cli("score", file, "--dataset", "skills", "--save-as", "deaf").code == 0
    opened = AppTest.from_file(APP, default_timeout=120)
    opened.query_params.update({"dataset": "skills", "episode": "11000_0", "agent": "deaf"})
    return opened.run()


def test_the_headline_says_whose_request_was_met_and_a_button_opens_the_twin(app):
    assert "having done as told in its first move" in " ".join(it.value for it in app.markdown)
    assert "Turn right" in app.button(key="to_twin").help
    app.button(key="to_twin").click().run()
    assert app.session_state["selection"].episode == "11001_0"
    assert "having done what the twin instruction asks" in " ".join(it.value for it in app.markdown)
    assert "generated" in " ".join(it.value for it in app.sidebar.caption)


def test_the_other_pages_open(app):
    for page in ("episodes", "panorama", "results", "compare", "landmarks"):
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, page


def test_two_agents_are_compared_though_no_distance_is_measured(app):
    app.session_state["selection"] = app.session_state["selection"].changed(a="deaf", b="deaf")
    app.switch_page("pages/compare.py").run()
    assert not app.exception and "All episodes" in " ".join(it.value for it in app.markdown)
