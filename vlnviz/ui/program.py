"""The button that runs the explorer's --command. A press is the only thing that starts it."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from vlnviz.session.explorer import Explorer
from vlnviz.storage.errors import InputError
from vlnviz.studies.on_request import NotRunYet
from vlnviz.ui.browser import answer_clicks
from vlnviz.ui.notices import advice, plain

_PRESSED = "program_pressed"


def _press() -> None:
    answer_clicks()  # so that it gets every mask that is on screen
    st.session_state[_PRESSED] = True


def _run_if_pressed(view: Explorer) -> None:
    if not (st.session_state.pop(_PRESSED, False) and view.program):
        return
    doing = st.empty()

    def say(text: str) -> None:
        doing.caption(plain(text))

    try:
        with st.spinner(plain(f"Running {view.program.name}…"), show_time=True):
            view.run_program(say)
    except InputError as error:
        cause, _, log = str(error).partition("\n")
        st.error(advice(cause), icon=":material/error:")
        if log:
            st.code(log, language=None, wrap_lines=True)
    doing.empty()


@contextmanager
def offered(view: Explorer) -> Iterator[None]:
    """Runs the program if its button was pressed, and shows that button if the block lacks a run."""
    _run_if_pressed(view)
    try:
        yield
    except NotRunYet as lack:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(plain(str(lack)), icon=":material/terminal:")
            hint = "Starts your command on this episode: as it is given, and then with your edits."
            st.button("Run it", key="run_program", type="primary", help=hint, on_click=_press)


def again_control(view: Explorer) -> None:
    if view.shows_program:
        hint = "Runs your command on this episode again, as after you have edited its code."
        st.button("", icon=":material/terminal:", key="run_program_again", help=hint, on_click=_press)
