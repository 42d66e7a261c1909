"""An example that plays inside a report. Its steps are radio buttons, so they work without a script."""

from xml.etree.ElementTree import Element

from vlnviz.diagnosis.sharing import shareable
from vlnviz.export.examples import Example
from vlnviz.export.fonts import set_text
from vlnviz.export.slides import key_steps
from vlnviz.figures.svg import element, markup

PANEL = 360
"""The width of every figure of a report, which a phone shows at about its own size."""

_MOST_REASONING = 600  # letters


def _frame(example: Example, index: int) -> Element:
    runs = example.draw_runs(index, PANEL)
    for run in runs:
        set_text(run, hold_widths=True)  # or words would touch in a reader's wider font
    for step in filter(None, (trace.step_at(index) for trace in example.traces)):
        if said := shareable(step.reasoning.strip(), example.subject.folder):
            runs.append(element("blockquote", text=said[:_MOST_REASONING] + (said[_MOST_REASONING:] and "…")))
    paths = example.draw_map(index, PANEL, 200 + 55 * len(example.traces))
    return element("div", element("div", *runs, class_="runs"), paths, class_="frame")


def _frames(example: Example, most_bytes: int) -> dict[int, Element]:
    """The step that matters, the end, the start and then other steps, as far as they fit beside photos."""
    frames: dict[int, Element] = {}
    wanted = example.step - 1
    nearest_first = sorted(key_steps(example.traces, wanted), key=lambda at: abs(at - wanted))
    for index in dict.fromkeys([wanted, example.step_count - 1, 0, *nearest_first]):
        frame = _frame(example, index)
        most_bytes -= len(markup(frame).encode())
        if frames and most_bytes < 0:
            break
        frames[index] = frame
    return dict(sorted(frames.items()))


def example_player(example: Example, name: str, most_bytes: int) -> Element:
    """`name` is its own within the page."""
    frames, parts = _frames(example, most_bytes), []
    for index, frame in frames.items():
        key = f"{name}-step-{index + 1}"
        button = element("input", type="radio", name=name, id=key, aria_label=f"Step {index + 1}")
        number = element("label", text=str(index + 1), for_=key)
        if index + 1 == example.step:
            button.set("checked", "")
            number.attrib |= {"class": "matters", "title": "The step that matters"}
        parts += [button, number, frame]
    controls = [element("button", text="Play", type="button", hidden="")] if len(frames) > 1 else []
    shown = (
        "Step" if len(frames) == example.step_count else f"{len(frames)} of its {example.step_count} steps:"
    )
    controls += [element("span", text=shown), *parts, element("small", text=example.caption)]
    lead = element("b", text="A typical episode. ")
    lead.tail = example.story.replace(" m ", "\N{NO-BREAK SPACE}m ")
    story = element("p", lead, class_="story")
    return element("div", story, element("div", *controls, class_="steps"), class_="example")
