"""Walkthrough's panels for agents that cost money, reason in words or keep a map."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from vlnviz.ablations.inputs import ablated_inputs
from vlnviz.agents.language.replies import Reply
from vlnviz.figures import colours
from vlnviz.figures.episode.reasoning import Part, draw_marked_text, has_text, marked_text, part_title
from vlnviz.figures.svg import element
from vlnviz.navigation.trace import Trace
from vlnviz.session.explorer import Explorer
from vlnviz.ui.stage import Panel
from vlnviz.ui.words import attended_words

_TEXT_TIP = "Shaded: words that the other run lacks at this step."
_OTHER_LETTERS = " Letters in this text are not those of the pins."
_TALLEST = {"reasoning": "max(5rem, 100vh - 52rem)", "prompt": "20rem"}


def _title(trace: Trace, part: Part, index: int) -> Element | None:
    step = trace.step_at(index)
    if not (step and getattr(step, part)):
        return None
    tip = _TEXT_TIP if step.letters else _TEXT_TIP + _OTHER_LETTERS
    style = "margin-bottom:-.1rem"
    return element("div", text=part_title(trace, index, part), tip=tip, class_="heading", style=style)


def _text(runs: Sequence[Trace], side: int, part: Part, index: int) -> Element | None:
    marked = marked_text(runs, side, index, part)
    if not marked:
        return None
    block = draw_marked_text(marked, colours.RUNS[side])
    reply = Reply("".join(text for text, _ in marked))
    if part == "reasoning" and reply.answer != reply.text:  # its answer comes last, after long thinking
        for mark in block:
            mark.attrib.pop("data-follow", None)
        block.append(element("span", text=" ", data_follow="end"))
    return block


def text_panels(runs: Sequence[Trace], side: int, part: Part) -> list[Panel]:
    if side >= len(runs) or not has_text(runs[side], part):
        return []
    return [
        Panel(f"{part}_title{side}", partial(_title, runs[side], part)),
        Panel(f"{part}{side}", partial(_text, runs, side, part), tallest=_TALLEST[part]),
    ]


def unpaid_panels(view: Explorer, side: int) -> list[Panel]:
    """In place of a run that waits for a button: the instruction that it would get, to click."""
    waits = view.shows_program or any(view.agents[agent].costly for agent, _ in view.sides)
    if not waits or (side and not view.is_comparison):
        return []
    episode = view.episode
    given = ablated_inputs(view.folder, view.runner.tagger, [(episode, it) for _, it in view.sides])
    unwalked = [
        Trace(agent, episode, ablation, it.text, path=(), poses=())
        for (agent, ablation), it in zip(view.sides, given, strict=True)
    ]
    name = element("b", text=view.run_titles[side], style=f"color:{colours.RUNS[side]};margin-right:.7em")
    title = element("div", name, element("span", text="not run yet", style="opacity:.7"))
    return [Panel(f"title{side}", title), Panel(f"words{side}", attended_words(view, unwalked, side))]
