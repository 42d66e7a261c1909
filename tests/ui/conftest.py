"""One Chromium, and one server for each kind of data, serve every browser test.

A test takes `page` and one of `tiny_server`, `demo_server` and `real_server`. Each has an `address`, and a
`home` that starts empty and is this process's VLNVIZ_HOME too. Tests leave the servers' data as it is.
"""

import re
import shutil
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import pytest

from benchmarks.browser import chromium, find_chromium, laptop_page, serving
from tests.landmark_world import write_fine_grained
from tests.tiny_world import write_tiny_folder
from vlnviz.figures.svg import markup
from vlnviz.ui import panorama, stage, streets, walkthrough
from vlnviz.ui.selection import selection


@pytest.fixture
def pictures_of(monkeypatch):
    """What these modules last drew under each key, at the present step, which AppTest cannot see."""

    def record(*modules, keep=markup):
        drawn = {}

        def draw(figure, key, *_, **__):
            drawn[key] = keep(figure)

        def draw_stage(shown):
            for panel in shown._panels:
                figure = panel.figure(selection().step - 1) if callable(panel.figure) else panel.figure
                if figure is not None:
                    draw(figure, panel.key)

        for module in modules:
            monkeypatch.setattr(module, "picture", draw, raising=False)
        if {walkthrough, panorama, streets}.intersection(modules):
            monkeypatch.setattr(stage.Stage, "send_present_step", draw_stage)
            monkeypatch.setattr(stage.Stage, "send_other_steps", lambda _: None)
        return drawn

    return record


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import expect

    expect.set_options(timeout=90_000)
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    opened, strays = laptop_page(browser), []
    opened.on("pageerror", strays.append)
    local = ("http://127.0.0.1", "data:", "blob:", "file:")
    opened.on("request", lambda request: request.url.startswith(local) or strays.append(request.url))
    yield opened
    opened.context.close()
    assert strays == []


@pytest.fixture(scope="session")
def _server_of(tmp_path_factory, private_folders):
    with ExitStack() as running:

        @cache
        def start(data):
            folder = tmp_path_factory.mktemp("server")
            arguments, home = ["--data", str(data)] if data else [], folder / "home"
            server = running.enter_context(serving(arguments, folder, {"VLNVIZ_HOME": str(home)}))
            return SimpleNamespace(address=server.address, log=server.log, home=home, data=data)

        yield start


@pytest.fixture(scope="session")
def _served_tiny_data(tmp_path_factory):
    data = write_tiny_folder(tmp_path_factory.mktemp("served"))
    write_fine_grained(data, "val_unseen")
    return data


def _lend(server, monkeypatch):
    shutil.rmtree(server.home, ignore_errors=True)
    monkeypatch.setenv("VLNVIZ_HOME", str(server.home))
    logged = len(server.log.read_text())
    yield server
    news = server.log.read_text()[logged:]
    assert not re.search("Traceback|Error|Warning|deprecat", news, re.IGNORECASE), news


@pytest.fixture
def tiny_server(browser, _server_of, _served_tiny_data, monkeypatch):
    yield from _lend(_server_of(_served_tiny_data), monkeypatch)


@pytest.fixture
def demo_server(browser, _server_of, monkeypatch):
    yield from _lend(_server_of(None), monkeypatch)


@pytest.fixture
def real_server(browser, _server_of, real_data, monkeypatch):
    yield from _lend(_server_of(real_data), monkeypatch)
