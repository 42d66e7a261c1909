"""From a cell to the episodes that flipped, and from one of those to the step where its runs part."""

import math
from typing import Any

import streamlit as st

from vlnviz.figures.results.heat_table import cell_name
from vlnviz.metrics.mistakes import Mistake
from vlnviz.navigation.mistakes import decision_of
from vlnviz.navigation.runner import Runner
from vlnviz.navigation.trace import parting_step
from vlnviz.session.explorer import Explorer
from vlnviz.session.offers import found_splits
from vlnviz.session.selection import Selection, ablation_fields
from vlnviz.session.table_choice import mark
from vlnviz.studies.provenance import Condition, Data, Provenance, describe_split
from vlnviz.studies.run import Run
from vlnviz.studies.tables.building import Column
from vlnviz.studies.tables.cases import flips
from vlnviz.ui.episode_list import episode_list, list_switch
from vlnviz.ui.notices import advice, plain
from vlnviz.ui.results import chooser
from vlnviz.ui.selection import open_page
from vlnviz.world.kinds import WORLDS


def _split_at_hand(runner: Runner, dataset: str, split: str) -> Data | None:
    if split not in found_splits(runner.folder).get(dataset, ()):
        return None
    return describe_split(runner.folder, dataset, split)


def walk_through(
    view: Explorer, about: Provenance, episode: str, failed: tuple[int, Mistake] | None, **fields: Any
) -> None:
    """Opens an episode of a stored run where the first or second run `failed`, or else where they part."""
    fields = {
        "dataset": about.data.dataset,
        "split": about.data.split,
        "episode": episode,
        "versus": "",
    } | fields
    fields |= ablation_fields(about.condition.ablation(about.seed))
    runs = view.showing(view.chosen.changed(**fields)).runs()
    step = (parting_step(*runs) or 0) + 1
    if failed:
        side, mistake = failed
        step = decision_of(runs[side], mistake)
    open_page("walkthrough", step=step, **fields)


def flipped_episodes(view: Explorer, column: Column, row: Condition) -> None:
    part = f" ({column.part.label})" if column.part else ""
    st.markdown(f"**Episodes that flipped:** {plain(f'{column.agent}{part}, {row.label}')}")
    if Condition() not in column.cells:
        st.info("There is no vanilla run to compare with. Add its result file on the Data page.")
        return
    by_seed = {run.about.seed: run for run in column.cells[row].runs}
    with st.container(horizontal=True, vertical_alignment="center"):
        directions = st.container(width="content")
        seed = view.chosen.seed if view.chosen.seed in by_seed else next(iter(by_seed))
        if len(by_seed) > 1:
            hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 110}
            st.selectbox("Seed", by_seed, format_func="seed {}".format, **hidden, **chooser("seed", seed))
    vanillas = column.cells[Condition()].runs
    vanilla = next((run for run in vanillas if run.about.seed == seed), vanillas[0])
    about = by_seed[seed].about
    to_failure, to_success = flips(vanilla, by_seed[seed], column.part)
    with directions:
        names = {"lost": f"{len(to_failure):,} to failure", "won": f"{len(to_success):,} to success"}
        list_switch("Direction", "listed", names)
    cases = to_failure if view.chosen.listed == "lost" else to_success

    data = column.data
    agent = None
    texts = {}
    if (at_hand := _split_at_hand(view.runner, data.dataset, data.split)) and data.is_within(at_hand):
        there = view.showing(Selection(dataset=data.dataset, split=data.split))
        agent = about.agent if there.opens(by_seed[seed]) else None
        texts = {key: it.instruction for key, it in there.episodes.items()}
    form = WORLDS[data.world].distance_format
    unit = WORLDS[data.world].distance_unit
    remarks = {case.episode: f"{case.a.distance:{form}} → {case.b.distance:{form}} {unit}" for case in cases}
    hint = "Distance left to the goal. "
    if any(math.isnan(case.a.distance) for case in cases):
        remarks, hint = dict.fromkeys(remarks, ""), ""
    if agent:
        hint += "Click one to see where the runs part."
    else:
        hint = _why_closed(by_seed[seed], has_data=bool(texts))
    episode = episode_list(
        "flips", remarks, texts, can_open=bool(agent), hint=advice(hint), tallest="11.5rem"
    )
    if episode:
        # What the page shows is spelt out, since it would otherwise follow the sidebar.
        shown = {
            "cell": cell_name(column, row),
            "metric": view.chosen.metric,
            "sliced": column.agent if column.part else "",
        }
        walk_through(view, about, episode, None, agent=agent, measured=mark(data), **shown)


def _why_closed(run: Run, has_data: bool) -> str:
    """Says why a run's episodes cannot be opened, and what would open them."""
    about, row = run.about, run.about.condition
    if run.outdated:
        return "They cannot be opened, since these runs are no longer current."
    if row.kind.is_label:
        return f"They cannot be opened: {row.label} is no setting here. Start vlnviz with its `--setting`."
    if has_data:
        return f"They cannot be opened: {about.agent} is not at hand with the weights of this study."
    if about.data.stand_in:
        return "To open them, start vlnviz without `--data`."
    return f"To open them, start vlnviz with `--data` and a folder that holds {about.data.title}."
