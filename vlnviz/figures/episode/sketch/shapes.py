"""What kinds of object look like, and how large they usually are."""

import re
from functools import cache
from typing import NamedTuple

from vlnviz.text.nouns import concept, head_concept


class Shape(NamedTuple):
    outline: str  # an SVG path in a box of 20×20, with absolute commands, clockwise so that it has no holes
    metres: float  # its usual height
    stands: bool = False  # on the floor


_FRAME = "M0 0H20V20H0Z"
_OVAL = "M0 10C0 -3.3 20 -3.3 20 10C20 23.3 0 23.3 0 10Z"
_PLAIN = Shape("M2 0H18Q20 0 20 2V18Q20 20 18 20H2Q0 20 0 18V2Q0 0 2 0Z", 0.4)
_SHAPES = {
    "chair seat highchair": Shape(
        "M4 10V2Q4 0 7 0H13Q16 0 16 2V10ZM4 10H16L19 13V14.5H1V13Z"
        "M2.5 14.5V20M17.5 14.5V20M6 14.5V18M14 14.5V18",
        0.9,
        True,
    ),
    "sofa": Shape(
        "M2 7V3Q2 0 5 0H15Q18 0 18 3V7Q20 7 20 9V18H0V9Q0 7 2 7ZM2 7Q3.5 7 3.5 9V18M18 7Q16.5 7 16.5 9V18"
        "M3.5 11H16.5M3.5 14.5H16.5M10 0V14.5M2 18V20M18 18V20",
        0.9,
        True,
    ),
    "bed": Shape(
        "M3 8V1.5Q3 0 4 0H16Q17 0 17 1.5V8L20 13V18H0V13ZM3 8H17M0 13H20M4.5 8V5Q7 4 9.3 5V8"
        "M10.7 8V5Q13 4 15.5 5V8M1 18V20M19 18V20",
        1.1,
        True,
    ),
    "table desk": Shape("M3 0H17L20 5V7.5H0V5ZM0 5H20M2 7.5V20M18 7.5V20M5 7.5V15M15 7.5V15", 0.8, True),
    "bench stool ottoman": Shape("M2 0H18L20 4V9H0V4ZM0 4H20M3 9L2 20M17 9L18 20", 0.6, True),
    "cabinet closet counter island cupboard": Shape(f"{_FRAME}M0 2.5H20M10 2.5V20M8 8V12M12 8V12", 1),
    "dresser nightstand drawer chest": Shape(
        f"{_FRAME}M0 7H20M0 13.5H20M8 3.5H12M8 10H12M8 17H12", 0.8, True
    ),
    "shelf shelving bookshelf rack": Shape(
        f"{_FRAME}M0 7H20M0 14H20M3 7V2M5 7V2M9 7L7 2M14 14V9M17 14V9", 1.2
    ),
    "book": Shape("M0 2H6V20H0ZM6 0H13V20H6ZM13 4H20V20H13Z", 0.25),
    "refrigerator": Shape(f"{_FRAME}M0 7H20M4 3V5M4 9V13", 1.8, True),
    "oven washer dishwasher": Shape(f"{_FRAME}M0 5H20M4 9H16V17H4ZM4 2.5H6M9 2.5H11M14 2.5H16", 0.9),
    "microwave": Shape(f"{_FRAME}M2 4H14V16H2ZM17 5V8", 0.35),
    "sink": Shape("M0 7H20Q19 20 10 20Q1 20 0 7ZM10 7V0H13", 0.3),
    "bathtub": Shape("M0 4H20V7Q19 18 15 18H5Q1 18 0 7ZM0 7H20M5 18V20M15 18V20M3 4V0H5", 0.6, True),
    "toilet": Shape("M4 0H16V9H4ZM1 9H19Q19 15 14 16L15 20H5L6 16Q1 15 1 9ZM1.4 11H18.6", 0.8, True),
    "television monitor screen laptop computer": Shape(
        "M0 0H20V17H0ZM10 17V20M6 20H14M3 7L7 3M4 10L11 3", 0.6
    ),
    "picture frame art poster": Shape(f"{_FRAME}M2.5 2.5H17.5V17.5H2.5ZM2.5 15L8 8L12 13L14 11L17.5 15", 0.7),
    "mirror": Shape(f"{_FRAME}M4 9L10 3M5 13L14 4", 1),
    "window": Shape(f"{_FRAME}M10 0V20M0 10H20", 1.3),
    "curtain blind towel": Shape("M0 0H20V19Q17 21 13 19Q10 21 7 19Q3 21 0 19ZM7 0V19M13 0V19", 1.4),
    "door": Shape(f"{_FRAME}M4 2H16V8H4ZM4 12H16V18H4ZM16 10H18", 2, True),
    "stair": Shape("M0 20V15H5V10H10V5H15V0H20V20Z", 1.8),
    "railing": Shape("M0 0H20V2H0ZM1 2V20M7 2V20M13 2V20M19 2V20", 1),
    "fireplace": Shape("M0 0H20V3H19V20H1V3H0ZM1 3H19M5 20V11Q10 5 15 11V20", 1.2, True),
    "rug mat": Shape("M3 0H17L20 20H0ZM5 4H15L16.5 16H3.5Z", 5),
    "lamp": Shape("M5 0H15L20 9H0ZM10 9V20M5 20H15", 0.7),
    "light chandelier sconce fan": Shape("M10 0V7M0 17Q1 7 10 7Q19 7 20 17ZM7 17H13Q10 23 7 17Z", 0.4),
    "plant flower tree": Shape(
        "M5 13H15L13.5 20H6.5ZM10 13Q5 6 10 0Q15 6 10 13Z"
        "M9 13Q1 11 0 3Q7 5 9 13ZM11 13Q13 5 20 3Q19 11 11 13Z",
        0.7,
    ),
    "vase pot urn jar": Shape("M5 0H15Q12 4 16 7Q23 13 14 20H6Q-3 13 4 7Q8 4 5 0Z", 0.35),
    "bottle": Shape("M7 0H13V5L19 9V20H1V9L7 5Z", 0.25),
    "bowl cup glass basket": Shape("M0 0H20Q20 16 14 20H6Q0 16 0 0Z", 0.15),
    "pillow": Shape("M0 0Q10 3 20 0Q17 10 20 20Q10 17 0 20Q3 10 0 0Z", 0.45),
    "clock": Shape(f"{_OVAL}M10 4V10M10 10L14 12", 0.35),
    "person statue": Shape("M6 3C6 -1 14 -1 14 3C14 7 6 7 6 3ZM2 20V11Q2 7 10 7Q18 7 18 11V20Z", 1.2),
    "suitcase handbag backpack": Shape("M0 4H20V20H0ZM6 4V0H14V4M4 4V20M16 4V20", 0.5),
}
_OF_CONCEPT = {concept(name): shape for names, shape in _SHAPES.items() for name in names.split()}


def shape_of(name: str) -> Shape:
    """A plain box for a kind that has no shape of its own."""
    return _OF_CONCEPT.get(head_concept(name), _PLAIN)


@cache
def _template(outline: str, decimals: int) -> tuple[str, list[tuple[bool, float]]]:
    """The outline with a gap for each number, and for each whether it runs downwards, and its share."""
    numbers = [
        (command == "V" or (command != "H" and at % 2 == 1), float(number) / 20)
        for command, arguments in re.findall(r"([A-Z])([^A-Z]*)", outline)
        for at, number in enumerate(arguments.split())
    ]
    return re.sub(r"[-\d.]+", f"%.{decimals}f", outline), numbers


def stretched(shape: Shape, left: float, top: float, width: float, height: float) -> str:
    """The outline as a path that fills a box. A transform would stretch its line too."""
    template, numbers = _template(shape.outline, int(min(width, height) < 30))
    return template % tuple(top + share * height if down else left + share * width for down, share in numbers)
