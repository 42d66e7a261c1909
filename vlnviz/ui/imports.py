"""The Data page's result files: storing one, and forgetting it. Each can be undone while the page is open."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from vlnviz.ablations.registry import SETTINGS
from vlnviz.datasets.folder import DataFolder
from vlnviz.session.offers import found_splits
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path
from vlnviz.studies.provenance import Condition
from vlnviz.studies.run import Run
from vlnviz.studies.runs.importing import MAX_NAME, AlreadyStored, Change, forget
from vlnviz.studies.scoring import Scored, score_files
from vlnviz.studies.store import Store
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.selection import selection

_OUTCOME, _UPLOADS, _LISTED, _FORGOTTEN = (
    f"data.{it}" for it in ("outcome", "uploads", "listed", "forgotten")
)
_UNREADABLE = "Files that cannot be read"


class _Outcome(NamedTuple):
    """What the last click came to, and the buttons that it leads to."""

    show: Callable[[str], object]
    text: str
    choices: dict[str, Callable[[], object]]


def _dismiss() -> None:
    st.session_state.pop(_OUTCOME, None)


def _drop_upload() -> None:
    _dismiss()
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1


def _drop_listed() -> None:
    _dismiss()
    st.session_state[_LISTED] = None


def _guarded(action: Callable[[], object]) -> None:
    try:
        action()
    except InputError as error:
        st.session_state[_OUTCOME] = _Outcome(st.error, str(error), {})


def _undo(change: Change) -> None:
    change.undo()
    st.session_state[_OUTCOME] = _Outcome(st.info, "Undone: the earlier run is back.", {})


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
            {"Replace": partial(_store, scored, name, True), "Keep the stored one": _dismiss},
        )
        return
    metric, success = next(iter(scored.means().items()))
    text = f"Stored {change.runs[0].about.label}, from {scored.file.name}: "
    text += f"{metric.upper()} {success.value * 100:.1f}. Choose it as the agent, or see it in Results."
    if scored.left_out:
        text += f" {scored.left_out:,} results of other episodes were left out."
    choices: dict[str, Callable[[], object]] = {"Undo": partial(_undo, change)} if replace else {}
    st.session_state[_OUTCOME] = _Outcome(st.success, " ".join([text, *change.notes]), choices)


def score_upload(score: Callable[[Path], Scored], upload: UploadedFile) -> Scored:
    with TemporaryDirectory() as scratch:
        name = "".join(c if c.isalnum() or c in "._-" else "_" for c in upload.name[-80:])
        with atomic_path(file := Path(scratch, name)) as written:
            written.write_bytes(upload.getvalue())
        try:
            return score(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), upload.name)) from error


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
            help="As R2R, EnvDrop, HAMT, DUET, RxR, MapGPT or VELMA write it.",
            key=f"data.upload.{st.session_state.get(_UPLOADS, 0)}",
            on_change=_drop_listed,
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            listed = None
            if at_hand:
                label = "Or one in the data folder"
                listed = st.selectbox(label, list(at_hand), index=None, key=_LISTED, on_change=_drop_upload)
            name = st.text_input("Your agent's name", "my-agent", max_chars=MAX_NAME, on_change=_dismiss)
            setting = st.selectbox("Setting", list(SETTINGS), on_change=_dismiss, width=190)
            seed = st.number_input("Its seed", 0, 10**9, width=90, on_change=_dismiss)
            hint = "Scores the episodes that the file has, and labels them as a sample."
            is_sample = st.checkbox("A sample", help=hint, on_change=_dismiss)
            submitted = st.button("Score and store", type="primary")

    def score(file: Path) -> Scored:
        condition = Condition.named(setting)
        return score_files(
            folder, [file], chosen.dataset, chosen.split, partial=is_sample, condition=condition, seed=seed
        )[0]

    def submit() -> None:
        if not (upload or listed):
            raise InputError("Choose a result file first.")
        _store(score_upload(score, upload) if upload else score(at_hand[str(listed)]), name)

    if submitted:
        _guarded(submit)
        st.rerun()  # the sidebar lists the agent too
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if outcome := st.session_state.get(_OUTCOME):
            outcome.show(advice(outcome.text))
            for label, action in outcome.choices.items():
                st.button(label, key=f"data.{label}", on_click=_guarded, args=(action,))


class _Row(NamedTuple):
    heading: str
    text: str
    file: Path


def _forget(rows: Sequence[_Row]) -> None:
    for row in rows:
        if (change := forget([row.file])).removed:
            st.session_state[_FORGOTTEN][row] = change


def _restore(rows: Sequence[_Row]) -> None:
    for row in rows:
        if change := st.session_state[_FORGOTTEN].pop(row, None):
            change.undo()


def _line(text: str, rows: Sequence[_Row], key: str, label: str) -> None:
    """A forgotten run keeps its line and its button, so that a double click cannot hit another."""
    gone = [row in st.session_state[_FORGOTTEN] for row in rows]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f":gray[Forgotten: {text}]" if all(gone) else text, width="stretch")
        if any(gone):
            st.button("Undo", key=f"undo.{key}", on_click=_guarded, args=(partial(_restore, rows),))
        action = partial(_guarded, partial(_forget, rows))
        st.button(label, key=f"forget.{key}", on_click=action, disabled=all(gone), type="tertiary")


def _describe(run: Run) -> str:
    text = f"{run.about.label}, from {run.about.result_file}"
    return f"{text}, of {run.about.date}: no longer current" if run.outdated else text


def imported_list(folder: DataFolder) -> None:
    store = Store.at(folder)
    unreadable = store.unreadable_imports()
    rows = [_Row(_UNREADABLE, why, file) for file, why in unreadable.items()] + [
        _Row(run.about.agent, _describe(run), run.file)
        for run in store.find_imported()
        if run.file not in unreadable
    ]
    stored = {row.file for row in rows}
    forgotten = {
        row: it for row, it in st.session_state.get(_FORGOTTEN, {}).items() if row.file not in stored
    }
    st.session_state[_FORGOTTEN] = forgotten
    groups: dict[str, list[_Row]] = defaultdict(list)
    for row in sorted([*rows, *forgotten], key=lambda row: (row.heading != _UNREADABLE, row)):
        groups[row.heading].append(row)
    for heading, group in groups.items():
        with st.container(border=True, gap=None):
            if len(group) > 1:
                _line(f"**{plain(heading)}**", group, f"all.{heading}", "Forget all")
            for row in group:
                mark = ":red[:material/error:] " if heading == _UNREADABLE else ""
                _line(mark + plain(row.text), [row], row.file.stem, "Forget")
    if groups:
        st.caption("Forgetting a run leaves your own file as it is.")
