"""The parts of the Present page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.export.player import player_asset, player_markup, player_page
from vlnviz.export.tours import tour_stop
from vlnviz.session import saved_views
from vlnviz.session.explorer import Explorer
from vlnviz.session.saved_views import MAX_NAME, SavedView
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError
from vlnviz.ui.explorer import current_lab
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import asset
from vlnviz.ui.selection import store
from vlnviz.ui.server import current_launch


@st.cache_resource(show_spinner=False, scope="session")
def _presenter() -> Any:
    script = player_asset("js") + asset("presenter.js")
    return st.components.v2.component(
        "vlnviz_presenter", html='<div class="root"></div>', css=player_asset("css"), js=script
    )


def current_view(view: Explorer, name: str = "") -> SavedView:
    return SavedView(name, view.chosen.query, bool(view.folder.stand_in))


def _work_ahead(tour: Sequence[SavedView]) -> list[list[Element]]:
    stops, progress = [], st.progress(0.0)
    for done, saved in enumerate(tour):
        progress.progress(done / len(tour), f"Working out stop {done + 1} of {len(tour)}…")
        stops.append(tour_stop(saved, current_lab(saved.demo), current_launch().agents))
    progress.empty()
    return stops


def present_button(tour: Sequence[SavedView], key: str) -> None:
    """Works the whole tour out first, so that nothing runs, and nothing can fail, on stage."""
    if st.button("Present", icon=":material/slideshow:", type="primary", key=key, disabled=not tour):
        stops = _work_ahead(tour)
        links = " ".join(saved.link for saved in tour)
        st.session_state["presenting"] = player_markup(stops, can_leave=True)
        st.session_state["presented"] = (key, player_page(stops, links))
    last, page = st.session_state.get("presented", ("", b""))
    if last == key:
        st.download_button(
            "Save it as one HTML file", page, "tour.html", icon=":material/download:", on_click="ignore"
        )


def stage() -> None:
    if slides := st.session_state.get("presenting"):
        _presenter()(
            key="presenter", data=slides, on_left_change=lambda: st.session_state.pop("presenting", None)
        )


def _attempt(change: Callable[[], None]) -> None:
    try:
        change()
    except InputError as error:
        st.toast(plain(str(error)), icon=":material/error:")


def save_form(view: Explorer) -> None:
    def save() -> None:
        saved_views.save_view(current_view(view, st.session_state["view_name"].strip()))

    with (
        st.form("save_view", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            "Name for the sidebar's view",
            key="view_name",
            max_chars=MAX_NAME,
            placeholder="It titles the slides",
        )
        st.form_submit_button("Save", on_click=_attempt, args=[save])


def tour_editor(view: Explorer, tour: Sequence[SavedView]) -> None:
    if not tour:
        st.caption("No view is saved yet. Find one on the Walkthrough page, and name it here.")
    for at, saved in enumerate(tour):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(plain(f"{at + 1}. {saved.name}"), width="stretch")
            other_data = saved.demo != bool(view.folder.stand_in)
            hint = "It was saved on other data than the explorer has open." if other_data else None
            if st.button("Open", key=f"open{at}", disabled=other_data, help=hint):
                store(chosen := parse_link(saved.link))
                st.switch_page("pages/walkthrough.py", query_params=chosen.parameters())
            for icon, name, change in (
                ("arrow_upward", "Earlier", partial(saved_views.move_view, saved, -1)),
                ("arrow_downward", "Later", partial(saved_views.move_view, saved, 1)),
                ("delete", "Remove", partial(saved_views.remove_view, saved)),
            ):
                st.button(
                    "",
                    icon=f":material/{icon}:",
                    key=f"{name}{at}",
                    help=name,
                    on_click=_attempt,
                    args=[change],
                )
