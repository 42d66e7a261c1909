"""Opens the explorer's pages, as a command line starts them and a link names them."""

from pathlib import Path
from unittest.mock import patch

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

APP = Path(__file__).parents[2] / "app.py"


def start_explorer(cli, *options):
    """Runs `vlnviz` up to where its server would start. Gives the server's flags."""
    with (
        patch.object(PagesManager, "uses_pages_directory", PagesManager.uses_pages_directory),
        patch("streamlit.web.cli.main") as serve,
    ):
        done = cli(*options)
    assert done.code == 0, done.err
    return set(serve.call_args.args[0])


class _LaunchedPages(PagesManager):
    """Takes AppTest's reset of `uses_pages_directory`, so that the value which `vlnviz` sets stays."""


def shown(page, **parameters):
    """Goes straight to a page, as a link does, without drawing the default page first."""
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(parameters)
    with (
        patch.object(PagesManager, "uses_pages_directory", False),
        patch("streamlit.testing.v1.app_test.PagesManager", _LaunchedPages),
    ):
        assert not app.switch_page(f"pages/{page}.py").run().exception
    return app


def complaints(app):
    return [it.value for it in (*app.exception, *app.error, *app.warning)]


def link_of(app):
    return {name: "".join(value) for name, value in app.query_params.items()}


def text_of(app):
    return " ".join(it.value for it in app.markdown).replace("\\", "").replace("\u2060", "")
