"""A viewpoint's objects: as shapes, boxes and names on its panorama, and as chips to click."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Panorama, Spot, lettering, word
from vlnviz.figures.episode.sketch.arrangement import Standing, arrange
from vlnviz.figures.episode.sketch.shapes import shape_of, stretched
from vlnviz.figures.svg import element
from vlnviz.figures.typeset import text_width
from vlnviz.world.views import FLIPPED_VIEWS, VIEWS

Mentions = Mapping[str, Sequence[str]]
"""The instruction's words that name each object."""

_MOST_NAMED = 8
_NAMED = colours.WORD_CLASS["object"]
_SOURCES = {
    "foreground": "annotated, within 3 m",
    "annotated": "annotated",
    "detected": "detected by a model",
}


class Placed(NamedTuple):
    standing: Standing
    box: tuple[float, float, float, float]  # left, top, width, height
    gone: bool
    words: Sequence[str]

    @property
    def is_sure(self) -> bool:
        return self.standing.clear or self.standing.thing.source != "detected"

    @property
    def area(self) -> float:
        return self.box[2] * self.box[3]

    @property
    def spot(self) -> Spot:
        left, top, width, height = self.box
        return Spot(left + width / 2, top + height / 2, width, height)

    @property
    def outline(self) -> str:
        return "M{:.0f} {:.0f}h{:.0f}v{:.0f}h-{:.0f}z".format(*self.box, self.box[2])


Names = list[tuple[Placed, Spot]]


def place_objects(frame: Frame, panorama: Panorama, mentions: Mentions) -> list[Placed]:
    """From the back to the front. One that crosses the seam comes twice."""
    placed = []
    for it in arrange(panorama.scene):
        width, height = it.breadth * frame.scale, (it.top - it.bottom) * frame.scale
        gone, words = it.thing.id in panorama.gone, mentions.get(it.thing.id, ())
        for left in frame.lefts(panorama.shown_at(it.heading), width):
            placed.append(Placed(it, (left, frame.y(it.top), width, height), gone, words))
    return placed


def _boxes(placed: Sequence[Placed], colour: str, **style: str | float) -> list[Element]:
    outlines = "".join(it.outline for it in placed)
    return [element("path", d=outlines, stroke=colour, **({"fill": "none"} | style))] if placed else []  # type: ignore[arg-type]


def draw_shapes(frame: Frame, placed: Sequence[Placed]) -> Element:
    """Nearer things have a stronger line, and hide farther ones. An unclear detection is a faint box."""
    present, shapes = [it for it in placed if not it.gone], []
    for it in (it for it in present if it.standing.clear):
        outline, metres = stretched(shape_of(it.standing.thing.name), *it.box), it.standing.metres
        width = round(frame.type_size / 11 * min(max(1.5 - 0.2 * metres, 0.6), 1.3), 1)
        strength = round(min(max(0.95 - 0.1 * metres, 0.4), 0.8), 1)
        shapes.append(element("path", d=outline, stroke_width=width, stroke_opacity=strength))
        if it.words:
            shapes.append(
                element(
                    "path", d=outline, stroke=_NAMED, stroke_width=width + 0.3, fill=_NAMED, fill_opacity=0.28
                )
            )
    unclear = [it for it in present if not it.standing.clear]
    return element(
        "g",
        *_boxes([it for it in unclear if it.is_sure], colours.INK, fill=colours.PAPER, opacity=0.4),
        *_boxes([it for it in unclear if not it.is_sure], colours.NEUTRAL, stroke_width=0.6, opacity=0.35),
        *_boxes([it for it in unclear if it.words], _NAMED, stroke_width=0.7, opacity=0.55),
        *shapes,
        fill=colours.PAPER,
        stroke=colours.INK,
        stroke_linejoin="round",
        stroke_linecap="round",
    )


def draw_gaps(panorama: Panorama, placed: Sequence[Placed]) -> list[Element]:
    """A masked object leaves a dashed box, with no shape and no name."""
    masked = [it for it in placed if it.standing.thing.id in panorama.edit.hidden]
    clear, unclear = ([it for it in masked if it.is_sure == wanted] for wanted in (True, False))
    dashed = {"stroke_dasharray": "4 3", "class_": "masked"}
    wash = {"fill": colours.ABLATED, "fill_opacity": 0.07} if panorama.photo is None else {}
    return [
        *_boxes(unclear, colours.ABLATED, stroke_width=0.7, opacity=0.4, **dashed),
        *_boxes(clear, colours.ABLATED, stroke_width=1.1, **dashed, **wash),  # type: ignore[arg-type]
    ]


def _places_for(frame: Frame, it: Placed, size: float) -> Iterator[Spot]:
    """For its name: on a large thing, and else just above, below or beside it."""
    x, y, breadth, depth = it.spot
    width, height = text_width(it.standing.thing.name, size) * (1.08 if it.words else 1) + 5, size + 2
    is_large = breadth > width and depth > 3 * height
    places = [(x, y + share * depth) for share in (0, -0.28, 0.28) if is_large]
    places += [(x, y + side * (depth + height) / 2) for side in (-1, 1)]
    places += [(x + side * (breadth + width) / 2, y) for side in (1, -1)]
    return (Spot(*place, width, height).inside(frame) for place in places)


