"""The Data page's list of imported runs, which forgets and restores them.

A run keeps its line for as long as the tab is open, and nothing above the list changes with a click. So a
second click, however late, cannot hit another run.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.studies.run import Run
from vlnviz.studies.runs.forgetting import forget
from vlnviz.studies.store import Store
from vlnviz.ui.explorer import explorer
from vlnviz.ui.imports import dismiss_outcome
from vlnviz.ui.notices import plain, toast_error
from vlnviz.ui.once import single_clicks
from vlnviz.ui.selection import select

_SEEN, _SHOWS_ALL = "data.seen", "data.shows_all"
_UNREADABLE = "Files that cannot be read"


class _Line(NamedTuple):
    heading: str
    title: str
    created: str
    detail: str
    file: Path | None = None  # while it is stored
    forgotten: Run | None = None  # while it can be restored


def _line_of(run: Run) -> _Line:
    about = run.about
    title = about.label.removeprefix(f"{about.agent} on ")
    return _Line(about.agent, title, about.created, f"from {about.result_file}, {about.date}")


def _stored_lines(store: Store) -> dict[str, _Line]:
    unreadable = store.unreadable_imports()
    lines = {file.stem: _Line(_UNREADABLE, file.name, "", why, file) for file, why in unreadable.items()}
    for run in store.find_imported():
        if run.file not in unreadable:
            line = _line_of(run)
            detail = f"No longer current: {line.detail}" if run.outdated else line.detail
            lines[_identity(run)] = line._replace(detail=detail, file=run.file)
    return lines


def _identity(run: Run) -> str:
    """Its file's name changes as it is forgotten and restored."""
    return f"{run.about.key}.{run.about.created}"


def _change(action: Callable[[], None]) -> None:
    try:
        action()
    except InputError as error:
        toast_error(error)
    dismiss_outcome()
    if "selection" in st.session_state:
        view = explorer()  # an agent that has gone would be announced in a banner, which moves the list
        gone = [field for field in ("agent", "versus") if getattr(view.chosen, field) not in view.agents]
        select(**dict.fromkeys(gone, ""))


def _buttons(store: Store, lines: Sequence[_Line], key: str, suffix: str = "") -> None:
    files = [line.file for line in lines if line.file]
    forgotten = [line.forgotten for line in lines if line.forgotten]
    if forgotten:
        restoring = (lambda: store.restore(forgotten),)
        st.button(f"Restore{suffix}", f"restore.{key}", on_click=_change, args=restoring, type="tertiary")
    forgetting = (lambda: forget(files),)
    st.button(
        f"Forget{suffix}",
        f"forget.{key}",
        on_click=_change,
        args=forgetting,
        disabled=not files,
        type="tertiary",
    )


def _group(store: Store, heading: str, lines: dict[str, _Line]) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{plain(heading)}**", width="stretch", wrap=False)
            if len(lines) > 1:
                _buttons(store, list(lines.values()), f"all.{heading}", " all")
        for key, line in lines.items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    title = plain(line.title)
                    st.markdown(title if line.file else f":gray[~~{title}~~]", wrap=False)
                    st.caption(plain(line.detail), wrap=heading == _UNREADABLE)
                _buttons(store, [line], key)


def _order(line: _Line) -> tuple[bool, str, str, str]:
    return line.heading != _UNREADABLE, line.heading, line.title, line.created


def imported_list(folder: DataFolder) -> None:
    store, seen = Store.at(folder), st.session_state.setdefault(_SEEN, {})
    stored = _stored_lines(store)
    seen |= {key: line._replace(file=None) for key, line in stored.items()}
    forgotten = {_identity(run): _line_of(run)._replace(forgotten=run) for run in store.find_forgotten()}
    earlier = forgotten.keys() - seen.keys()
    hidden = () if st.session_state.get(_SHOWS_ALL) else earlier
    lines = seen | {key: line for key, line in forgotten.items() if key not in hidden} | stored
    keys = sorted(lines, key=lambda key: _order(lines[key]))
    with single_clicks("imported"):
        for heading, group in groupby(keys, key=lambda key: lines[key].heading):
            _group(store, heading, {key: lines[key] for key in group})
    if earlier:
        st.toggle(f"Show those forgotten or replaced earlier ({len(earlier):,})", key=_SHOWS_ALL)
    if lines:
        st.caption("A run that you forget or replace can always be restored. Your own file stays as it is.")
