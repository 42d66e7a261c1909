"""The parts of the Present page."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from vlnviz.export.player import export_asset, player_markup
from vlnviz.export.tours import Tour, check_data, describe, work_out
from vlnviz.session import saved_views
from vlnviz.session.explorer import Explorer
from vlnviz.session.saved_views import SavedView
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError
from vlnviz.ui.browser import asset
from vlnviz.ui.explorer import current_runner
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import advice, plain, toast_error
from vlnviz.ui.once import single_clicks
from vlnviz.ui.selection import store
from vlnviz.ui.server import current_launch
from vlnviz.ui.waiting import waiting


@st.cache_resource(show_spinner=False, scope="session")
def _presenter() -> Any:
    script = export_asset("player.js") + asset("presenter.js")
    return st.components.v2.component("vlnviz_presenter", js=script)


def _worked_out(views: Sequence[SavedView]) -> Tour:
    with waiting("Drawing the slides…"):
        tour = work_out(views, current_runner(), partial(current_runner, demo=True), current_launch().agents)
    for message in tour.left_out:
        st.warning(advice(message))
    return tour


def tour_controls(views: Sequence[SavedView], name: str) -> None:
    """Both draw `views` when asked. Nothing is kept, so nothing can be out of date."""
    with single_clicks(name, horizontal=True, gap="xsmall"):
        presenting = st.button(
            "Present", icon=":material/slideshow:", type="primary", key=f"present_{name}", disabled=not views
        )
        menu = lazy_menu("Save as HTML", f"html_{name}", icon=":material/download:", disabled=not views)
    if menu.open:
        with menu:
            if (tour := _worked_out(views)).stops:
                st.caption("One file that works offline, with the same keys.")
                st.download_button("Download", tour.page(), f"{name}.html", type="primary", on_click="ignore")
    if presenting and (tour := _worked_out(views)).stops:
        slides = player_markup(tour.stops, can_leave=True, left_out=len(tour.left_out))
        styled = f"<style>{export_asset('player.css')}</style>{slides}"
        _presenter()(data={"id": uuid.uuid4().hex, "markup": styled})


def _change_button(
    label: str, icon: str, change: Callable[[SavedView], None], saved: SavedView, **look: Any
) -> None:
    def attempt() -> None:
        try:
            change(saved)
        except InputError as error:
            toast_error(error)

    st.button(label, icon=f":material/{icon}:", key=f"{icon}.{hash(saved)}", on_click=attempt, **look)


def _about(saved: SavedView, view: Explorer) -> tuple[str, bool]:
    """A line on the view, and whether it opens on the explorer's data."""
    try:
        check_data(saved, view.runner)
        if saved.demo and not view.folder.stand_in:
            return plain(f"{describe(saved)}. It is of the demo, so it presents but does not open."), False
        return plain(describe(saved)), True
    except InputError as error:
        return advice(str(error)), False


def tour_editor(view: Explorer, views: Sequence[SavedView]) -> None:
    if not views:
        st.caption("No view is saved yet. Find one on any page, and click **Save this view** in the sidebar.")
    with single_clicks("views"):
        for at, saved in enumerate(views):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", border=True):
                about, opens = _about(saved, view)
                with st.container(gap=None):
                    st.markdown(plain(f"{at + 1}. {saved.name}"))
                    st.caption(about)
                if st.button("Open", key=f"open.{hash(saved)}", disabled=not opens):
                    store(chosen := parse_link(saved.link))
                    st.switch_page(f"pages/{saved.page}.py", query_params=chosen.parameters())
                earlier, later = (partial(saved_views.move_view, places=by) for by in (-1, 1))
                _change_button("", "arrow_upward", earlier, saved, help="Earlier", disabled=not at)
                _change_button("", "arrow_downward", later, saved, help="Later", disabled=saved is views[-1])
                _change_button("", "delete", saved_views.remove_view, saved, help="Remove")


def removed_list() -> None:
    """The latest shows at once, and the others on request."""

    def restore(saved: SavedView) -> None:
        label = plain(f"Restore “{saved.name}”")
        _change_button(label, "undo", saved_views.restore_view, saved, type="tertiary")

    if not (removed := saved_views.removed_views()):
        return
    with single_clicks("removed"):
        restore(removed[0])
        if removed[1:]:
            with st.expander("Removed or replaced earlier"):
                for saved in removed[1:]:
                    restore(saved)