def _wanting_names(frame: Frame, placed: Sequence[Placed]) -> list[Placed]:
    """What the instruction names, then the largest. An unclear detection only where it outlives a mask."""
    gaps = [it.spot for it in placed if it.gone and it.standing.clear]

    def wants(it: Placed) -> bool:
        x, y, _, _ = it.spot
        shown = not it.gone and 0 <= x <= frame.width
        return shown and (it.is_sure or bool(it.words) or any(map(Spot(x, y, 0, 0).meets, gaps)))

    return sorted(filter(wants, placed), key=lambda it: (not it.standing.clear, not it.words, -it.area))


def name_spots(frame: Frame, placed: Sequence[Placed], taken: Sequence[Spot], most: int) -> Names:
    """As many as fit, each where it covers the fewest other shapes. A name stands for its like close by."""
    size, names = frame.type_size - 0.5, Names()
    shapes = [(it, it.spot) for it in placed if it.standing.clear and not it.gone]
    for it in _wanting_names(frame, placed):
        if len(names) >= (max(most, _MOST_NAMED) if it.words else most):
            continue
        x, y, breadth, depth = it.spot
        near, name = Spot(x, y, breadth + 5 * size, depth + 3 * size), it.standing.thing.name
        if any(other.standing.thing.name == name and spot.meets(near) for other, spot in names):
            continue
        barred = [*taken, *(spot for _, spot in names)]
        others = [
            at for other, at in shapes if at.meets(near) and other is not it and other.area < 3 * it.area
        ]
        free = (spot for spot in _places_for(frame, it, size) if not any(map(spot.meets, barred)))
        if best := min(free, key=lambda spot: sum(map(spot.meets, others)), default=None):
            names.append((it, best))
    return names


def draw_names(frame: Frame, panorama: Panorama, names: Names) -> list[Element]:
    """On a photo, what has a name has a box too."""
    size, words = frame.type_size - 0.5, []
    for it, spot in names:
        style = {"font_style": "italic"} if it.standing.thing.source == "detected" else {}
        style |= {"font_weight": "700"} if it.words else {}
        words.append(word(spot.x, spot.y, it.standing.thing.name, size, **style))
    boxed = [it for it, _ in names if panorama.photo is not None]
    return [
        *_boxes([it for it in boxed if not it.words], "white", opacity=0.75),
        *_boxes([it for it in boxed if it.words], _NAMED, stroke_width=1.6),
        lettering(size, *words, class_="names"),
    ]


def draw_targets(placed: Sequence[Placed]) -> Element:
    """Unseen boxes that take the pointer, the smallest on top. A click is "object:<id>"."""
    targets = []
    for it in sorted(placed, key=lambda it: (it.standing.clear, -it.area)):
        thing = it.standing.thing
        notes = [thing.name, _SOURCES[thing.source]]
        if it.words:
            notes.append(f"named by “{'”, “'.join(it.words)}”")
        x, y, width, height = (round(number, 1) for number in it.box)
        tip = "hidden from the agent" if it.gone else " · ".join(notes)
        targets.append(
            element("rect", x=x, y=y, width=width, height=height, tip=tip, click=f"object:{thing.id}")
        )
    return element("g", *targets, fill_opacity=0, stroke=colours.INK, stroke_opacity=0)


def draw_object_list(panorama: Panorama, mentions: Mentions) -> Element:
    """HTML, with what the instruction names first, and what is gone struck out. A click is "object:<id>"."""
    chips, slots = [], FLIPPED_VIEWS.tolist() if panorama.edit.flip else range(VIEWS)
    for thing in sorted(
        panorama.scene.objects, key=lambda it: (not panorama.role_of(it.id), not mentions[it.id], it.name)
    ):
        words, gone = mentions[thing.id], thing.id in panorama.gone
        covered = gone and thing.id not in panorama.edit.hidden
        colour = colours.ABLATED if gone else _NAMED if words else colours.NEUTRAL
        style = f"border:1px solid {colour};background:{colour}1a;border-radius:1em;padding:0 .55em"
        if gone:
            style += ";text-decoration:line-through"
        if covered:
            style += ";border-style:dashed"
        if thing.source == "detected":
            style += ";font-style:italic"
        text = " ".join([thing.name, *(f"“{word}”" for word in words if word != thing.name)])
        if role := panorama.role_of(thing.id):
            text, style = f"{role}: {text}", f"{style};font-weight:700"
        tip = f"in views {', '.join(map(str, sorted({slots[box.view] for box in thing.boxes})))}"
        if covered:
            tip += "; not masked itself, but out of sight"
        chips.append(element("span", text=text, style=style, tip=tip, click=f"object:{thing.id}"))
    return element("div", *chips, style="display:flex;flex-wrap:wrap;gap:.3em;font-size:.9rem")
