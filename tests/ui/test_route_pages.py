"""R4R, R2R-Back and NDH on every page."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.route_world import write_routes
from vlnviz.ui import walkthrough

APP = Path(__file__).parents[2] / "app.py"


@pytest.mark.parametrize(
    ("dataset", "words"), [("r4r", "mask-object"), ("r2r-back", "mask-direction"), ("ndh", "drop-answers")]
)
def test_every_page_opens_and_only_a_round_trip_has_a_midpoint(
    dataset, words, pictures_of, tiny_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(write_routes(tiny_data)))
    pictures, app = pictures_of(walkthrough), AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"dataset": dataset, "words": words, "agent": "prevalent-mini"})
    app.run()
    assert not app.exception and not app.error and not app.warning
    assert "trained on R2R alone" in " ".join(it.value for it in app.sidebar.caption)
    assert (">midpoint<" in pictures["map"]) == (dataset == "r2r-back")
    for page in ("episodes", "panorama", "landmarks", "results", "compare", "present", "data"):
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, page
        assert app.session_state["selection"].dataset == dataset
