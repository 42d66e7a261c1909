"""A progress bar for whatever runs an agent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from vlnviz.navigation import progress
from vlnviz.ui.costs import paying
from vlnviz.ui.notices import plain

_QUIET_SECONDS = 0.3  # a shorter wait shows nothing, and a bar is redrawn no more often


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """The spinner turns even while one step takes long, as when a house is rendered."""
    drawn, most, bar = time.monotonic(), 0.0, None

    def draw(share: float) -> None:
        nonlocal drawn, most, bar
        most = max(most, share)  # a walk's length is a guess, and the bar must not run backwards
        if time.monotonic() - drawn >= _QUIET_SECONDS:
            bar, drawn = (bar or st).progress(most), time.monotonic()

    try:
        with st.spinner(plain(text)), progress.watched(draw), paying(text):
            yield
    finally:
        if bar:
            bar.empty()
