"""Links made with a release open the same view."""

from urllib.parse import parse_qsl

import pytest

from tests.release.pages import complaints, link_of, shown
from tests.release.stored import FIRST, NEWEST, RELEASES

EPISODE = "dataset=r2r&split=val_unseen&episode=3_0&agent=recbert-mini"
LINKS = [
    (
        FIRST,
        "walkthrough",
        f"{EPISODE}&versus=hamt-mini&words=mask-direction&vision=flip&rate=0.5&seed=2&style=literal"
        "&text=Walk+past+the+sofa+and+turn+left.&masked=0,3&objects=7&step=2&layer=1&head=2&cause=words",
    ),
    (FIRST, "panorama", f"{EPISODE}&vision=mask-foreground&step=2&outlined=1"),
    (
        FIRST,
        "episodes",
        f"{EPISODE}&words=mask-object&search=table&house=house3&outcome=fails+in+both&sort=-house&zoom=1",
    ),
    (FIRST, "landmarks", f"{EPISODE}&tool=verify"),
    (
        FIRST,
        "results",
        f"{EPISODE}&table=table-6&measured={FIRST.recorded('stored')['fingerprint'][:8]}&metric=spl"
        "&columns=path_length&sliced=envdrop-mini&cluster=house&published=0",
    ),
    (FIRST, "present", f"{EPISODE}&came_from=episodes"),
    (FIRST, "data", EPISODE),
    (
        NEWEST,
        "results",
        f"{EPISODE}&table=custom&agents=envdrop-mini|set&settings=mask-direction|control-direction&seeds=1"
        "&cell=envdrop-mini/mask-direction&listed=won",
    ),
    (
        NEWEST,
        "compare",
        f"{EPISODE}&a=set&b=envdrop-mini&a_under=mask-object&b_under=mask-direction&by=turns&part=all&side=b",
    ),
]


def test_the_links_use_every_released_parameter():
    released = {name for release in RELEASES for name in release.recorded("parameters")}
    assert {name for *_, link in LINKS for name, _ in parse_qsl(link)} == released


@pytest.mark.parametrize(("release", "page", "link"), LINKS, ids=[page for _, page, _ in LINKS])
def test_a_released_link_opens_without_complaint_and_loses_nothing(released, monkeypatch, page, link):
    """The explorer rewrites the address from its selection, so a parameter that it ignored would vanish."""
    monkeypatch.setenv("VLNVIZ_DATA", str(released / "data"))
    parameters = dict(parse_qsl(link))
    app = shown(page, **parameters)
    assert complaints(app) == []
    assert parameters.items() <= link_of(app).items()
