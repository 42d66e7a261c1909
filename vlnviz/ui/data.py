"""The parts of the Data page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from vlnviz.datasets.folder import DataFolder
from vlnviz.session.inventory import Finding
from vlnviz.ui.explorer import look_again
from vlnviz.ui.notices import advice, plain

_MARKS = {True: ":green[:material/check_circle:]&nbsp;", False: ":gray[:material/circle:]&nbsp;"}


def folder_line(folder: DataFolder) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        demo = (
            f"You are looking at {folder.stand_in}. For real data, run `vlnviz fetch NAME --data DIR` for "
            "connectivity, r2r, reverie and captions, then start with `vlnviz --data DIR`."
        )
        st.markdown(advice(demo if folder.stand_in else f"Data folder: {folder.root}"), width="stretch")
        st.button("Look again", icon=":material/refresh:", on_click=look_again, help="After adding files.")


def findings_table(findings: Sequence[Finding], name: str, about: str) -> None:
    rows = [
        {
            name: _MARKS[bool(it.found)] + plain(it.name).replace(" ", "\N{NO-BREAK SPACE}"),
            "Found, or how to get it": advice(it.found or it.advice),
            about: advice(it.unlocks),
        }
        for it in sorted(findings, key=lambda it: not it.found)
    ]
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True)
