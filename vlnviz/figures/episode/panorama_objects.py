"""A viewpoint's objects: as shapes, boxes and names on its panorama, and as chips to click."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.datasets.scenes import Scene
from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Panorama, Spot, lettering, word
from vlnviz.figures.episode.sketch.arrangement import Standing, arrange
from vlnviz.figures.episode.sketch.shapes import shape_of, stretched
from vlnviz.figures.svg import element
from vlnviz.figures.typeset import text_width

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
    def area(self) -> float:
        return self.box[2] * self.box[3]

    @property
    def spot(self) -> Spot:
        left, top, width, height = self.box
        return Spot(left + width / 2, top + height / 2, width, height)

    @property
    def outline(self) -> str:
        return "M{:.0f} {:.0f}h{:.0f}v{:.0f}h-{:.0f}z".format(*self.box, self.box[2])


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
        *_boxes([it for it in unclear if not it.words], colours.NEUTRAL, stroke_width=0.6, opacity=0.35),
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
    clear, unclear = ([it for it in masked if it.standing.clear == wanted] for wanted in (True, False))
    dashed = {"stroke_dasharray": "4 3", "class_": "masked"}
    wash = {"fill": colours.ABLATED, "fill_opacity": 0.07} if panorama.photo is None else {}
    return [
        *_boxes(unclear, colours.ABLATED, stroke_width=0.7, opacity=0.4, **dashed),
        *_boxes(clear, colours.ABLATED, stroke_width=1.1, **dashed, **wash),  # type: ignore[arg-type]
    ]


def _places_for(it: Placed, width: float, height: float) -> Iterator[tuple[float, float]]:
    """On a large thing, and else just above, below or beside it."""
    x, y, breadth, depth = it.spot
    if breadth > width and depth > 3 * height:
        yield from ((x, y + share * depth) for share in (0, -0.28, 0.28))
    yield from ((x, y + side * (depth + height) / 2) for side in (-1, 1))
    yield x, y
    yield from ((x + side * (breadth + width) / 2, y) for side in (1, -1))


def name_spots(frame: Frame, placed: Sequence[Placed], taken: Sequence[Spot], most: int) -> dict[int, Spot]:
    """Room for as many names as fit, by place in `placed`: what the instruction names, then the largest.

    A name stands for its like close by. An unclear detection gets one only where it outlives a mask.
    """
    gaps = [it.spot for it in placed if it.gone and it.standing.clear]
    size, spots = frame.type_size - 0.5, dict[int, Spot]()
    shapes = {at: it.spot for at, it in enumerate(placed) if it.standing.clear and not it.gone}
    ranked = sorted(
        enumerate(placed), key=lambda at: (not at[1].standing.clear, not at[1].words, -at[1].area)
    )
    for number, it in ranked:
        name, own = it.standing.thing.name, it.spot
        sure = it.standing.clear or it.standing.thing.source != "detected"
        wanted = sure or it.words or any(map(Spot(own.x, own.y, 0, 0).meets, gaps))
        room = len(spots) < (max(most, _MOST_NAMED) if it.words else most)
        if it.gone or not (wanted and room and 0 <= own.x <= frame.width):
            continue
        near = own._replace(width=own.width + 5 * size, height=own.height + 3 * size)
        if any(placed[at].standing.thing.name == name and spot.meets(near) for at, spot in spots.items()):
            continue
        width, height = text_width(name, size) * (1.08 if it.words else 1) + 5, size + 2
        places = [Spot(x, y, width, height).inside(frame) for x, y in _places_for(it, width, height)]
        free = [spot for spot in places if not any(map(spot.meets, (*taken, *spots.values())))]
        if free:
            others = [spot for at, spot in shapes.items() if at != number and placed[at].area < 3 * it.area]
            spots[number] = min(free, key=lambda spot: sum(map(spot.meets, others)))
    return spots


def draw_names(
    frame: Frame, panorama: Panorama, placed: Sequence[Placed], spots: Mapping[int, Spot]
) -> list[Element]:
    """On a photo, what has a name has a box too."""
    size, names = frame.type_size - 0.5, []
    for at, spot in spots.items():
        thing = placed[at].standing.thing
        style = {"font_style": "italic"} if thing.source == "detected" else {}
        style |= {"font_weight": "700"} if placed[at].words else {}
        names.append(word(spot.x, spot.y, thing.name, size, **style))
    boxed = [placed[at] for at in spots if panorama.photo is not None]
    return [
        *_boxes([it for it in boxed if not it.words], "white", opacity=0.75),
        *_boxes([it for it in boxed if it.words], _NAMED, stroke_width=1.6),
        lettering(size, *names, halo=3, class_="names"),
    ]


def draw_targets(placed: Sequence[Placed]) -> Element:
    """Unseen boxes that take the pointer, the smallest on top. A click is "object:<id>"."""
    targets = []
    for it in sorted(placed, key=lambda it: (it.standing.clear, -it.area)):
        thing = it.standing.thing
        notes = [
            thing.name,
            _SOURCES[thing.source],
            *[f"named by “{'”, “'.join(it.words)}”"] * bool(it.words),
        ]
        x, y, width, height = (round(number, 1) for number in it.box)
        tip = "hidden from the agent" if it.gone else " · ".join(notes)
        targets.append(
            element("rect", x=x, y=y, width=width, height=height, tip=tip, click=f"object:{thing.id}")
        )
    return element("g", *targets, fill_opacity=0, stroke=colours.INK, stroke_opacity=0)


def draw_object_list(scene: Scene, hidden: Collection[str], mentions: Mentions) -> Element:
    """HTML, with the objects that the instruction names first. A chip's click is "object:<id>"."""
    chips = []
    for thing in sorted(scene.objects, key=lambda thing: (not mentions[thing.id], thing.name)):
        words, masked = mentions[thing.id], thing.id in hidden
        colour = colours.ABLATED if masked else _NAMED if words else colours.NEUTRAL
        style = f"border:1px solid {colour};background:{colour}1a;border-radius:1em;padding:0 .55em"
        style += ";text-decoration:line-through" * masked
        style += ";font-style:italic" * (thing.source == "detected")
        text = " ".join([thing.name, *(f"“{word}”" for word in words if word != thing.name)])
        tip = f"in views {', '.join(map(str, sorted({box.view for box in thing.boxes})))}"
        chips.append(element("span", text=text, style=style, tip=tip, click=f"object:{thing.id}"))
    return element("div", *chips, style="display:flex;flex-wrap:wrap;gap:.3em;font-size:.9rem")
