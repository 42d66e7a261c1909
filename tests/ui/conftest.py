import pytest

from benchmarks.browser import browsing, find_chromium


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
