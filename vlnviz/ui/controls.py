"""Small controls that several pages share."""

from functools import partial

import streamlit as st

from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.settings.word_classes import CLASS_MASKS
from vlnviz.datasets.episode import MAX_CHARACTERS, check_instruction
from vlnviz.navigation.story import tell
from vlnviz.session.explorer import Explorer
from vlnviz.storage.errors import InputError
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import arrow_keys
from vlnviz.ui.selection import select, selection


def headline(view: Explorer) -> None:
    st.markdown(f"**{plain(tell(view.folder, *view.runs()))}**")


def class_toggles() -> bool:
    """Gives whether the user has just changed the word setting."""

    def toggle() -> None:
        st.session_state["class_toggled"] = True
        select(words=st.session_state["masked_class"] or VANILLA)

    st.session_state["masked_class"] = selection().words if selection().words in CLASS_MASKS else None
    st.pills(
        "Mask a word class",
        CLASS_MASKS,
        format_func=lambda name: f"mask {SETTINGS[name].word_class}",
        key="masked_class",
        on_change=toggle,
        label_visibility="collapsed",
    )
    return st.session_state.pop("class_toggled", False)


def step_control(steps: int) -> int:
    """A slider with buttons and arrow keys. Gives the step, from 0."""
    current = min(max(selection().step, 1), steps)
    if current != selection().step:
        select(step=current)

    def move(by: int) -> None:
        select(step=min(max(selection().step + by, 1), steps))

    st.button(
        "", icon=":material/chevron_left:", key="back", help="Previous step (←)", on_click=partial(move, -1)
    )
    st.button(
        "", icon=":material/chevron_right:", key="next", help="Next step (→)", on_click=partial(move, 1)
    )
    if steps > 1:
        st.session_state["step_slider"] = current
        st.slider(
            "Step",
            1,
            steps,
            format="step %d",
            key="step_slider",
            on_change=lambda: select(step=st.session_state["step_slider"]),
            label_visibility="collapsed",
        )
    arrow_keys(move)
    return current - 1


def retype_control(view: Explorer) -> None:
    def retype() -> None:
        text = st.session_state["retyped"]
        try:
            check_instruction(text, "Retyped text")
            select(text="" if text.strip() == view.episode.instruction.strip() else text)
        except InputError as error:
            st.toast(plain(str(error)), icon=":material/error:")

    menu = st.popover("Retype", icon=":material/edit:", key="retype_menu", on_change="rerun")
    if not menu.open:  # its widgets would slow every step
        return
    st.session_state["retyped"] = view.chosen.text or view.episode.instruction
    with menu, st.form("retype", border=False, width=480):
        st.text_area("Instruction", key="retyped", max_chars=MAX_CHARACTERS, height=140)
        st.form_submit_button("Run", type="primary", on_click=retype)


def undo_control() -> None:
    chosen = selection()
    st.button(
        "",
        icon=":material/undo:",
        key="undo",
        help="Undo retyping and clicks on words and objects",
        disabled=not (chosen.text or chosen.masked or chosen.objects),
        on_click=partial(select, text="", masked=(), objects=()),
    )
