"""The kind of room in each direction, as the captions of the views name it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vlnviz.figures import colours
from vlnviz.figures.episode.panorama_frame import Frame, Spot, lettering, word
from vlnviz.figures.svg import element
from vlnviz.figures.typeset import text_width
from vlnviz.world.views import RING, TURN


class Kind(NamedTuple):
    name: str
    tint: str  # muted, and far from the runs' blue and orange, which lie over it; none for an opening
    words: str  # a pattern


_SAND, _LILAC, _MINT, _OLIVE, _ROSE, _TAUPE = "#D9B44A", "#A98BD0", "#4FB8A8", "#A3B84A", "#D98BA0", "#A08F78"
_KINDS = (
    Kind("living room", _SAND, "living ?room|living area|family room|lounge"),
    Kind("bedroom", _LILAC, "bed ?room|hotel room"),
    Kind("bathroom", _MINT, "bath ?room|restroom"),
    Kind("kitchen", _OLIVE, "kitchen"),
    Kind("dining room", _ROSE, "dining room|dining area|restaurant"),
    Kind("hallway", _TAUPE, "hallway|hall|corridor"),
    Kind("entrance", _ROSE, "foyer|entryway|lobby"),
    Kind("stairs", _LILAC, "stairs|stair ?case|stairway|stairwell"),
    Kind("closet", _ROSE, "closet|pantry"),
    Kind("office", _MINT, "office|library|conference room|classroom"),
    Kind("laundry", _OLIVE, "laundry"),
    Kind("gym", _OLIVE, "gym"),
    Kind("garage", _LILAC, "garage"),
    Kind("cellar", _ROSE, "cellar|basement"),
    Kind("church", _SAND, "church|cathedral|chapel"),
    Kind("outdoors", _OLIVE, "patio|balcony|porch|backyard|yard|garden|courtyard|terrace"),
)
# Instructions lean on these, and no detector finds them. They name a direction that has no kind of room.
_OPENINGS = (Kind("door", "", "doors?|doorways?"), Kind("window", "", "windows?"))
_LEAST_VOTES = 3  # a level view and one other


class Stretch(NamedTuple):
    kind: Kind | None
    first: int  # a column of views
    columns: int


@lru_cache(maxsize=2**12)
def _first_named(caption: str) -> Kind | None:
    for kinds in (_KINDS, _OPENINGS):
        if found := re.search("|".join(rf"\b({kind.words})\b" for kind in kinds), caption.lower()):
            return next(kind for kind, words in zip(kinds, found.groups(), strict=True) if words)
    return None


def stretches(captions: Sequence[str]) -> list[Stretch]:
    """Runs of columns of one kind. A column's views vote, the level one twice, and so do its neighbours'."""
    named = [_first_named(caption) for caption in captions] or [None] * 3 * RING
    kinds = []
    for column in range(RING):
        own = named[column::RING]
        beside = [named[RING + (column + turn) % RING] for turn in (-1, 1)]
        votes = Counter(kind for kind in (own[1], *own, *beside) if kind and kind in own)
        kinds.append(next((kind for kind, count in votes.most_common(1) if count >= _LEAST_VOTES), None))
    first = next((at for at in range(RING) if kinds[at] != kinds[at - 1]), 0)
    runs = [list(run) for _, run in groupby(range(first, first + RING), lambda at: kinds[at % RING])]
    return [Stretch(kinds[run[0] % RING], run[0], len(run)) for run in runs]


def spans(frame: Frame, rooms: Sequence[Stretch]) -> Iterator[tuple[Kind, float, float]]:
    """The left edge and the width of each named stretch. One that crosses the seam comes as two."""
    for kind, first, columns in rooms:
        breadth = columns * TURN * frame.scale
        lefts = [0.0] if columns == RING else frame.lefts((first + (columns - 1) / 2) * TURN, breadth)
        if kind:
            yield from (
                (kind, max(left, 0), min(left + breadth, frame.width) - max(left, 0)) for left in lefts
            )


def draw_room_names(frame: Frame, rooms: Sequence[Stretch]) -> tuple[Element, list[Spot]]:
    """A ribbon under the directions, and where its names are. A narrow stretch's is smaller, or left out."""
    size, ribbon, names, spots = frame.type_size, [], [], list[Spot]()
    y, height = round(1.95 * size), size + 3
    for kind, left, breadth in spans(frame, rooms):
        outline = f"M{left + 1:.0f} {y - height / 2:g}h{max(breadth - 2, 0):.0f}v{height}H{left + 1:.0f}"
        ribbon.append(
            element("path", d=outline, fill=kind.tint or colours.NEUTRAL, opacity=1 if kind.tint else 0.4)
        )
        for text, smaller in product((kind.name, kind.name.removesuffix(" room")), (0, 1)):
            spot = Spot(left + breadth / 2, y, 1.08 * text_width(text, size - 0.5 - smaller), height)
            if spot.width < breadth:
                style = {"font_size": size - 0.5 - smaller} if smaller else {}
                names.append(word(spot.x, spot.y, text, size - 0.5 - smaller, **style))
                spots.append(spot)
                break
    written = lettering(size - 0.5, *names, halo=0, font_weight=700, fill_opacity=0.85, class_="rooms")
    backing = element("path", d="".join(part.attrib["d"] for part in ribbon), fill=colours.PAPER)
    return element("g", backing, element("g", *ribbon, opacity=0.4), written, pointer_events="none"), spots
