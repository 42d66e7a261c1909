"""The parts of the Episodes page."""

from collections.abc import Mapping, Sequence
from functools import partial
from xml.etree.ElementTree import Element

import streamlit as st

from vlnviz.datasets.catalogue import dataset_of
from vlnviz.export.text_tables import as_csv
from vlnviz.figures.episode.instruction import draw_class_legend
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.episode.scenery import episode_ground, floors_map
from vlnviz.figures.maps.zoom import draw_zoom_map
from vlnviz.figures.svg import element
from vlnviz.metrics.mistakes import UNSURE
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.session.jumps import can_jump, find_jumps
from vlnviz.session.listing import listed_episodes
from vlnviz.session.outcomes import OUTCOMES, measure_outcomes, outcome_note, outcomes
from vlnviz.ui.costs import is_paid_for
from vlnviz.ui.notices import plain, shown_errors
from vlnviz.ui.picture import edit_selection, picture
from vlnviz.ui.selection import bound, select, selection
from vlnviz.ui.waiting import waiting
from vlnviz.ui.words import attended_words, word_notes

_A_PAGE = 100
_MEASURING = "Running every episode…"
_WIDTHS = {"Episode": "5.5rem", "House": "7.5rem", "Outcome": "8rem", "Jump": "4.5rem", "Instruction": "auto"}


def _filter(field: str, options: Sequence[str], help: str | None = None) -> None:
    """A link's value is offered even if nothing has it, so that it can be seen and cleared."""
    listed = dict.fromkeys(filter(None, [*options, getattr(selection(), field)]))
    st.selectbox(
        field.title(), listed, None, placeholder="All", help=help, disabled=not listed, **bound(field, "")
    )


def _filters(view: Explorer, measured: Mapping[str, str]) -> None:
    search, houses, results = st.columns([3, 2, 2], vertical_alignment="bottom")
    search.text_input(
        "Search", placeholder="Words, an id or a house", icon=":material/search:", **bound("search")
    )
    with houses:
        has_houses = view.dataset.world_traits.has_houses
        _filter("house", sorted({it.scan for it in view.episodes.values()}) if has_houses else [])
    is_asked = is_paid_for(_MEASURING)
    with results:
        if measured:
            unsure = [UNSURE] if UNSURE in measured.values() else []
            _filter(
                "outcome",
                [*OUTCOMES.values(), *unsure],
                help="How the first run ends, and how the second does.",
            )
        elif st.button(
            "Find outcomes",
            help="Runs every episode on both sides, to show which ones end differently.",
            disabled=not (view.episode.has_goal and all(view.is_live(agent) for agent, _ in view.sides)),
            width="stretch",
        ):
            is_asked = True
    if is_asked:
        with shown_errors():
            with waiting(_MEASURING):
                measure_outcomes(view)
            st.rerun()


def _jump_filter(view: Explorer) -> dict[str, int] | None:
    """The step of each episode's first jump, while the list is kept to those that have one."""
    if not can_jump(view):
        return None
    hint = "Runs every episode, and lists those in which the original run jumps to a place seen earlier."
    if not st.toggle("Only with a jump", help=hint, **bound("jumps")):
        return None
    with shown_errors(), waiting("Looking for jumps…"):
        return find_jumps(view)
    return None


def _table(view: Explorer, rows: Sequence[Mapping[str, str]]) -> Element:
    """A click is "episode:<id>" or "sort:<order>", so it means the same whatever the list holds by then."""
    columns = [name for name in rows[0] if name != "House" or view.dataset.world_traits.has_houses]
    table = element("table", heads := element("tr"), class_="listing")
    for name in columns:
        up = name.lower()
        arrow, then = {up: (" ↑", f"-{up}"), f"-{up}": (" ↓", "")}.get(view.chosen.sort, ("", up))
        style = f"width:{_WIDTHS[name]}"
        heads.append(element("th", text=name + arrow, click=f"sort:{then}", style=style, tabindex=0))
    for row in rows:
        cells = (element("td", text=row[name]) for name in columns)
        table.append(line := element("tr", *cells, click=f"episode:{row['Episode']}", tabindex=0))
        if row["Episode"] == view.chosen.episode:
            line.set("data-follow", "")
    return table


def _choose(jumps: Mapping[str, int], click: str) -> None:
    field, _, value = click.partition(":")
    select(**{field: value})
    if field == "episode" and value in jumps:
        select(step=jumps[value])


def searchable_table(view: Explorer) -> None:
    measured, chosen = outcomes(view), view.chosen
    _filters(view, measured)
    jumps = _jump_filter(view)
    rows = listed_episodes(view, measured, jumps)
    if not rows:
        st.info("No episode matches. Shorten the search, or clear a filter.")
        return
    table = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{len(rows):,} of {len(view.episodes):,} episodes. Click one to see it.")
        # Each list opens at the chosen episode, so a link needs no page number.
        at = next((at for at, row in enumerate(rows) if row["Episode"] == chosen.episode), 0)
        pages, key = (len(rows) - 1) // _A_PAGE + 1, f"page.{hash((chosen.sort, len(rows), chosen.episode))}"
        page = (
            st.pagination(pages, default=at // _A_PAGE + 1, max_visible_pages=5, key=key) if pages > 1 else 1
        )
        notes = [outcome_note(view), *view.stand_ins()] if measured else view.folder.notes
        st.download_button(
            "CSV",
            lambda: as_csv([{**row} for row in rows], notes),
            "episodes.csv",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    with table:
        shown = _table(view, rows[(page - 1) * _A_PAGE : page * _A_PAGE])
        picture(shown, "episode_list", partial(_choose, jumps or {}), tallest="max(20rem, 100vh - 17.5rem)")
    if measured:
        st.caption(plain(outcome_note(view)))


def _mask_word(click: str) -> None:
    select(episode=selection().episode)  # the word is of this one, so free play ends
    edit_selection(click)


def preview(view: Explorer, runs: Sequence[Trace]) -> None:
    where = view.dataset.place_name(view.episode)
    if (on_graph := view.episode.on_graph) is not view.episode:
        where += f", with the instruction of {dataset_of(on_graph).title}'s {on_graph.id}"
    st.markdown(f"**Episode {plain(view.episode.id)}** in {plain(where)}")
    if not runs:
        return
    words, said = attended_words(view, runs, len(runs) - 1), word_notes(runs[-1])
    picture(words, "instruction", _mask_word, tallest="7.8rem" if said else "10rem")
    if said:
        st.caption(plain(said))
    picture(draw_class_legend(view.runner.tagger.label, view.chosen.ablation), "legend")
    tracks = run_tracks(view.subject, runs)
    if view.chosen.zoom:
        figure = draw_zoom_map(episode_ground(view.subject, tracks), view.episode.path, tracks)
        st.plotly_chart(figure, config={"scrollZoom": True, "displayModeBar": False})
    else:
        picture(floors_map(view.folder, view.episode, tracks, 380, 330), "map")
