"""From a number of a comparison to its episodes, and from one of those to the step where it went wrong."""

import streamlit as st

from vlnviz.figures.results.episode_list import draw_episode_list
from vlnviz.session.compare_choice import CompareChoice
from vlnviz.studies.compare.behind import Behind, Case
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.provenance import Condition
from vlnviz.text.wording import listing
from vlnviz.ui.flipped import replayer, walk_through
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import bound


def _open(choice: CompareChoice, comparison: Comparison, episode: str, case: Case) -> None:
    """Walkthrough sets an unchanged run beside one that may be ablated."""
    view, sides = choice.view, (comparison.a, comparison.b)
    runs = [side.runs[seed].about for side, seed in zip(sides, case.seeds, strict=True)]
    unchanged = [about for about in runs if about.condition == Condition()]
    first = unchanged[0] if unchanged else runs[0]
    second = runs[1] if unchanged and first is runs[0] else runs[0]
    agent, other = replayer(view, first), replayer(view, second)
    shown = zip(runs, case.failures, strict=True) if unchanged else [(runs[0], case.failures[0])]
    failure = next(((int(about is second), it) for about, it in shown if it), None)
    versus = other if other != agent else ""
    walk_through(view, second, episode, failure, agent=agent, versus=versus, **choice.spelt_out())


def listed_episodes(choice: CompareChoice, comparison: Comparison, part: Behind) -> None:
    view = choice.view
    what, cases = part.lists.get(view.chosen.side, part.lists["a"])
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(part.lists) == 1:
            st.markdown(f"**{plain(part.title)}** ({len(cases):,} {what})")
        else:
            st.markdown(f"**{plain(part.title)}**", width="content")
            names = {key: f"{len(found):,} {its}" for key, (its, found) in part.lists.items()}
            st.segmented_control(
                "Listed",
                list(names),
                required=True,
                format_func=names.__getitem__,
                label_visibility="collapsed",
                **bound("side"),
            )
    absent = [agent for (agent, _), runs in choice.runs.items() if not replayer(view, runs[0].about)]
    texts = {key: view.episodes[key].instruction for key in cases}
    picture(
        draw_episode_list({key: case.describe() for key, case in cases.items()}, texts, clickable=not absent),
        "compare_episodes",
        lambda episode: st.session_state.update({"compare.open": episode}),
        tallest="12.7rem",
    )
    if not cases:
        st.caption("None.")
    elif absent:
        st.caption(
            plain(f"They cannot be opened: {listing(absent)} is not at hand with these runs' weights.")
        )
    elif all(pick.condition != Condition() for pick in choice.picks):
        st.caption("Click one to walk through it: A under its setting, beside A unchanged.")
    else:
        st.caption("Click any number for its episodes, and one of those to walk through it.")
    if (episode := st.session_state.pop("compare.open", None)) in cases and not absent:
        _open(choice, comparison, episode, cases[episode])
