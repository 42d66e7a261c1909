"""Choosing the two sides, dropping result files, and running what is not stored."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from vlnviz.datasets.outcomes import file_label
from vlnviz.session.compare_choice import CompareChoice, Member
from vlnviz.session.explorer import Explorer
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs.importing import MAX_NAME, AlreadyStored, NameInUse
from vlnviz.studies.scoring import score_files
from vlnviz.text.wording import listing
from vlnviz.ui.costs import is_paid_for
from vlnviz.ui.imports import in_page_terms, score_upload
from vlnviz.ui.notices import advice, plain, shown_errors
from vlnviz.ui.selection import select, selection
from vlnviz.ui.waiting import waiting

_CHECKED = "compare.checked"  # a reload forgets it, so users' agents are then checked again


def compare_choice(view: Explorer) -> CompareChoice:
    choice = CompareChoice(view, st.session_state.get(_CHECKED, frozenset()))
    # A setting that a click on this page has made impossible lapses in silence. Only a link is told.
    absent = choice.absent()
    told = [] if st.session_state.pop("compare.clicked", False) else absent
    for problem in told[:3]:
        st.warning(advice(problem))
    if absent:
        select(**choice.spelt_out())
    if dropped := st.session_state.pop("compare.dropped", None):
        show, message = dropped
        show(advice(message))
    return choice


def side_controls(choice: CompareChoice) -> None:
    def choose(field: str) -> None:
        value = st.session_state[f"compare.{field}"]
        st.session_state["compare.clicked"] = True
        select(**{field: ",".join(value) if isinstance(value, list) else value})

    for side, pick in zip("ab", choice.picks, strict=True):
        key, under = f"compare.{side}", f"compare.{side}_under"
        shared = {"key": key, "on_change": choose, "args": (side,)}
        if len(pick.agents) > 1 or st.session_state.get("compare.several"):
            st.session_state[key] = list(pick.agents)
            st.multiselect(side.upper(), choice.agents, width=220, **shared)  # type: ignore[call-overload]
        else:
            st.session_state[key] = pick.agents[0]
            st.selectbox(side.upper(), choice.agents, width=185, **shared)  # type: ignore[call-overload]
        st.session_state[under] = pick.condition.label
        options = choice.conditions(pick.agents)
        st.selectbox("under", options, width=175, key=under, on_change=choose, args=(f"{side}_under",))


def _keep(view: Explorer, upload: UploadedFile) -> tuple[str, Sequence[str]]:
    """Stores a file as an agent named after it, and gives that name with the notes on the file.

    It replaces nothing: a name that is taken gets a number.
    """
    stem = re.sub(r"[^\w.-]", "_", file_label(Path(upload.name)))[: MAX_NAME - 8] or "dropped"
    dataset, split = view.chosen.dataset, view.chosen.split
    scored = [
        score_upload(lambda file: score_files(view.folder, [file], dataset, split, partial=True)[0], upload)
    ]
    if not (data := scored[0].about.data).is_within(view.data):
        raise InputError(f"{upload.name}: holds {data.label}, not {view.data.label}. Choose its split first.")
    for name in (f"{stem}-{number}" if number > 1 else stem for number in count(1)):
        try:
            view.store.add(scored, name)
            break
        except (AlreadyStored, NameInUse):
            continue
    return name, scored[0].file_notes


def drop_menu(view: Explorer) -> None:
    state = st.session_state
    drops = state.setdefault("compare.drops", 0)  # new keys close the menu and empty its box
    key = f"compare.files.{drops}"

    def take() -> None:
        state["compare.drops"] += 1
        try:
            if len(state[key]) > 2:
                raise InputError("Drop one file or two. `vlnviz compare` takes several seeds of each side.")
            kept = dict(_keep(view, upload) for upload in state[key])
        except InputError as error:
            state["compare.dropped"] = st.error, in_page_terms(error)
        else:
            sides = "b" if len(kept) == 1 and selection().a else "ab"
            for side, name in zip(sides, kept, strict=False):
                select(**{side: name, f"{side}_under": ""})
            notes = [note for its in kept.values() for note in its]
            stored = f"Stored as {listing(kept)}. The Data page can forget it."
            state["compare.dropped"] = st.info if notes else st.toast, " ".join([stored, *notes])

    with st.popover("", icon=":material/upload:", help="Drop result files", key=f"compare.drop.{drops}"):
        label = f"Result files: one becomes {'B' if view.chosen.a else 'A'}, and two become A and B"
        st.file_uploader(label, ["json", "jsonl", "gz"], accept_multiple_files=True, key=key, on_change=take)


def run_button(choice: CompareChoice, wanted: Sequence[Member], label: str = "Run {} here") -> None:
    """Checks or runs agents as a study would, and stores their runs."""
    names = listing(dict.fromkeys(agent for agent, _ in wanted))
    job = f"Running {names} on {choice.view.data.label}…"
    clicked = st.button(plain(label.format(names)), key=f"compare.run.{wanted}", icon=":material/play_arrow:")
    if clicked or is_paid_for(job):
        with shown_errors():
            with waiting(job):
                st.session_state[_CHECKED] = choice.make_current(wanted).checked
            st.rerun()


def has_runs(choice: CompareChoice) -> bool:
    """Whether both sides have current runs. If not, this says why, and offers to make them."""
    missing = [member for member, runs in choice.runs.items() if not runs]
    for problem in choice.view.store.warnings[:3]:
        st.warning(advice(problem))
    if missing:
        st.info(plain(" ".join(choice.why_missing(*member) for member in missing)))
        if all(agent in choice.runnable for agent, _ in missing):
            run_button(choice, missing)
    return not missing


def check_button(choice: CompareChoice) -> None:
    """Offers to run users' agents again, which may have changed unseen since the last click."""
    if doubted := [member for member in choice.members if choice.needs_check(member[0])]:
        run_button(choice, doubted, "Check again")
