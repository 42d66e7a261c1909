"""The Data page's form, which scores and stores a result file."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from vlnviz.ablations.registry import SETTINGS
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.repeats import REPEATS, RepeatsDiffer
from vlnviz.metrics.names import metric_label
from vlnviz.session.offers import found_splits
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path
from vlnviz.studies.provenance import Condition
from vlnviz.studies.runs.importing import MAX_NAME, AlreadyStored
from vlnviz.studies.scoring import Scored, score_files
from vlnviz.studies.store import Store
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.once import single_clicks
from vlnviz.ui.selection import selection

_OUTCOME, _UPLOADS, _LISTED = "data.outcome", "data.uploads", "data.listed"
_CONTROLS = {  # what does the work of a command's option
    r"\(`--sample`\)": "(tick “A sample”)",
    r"give `--repeats first` or `--repeats last`": "let the Data page keep the first or the last",
    r"Give --dataset (\S+)\.": r"Choose \1 as the sidebar's dataset.",
    r"Give --split (\S+)\.": r"Choose \1 as the sidebar's split.",
    r"Check --dataset and --data": "Check the sidebar's dataset",
}


class _Outcome(NamedTuple):
    """What the last click came to, and the buttons that it leads to."""

    show: Callable[[str], object]
    text: str
    choices: Mapping[str, Callable[[], object]]


def dismiss_outcome() -> None:
    st.session_state.pop(_OUTCOME, None)


def _drop_upload() -> None:
    dismiss_outcome()
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1


def _drop_listed() -> None:
    dismiss_outcome()
    st.session_state[_LISTED] = None


def in_page_terms(error: InputError) -> str:
    """The error of a result file, naming the pages' controls in place of a command's options."""
    message = str(error)
    for option, control in _CONTROLS.items():
        message = re.sub(option, control, message)
    return message


def _guarded(action: Callable[[], object]) -> None:
    try:
        action()
    except InputError as error:
        st.session_state[_OUTCOME] = _Outcome(st.error, in_page_terms(error), {})


def _store(scored: Scored, name: str, replace: bool = False) -> None:
    try:
        change = Store.at(scored.folder).add([scored], name, replace)
    except AlreadyStored as error:
        about = error.runs[0].about
        question = (
            f"{about.label} is stored already, from {about.result_file}. Replace it with {scored.file.name}?"
        )
        st.session_state[_OUTCOME] = _Outcome(
            st.warning,
            question,
            {"Replace": partial(_store, scored, name, True), "Keep the stored one": dismiss_outcome},
        )
        return
    metric, success = next(iter(scored.means().items()))
    estimate = scored.estimates().get("sr")
    text = f"Stored {change.runs[0].about.label}, from {scored.file.name}: "
    text += f"{metric_label(metric)} {success.value * 100:.1f}"
    text += f", and SR an estimated {estimate.text()}." if estimate else "."
    text += " Choose it as the agent, or on Compare."
    st.session_state[_OUTCOME] = _Outcome(st.success, " ".join([text, *scored.file_notes, *change.notes]), {})


def score_upload(score: Callable[[Path], Scored], upload: UploadedFile) -> Scored:
    with TemporaryDirectory() as scratch:
        name = "".join(c if c.isalnum() or c in "._-" else "_" for c in upload.name[-80:])
        with atomic_path(file := Path(scratch, name)) as written:
            written.write_bytes(upload.getvalue())
        try:
            scored = score(file)
        except InputError as error:
            kind = RepeatsDiffer if isinstance(error, RepeatsDiffer) else InputError
            raise kind(str(error).replace(str(file), upload.name)) from error
    notes = [note.replace(str(file), upload.name) for note in scored.file_notes]
    return dataclasses.replace(scored, file_notes=notes)


def import_form(folder: DataFolder) -> None:
    if "selection" not in st.session_state or not found_splits(folder):
        st.info("Result files are checked against a dataset. Get one first.")
        return
    chosen, at_hand = selection(), folder.matches("results", r"(.+\.jsonl?)")
    st.markdown(
        f"Drop a result file of **{plain(chosen.split)}**, the split in the sidebar. For a whole table, "
        "`vlnviz study --command` runs your own program under every setting."
    )
    with st.container(border=True):
        upload = st.file_uploader(
            "Result file",
            ["json", "jsonl", "gz"],
            help="As R2R, EnvDrop, HAMT, DUET, RxR, MapGPT, VELMA or Habitat's programs write it.",
            key=f"data.upload.{st.session_state.get(_UPLOADS, 0)}",
            on_change=_drop_listed,
        )
        listed = None
        if at_hand:
            label = "Or one in the data folder"
            listed = st.selectbox(label, list(at_hand), index=None, key=_LISTED, on_change=_drop_upload)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(
                "Your agent's name", "my-agent", max_chars=MAX_NAME, on_change=dismiss_outcome
            )
            setting = st.selectbox("Setting", list(SETTINGS), on_change=dismiss_outcome)
            seed = st.number_input("Its seed", 0, 10**9, width=70, on_change=dismiss_outcome)
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.button("Score and store", type="primary")
            hint = "Scores the episodes that the file has, and labels them as a sample."
            is_sample = st.checkbox("A sample", help=hint, on_change=dismiss_outcome)

    def submit(repeats: str = "") -> None:
        def score(file: Path) -> Scored:
            return score_files(
                folder,
                [file],
                chosen.dataset,
                chosen.split,
                partial=is_sample,
                condition=Condition.named(setting),
                seed=seed,
                repeats=repeats,
            )[0]

        if not (upload or listed):
            raise InputError("Choose a result file first.")
        try:
            _store(score_upload(score, upload) if upload else score(at_hand[str(listed)]), name)
        except RepeatsDiffer as error:
            choices = {f"Keep the {which}": partial(submit, which) for which in REPEATS}
            st.session_state[_OUTCOME] = _Outcome(st.warning, in_page_terms(error), choices)

    if submitted:
        _guarded(submit)
        st.rerun()  # the sidebar lists the agent too
    if outcome := st.session_state.get(_OUTCOME):
        outcome.show(advice(outcome.text))
        with single_clicks("outcome", horizontal=True):
            for label, action in outcome.choices.items():
                st.button(label, key=f"data.{label}", on_click=_guarded, args=(action,))
