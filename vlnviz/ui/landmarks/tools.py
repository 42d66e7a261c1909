"""The supplement's two tools: splitting an episode into pairs, and verifying or correcting pairs."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from vlnviz.datasets.division import Division
from vlnviz.datasets.episode import MAX_CHARACTERS
from vlnviz.session.pairs import Pairs
from vlnviz.storage.errors import InputError
from vlnviz.text.words import split_words
from vlnviz.ui.landmarks import workbench
from vlnviz.ui.landmarks.workbench import Cursor, last_word, point_at, save
from vlnviz.ui.selection import bound, select

_SENTENCE_ENDS = (".", "!", "?")
_TOOLS = {"lost": "Where it got lost", "all": "All episodes", "split": "Split", "verify": "Verify"}


def tool_control() -> str:
    def switch() -> None:
        st.session_state.pop("cursor", None)
        select(tool=st.session_state[key])

    key = bound("tool")["key"]
    return (
        st.segmented_control(
            "Tool",
            list(_TOOLS),
            format_func=_TOOLS.__getitem__,
            key=key,
            required=True,
            on_change=switch,
            label_visibility="collapsed",
        )
        or "lost"
    )


def _edit_button(
    name: str,
    change: Callable[[], Division],
    on_click: Callable[[], None],
    hint: str,
    primary: bool = False,
) -> None:
    """Disabled, with `hint`, where the change would not leave valid pairs."""
    try:
        change()
        problem = None
    except InputError:
        problem = hint
    key = name.split()[0].lower()
    st.button(
        name, key, problem, on_click, disabled=bool(problem), type="primary" if primary else "secondary"
    )


def _common_controls(pairs: Pairs) -> None:
    st.space("stretch")
    workbench.history_control(pairs)
    workbench.export_control(pairs)


def _propose(draft: Division) -> None:
    """Points at the end of the rest's first sentence, standing at the rest's start."""
    words = split_words(draft.episode.instruction)
    first = last_word(draft, -2) + 1 if len(draft) > 1 else 0
    ends = (at for at in range(first, len(words)) if words[at].endswith(_SENTENCE_ENDS))
    point_at(draft, next(ends, len(words) - 1), draft.ranges[-1][0])


def _save_draft(pairs: Pairs, change: Callable[[], Division]) -> None:
    save(pairs, change, "draft", lambda: _propose(change()))


def split_tool(pairs: Pairs) -> None:
    episode, newest = pairs.view.episode, pairs.history[-1] if pairs.history else None
    division = pairs.annotations.division(episode, newest) if newest else Division.whole(episode)
    is_open, rest = not newest or newest.status == "draft", len(division) - 1
    if not workbench.is_pointing(division):
        _propose(division)
    workbench.notice()
    st.markdown(
        f"**Walk to where sub-instruction {rest + 1} ends, click its last word, and add the pair.** "
        ":gray[Each pair is saved at once.]"
        if is_open
        else f"**This episode is split into {len(division)} pair{'s' * bool(rest)}, and saved.**"
    )
    cursor = workbench.cursor_controls(division)
    workbench.scene(pairs, division, cursor, is_open)
    with st.container(horizontal=True, gap="xsmall"):
        if is_open:
            cut = partial(division.cut, rest, cursor.text_end, cursor.position)
            hint = (
                "Stand at or past the last landmark, and point at a word of the rest. Finish takes all of it."
            )
            _edit_button(f"Add pair {rest + 1}", cut, partial(_save_draft, pairs, cut), hint, primary=True)
            undo = partial(_save_draft, pairs, partial(division.joined, rest - 1))
            st.button("Undo the last pair", key="undo_pair", on_click=undo, disabled=not rest)
            finish = partial(save, pairs, lambda: division, "split")
            st.button(f"Finish: the rest is pair {rest + 1}", key="finish", on_click=finish)
        else:
            st.button(
                "Next episode", key="onward", type="primary", on_click=partial(workbench.go_to_next, pairs)
            )
            again = partial(_save_draft, pairs, partial(Division.whole, division.episode))
            st.button("Split again", key="again", on_click=again)
        _common_controls(pairs)


def _inspect(division: Division, pair: int) -> None:
    st.session_state["inspected"] = pair
    point_at(division, last_word(division, pair), division.landmarks[pair])


def _correct(pairs: Pairs, change: Callable[[], Division], pair: int) -> None:
    save(pairs, change, "corrected", lambda: _inspect(change(), pair))


def _approve(pairs: Pairs, division: Division) -> None:
    was_corrected = pairs.finished is not None and pairs.finished.status == "corrected"
    onward = partial(workbench.go_to_next, pairs)
    save(pairs, lambda: division, "corrected" if was_corrected else "verified", onward)


def _reword_control(pairs: Pairs, division: Division, pair: int) -> None:
    def reword() -> None:
        text = st.session_state["wording"]
        _correct(pairs, partial(division.reworded, pair, text), pair)

    st.session_state["wording"] = division.sub_instructions[pair]
    with st.popover("Reword", icon=":material/edit:"), st.form("reword", border=False, width=480):
        st.text_area(f"Sub-instruction {pair + 1}", key="wording", max_chars=MAX_CHARACTERS)
        st.form_submit_button("Save", key="save_wording", type="primary", on_click=reword)


def _corrections(pairs: Pairs, division: Division, pair: int, cursor: Cursor) -> None:
    def moved() -> Division:
        if (cursor.word, cursor.position) == (last_word(division, pair), division.landmarks[pair]):
            raise InputError("It ends there already.")
        return joined().cut(pair, cursor.text_end, cursor.position)

    def joined() -> Division:
        return division.joined(pair)

    cut = partial(division.cut, pair, cursor.text_end, cursor.position)
    last = "The last pair ends at the goal, with the last word."
    elsewhere = "First walk to another viewpoint or click another word, within this pair and the next."
    for name, change, hint in (
        (f"End {pair + 1} here", moved, last if pair + 1 == len(division) else elsewhere),
        (f"Cut {pair + 1} here", cut, "First walk to a viewpoint of this pair, and click one of its words."),
        ("Join with the next", joined, "This is the last pair."),
    ):
        _edit_button(name, change, partial(_correct, pairs, change, pair), hint)


def verify_tool(pairs: Pairs, division: Division) -> None:
    if not workbench.is_pointing(division):
        _inspect(division, 0)
    pair = min(st.session_state.get("inspected", 0), len(division) - 1)
    workbench.notice()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Does each sub-instruction end at its landmark?** :gray[Check pair]", width="content")
        st.session_state["pair"] = pair
        st.pills(
            "Pair",
            range(len(division)),
            format_func=lambda at: str(at + 1),
            key="pair",
            required=True,
            on_change=lambda: _inspect(division, st.session_state["pair"]),
            label_visibility="collapsed",
        )
    cursor = workbench.cursor_controls(division)
    workbench.scene(pairs, division, cursor)
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "All correct, next", key="approve", type="primary", on_click=partial(_approve, pairs, division)
        )
        _corrections(pairs, division, pair, cursor)
        _reword_control(pairs, division, pair)
        _common_controls(pairs)
