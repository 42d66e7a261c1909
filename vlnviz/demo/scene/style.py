"""The colours of one room, and the paints that all rooms share."""

import random
from dataclasses import dataclass

from vlnviz.demo.scene.mesh import Paint

WHITE = Paint("#f3f2ee")
CHINA = Paint("#fbfcfd")
BLACK = Paint("#1f2024")
STEEL = Paint("#aeb4ba")
BRASS = Paint("#c9a04e")
LINEN = Paint("#f5f1e8", "fabric", 0.8)
SHADE = Paint("#ffedc4", glows=True)
LAMPLIGHT = (0.2, 0.13, 0.055)

_WALLS = {
    "hallway": ["#e8e0d0", "#e2dfd8", "#ebdfc9"],
    "living room": ["#e6dccb", "#cfd8cc", "#d5dbdf", "#e8d8c4"],
    "kitchen": ["#f0e6c4", "#ece8dc", "#e3e8d2"],
    "dining room": ["#dcb9a0", "#d9c398", "#cfa99c"],
    "bedroom": ["#d8cfe0", "#e6d0cd", "#c9d3e4"],
    "bathroom": ["#cfe6e8", "#d6e6f0", "#d9ebe2"],
    "office": ["#b3c2b0", "#a9bcc4", "#bfc2a6"],
}
_FLOORS = {
    "kitchen": [Paint("#e9e4d8", "checks", 1.5), Paint("#dfe3e4", "checks", 1.5)],
    "bathroom": [Paint("#9db4bf", "tiles", 1.3), Paint("#b5bcbd", "tiles", 1.3)],
    "bedroom": [Paint("#cbc0b0", "fabric", 1.2), Paint("#b9b6b8", "fabric", 1.2)],
}
_BOARDS = ["#b88c66", "#a87854", "#c2a183", "#96694a"]
_WOODS = ["#946440", "#7d5236", "#a67850"]
_UPHOLSTERY = ["#2e7c86", "#35598f", "#a8403a", "#3f7a58"]
_ACCENTS = ["#e0ac3f", "#d98a4b", "#d9b86a"]
_BEDDING = ["#7d9fd1", "#cf7f93", "#9483c0"]
_CABINETS = ["#7f9c8a", "#56718c", "#8fa9b5"]
_RUGS = ["#d8cbb4", "#c98f74", "#9fb0bd", "#c9c4bb"]


@dataclass(frozen=True)
class Style:
    kind: str
    wall: Paint
    floor: Paint
    wood: Paint
    upholstery: Paint
    accent: Paint
    bedding: Paint
    cabinet: Paint
    rug: Paint
    rng: random.Random


def choose_style(kind: str, rng: random.Random) -> Style:
    texture = {"bathroom": "tiles", "dining room": "stripes"}.get(kind, "plaster")
    return Style(
        kind=kind,
        wall=Paint(rng.choice(_WALLS[kind]), texture),
        floor=rng.choice(_FLOORS.get(kind, [Paint(colour, "planks", 2.4) for colour in _BOARDS])),
        wood=Paint(rng.choice(_WOODS), "wood", 1.2),
        upholstery=Paint(rng.choice(_UPHOLSTERY), "fabric", 0.9),
        accent=Paint(rng.choice(_ACCENTS), "fabric", 0.9),
        bedding=Paint(rng.choice(_BEDDING), "fabric", 0.9),
        cabinet=Paint(rng.choice(_CABINETS)),
        rug=Paint(rng.choice(_RUGS), "rug"),
        rng=rng,
    )
