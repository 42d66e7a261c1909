"""The data folder and the runner that every session shares, and this session's view of them."""

import streamlit as st

from vlnviz.ablations.registry import loaded_targets, open_targets
from vlnviz.datasets.folder import DataFolder
from vlnviz.demo.folder import open_demo
from vlnviz.navigation.runner import Runner
from vlnviz.session.explorer import Explorer
from vlnviz.studies.on_request import ProgramOnRequest
from vlnviz.ui.selection import selection
from vlnviz.ui.server import Launch, current_launch


@st.cache_resource(show_spinner="Opening the data…")
def _open_folder(data: str | None) -> DataFolder:
    return DataFolder(data) if data else open_demo()


@st.cache_resource(show_spinner=False)
def _open_runner(data: str | None, tagger: str, device: str) -> Runner:
    return Runner(_open_folder(data), tagger=tagger, device=device)


@st.cache_resource(show_spinner="Opening your program…", hash_funcs={Launch: repr})
def _open_program(launch: Launch) -> ProgramOnRequest | None:
    runner = _open_runner(launch.data, launch.tagger, launch.device)
    return launch.program.open(runner) if launch.program else None


def current_program() -> ProgramOnRequest | None:
    launch = current_launch()
    return _open_program(launch) if launch.program else None


def current_folder() -> DataFolder:
    return _open_folder(current_launch().data)


def current_runner(demo: bool = False) -> Runner:
    launch = current_launch()
    return _open_runner(
        None if demo else launch.data, launch.tagger, st.session_state.get("device", launch.device)
    )


def look_again() -> None:
    """Forgets what was read from the data folder."""
    _open_folder.clear()
    _open_runner.clear()
    _open_program.clear()


def follow_edits(with_data: bool) -> None:
    """Loads again the user's settings whose modules were edited and, on request, changed data files."""
    open_targets(loaded_targets())
    if with_data and current_folder().has_changed():
        look_again()


def explorer() -> Explorer:
    return Explorer(current_runner(), selection(), current_launch().agents, current_program())
