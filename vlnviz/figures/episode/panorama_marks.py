"""The object that an episode asks for and the one that the agent chose, framed and named on a panorama."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Panorama, Spot, lettering, word
from vlnviz.figures.episode.panorama_objects import Placed
from vlnviz.figures.svg import element
from vlnviz.figures.typeset import text_width


def draw_marks(
    frame: Frame, panorama: Panorama, placed: Sequence[Placed], colour: str, taken: Sequence[Spot]
) -> tuple[Element, list[Spot]]:
    """With the room that their names take. The chosen one has the run's `colour`."""
    size, parts, names, spots = frame.type_size, [], [], list[Spot]()
    marked = [it for it in placed if panorama.role_of(it.standing.thing.id)]
    for it in marked:
        thing, (x, y, breadth, depth) = it.standing.thing, it.spot
        frames = [(colours.TARGET, 2)] if thing.id == panorama.target else []
        if thing.id == panorama.chosen:
            frames.append((colour, 2 + 3 * len(frames)))
        for stroke, gap in frames:
            box = {"x": x - breadth / 2 - gap, "y": y - depth / 2 - gap}
            box |= {"width": breadth + 2 * gap, "height": depth + 2 * gap}
            parts.append(element("rect", stroke=stroke, **box))  # type: ignore[arg-type]
        if 0 <= x <= frame.width:
            text = f"{panorama.role_of(thing.id)}: {thing.name}"
            if it.gone:
                text += " (hidden)"
            rises = (depth / 2 + size, -depth / 2 - size, depth / 2 + 2.3 * size, 0)
            places = [Spot(x, y - up, 1.1 * text_width(text, size), size + 2).inside(frame) for up in rises]
            barred = [*taken, *spots, *(other.spot for other in marked)]
            spots.append(spot := min(places, key=lambda place: sum(map(place.meets, barred))))
            names.append(word(spot.x, spot.y, text, size))
    if names:
        parts.append(lettering(size, *names, font_weight=700))
    style = {"fill": "none", "stroke_width": 2.2, "pointer_events": "none", "class_": "marks"}
    return element("g", *parts, **style), spots  # type: ignore[arg-type]
