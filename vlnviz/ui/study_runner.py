"""Starts, watches and cancels a study. It has a process of its own, so the page never waits for it."""

import streamlit as st

from vlnviz.session.explorer import Explorer
from vlnviz.studies.background import StudyProcess
from vlnviz.studies.request import MAX_SEEDS, Request
from vlnviz.studies.tables.layouts import PRESETS
from vlnviz.ui.notices import advice, plain


@st.cache_resource(show_spinner=False)
def _studies() -> list[StudyProcess]:
    """The server's latest study, which outlives a reload of the page."""
    return []


def _is_busy() -> bool:
    return any(study.is_running for study in _studies())


def _start(view: Explorer) -> None:
    state = st.session_state
    state["study.form"] = False
    request = Request(
        presets=(state["study.preset"],),
        agents=tuple(view.offers[name].source for name in state["study.agents"]),
        datasets=(view.chosen.dataset,),
        split=view.chosen.split,
        seeds=state["study.seeds"],
    )
    if not _is_busy():
        _studies()[:] = [StudyProcess(view.lab, request)]


def study_form(view: Explorer, preset: str) -> None:
    names = list(PRESETS)
    runnable = [name for name in view.agent_names if name in view.offers]
    with st.popover("Run a study", disabled=_is_busy(), key="study.form", on_change="rerun"):
        st.selectbox(
            "Preset", names, names.index(preset if preset in names else "table-6"), key="study.preset"
        )
        own = [view.chosen.agent] if view.chosen.agent in runnable else []
        st.multiselect("Agents", runnable, own, placeholder="All that can run", key="study.agents")
        st.number_input("Seeds", 1, MAX_SEEDS, 5, key="study.seeds")
        st.caption("On the sidebar's dataset and split. Runs that are already stored are reused.")
        st.button("Start", type="primary", on_click=_start, args=(view,), disabled=_is_busy())


def study_status() -> None:
    for study in _studies():
        if study.is_running:
            _watch(study)
            continue
        status = study.status
        lines = [f"The study is finished: {status.total} runs.", *status.remarks]
        if status.error or study.cancelled:
            lines = [status.error or "Cancelled. Finished runs are kept: start it again to go on."]
        with st.container(horizontal=True, vertical_alignment="center"):
            (st.error if status.error else st.info)("  \n".join(map(advice, lines)))
            st.button("Dismiss", on_click=_studies().clear)


@st.fragment(run_every=1)
def _watch(study: StudyProcess) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        status = study.status
        count = f"{status.done} of {status.total} runs. " if status.total else ""
        st.progress(status.done / (status.total or 1), plain(count + status.doing))
        if st.button("Cancel"):
            study.cancel()
    if not study.is_running:
        st.rerun()
