"""SA, SSA and LN of the whole split, on request."""

from xml.etree.ElementTree import Element

import pandas as pd
import streamlit as st

from vlnviz.export.tables import export_landmarks
from vlnviz.figures import colours
from vlnviz.figures.svg import element
from vlnviz.landmarks.legs import LANDMARK_METRICS
from vlnviz.landmarks.report import COLUMNS, LandmarkReport
from vlnviz.session.landmark_table import LandmarkTable, covered_divisions, landmark_table
from vlnviz.session.pairs import Pairs
from vlnviz.ui.export_menu import table_menu
from vlnviz.ui.landmarks.absence import explain_absence
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select
from vlnviz.ui.waiting import waiting

_MEANINGS = dict(LANDMARK_METRICS.values()) | {
    "LN": "How many sub-instructions, run in turn, end 3 m or more off."
}
_CELL = f"padding:.25rem .5rem;border-bottom:1px solid {colours.NEUTRAL}44;"


def _table(table: LandmarkTable) -> Element:
    groups = [("", 1), ("Alone ↑", 3), ("In turn ↓", 2), ("Whole instruction ↑", 3)]
    faint = "font-size:.8rem;opacity:.7;font-weight:400;"
    heads = [element("th", text=name, tip=_MEANINGS.get(name, ""), style=_CELL) for name in ("", *COLUMNS)]
    lines = [
        element(
            "tr",
            *(
                element("th", text=name, colspan=span, style=_CELL + faint if name else faint)
                for name, span in groups
            ),
        ),
        element("tr", *heads),
    ]
    tints = (*colours.RUNS[: len(table.reports)], colours.INK, colours.NEUTRAL)
    for (name, _, cells), colour in zip(table.rows, tints, strict=False):
        shown = [
            element(
                "td",
                element("div", text=value, style="font-weight:600"),
                element("div", text=interval, style=faint + "white-space:nowrap"),
                style=_CELL + "text-align:center",
            )
            for value, interval in cells
        ]
        lines.append(
            element("tr", element("td", text=name, style=f"{_CELL}color:{colour};font-weight:600"), *shown)
        )
    return element("table", *lines, style="width:100%;border-collapse:collapse")


def _worst(report: LandmarkReport, run: str) -> None:
    """A row leads to its episode."""
    worst = sorted(report.legs, key=lambda legs: -sum(leg.lost for leg in legs))[:200]
    losses = [(legs, lost) for legs in worst if (lost := [leg for leg in legs if leg.lost])]
    ids = [legs[0].part.id.rpartition("/")[0] for legs, _ in losses]

    key = f"worst.{hash(tuple(ids))}"

    def open_row() -> None:
        for row, _ in st.session_state[key].selection.cells:
            select(episode=ids[row], tool="lost")

    if not losses:
        return
    st.markdown(f"**Episodes with the most losses** :gray[of {plain(run)}. Click one to open it.]")
    table = {
        "Episode": ids,
        "Lost on": [f"{len(lost)} of {len(legs)}" for legs, lost in losses],
        "First lost on": [lost[0].part.instruction for _, lost in losses],
    }
    narrow = {name: st.column_config.Column(width=90) for name in ("Episode", "Lost on")}
    st.dataframe(
        pd.DataFrame(table),
        hide_index=True,
        height=210,
        column_config=narrow | {"First lost on": st.column_config.Column(width=700)},
        key=key,
        on_select=open_row,
        selection_mode="single-cell",
    )


def overall(pairs: Pairs) -> None:
    view, mine = pairs.view, pairs.mine
    if not pairs.everything:
        explain_absence(pairs)
        return
    if pairs.given and (left_out := pairs.given.faults.keys() - mine.keys()):
        st.warning(advice(f"Faulty records are left out ({len(left_out):,}). {pairs.given.complaint()}"))
    divisions, ablation = covered_divisions(pairs), view.whole_split.chosen.ablation
    yours = f", {len(mine):,} of them split or checked by you" if mine else ""
    which = " with a number" if ablation.is_numeric else ""
    st.markdown(
        plain(
            f"{view.data.label} has {sum(map(len, divisions)):,} sub-instructions in "
            f"{len(divisions):,} instructions{which}{yours}."
        )
    )
    asked = st.session_state.setdefault("landmark_runs", set())
    if (request := (view.data, view.chosen.agent, ablation, len(divisions))) not in asked:
        run = plain(f"Run {view.chosen.agent} on all of them")
        st.button(run, key="run_split", type="primary", on_click=asked.add, args=[request])
        return
    with waiting(f"Running {view.chosen.agent} on every sub-instruction…"):
        table = landmark_table(pairs)
    picture(_table(table), "landmark_scores")
    in_sidebar = view.stand_ins()
    notes = [note for note in table.notes if note not in in_sidebar]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(plain(" ".join([*notes, "Hover over a column's name for its meaning."])))
        table_menu(export_landmarks(table))
    st.markdown(plain(table.reports[-1].attention_sentence(table.last_run)))
    _worst(table.reports[-1], table.last_run)
