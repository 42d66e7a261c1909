"""Buttons on which a double click counts once.

After the first click another thing may lie under the pointer: the next view's bin, or the next episode's
approval. Keys cannot tell that second click from a meant one, but the browser can.
"""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from vlnviz.ui.browser import asset

_HIDDEN = '[class*="st-key-once_"] > :first-child { display: none; }'


def single_clicks(key: str, **layout: Any) -> DeltaGenerator:
    """A container for such buttons."""
    st.html(f"<style>{_HIDDEN}</style>")
    container = st.container(key=f"once_{key}", **layout)
    container.html(f"<script>{asset('once.js')}</script>", unsafe_allow_javascript=True)
    return container
