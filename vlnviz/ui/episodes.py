"""The parts of the Episodes page."""

import pandas as pd
import streamlit as st

from vlnviz.export.text_tables import as_csv
from vlnviz.figures.episode.instruction import draw_class_legend, draw_instruction
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import episode_ground, floors_map
from vlnviz.figures.maps.zoom import draw_zoom_map
from vlnviz.navigation.lab import Lab
from vlnviz.session.explorer import Explorer
from vlnviz.session.outcomes import OUTCOMES, measure_outcomes, outcome_note, outcomes
from vlnviz.storage.memo import kept
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select
from vlnviz.ui.waiting import waiting


@kept(8)
def _listing(lab: Lab, dataset: str, split: str) -> pd.DataFrame:
    rows = [(e.id, e.scan, e.instruction) for e in lab.episodes(dataset, split)]
    return pd.DataFrame(rows, columns=["Episode", "House", "Instruction"])


def searchable_table(view: Explorer) -> None:
    table = _listing(view.lab, view.chosen.dataset, view.chosen.split).copy()
    measured = outcomes(view)
    search, houses, results = st.columns([3, 2, 2], vertical_alignment="bottom")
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
        table.insert(2, "Outcome", table["Episode"].map(measured))
        help_text = "How the episode ends without and with the sidebar's ablation."
        if outcome := results.selectbox(
            "Outcome", list(OUTCOMES.values()), index=None, placeholder="All", help=help_text
        ):
            table = table[table["Outcome"] == outcome]
    elif results.button(
        "Find outcomes",
        help="Runs every episode with and without the ablation, to show which ones it flips.",
        disabled=not (view.episode.has_goal and all(view.is_live(agent) for agent, _ in view.sides)),
        width="stretch",
    ):
        with waiting("Running every episode…"):
            measure_outcomes(view)
        st.rerun()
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

    st.container(key="episode_list", height=560, border=False).dataframe(
        table,
        hide_index=True,
        height="stretch",
        row_height=28,
        key="episode_table",
        on_select=pick,
        selection_mode="single-cell",
        column_config={"Instruction": st.column_config.TextColumn(width="large")}
        | ({"House": None} if on_street else {}),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(table):,} of {len(view.episodes):,} episodes. Click one to see it.")
        notes = [outcome_note(view), *view.stand_ins()] if measured else view.folder.notes
        st.download_button(
            "CSV",
            lambda: as_csv(table.to_dict("records"), notes),
            "episodes.csv",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )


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
    tracks = run_tracks(view.subject, view.runs())
    if zoomable:
        figure = draw_zoom_map(episode_ground(view.subject, tracks), view.episode.path, tracks)
        st.plotly_chart(figure, config={"scrollZoom": True, "displayModeBar": False})
    else:
        picture(floors_map(view.folder, view.episode, tracks, 380, 330), "map")
