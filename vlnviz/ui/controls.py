"""Small controls that several pages share."""

from collections.abc import Sequence

import streamlit as st

from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.ablations.settings.word_classes import CLASS_MASKS
from vlnviz.datasets.episode import MAX_CHARACTERS, check_instruction
from vlnviz.navigation import progress
from vlnviz.navigation.story import tell
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.session.selection import NO_GOAL, carried_positions
from vlnviz.session.target import GUIDE, at_target
from vlnviz.storage.errors import InputError
from vlnviz.ui import program
from vlnviz.ui.browser import answer_clicks, component
from vlnviz.ui.forced_moves import drop_lapsed_moves, dropped_notice
from vlnviz.ui.notices import plain, shown_errors, toast_error
from vlnviz.ui.selection import select, selection, stamped_step
from vlnviz.ui.waiting import waiting


def headline(view: Explorer) -> list[Trace]:
    """Says what happened, or why a run cannot be had. Gives those that can: both, the original, or none."""
    runs: dict[int, Trace] = {}  # by side, since the second may be made where the first waits to be paid for

    def run(side: int) -> None:
        if side:
            drop_lapsed_moves(view)
        runs[side] = view.run(*view.sides[side])

    with st.container(), shown_errors(), program.offered(view):
        with waiting("Running the agent…"):
            progress.in_turn(run, range(2))
        dropped_notice(view)
        st.markdown(f"**{plain(tell(view.folder, runs[0], runs[1], view.runner.tagger))}**")
    return list(runs.values()) if 0 in runs else []


def class_toggles() -> None:
    st.session_state["masked_class"] = selection().words if selection().words in CLASS_MASKS else None
    st.pills(
        "Mask a word class",
        CLASS_MASKS,
        format_func=lambda name: f"mask {SETTINGS[name].word_class}",
        key="masked_class",
        on_change=lambda: select(words=st.session_state["masked_class"] or VANILLA),
        label_visibility="collapsed",
    )


def step_control(steps: int, on_stage: bool = False, live: bool = True) -> int:
    """A slider with buttons and arrow keys. Gives the step, from 0.

    A stage follows it in the browser, and can be played. While it is `live`, each step also reruns the page.
    """
    current = min(max(selection().step, 1), steps)
    if current != selection().step:
        select(step=current)
    data = stamped_step() | {"steps": steps, "plays": on_stage, "live": live}
    component("stepper", css="stepper")(key="stepper", data=data)
    return current - 1


def _restore_goal() -> None:
    if selection().goal == NO_GOAL:
        select(goal="")


def retype_control(view: Explorer) -> None:
    """What is typed stays in the box, for each episode, until the tab is closed."""
    given, episode = view.episode.instruction, (view.chosen.dataset, view.episode.id)
    drafts = st.session_state.setdefault("drafts", {})
    key = f"retyped.{hash((episode, view.chosen.text, st.session_state.get('restored')))}"

    def retype(text: str) -> None:
        try:
            check_instruction(text, "Retyped text")
        except InputError as error:
            toast_error(error)
            return
        chosen = selection()
        masked = carried_positions(chosen.masked, chosen.text or given, text)
        if lost := len(chosen.masked) - len(masked):
            st.toast(f"Clicked masks that went with their words: {lost}.", icon=":material/info:")
        select(text="" if text.strip() == given.strip() else text, masked=masked)

    def without_goal() -> None:
        retype(st.session_state[key])
        select(goal="" if view.chosen.play else NO_GOAL)

    def start_again() -> None:
        _restore_goal()
        drafts.pop(episode, None)
        st.session_state["restored"] = key  # the next key is new, and so is the box
        retype(given)

    with st.popover("Retype", icon=":material/edit:"), st.container(width=480):
        st.text_area(
            "Instruction",
            drafts.get(episode, view.chosen.text or given),
            key=key,
            max_chars=MAX_CHARACTERS,
            height=140,
            on_change=lambda: drafts.update({episode: st.session_state[key]}),
        )
        with st.container(horizontal=True):
            st.button(
                "Run", type="primary", on_click=lambda: retype(st.session_state[key]), shortcut="Mod+Enter"
            )
            if view.episode.has_goal:
                hint = "Runs the text with no goal and no score, since it may lead somewhere else."
                st.button("Run with no goal", help=hint, on_click=without_goal)
            st.button("Restore the original", type="tertiary", on_click=start_again)


def target_control(view: Explorer, runs: Sequence[Trace]) -> None:
    """Where the episode asks for an object, goes to a viewpoint that shows it."""
    if not (runs and view.episode.target):
        return
    hint = f"Goes to a step with the target in view. If the original run has none, `{GUIDE}` walks there."
    if st.button("Target", icon=":material/my_location:", key="to_target", help=hint):
        select(**at_target(view, runs[0]))
        st.rerun()


def undo_control() -> None:
    def undo() -> None:
        answer_clicks()  # or one that a busy server has yet to answer would mask its word afterwards
        select(text="", masked=(), objects=(), forced=())
        _restore_goal()

    chosen = selection()
    is_edited = chosen.text or chosen.masked or chosen.objects or chosen.forced
    st.button(
        "",
        icon=":material/undo:",
        key="undo",
        help="Undo retyping, forced moves, and clicks on words and objects",
        disabled=not (is_edited or chosen.goal == NO_GOAL),
        on_click=undo,
    )
