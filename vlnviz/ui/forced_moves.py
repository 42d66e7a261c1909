"""Forcing a move by a click, and saying when a forced move is dropped."""

from contextlib import suppress

import streamlit as st

from vlnviz.ablations.forced import parse_forced
from vlnviz.session.explorer import Explorer
from vlnviz.session.forced_moves import lapsed_moves, with_move, without_move
from vlnviz.session.selection import Selection
from vlnviz.storage.errors import InputError
from vlnviz.ui.explorer import explorer
from vlnviz.ui.notices import plain
from vlnviz.ui.selection import select, selection
from vlnviz.world.route import STOP

_NOTICE = "dropped_moves"


def force(click: str) -> None:
    """Takes "<side>:<move>@<origin>:<step>", and goes on to the step that follows."""
    side, _, rest = click.partition(":")
    move, _, step = rest.rpartition(":")
    forced = parse_forced(f"{step}:{move}")
    with suppress(InputError):  # the runs that were clicked are gone, and the page says why
        moves = with_move(explorer(), int(side), forced)
        select(forced=moves, step=forced.step if forced.move == STOP else forced.step + 1)


def release(step: str) -> None:
    select(forced=without_move(explorer(), int(step)))


def _what_runs(chosen: Selection) -> object:
    return chosen.episode, chosen.agent, chosen.versus, chosen.ablation


def drop_lapsed_moves(view: Explorer) -> None:
    """Draws the page again without them, so that the link holds only what is on screen."""
    if lapse := lapsed_moves(view):
        select(forced=lapse.kept)
        st.session_state[_NOTICE] = (_what_runs(selection()), lapse.reason)
        st.rerun()


def dropped_notice(view: Explorer) -> None:
    """It stays until the user changes the runs."""
    runs, reason = st.session_state.get(_NOTICE, (None, ""))
    if runs == _what_runs(view.chosen):
        st.warning(plain(reason), icon=":material/alt_route:")
    else:
        st.session_state.pop(_NOTICE, None)
