"""An instruction with its word classes, its edits and an agent's attention marked."""

from collections.abc import Collection
from xml.etree.ElementTree import Element

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.text import MASK, EditedText
from vlnviz.figures import colours
from vlnviz.figures.svg import element
from vlnviz.text.dialogue import SPEAKERS, tags_in
from vlnviz.text.taggers import Classes
from vlnviz.text.words import contraction_pieces, word_spans
from vlnviz.world.views import Floats

_STYLE = "margin:0;line-height:1.6;overflow-wrap:anywhere"


def draw_instruction(
    text: EditedText,
    classes: Classes,
    attention: Floats | None = None,
    colour: str = colours.ORIGINAL,
    cut: Collection[int] = (),
    clickable: bool = False,
) -> Element:
    """HTML. A word's click is "word:<position>"."""
    spans, tags, pieces = word_spans(text.source), tags_in(text.source), contraction_pieces(text.source)
    paragraph = element("p", class_="instruction", style=_STYLE)
    peak = max(float(attention.max(initial=0)), 1e-9) if attention is not None else 1.0
    for position, ((start, end), word_class) in enumerate(zip(spans, classes, strict=True)):
        word, change = text.source[start:end], text.changes.get(position)
        padding = "0" if position in pieces else "0 1px"  # or "you're" would fall apart
        style, notes = [f"border-radius:3px;padding:{padding}"], [f"{word_class} word"] if word_class else []
        if word_class:
            style.append(f"border-bottom:2.5px solid {colours.WORD_CLASS[word_class]};font-weight:600")
        if attention is not None:
            style.append(f"background:{colour}{round(130 * attention[position] / peak):02x}")
            notes.append(f"{attention[position]:.0%} of the attention")
        if position in cut:
            style.append("opacity:.35")
            notes.append("beyond the agent's length limit")
        if position in tags:
            style.append("font-size:.8em;font-weight:700;margin-right:.3em")
            word, notes = f"{SPEAKERS[tags[position]]}:", [f"the agent reads {word}", *notes]
        shown = element("span", text=word)
        if change is not None:
            shown.set("style", f"opacity:.55;text-decoration:line-through {colours.ABLATED} 2px")
            style.append(f"outline:1px dashed {colours.ABLATED};outline-offset:-1px")
            notes.append({MASK: "masked", "": "dropped"}.get(change, f"replaced by “{change}”"))
        parts = [shown] if change in (None, MASK) else [shown, element("i", text=f" {change}")]
        click = f"word:{position}" if clickable else ""
        if clickable:
            notes.append("click to mask or unmask")
        mark = element("span", *parts, style=";".join(style), tip=" · ".join(notes), click=click)
        mark.tail = text.source[end : spans[position + 1][0]] if position + 1 < len(spans) else ""
        if position + 1 in tags:
            mark.tail = "\n"
            paragraph.set("style", f"{_STYLE};white-space:pre-line")
        paragraph.append(mark)
    return paragraph


def draw_class_legend(tagger: str, ablation: Ablation = Ablation()) -> Element:
    has_list = any(setting.word_class == "listed" for setting in ablation.settings)
    keys = [
        element("span", text=name, style=f"border-bottom:2.5px solid {colour};margin-right:.8em")
        for name, colour in (colours.WORD_CLASS if has_list else colours.PAPER_CLASSES).items()
    ]
    source = element("span", text=f"Object words by {tagger}.", style="opacity:.65")
    return element("p", *keys, source, style="margin:0;font-size:.8rem")
