"""Saving the view that is on screen, from any page."""

import streamlit as st
from msgspec.structs import replace

from vlnviz.export.stops import PAGE_SLIDES
from vlnviz.export.tours import describe
from vlnviz.session.explorer import Explorer
from vlnviz.session.saved_views import MAX_NAME, NameTakenError, SavedView, save_view
from vlnviz.session.selection import Selection
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import plain, shown_errors
from vlnviz.ui.selection import select

_USUAL_PAGE = Selection().came_from


def last_view(view: Explorer) -> SavedView:
    """The selection, on the last page that the user saw it on."""
    page = st.session_state.get("last_page", view.chosen.came_from)
    page = page if page in PAGE_SLIDES else _USUAL_PAGE
    query = replace(PAGE_SLIDES[page].settled(view.on_page(page)), came_from=_USUAL_PAGE).query
    return SavedView("", query, bool(view.folder.stand_in), page)


def save_form(view: Explorer) -> None:
    unnamed = last_view(view)
    st.caption(plain(describe(unnamed)))
    with st.form("save_view", border=False), shown_errors():
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            name = st.text_input(
                "Name",
                key="view_name",
                max_chars=MAX_NAME,
                placeholder="A name, which titles the slides",
                label_visibility="collapsed",
                persist_state="session",
            )
            saving = st.form_submit_button("Save")
        named = replace(unnamed, name=name.strip())
        replacing = st.session_state.get(key := f"replace.{hash(named)}", False)
        if saving or replacing:
            try:
                save_view(named, replacing)
                st.success(plain(f"“{named.name}” is in your tour, on the Present page."))
            except NameTakenError as error:
                st.warning(plain(f"{error} Choose another name, or replace it."))
                st.form_submit_button("Replace it", key=key)


def remember_page(view: Explorer, page: str) -> None:
    """Notes the last page that has slides. It changes the selection, so it comes before the page is drawn."""
    if page in PAGE_SLIDES:
        st.session_state["last_page"] = page
        select(came_from=_USUAL_PAGE)
    else:
        select(came_from=last_view(view).page)  # so that a reload offers the same view


def save_control(view: Explorer, page: str) -> None:
    """On each page that has slides."""
    if page not in PAGE_SLIDES:
        return
    menu = lazy_menu("Save this view", "save_menu", type="tertiary")
    if menu.open:
        with menu, st.container(width=420):
            save_form(view)
