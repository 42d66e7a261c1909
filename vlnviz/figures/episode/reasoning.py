"""What each run was told at a step and what it replied, with what the other run lacks marked."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Literal
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.composed import run_heading
from vlnviz.figures.episode.move_names import action_name, lettered_name
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import column_width, in_columns, stacked
from vlnviz.figures.svg import canvas, element, label, rect
from vlnviz.figures.typeset import draw_paragraph, text_width, wrapped
from vlnviz.navigation.trace import Trace
from vlnviz.text.differences import Marked, abridged, differences

Part = Literal["prompt", "reasoning"]

_PARTS: tuple[Part, ...] = ("prompt", "reasoning")
_TYPE, _PITCH = 11, 14
_MOST_LINES = {"prompt": 24, "reasoning": 16}


def has_text(trace: Trace, part: Part) -> bool:
    return any(getattr(step, part) for step in trace.steps)


def marked_text(runs: Sequence[Trace], side: int, index: int, part: Part) -> Marked:
    """Nothing is marked unless both runs have a text at this step."""
    texts = [abridged(getattr(step, part).strip()) if (step := run.step_at(index)) else "" for run in runs]
    if len(texts) == 2 and all(texts):
        return differences(*texts)[side]
    return [(texts[side], False)] if texts[side] else []


def part_title(trace: Trace, index: int, part: Part) -> str:
    if part == "prompt" or not (step := trace.step_at(index)):
        return "Prompt" if part == "prompt" else "Reply"
    if trace.unanswered and step is trace.steps[-1]:
        return "Reply, which names no valid move"
    if step.forced and step.preferred != step.choice:
        own = (
            "names no valid move"
            if step.preferred is None
            else f"chose {lettered_name(step, step.preferred)}"
        )
        return f"Reply, which {own}. Forced instead: {lettered_name(step, step.choice)}"
    if step.forced:
        return f"Reply, which chose the forced move: {action_name(step, step.choice)}"
    return f"Reply, which led to: {action_name(step, step.choice)}"


def draw_marked_text(marked: Marked, colour: str) -> Element:
    """HTML. The first difference is kept in view."""
    block = element(
        "div", style="white-space:pre-wrap;overflow-wrap:anywhere;font-size:.875rem;line-height:1.4"
    )
    for text, differs in marked:
        words = text.rstrip() if differs else text
        style = f"background:{colour}40;color:inherit;border-radius:3px"
        block.append(element("mark", text=words, style=style) if differs else element("span", text=words))
        block[-1].tail = text[len(words) :]
    if (first := block.find("mark")) is not None:
        first.set("data-follow", "")
    return block


def _lines(marked: Marked, width: float) -> list[Marked]:
    """Wrapped, as characters."""
    text = "".join(piece for piece, _ in marked)
    flags = iter([differs for piece, differs in marked for it in piece if not it.isspace()])
    rows, differs = [], False
    for line in (line for paragraph in text.splitlines() for line in wrapped(paragraph, width, _TYPE)):
        rows.append([(it, differs := differs if it == " " else next(flags)) for it in line])
    return rows


def _kept(rows: Sequence[Marked], most: int) -> set[int]:
    """The first and the last lines, those that differ, and then those nearest to any of these."""
    wanted = [0, len(rows) - 1, *[at for at, row in enumerate(rows) if any(it for _, it in row)][:most]]
    order = {at: rank - len(wanted) for rank, at in reversed(list(enumerate(wanted)))}
    ranked = sorted(range(len(rows)), key=lambda at: order.get(at) or min(abs(at - it) for it in wanted))
    return set(ranked if len(rows) <= most + 3 else ranked[:most])


def _typeset(marked: Marked, colour: str, width: float, most: int) -> Element:
    rows, parts, y = _lines(marked, width - 2), [], _PITCH / 2
    for is_kept, run in groupby(range(len(rows)), _kept(rows, most).__contains__):
        numbers = list(run)
        if not is_kept and len(numbers) > 1:
            parts.append(label(1, y, f"(… {len(numbers)} lines left out …)", font_size=_TYPE, opacity=0.6))
            y += _PITCH
            continue
        for row in (rows[at] for at in numbers):
            lefts = list(accumulate((text_width(it, _TYPE) for it, _ in row), initial=1.0))
            for differs, span in groupby(range(len(row)), [it for _, it in row].__getitem__):
                if differs and (inked := [at for at in span if row[at][0] != " "]):
                    left, right = lefts[inked[0]] - 1, lefts[inked[-1] + 1] + 1
                    parts.append(rect(left, y - 6.5, right - left, 13, colour, rx=2, opacity=0.25))
            parts.append(label(1, y, "".join(it for it, _ in row), font_size=_TYPE))
            y += _PITCH
    return canvas(width, y - _PITCH / 2, "Text", *parts)


def draw_reasoning(subject: Subject, runs: Sequence[Trace], index: int, width: float) -> Element:
    """The prompts, over the replies. A long text keeps its ends and the lines that differ."""
    column, blocks = column_width(width) if len(runs) > 1 else width, []
    for part in (it for it in _PARTS if any(has_text(run, it) for run in runs)):
        for side, run in enumerate(runs):
            marked = marked_text(runs, side, index, part)
            title = draw_paragraph(part_title(run, index, part) if marked else "", column, _TYPE, bold=True)
            text = _typeset(marked, colours.RUNS[side], column, _MOST_LINES[part])
            blocks.append(stacked([run_heading(subject, run, side, index, column, 12), title, text], 2))
    if len(runs) == 1:
        return stacked(blocks, 8)
    key = draw_paragraph("Shaded: words that the other run lacks at this step.", width, _TYPE, opacity=0.7)
    return stacked([in_columns(blocks, width), key], 0)
