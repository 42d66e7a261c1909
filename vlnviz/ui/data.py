"""The parts of the Data page."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from vlnviz.ablations.registry import SETTINGS
from vlnviz.datasets.folder import DataFolder
from vlnviz.session.inventory import Finding
from vlnviz.session.offers import found_splits
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path
from vlnviz.studies.imported import MAX_NAME, import_results, imported_runs
from vlnviz.ui.explorer import look_again
from vlnviz.ui.notices import advice, plain, shown_errors
from vlnviz.ui.selection import selection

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


def _import(folder: DataFolder, file: Path, name: str, setting: str, seed: int) -> None:
    chosen = selection()
    run = import_results(folder, file, chosen.dataset, chosen.split, name, setting, seed)
    st.session_state["imported"] = f"Stored {run.about.label}. Choose it as the agent, or see it in Results."


def _import_upload(folder: DataFolder, upload: UploadedFile, name: str, setting: str, seed: int) -> None:
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "".join(c if c.isalnum() or c in "._-" else "_" for c in upload.name[-80:]))
        with atomic_path(file) as written:
            written.write_bytes(upload.getvalue())
        try:
            _import(folder, file, name, setting, seed)
        except InputError as error:
            raise InputError(str(error).replace(str(file), upload.name)) from error


def import_form(folder: DataFolder) -> None:
    if "selection" not in st.session_state or not found_splits(folder):
        st.info("Result files are checked against a dataset. Get one first.")
        return
    st.markdown(
        "Run your own agent on the files that `vlnviz ablate` and `vlnviz features` write, and drop each "
        f"result file here. It must cover **{plain(selection().split)}**, the split in the sidebar."
    )
    at_hand = folder.matches("results", r"(.+\.jsonl?)")
    with st.form("import"):
        upload = st.file_uploader(
            "Result file", ["json", "jsonl", "gz"], help="As R2R, EnvDrop, HAMT, DUET or RxR write it."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            listed = st.selectbox("Or one in the data folder", list(at_hand), index=None) if at_hand else None
            name = st.text_input("Your agent's name", "my-agent", max_chars=MAX_NAME)
            setting = st.selectbox("Setting", list(SETTINGS))
            seed = st.number_input("Its seed", 0, 10**9, width=120)
            submitted = st.form_submit_button("Score and store", type="primary")
    if submitted:
        with shown_errors():
            if upload:
                _import_upload(folder, upload, name, setting, seed)
            elif listed:
                _import(folder, at_hand[listed], name, setting, seed)
            else:
                raise InputError("Choose a result file first.")
            st.rerun()  # the sidebar lists the agent too
    if message := st.session_state.pop("imported", ""):
        st.success(plain(message))


def imported_list() -> None:
    for run in imported_runs():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"{run.about.label}, from {run.about.result_file}"), width="stretch")
            forget = partial(run.file.unlink, missing_ok=True)
            st.button(
                "Forget", key=f"forget.{run.about.key}", on_click=forget, help="Your own file is not touched."
            )
