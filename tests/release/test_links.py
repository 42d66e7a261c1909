"""Links made with the release open the same view."""

from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from tests.release.stored import FIRST

APP = Path(__file__).parents[2] / "app.py"
EPISODE = "dataset=r2r&split=val_unseen&episode=3_0&agent=recbert-mini"
LINKS = {
    "walkthrough": f"{EPISODE}&versus=hamt-mini&words=mask-direction&vision=flip&rate=0.5&seed=2"
    "&style=literal&text=Walk+past+the+sofa+and+turn+left.&masked=0,3&objects=7&step=2&layer=1&head=2"
    "&cause=words",
    "panorama": f"{EPISODE}&vision=mask-foreground&step=2",
    "episodes": f"{EPISODE}&words=mask-object",
    "landmarks": f"{EPISODE}&tool=verify",
    "results": f"{EPISODE}&table=table-6&measured={FIRST.recorded('stored')['fingerprint'][:8]}&metric=spl"
    "&columns=path_length&sliced=envdrop-mini&cluster=house&published=0",
    "present": EPISODE,
    "data": EPISODE,
}


def test_the_links_use_every_released_parameter():
    assert {name for link in LINKS.values() for name, _ in parse_qsl(link)} == set(
        FIRST.recorded("parameters")
    )


@pytest.mark.parametrize("page", LINKS)
def test_a_released_link_opens_without_complaint_and_loses_nothing(released, monkeypatch, page):
    """The explorer rewrites the address from its selection, so a parameter that it ignored would vanish."""
    monkeypatch.setenv("VLNVIZ_DATA", str(released / "data"))
    app, parameters = AppTest.from_file(APP, default_timeout=120), dict(parse_qsl(LINKS[page]))
    app.query_params.update(parameters)
    if page != "walkthrough":
        app.run().switch_page(f"pages/{page}.py")
    app.run()
    assert [it.value for it in (*app.exception, *app.error, *app.warning)] == []
    kept = {name: "".join(value) for name, value in app.query_params.items()}
    assert parameters.items() <= kept.items()
