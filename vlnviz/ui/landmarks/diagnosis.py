"""Where the agent got lost in the selected episode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import streamlit as st

from vlnviz.ablations.ablation import Ablation
from vlnviz.agents.interface import Agent
from vlnviz.datasets.division import Division
from vlnviz.evaluation.alignment import Alignment, align, words_of_pair
from vlnviz.evaluation.explorer import Explorer
from vlnviz.evaluation.landmarks import Leg, agent_legs
from vlnviz.evaluation.story import ending
from vlnviz.figures import colours
from vlnviz.figures.map import track_of
from vlnviz.figures.pair_table import draw_pair_table
from vlnviz.figures.pairs import draw_pair_attention, draw_pairs_map, in_turn_track
from vlnviz.figures.svg import element
from vlnviz.navigation.lab import Lab
from vlnviz.navigation.trace import Trace
from vlnviz.ui.notices import plain
from vlnviz.ui.picture import picture
from vlnviz.ui.selection import select

_NAMES = ("original", "ablated")
_MOST_LISTED = 4
_MAP = (400, 250)


@dataclass(frozen=True)
class _Run:
    whole: Trace
    alignment: Alignment
    legs: list[Leg]


@lru_cache(maxsize=64)
def _run(lab: Lab, agent: Agent, division: Division, ablation: Ablation) -> _Run:
    whole = lab.rollout(agent, division.episode, ablation)
    return _Run(whole, align(division, whole), agent_legs(lab, agent, [division], ablation)[0])


def _masked(view: Explorer, division: Division) -> frozenset[int]:
    """Clicked words count positions in the text that they were clicked in."""
    is_same = (view.chosen.text or view.episode.instruction) == division.episode.instruction
    return frozenset(view.chosen.masked if is_same else ())


def _toggle_mask(view: Explorer, division: Division, click: str) -> None:
    masked, words = _masked(view, division), words_of_pair(division, int(click))
    text = division.episode.instruction
    select(
        text="" if text == view.episode.instruction else text,
        masked=tuple(sorted(masked - words if words <= masked else masked | words)),
    )


def _listed(pairs: Sequence[int]) -> str:
    *others, last = (str(pair + 1) for pair in pairs)
    return f"sub-instructions {', '.join(others)} and {last}" if others else f"sub-instruction {last}"


def _story(view: Explorer, run: _Run) -> str:
    step, ends = run.alignment.departure, ending(view.folder, run.whole)
    if step is None:
        whole = f"keeps to the path and {ends}"
    elif step == len(run.whole.episode.path) - 1:
        whole = f"follows the path, walks on past the goal and {ends}"
    else:
        deed = "stops early" if run.whole.steps[step].chosen.viewpoint is None else "leaves the path"
        whole = f"{deed} at step {step + 1}, on {_listed(run.alignment.due[step])}, and {ends}"
    lost = [pair for pair, leg in enumerate(run.legs) if leg.lost]
    if len(lost) > _MOST_LISTED:
        return f"{whole}. In turn, it gets lost {len(lost)} times, first on {_listed(lost[:1])}."
    return f"{whole}. In turn, it {f'gets lost on {_listed(lost)}' if lost else 'never gets lost'}."


def _subject(division: Division, ablation: Ablation) -> str:
    whole = [pair for pair in range(len(division)) if words_of_pair(division, pair) <= ablation.masked_words]
    rest = replace(
        ablation,
        masked_words=ablation.masked_words.difference(*(words_of_pair(division, at) for at in whole)),
    )
    edits = [f"{_listed(whole)} masked"] if whole else []
    edits += [rest.describe()] * rest.edits_anything
    return f"With {' and '.join(edits)}, it"


def _headlines(view: Explorer, division: Division, runs: Sequence[_Run]) -> None:
    lines = []
    for side, run in enumerate(runs):
        subject = _subject(division, run.whole.ablation) if side else view.chosen.agent
        style = f"font-weight:600;border-left:4px solid {colours.RUNS[side]};padding-left:.5em;margin:.15em 0"
        lines.append(element("div", text=f"{subject} {_story(view, run)}", style=style))
    picture(element("div", *lines), "stories")


def _attention(view: Explorer, runs: Sequence[_Run]) -> None:
    if runs[0].alignment.attention is None:
        st.caption(plain(f"{view.chosen.agent} has no attention on words, so none is drawn."))
        return
    st.markdown(
        "**Attention while reading the whole instruction**",
        help="The percentage of the attention on words that falls on each sub-instruction, averaged over "
        "layers and heads. The current ones are outlined; none is once the agent has left the path.",
    )
    for side, (run, column) in enumerate(zip(runs, st.columns(2), strict=False)):
        found, even, steps = run.alignment.on_due()
        if run.alignment.attention is None or not steps:
            continue
        with column:
            shares = run.alignment.attention.tolist()
            picture(draw_pair_attention(shares, run.alignment.due, colours.RUNS[side]), f"attention{side}")
            st.caption(
                f"{_NAMES[side].capitalize()}: **{found / steps:.0%}** on the current (outlined) "
                f"sub-instruction; even attention would give {even / steps:.0%}."
            )


def diagnosis(view: Explorer, division: Division) -> None:
    ablation = replace(view.chosen.ablation, text=None, masked_words=_masked(view, division))
    ablations = [Ablation(seed=ablation.seed), *[ablation] * ablation.edits_anything]
    with st.spinner("Running the agent…"):
        runs = [_run(view.lab, view.agent, division, each) for each in ablations]
    _headlines(view, division, runs)
    text_column, map_column = st.columns([3, 2], gap="medium")
    with text_column:
        table = draw_pair_table(division, runs[-1].whole, [run.legs for run in runs])
        picture(table, "pairs", partial(_toggle_mask, view, division), tallest="38vh")
        advised = "rcm-mini" in view.agent_names and not view.chosen.agent.startswith("rcm")
        st.caption(
            "How far from its landmark each sub-instruction ends (✓ on it), read **alone** from its true "
            "start, or **in turn** from where the last one ended (✕ lost)."
            + " Agents that learnt from whole instructions overshoot here: try rcm-mini."
            * advised
        )
        if cut := runs[-1].whole.cut_words:
            st.caption(f"The length limit cuts the {len(cut)} grey words off the whole instruction.")
        if view.chosen.text not in ("", division.episode.instruction):
            st.caption("Your retyped text has no pairs, so this page leaves it aside.")
        _attention(view, runs)
    house, sides = (
        view.folder.house(division.episode.scan),
        list(zip(runs, _NAMES, colours.RUNS, strict=False)),
    )
    with map_column:
        st.markdown("**Whole instruction**")
        tracks = [track_of(run.whole, name, colour) for run, name, colour in sides]
        picture(draw_pairs_map(house, division, tracks, *_MAP), "whole_map")
        st.markdown("**In turn** &nbsp; :gray[✕ lost, and restarted at the landmark (dashed)]")
        tracks = [in_turn_track(run.legs, name, colour) for run, name, colour in sides]
        picture(draw_pairs_map(house, division, tracks, *_MAP, legs=[run.legs for run in runs]), "turn_map")
