"""Starts, watches and cancels `vlnviz study` in a process of its own, so that the page never waits for it."""

import re
import subprocess
import sys
import threading
from collections.abc import Sequence

import streamlit as st

from vlnviz.session.explorer import Explorer
from vlnviz.studies.request import MAX_SEEDS
from vlnviz.studies.tables.layouts import PRESETS
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.server import current_launch

_PROGRESS = re.compile(r"\[(\d+)/(\d+)\] (.*)")


class StudyProcess:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.done, self.total, self.status = 0, 0, "Loading the agents"
        self.messages: list[str] = []
        self.cancelled = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "vlnviz", "study", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def is_running(self) -> bool:
        return self._reader.is_alive()

    @property
    def failed(self) -> bool:
        return bool(self._process.returncode) and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True
        self._process.terminate()
        self._reader.join(5)

    def _read(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                if found := _PROGRESS.match(line):
                    self.done, self.total, self.status = int(found[1]), int(found[2]), found[3]
                elif line.startswith("Another study"):
                    self.status = line.strip()
                elif line.strip():
                    self.messages.append(line.strip())


@st.cache_resource(show_spinner=False)
def _studies() -> list[StudyProcess]:
    """The server's latest study, which outlives a reload of the page."""
    return []


def _is_busy() -> bool:
    return any(study.is_running for study in _studies())


def _start(view: Explorer) -> None:
    launch, state = current_launch(), st.session_state
    flags = {"data": launch.data, "tagger": launch.tagger, "device": view.lab.device.type, "workers": 1}
    flags |= {"dataset": view.chosen.dataset, "split": view.chosen.split, "seeds": state["study.seeds"]}
    arguments = [state["study.preset"], *(f"--{name}={value}" for name, value in flags.items() if value)]
    arguments += [f"--agent={view.offers[name].source}" for name in state["study.agents"]]
    state["study.form"] = False
    if not _is_busy():
        _studies()[:] = [StudyProcess(arguments)]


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
        if study.failed:
            lines = [advice(line) for line in study.messages[-1:]] or ["The study was ended from outside."]
        elif study.cancelled:
            lines = ["Cancelled. Finished runs are kept: start it again to go on."]
        else:
            skipped = [advice(line) for line in study.messages if line.startswith(("Skipped", "Warning"))]
            lines = [f"The study is finished: {study.total} runs.", *skipped]
        with st.container(horizontal=True, vertical_alignment="center"):
            (st.error if study.failed else st.info)("  \n".join(lines))
            st.button("Dismiss", on_click=_studies().clear)


@st.fragment(run_every=1)
def _watch(study: StudyProcess) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        count = f"{study.done} of {study.total} runs. " if study.total else ""
        st.progress(study.done / (study.total or 1), plain(count + study.status))
        if st.button("Cancel"):
            study.cancel()
    if not study.is_running:
        st.rerun()
