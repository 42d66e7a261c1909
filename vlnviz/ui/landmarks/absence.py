"""The page's empty state."""

import streamlit as st

from vlnviz.session.pairs import Pairs
from vlnviz.ui.notices import advice


def explain_absence(pairs: Pairs) -> None:
    is_faulty = pairs.given and pairs.view.episode.id in pairs.given.faults
    (st.error if is_faulty else st.info)(advice(f"{pairs.why_absent()} You can make its pairs under Split."))
