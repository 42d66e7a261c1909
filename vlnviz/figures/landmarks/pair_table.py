"""Each sub-instruction beside how the agent fared on it."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

from vlnviz.ablations.text import MASK
from vlnviz.datasets.division import Division
from vlnviz.figures import colours
from vlnviz.figures.landmarks.pairs import pair_colour, text_badge
from vlnviz.figures.svg import element
from vlnviz.landmarks.alignment import pair_of_words
from vlnviz.landmarks.legs import Leg
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import is_long, word_spans

_CELL = "padding:.22rem .4rem;"
_OUTCOME = "padding:0 .15rem;white-space:nowrap;text-align:center;font-size:.87rem;width:3.3rem"
_HEAD = _CELL + "font-size:.8rem;font-weight:600;white-space:nowrap;"


def _alone(leg: Leg) -> tuple[str, bool]:
    return ("✓" if leg.exact else f"{leg.miss:.1f} m"), False


def _in_turn(leg: Leg) -> tuple[str, bool]:
    return (f"✕ {leg.error:.1f} m" if leg.lost else f"{leg.error:.1f} m" if leg.error else "✓"), leg.lost


_WAYS: dict[str, tuple[Callable[[Leg], tuple[str, bool]], str]] = {
    "Alone": (
        _alone,
        "From its true start. ✓ is on the landmark, and counts for SA; else the distance to it.",
    ),
    "In turn": (
        _in_turn,
        "From where the last one ended. ✕ is 3 m or more off: it counts for LN, and restarts.",
    ),
}


def _words(division: Division, trace: Trace) -> list[list[Element]]:
    text, owners = division.episode.instruction, pair_of_words(division)
    spans = word_spans(text)
    found: list[list[Element]] = [[] for _ in range(len(division))]
    for position, ((start, end), pair) in enumerate(zip(spans, owners, strict=True)):
        change = trace.text.changes.get(position)
        struck = f"text-decoration:line-through {colours.ABLATED} 2px;opacity:.6;"
        style = "" if change is None else struck
        if position in trace.cut_words:
            style += "opacity:.35"
        word = element("span", text=text[start:end], style=style)
        found[pair] += [word] if change in (None, MASK) else [word, element("i", text=f" {change}")]
        found[pair][-1].tail = text[end : spans[position + 1][0]] if position + 1 < len(spans) else ""
    return found


def draw_pair_table(division: Division, shown: Trace, runs: Sequence[Sequence[Leg]]) -> Element:
    """HTML, with the edits of `shown` marked and a column for each run. A row's click is its pair."""
    ways = _WAYS if all(runs) else {}
    heads = [
        element("th", text=way, colspan=len(runs), tip=meaning, style=_HEAD + "cursor:help")
        for way, (_, meaning) in ways.items()
    ]
    title = element(
        "th", text="Sub-instruction (click one to mask it)", colspan=2, style=_HEAD + "text-align:left"
    )
    rows = [element("tr", title, element("th", text="Edges", style=_HEAD), *heads)]
    for pair, words in enumerate(_words(division, shown)):
        outcomes = []
        for outcome, _ in ways.values():
            for side, (legs, colour) in enumerate(zip(runs, colours.RUNS, strict=False)):
                text, lost = outcome(legs[pair])
                ink = f"color:white;background:{colour};font-weight:600" if lost else f"color:{colour}"
                chip = element("span", text=text, style=f"padding:.15em .3em;border-radius:4px;{ink}")
                outcomes.append(element("td", chip, style=_OUTCOME, tip=("original", "ablated")[side]))
        tint = _CELL + f"background:{pair_colour(pair)}40;"
        edges = str(len(division.sub_paths[pair]) - 1)
        cells = [
            element("td", text_badge(pair), style=tint + "width:1.3rem;border-radius:4px 0 0 4px"),
            element("td", *words, style=tint + "overflow-wrap:anywhere;line-height:1.35"),
            element("td", text=edges, style=tint + "width:2rem;text-align:center;border-radius:0 4px 4px 0"),
        ]
        rows.append(element("tr", *cells, *outcomes, click=str(pair)))
    size = ";font-size:.87rem" if is_long(division.episode.instruction) else ""
    return element("table", *rows, style=f"width:100%;border-spacing:0 3px{size}")
