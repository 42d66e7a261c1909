"""The explorer's navigation and its shared sidebar. Start it with `vlnviz` or `streamlit run app.py`."""

import streamlit as st

from vlnviz.session.opening import complete
from vlnviz.ui.browser import answer_clicks, apply_style, messenger
from vlnviz.ui.costs import take_receipt
from vlnviz.ui.explorer import current_program, current_runner, follow_edits
from vlnviz.ui.notices import advice, plain, shown_errors
from vlnviz.ui.saving import remember_page
from vlnviz.ui.selection import read_url, stamped_step, store, write_url
from vlnviz.ui.server import current_launch
from vlnviz.ui.sidebar import sidebar
from vlnviz.ui.waiting import waiting

st.set_page_config(page_title="vlnviz", page_icon="🧭", layout="wide", initial_sidebar_state=290)
apply_style()
page = st.navigation(
    {
        "": [
            st.Page("pages/episodes.py", title="Episodes", icon=":material/list:"),
            st.Page(
                "pages/walkthrough.py",
                title="Walkthrough",
                icon=":material/footprint:",
                default=True,
                url_path="start",
            ),
            st.Page("pages/diagnosis.py", title="Diagnosis", icon=":material/stethoscope:"),
            st.Page("pages/results.py", title="Results", icon=":material/table_chart:"),
            st.Page("pages/compare.py", title="Compare", icon=":material/compare_arrows:"),
            # The default page has no address but "/", so this one answers at /walkthrough.
            st.Page("pages/walkthrough.py", title="Walkthrough", visibility="hidden"),
        ],
        "More": [
            st.Page("pages/panorama.py", title="Panorama", icon=":material/panorama:"),
            st.Page("pages/landmarks.py", title="Landmarks", icon=":material/flag:"),
            st.Page("pages/present.py", title="Present", icon=":material/slideshow:"),
            st.Page("pages/data.py", title="Data", icon=":material/folder_open:"),
        ],
    },
    position="top",
)

has_selection = False
top = st.container(key="notices")
with top, shown_errors():
    answer_clicks()
    follow_edits(with_data=page.title in ("Diagnosis", "Results", "Compare"))
    wanted, unreadable = read_url()
    with waiting("Looking for an episode where the ablation changes the outcome…"):
        view, absent = complete(current_runner(), wanted, current_launch().agents, current_program())
    store(view.chosen)
    remember_page(view, page.title.lower())
    write_url()
    for problem in unreadable + absent:
        st.warning(advice(f"{problem} The explorer has chosen in its place."), icon=":material/link_off:")
    if page.title != "Walkthrough":  # which draws its picture first, and then the sidebar
        sidebar(view, page.title.lower())
    has_selection = True
if has_selection:
    messenger(stamped_step())

if has_selection or page.title == "Data":  # Data says what is missing, so it must open without a dataset
    with shown_errors():
        page.run()
if has_selection:
    write_url()  # the page may have corrected the selection
if receipt := take_receipt():
    top.caption(plain(receipt))
