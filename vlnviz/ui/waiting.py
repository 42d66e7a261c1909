"""A progress bar for whatever runs an agent."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import streamlit as st

from vlnviz.navigation import progress
from vlnviz.ui.notices import plain

_QUIET_SECONDS = 0.3  # a shorter wait shows nothing, and a bar is redrawn no more often


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """The spinner turns even while one step takes long, as when a house is rendered."""
    drawn, most = time.monotonic(), 0.0

    def draw(share: float) -> None:
        nonlocal drawn, most
        most = max(most, share)  # a walk's length is a guess, and the bar must not run backwards
        if time.monotonic() - drawn >= _QUIET_SECONDS:
            bar.progress(most)
            drawn = time.monotonic()

    with st.spinner(plain(text)), ExitStack() as afterwards, progress.watched(draw):
        bar = st.empty()
        afterwards.callback(bar.empty)
        yield
