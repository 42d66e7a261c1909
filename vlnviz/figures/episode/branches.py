"""What DUET's two branches each make of its likeliest actions, as a table to go under its map."""

from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.decisions import likeliest
from vlnviz.figures.episode.forced import is_featured, pin_look
from vlnviz.figures.episode.move_names import pin_name
from vlnviz.figures.episode.offers import Offers
from vlnviz.figures.svg import canvas, element, label, lines, rect
from vlnviz.figures.typeset import text_width
from vlnviz.navigation.trace import Trace

_TYPE, _ROW, _COLUMN, _NAMES = 11, 14, 36, 190


def draw_branches(trace: Trace, index: int, colour: str, width: float, offers: Offers) -> Element:
    """Of no height for an agent without branches. Once the run has ended, it is empty but keeps its room."""
    has_branches = any(step.global_weight is not None for step in trace.steps)
    height = 4 * _ROW + 2 if has_branches else 0
    step = trace.step_at(index)
    if step is None or (weight := step.global_weight) is None:
        return canvas(width, height, "")

    rows = {
        f"global (whole map), weight {weight:.2f}": step.scores["global"],
        f"local (neighbours), weight {1 - weight:.2f}": step.scores["local"],
        "fused, as on the map": {it.viewpoint: it.probability for it in step.actions},
    }
    actions = likeliest(step)[: int((width - _NAMES - 4) // _COLUMN)]
    rights = [_NAMES + _COLUMN * (column + 1) for column in range(len(actions))]
    parts = [
        label(2, _ROW / 2, "Probabilities by branch", font_size=_TYPE, font_weight=700),
        lines([[(2, _ROW + 1), (rights[-1], _ROW + 1)]], colours.NEUTRAL, 0.6),
    ]
    for action, x in zip(actions, rights, strict=True):
        name, ink = pin_name(step, action), colour
        if step.forced and is_featured(step, action):
            (shape, ink), across = pin_look(step, action, colour), text_width(name, _TYPE, bold=True) + 6
            box = {"x": x + 3 - across, "y": 1, "width": across, "height": _ROW - 2, "rx": 2}
            parts.append(element("rect", **(shape | box | {"stroke_width": 1.2})))  # type: ignore[arg-type]
        parts.append(label(x, _ROW / 2, name, "end", font_size=_TYPE, font_weight=700, fill=ink))
    for row, (name, odds) in enumerate(rows.items(), start=1):
        y = (row + 0.5) * _ROW + 2
        parts.append(label(2, y, name, font_size=_TYPE))
        for action, x in zip(actions, rights, strict=True):
            given = odds.get(step.actions[action].viewpoint)
            parts.append(label(x, y, "–" if given is None else f"{given:.0%}", "end", font_size=_TYPE))
    for action, x in zip(actions, rights, strict=True):
        if offer := offers.get(action):
            parts.append(element("g", rect(x + 4 - _COLUMN, 0, _COLUMN, height, "transparent"), **offer))
    return canvas(width, height, "Probabilities by branch", *parts)
