"""Starts, watches and cancels a study or a diagnosis. It has its own process, so no page waits for it."""

from collections.abc import Sequence

import streamlit as st

from vlnviz.diagnosis.request import DiagnosisRequest
from vlnviz.session.diagnosis_choice import run_diagnosis
from vlnviz.session.explorer import Explorer
from vlnviz.session.table_choice import TableChoice, mark
from vlnviz.studies.background import StudyProcess
from vlnviz.studies.request import MAX_SEEDS, Request
from vlnviz.studies.tables.counts import COUNT_TABLES
from vlnviz.studies.tables.layouts import PRESETS
from vlnviz.ui.menus import lazy_menu
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.selection import select, selection


@st.cache_resource(show_spinner=False)
def _studies() -> list[StudyProcess]:
    """The server's latest study, which outlives a reload of the page."""
    return []


def is_busy() -> bool:
    return any(study.is_running for study in _studies())


def _show(request: Request, measured: str = "") -> None:
    """Selects the table that a study fills."""
    tables = [layout.name for layout in request.layouts()]
    if selection().table not in tables:
        select(table=next((name for name in tables if name not in COUNT_TABLES), tables[0]))
    select(seeds=request.seeds, measured=measured, columns="agent", sliced="")


def start(view: Explorer, request: Request | DiagnosisRequest, most_calls: int = 0) -> None:
    if is_busy():
        return
    if isinstance(request, DiagnosisRequest):
        _studies()[:] = [StudyProcess(view.runner, request, most_calls, run_diagnosis)]
    else:
        _studies()[:] = [StudyProcess(view.runner, request, most_calls)]
        _show(request)


def _start(view: Explorer, keys: Sequence[str]) -> None:
    """The form is read here, since a value that was typed just before the click comes with it."""
    preset, agents, seeds = (st.session_state[key] for key in keys)
    st.session_state["study.starts"] += 1
    request = Request(
        presets=(preset,),
        agents=tuple(view.agents[name].source for name in agents),
        datasets=(view.chosen.dataset,),
        split=view.chosen.split,
        seeds=seeds,
    )
    start(view, request)


def study_form(view: Explorer, table: str) -> None:
    """It starts from the page's table, agent and seeds whenever it opens."""
    key = f"study.form.{st.session_state.setdefault('study.starts', 0)}"  # a new key closes it
    form = lazy_menu("Run a study", key, disabled=is_busy())
    if not form.open:
        return
    names, chosen = list(PRESETS), view.chosen
    runnable = [name for name in view.agent_names if view.is_live(name)]
    keys = [f"study.preset.{table}", f"study.agents.{chosen.agent}", f"study.seeds.{chosen.seeds}"]
    with form:
        st.selectbox("Preset", names, names.index(table if table in names else "table-6"), key=keys[0])
        own = [chosen.agent] if chosen.agent in runnable else []
        st.multiselect("Agents", runnable, own, placeholder="All that can run", key=keys[1])
        st.number_input("Seeds", 1, MAX_SEEDS, min(chosen.seeds or Request().seeds, MAX_SEEDS), key=keys[2])
        st.caption(plain(f"On {view.data.label}. Stored runs that are still current are reused."))
        st.button("Start", type="primary", on_click=_start, args=(view, keys), disabled=is_busy())


def ended(kind: type) -> StudyProcess | None:
    """Shows the progress of what is running. Once that has ended, returns it if its request is of a kind."""
    for study in _studies():
        if study.is_running:
            _watch(study)
        elif isinstance(study.request, kind):
            return study
    return None


def say_how_it_ended(view: Explorer, study: StudyProcess, lines: Sequence[str]) -> None:
    """`lines` are for one that finished. One that waits for its price to be accepted gets a button."""
    status = study.status
    if status.error or study.cancelled:
        lines = [status.error or "Cancelled. Finished runs are kept: start it again to go on."]
    (st.error if status.error and not status.price else st.info)("  \n".join(map(advice, lines)))
    if status.price:
        paying = (view, study.request, status.price)
        st.button(f"Make up to {status.price:,} calls", type="primary", on_click=start, args=paying)


def dismiss_button() -> None:
    st.button("Dismiss", on_click=_studies().clear)


def study_status(view: Explorer, choice: TableChoice) -> None:
    if study := ended(Request):
        status, request = study.status, study.request
        name = next(iter(request.presets), "your settings")
        seeds = f"{request.seeds} seeds" if request.seeds > 1 else "1 seed"
        lines = [
            f"The study of {name} with {seeds} is finished: {status.total} runs.",
            *status.remarks,
        ]
        measured = mark(status.data) if status.data else ""
        is_shown = (
            choice.layout.name in [it.name for it in request.layouts()]
            and choice.chosen.seeds == request.seeds
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            say_how_it_ended(view, study, lines)
            is_elsewhere = not is_shown or (measured in choice.splits and mark(choice.data) != measured)
            if is_elsewhere and not status.price:
                st.button("Show its table", on_click=_show, args=(request, measured))
            dismiss_button()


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
