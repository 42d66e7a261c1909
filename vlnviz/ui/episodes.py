"""The parts of the Episodes page."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.words import has_number
from vlnviz.evaluation.explorer import Explorer
from vlnviz.evaluation.imported import successes
from vlnviz.evaluation.story import succeeded
from vlnviz.figures.instruction import draw_class_legend, draw_instruction
from vlnviz.figures.runs import run_tracks
from vlnviz.figures.scenery import episode_ground, floors_map
from vlnviz.figures.zoom_map import draw_zoom_map
from vlnviz.navigation.lab import BATCH_SIZE, Lab
from vlnviz.navigation.rollout import Job
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select

Successes = dict[str, bool]

_OUTCOMES = {
    (True, True): "succeeds in both",
    (False, False): "fails in both",
    (True, False): "flips to failure",
    (False, True): "flips to success",
}


@lru_cache(maxsize=64)
def _measured(lab: Lab, dataset: str, split: str, agent: str, ablation: Ablation) -> Successes:
    """Starts empty and is filled batch by batch, so that a run that a click interrupts goes on later."""
    return {}


def _successes(view: Explorer) -> list[Successes]:
    """For both runs. Retyping and clicks belong to one episode, so they are left out."""
    chosen, found = view.chosen.changed(episode=""), []
    for agent, ablation in view.showing(chosen).sides:
        known = _measured(view.lab, chosen.dataset, chosen.split, agent, ablation)
        stored = None if known and view.is_live(agent) else view.stored_run(agent, ablation)
        found.append(known if stored is None else successes(stored))
    return found


def _run_all(view: Explorer) -> None:
    chosen = view.chosen.changed(episode="")
    by_house = sorted(view.episodes.values(), key=lambda episode: episode.scan)
    size = min(BATCH_SIZE, len(by_house) // 10 + 1)
    progress = st.progress(0.0, "Running every episode…")
    for first in range(0, len(by_house), size):
        for agent, ablation in view.showing(chosen).sides:
            known = _measured(view.lab, chosen.dataset, chosen.split, agent, ablation)
            jobs = [
                Job(episode, ablation)
                for episode in by_house[first : first + size]
                if episode.id not in known
            ]
            for trace in view.lab.rollouts(view.load(agent), jobs, keep_steps=False):
                known[trace.episode.id] = succeeded(view.folder, trace)
        progress.progress(first / len(by_house), f"Running every episode… {first:,} of {len(by_house):,}")
    st.rerun()


@lru_cache(maxsize=8)
def _listing(lab: Lab, dataset: str, split: str) -> pd.DataFrame:
    rows = [(e.id, e.scan, e.instruction) for e in lab.episodes(dataset, split)]
    return pd.DataFrame(rows, columns=["Episode", "House", "Instruction"])


def searchable_table(view: Explorer) -> None:
    table = _listing(view.lab, view.chosen.dataset, view.chosen.split).copy()
    before, after = _successes(view)
    if after and view.chosen.words.endswith("-numeric"):  # a study leaves out what has no number to edit
        after = {
            key: done for key, done in before.items() if not has_number(view.episodes[key].instruction)
        } | after
    measured = min(len(before), len(after)) == len(table)
    search, houses, outcomes = st.columns([3, 2, 2], vertical_alignment="bottom")
    query = search.text_input("Search", placeholder="Words or an id", icon=":material/search:")
    on_street = view.dataset.world == "street"
    house = houses.selectbox(
        "House",
        [] if on_street else sorted(table["House"].unique()),
        index=None,
        placeholder="None outdoors" if on_street else "All",
        disabled=on_street,
    )
    if measured:
        table.insert(2, "Outcome", [_OUTCOMES[before[key], after[key]] for key in table["Episode"]])
        help_text = "How the episode ends without and with the sidebar's ablation."
        if outcome := outcomes.selectbox(
            "Outcome", list(_OUTCOMES.values()), index=None, placeholder="All", help=help_text
        ):
            table = table[table["Outcome"] == outcome]
    elif outcomes.button(
        "Find outcomes",
        help="Runs every episode with and without the ablation, to show which ones it flips.",
        disabled=not (view.episode.has_goal and all(view.is_live(agent) for agent, _ in view.sides)),
        width="stretch",
    ):
        _run_all(view)
    if house:
        table = table[table["House"] == house]
    for word in query.split():
        table = table[
            (table["Episode"] + " " + table["Instruction"]).str.contains(word, case=False, regex=False)
        ]
    if table.empty:
        st.info("No episode matches. Shorten the search, or clear the house or the outcome.")
        return

    def pick() -> None:
        if cells := st.session_state["episode_table"].selection.cells:
            select(episode=table["Episode"].iloc[cells[0][0]])

    st.dataframe(
        table,
        hide_index=True,
        height=560,
        row_height=28,
        key="episode_table",
        on_select=pick,
        selection_mode="single-cell",
        column_config={"Instruction": st.column_config.TextColumn(width="large")}
        | ({"House": None} if on_street else {}),
    )
    st.caption(f"{len(table):,} of {len(view.episodes):,} episodes. Click one to see it.")


def instruction_panel(view: Explorer) -> None:
    trace = view.runs()[1]
    where = view.dataset.title if view.dataset.world == "street" else view.episode.scan
    st.markdown(f"**Episode {plain(view.episode.id)}** in {plain(where)}")
    classes = view.lab.tagger.classes(trace.text.source)
    picture(
        draw_instruction(trace.text, classes, cut=trace.cut_words, clickable=True),
        "instruction",
        tallest="10rem",
    )
    picture(draw_class_legend(view.lab.tagger.label), "legend")


def map_panel(view: Explorer, zoomable: bool) -> None:
    tracks = run_tracks(view, view.runs())
    if zoomable:
        figure = draw_zoom_map(episode_ground(view, tracks), view.episode.path, tracks)
        st.plotly_chart(figure, config={"scrollZoom": True, "displayModeBar": False})
    else:
        picture(floors_map(view.folder, view.episode, tracks, 380, 330), "map")
