"""Free play on Walkthrough: a button that turns it on, and the panel where the user makes an episode."""

from collections.abc import Sequence

import streamlit as st

from vlnviz.datasets.episode import MAX_CHARACTERS, check_instruction
from vlnviz.datasets.own_episode import houses_of
from vlnviz.figures.episode.runs import run_tracks
from vlnviz.figures.start_map import Role, draw_start_map
from vlnviz.navigation.trace import Trace
from vlnviz.session import free_play
from vlnviz.session.explorer import Explorer
from vlnviz.storage.errors import InputError
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import plain, toast_error
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound, select, selection

_MAP = (720, 244)
_ROLES: tuple[Role, ...] = ("start", "goal")


def button(view: Explorer) -> None:
    is_on = bool(view.chosen.play)
    st.button(
        "",
        icon=":material/explore:",
        type="primary" if is_on else "secondary",
        key="free_play",
        help="Leave free play" if is_on else "Free play: start anywhere, with an instruction of your own",
        on_click=_leave if is_on else _enter,
    )


def _enter() -> None:
    select(**free_play.entering(explorer()))


def _leave() -> None:
    select(episode=selection().episode)


def _answer_click(click: str) -> None:
    field, _, value = click.partition(":")
    view = explorer()
    if not view.chosen.play:  # it was left before the server came to this click
        return
    try:
        if field == "heading":
            select(heading=int(value))
        elif field == "start":
            select(**free_play.starting_at(view, value))
        else:
            select(**free_play.ending_at(view, value))
    except InputError as error:
        toast_error(error)


def _house_picker(view: Explorer) -> None:
    of_the_split = {episode.scan for episode in view.episodes.values()}
    houses = sorted(houses_of(view.folder, view.dataset.world_traits), key=lambda it: it not in of_the_split)
    key = bound("play")["key"]
    st.selectbox(
        "House",
        houses,
        format_func=lambda house: f"{house} ({view.chosen.split})" if house in of_the_split else house,
        key=key,
        label_visibility="collapsed",
        on_change=lambda: select(**free_play.in_house(explorer(), st.session_state[key])),
    )


def _instruction_box(view: Explorer) -> None:
    def tell() -> None:
        try:
            check_instruction(st.session_state[key], "Free play")
            select(told=st.session_state[key])
        except InputError as error:
            toast_error(error)

    key, told = "play_told", view.chosen.told
    # The box is set only when the text changes, as by Back. Any other rerun would undo what is being typed.
    if key not in st.session_state or st.session_state["play_last_told"] != told:
        st.session_state[key] = st.session_state["play_last_told"] = told
    st.text_area(
        "Your instruction",
        key=key,
        max_chars=MAX_CHARACTERS,
        height=96,
        label_visibility="collapsed",
        on_change=tell,
    )


def _turn_button(side: str, turns: int) -> None:
    st.button(
        "",
        icon=f":material/rotate_{side}:",
        key=f"play_{side}",
        help=f"Turn {side} at the start",
        on_click=lambda: select(**free_play.turning(explorer(), turns)),
    )


def _controls(view: Explorer) -> Role:
    """Gives what a click on the map sets."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if view.dataset.world_traits.has_houses:
            _house_picker(view)
        back = plain(f"Back to {view.chosen.episode}")
        st.button(back, icon=":material/close:", type="tertiary", key="play_leave", on_click=_leave)
    _instruction_box(view)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Run", key="play_run")  # the box sends its text as it loses the focus
        _turn_button("left", -1)
        _turn_button("right", 1)
        role = st.segmented_control(
            "A click on the map sets",
            _ROLES,
            default="start",
            required=True,
            format_func=str.capitalize,
            key="play_role",
            label_visibility="collapsed",
        )
        if view.chosen.goal:
            st.button(
                "",
                icon=":material/wrong_location:",
                help="Clear the goal",
                key="play_no_goal",
                on_click=lambda: select(goal=""),
            )
    if role == "goal":
        st.caption("Click a dot for the goal. Without one there is no score.")
    else:
        st.caption("Click a dot for the start, and the ring for the heading.")
    return role


def panel(view: Explorer, runs: Sequence[Trace]) -> None:
    """Takes no room while free play is off."""
    if not view.chosen.play:
        return
    controls, chart = st.container(border=True, key="play_panel").columns(
        [7, 13], vertical_alignment="center"
    )
    with controls:
        role = _controls(view)
    tracks = run_tracks(view.subject, runs if view.is_comparison else runs[:1])
    headings = free_play.headings_at(view, view.chosen.start)
    figure = draw_start_map(view.folder, view.episode, tracks, headings, role, *_MAP)
    with chart:
        picture(figure, "start_map", _answer_click)
