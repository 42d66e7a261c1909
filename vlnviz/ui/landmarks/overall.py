"""SA, SSA and LN of the whole split, on request."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

import pandas as pd
import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.words import has_number
from vlnviz.evaluation.landmark_report import (
    COLUMNS,
    PUBLISHED,
    PUBLISHED_SOURCE,
    LandmarkReport,
    figures,
    landmark_report,
)
from vlnviz.evaluation.landmarks import LANDMARK_METRICS
from vlnviz.figures import colours
from vlnviz.figures.svg import element
from vlnviz.ui.landmarks.absence import explain_absence
from vlnviz.ui.landmarks.sources import Pairs
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select

_MEANINGS = dict(LANDMARK_METRICS.values()) | {
    "LN": "How many sub-instructions, run in turn, end 3 m or more off."
}
_CELL = f"padding:.25rem .5rem;border-bottom:1px solid {colours.NEUTRAL}44;"
_KEPT_REPORTS = 8

_Row = tuple[str, str, Sequence[tuple[str, str]]]


def _table(rows: Sequence[_Row]) -> Element:
    """A row is a name, its colour, and each column's figure and interval."""
    groups = [("", 1), ("Alone ↑", 3), ("In turn ↓", 2), ("Whole instruction ↑", 3)]
    faint = "font-size:.8rem;opacity:.7;font-weight:400;"
    heads = [element("th", text=name, tip=_MEANINGS.get(name, ""), style=_CELL) for name in ("", *COLUMNS)]
    lines = [
        element(
            "tr",
            *(
                element("th", text=name, colspan=span, style=_CELL * bool(name) + faint)
                for name, span in groups
            ),
        ),
        element("tr", *heads),
    ]
    for name, colour, cells in rows:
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


def _worst(report: LandmarkReport) -> None:
    """A row leads to its episode."""
    worst = sorted(report.legs, key=lambda legs: -sum(leg.lost for leg in legs))[:200]
    losses = [(legs, lost) for legs in worst if (lost := [leg for leg in legs if leg.lost])]
    ids = [legs[0].part.id.rpartition("/")[0] for legs, _ in losses]

    def open_row() -> None:
        for row, _ in st.session_state["worst"].selection.cells:
            select(episode=ids[row])
            st.session_state["landmarks_tool"] = "Where it got lost"

    if not losses:
        return
    st.markdown("**Episodes with the most losses** &nbsp; :gray[Click one to open it.]")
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
        key="worst",
        on_select=open_row,
        selection_mode="single-cell",
    )


def overall(pairs: Pairs) -> None:
    view, mine = pairs.view, pairs.mine()
    divisions = tuple(pairs.everything().values())
    if not divisions:
        explain_absence(pairs)
        return
    if pairs.given and (left_out := pairs.given.faults.keys() - mine.keys()):
        st.warning(plain(f"Faulty records are left out ({len(left_out):,}). {pairs.given.complaint()}"))
    ablation = replace(view.chosen.ablation, text=None, masked_words=frozenset(), masked_objects=frozenset())
    ablations = [Ablation(seed=ablation.seed), *[ablation] * ablation.edits_anything]
    if ablation.words.endswith("-numeric"):
        divisions = tuple(division for division in divisions if has_number(division.episode.instruction))
    kept = st.session_state.setdefault("landmark_reports", {})
    keys = [(view.lab, view.agent, divisions, each) for each in ablations]
    yours = f", {len(mine):,} of them split or checked by you" * bool(mine)
    st.markdown(
        plain(
            f"{view.dataset.title} {view.chosen.split} has {sum(map(len, divisions)):,} sub-instructions in "
            f"{len(divisions):,} instructions{' with a number' * ablation.words.endswith('-numeric')}{yours}."
        )
    )
    if missing := [key for key in keys if key not in kept]:
        slot = st.empty()
        if not slot.button(plain(f"Run {view.chosen.agent} on all of them"), key="run_split", type="primary"):
            return
        for key in missing:
            text = plain(f"Running {view.chosen.agent} with {key[-1].describe()}…")
            slot.progress(0.0, text)
            kept[key] = landmark_report(*key, progress=partial(slot.progress, text=text))
        slot.empty()
    reports = [kept[key] for key in keys]
    for key in [key for key in kept if key not in keys][:-_KEPT_REPORTS]:
        del kept[key]
    names = (view.chosen.agent, f"with {ablation.describe()}")
    rows: list[_Row] = [
        (name, colour, figures(report.scores))
        for name, colour, report in zip(names, colours.RUNS, reports, strict=False)
    ]
    rows.append(("Standing still", colours.INK, figures(reports[0].standing_still)))
    source = ""
    if (view.chosen.dataset, view.chosen.split) == ("rxr", "val_unseen"):
        rows.append(("Published baseline", colours.NEUTRAL, [(at, "") for at in PUBLISHED["Landmark-RxR"]]))
        source = f" Published: {PUBLISHED_SOURCE}."
    notes = [note for note in reports[-1].notes if note not in view.stand_ins()]  # the sidebar has those
    picture(_table(rows), "landmark_scores")
    st.caption(
        plain(
            "Rates in percent, with 95% intervals over paths. The supplement does not define SA, SSA and LN: "
            f"hover over a name for our definition.{source} {' '.join(notes)}"
        )
    )
    st.markdown(plain(reports[0].attention_sentence()))
    _worst(reports[-1])
