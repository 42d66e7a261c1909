import pytest

from benchmarks.browser import browsing, find_chromium
from vlnviz.figures.svg import markup


@pytest.fixture
def pictures_of(monkeypatch):
    """What these modules last drew under each key, which AppTest cannot see."""

    def record(*modules, keep=markup):
        drawn = {}
        for module in modules:
            monkeypatch.setattr(
                module, "picture", lambda figure, key, *_, **__: drawn.update({key: keep(figure)})
            )
        return drawn

    return record


@pytest.fixture
def page():
    if not find_chromium():
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import expect

    expect.set_options(timeout=90_000)
    with browsing() as opened:
        strays = []
        opened.on("pageerror", strays.append)
        local = ("http://127.0.0.1", "data:", "blob:", "file:")
        opened.on("request", lambda request: request.url.startswith(local) or strays.append(request.url))
        yield opened
        assert strays == []
