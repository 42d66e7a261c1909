"""From a number of a comparison to its episodes, and from one of those to the step where it went wrong."""

import streamlit as st

from vlnviz.session.compare_choice import CompareChoice
from vlnviz.studies.compare.behind import Behind
from vlnviz.studies.compare.comparison import Comparison
from vlnviz.studies.provenance import Condition
from vlnviz.studies.tables.cases import Case
from vlnviz.text.wording import listing
from vlnviz.ui.episode_list import episode_list, list_switch
from vlnviz.ui.flipped import walk_through
from vlnviz.ui.notices import plain


def _open(choice: CompareChoice, comparison: Comparison, case: Case, whose: str) -> None:
    """Opens a case in Walkthrough, which sets an unchanged run beside one that may be ablated.

    If both sides fail, it opens at the mistake of the side `whose` episodes are listed.
    """
    view = choice.view
    runs = [comparison.a.runs[case.a.seed].about, comparison.b.runs[case.b.seed].about]
    unchanged = [about for about in runs if about.condition == Condition()]
    first = unchanged[0] if unchanged else runs[0]
    second = runs[1] if unchanged and first is runs[0] else runs[0]
    agent, other = first.agent, second.agent
    shown = [(runs[0], case.a.mistake)]
    if unchanged:
        shown.append((runs[1], case.b.mistake))
    if whose == "b":
        shown.reverse()
    mistake = next(((int(about is second), it) for about, it in shown if it), None)
    versus = other if other != agent else ""
    walk_through(
        view,
        second,
        case.episode,
        mistake,
        agent=agent,
        versus=versus,
        dataset=view.chosen.dataset,
        **choice.spelt_out(),
    )


def listed_episodes(choice: CompareChoice, comparison: Comparison, part: Behind) -> None:
    view = choice.view
    whose = view.chosen.side if view.chosen.side in part.lists else "a"
    what, cases = part.lists[whose]
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(part.lists) == 1:
            st.markdown(f"**{plain(part.title)}** ({len(cases):,} {what})")
        else:
            st.markdown(f"**{plain(part.title)}**", width="content")
            names = {key: f"{len(found):,} {its}" for key, (its, found) in part.lists.items()}
            list_switch("Listed", "side", names)
    absent = [agent for (agent, _), runs in choice.runs.items() if not view.opens(runs[0])]
    if absent:
        hint = plain(f"They cannot be opened: {listing(absent)} is not at hand with these runs' weights.")
    elif all(pick.condition != Condition() for pick in choice.picks):
        hint = "Click one to walk through it: A under its setting, beside A unchanged."
    else:
        hint = "Click any number for its episodes, and one of those to walk through it."
    remarks = {case.episode: f"A: {case.a.describe()}. B: {case.b.describe()}." for case in cases}
    texts = {key: view.episodes[key].instruction for key in remarks}
    episode = episode_list(
        "compare_episodes", remarks, texts, can_open=not absent, hint=hint, tallest="12.7rem"
    )
    if episode:
        _open(choice, comparison, next(case for case in cases if case.episode == episode), whose)
