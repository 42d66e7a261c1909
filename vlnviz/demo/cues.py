"""What a speaker could say to single out one move: a direction, or a landmark that lies that way only."""

import math
from functools import lru_cache

from vlnviz.demo.furnishing import Item
from vlnviz.demo.house import EYE_HEIGHT, House, Viewpoint, bearing
from vlnviz.world.views import TURN, wrap

_DIRECTIONS = {"forward": 0, "right": 90, "back": 180, "left": -90}
_NOT_LANDMARKS = {"rug", "towel", "nightstand", "counter", "coffee table", "chair"}
_FARTHEST_LANDMARK = 6.0


def facing(start: Viewpoint, end: Viewpoint) -> float:
    """The heading of the view that shows this move, which is also the heading after it."""
    return round(bearing(start.point, end.point) / TURN) * TURN


def _degrees_off(heading: float, towards: float) -> float:
    return abs(math.degrees(wrap(towards - heading)))


def direction(house: House, here: Viewpoint, there: Viewpoint, heading: float) -> str | None:
    """The word that fits this move clearly better than it fits any other."""
    for word, angle in _DIRECTIONS.items():
        ideal = heading + math.radians(angle)
        errors = {
            other: _degrees_off(ideal, bearing(here.point, other.point)) for other in house.neighbours[here]
        }
        error = errors.pop(there)
        if error <= 48 and all(rival > error + 20 for rival in errors.values()):
            return word
    return None


def _in_sight(house: House, here: Viewpoint, item: Item, slack: float) -> bool:
    """Whether the item is in this room, or its middle shows through a doorway that is widened by `slack`."""
    if item.room == here.room:
        return True
    target = item.footprint.centre
    for door in house.plan.doorways:
        if here.room in door.rooms and item.room in door.rooms:
            near, far = abs(door.frame.out(here.point)), abs(door.frame.out(target))
            crossing = (door.frame.across(here.point) * far + door.frame.across(target) * near) / (near + far)
            return abs(crossing) < door.width / 2 + slack
    return False


@lru_cache(maxsize=4096)
def landmarks(house: House, here: Viewpoint, there: Viewpoint) -> tuple[str, ...]:
    """Objects that stand plainly in this move's view, with none of the same name as plainly in another's."""
    rivals = [facing(here, other) for other in house.neighbours[here] if other != there]
    names = set()
    for item in house.items:
        if item.room != there.room or item.name in _NOT_LANDMARKS:
            continue
        target = item.footprint.centre
        distance = math.dist(here.point, target)
        off = _degrees_off(facing(here, there), bearing(here.point, target))
        below_the_view = (EYE_HEIGHT - 0.6 * item.size.top) / distance > math.tan(TURN)
        if off > 30 or below_the_view or not math.dist(there.point, target) < distance < _FARTHEST_LANDMARK:
            continue
        twins = [twin for twin in house.items if twin.name == item.name and _in_sight(house, here, twin, 0.3)]
        offs = [
            _degrees_off(rival, bearing(here.point, twin.footprint.centre))
            for twin in twins
            for rival in rivals
        ]
        if _in_sight(house, here, item, -0.08) and min(offs, default=180) > max(off + 15, 32):
            names.add(item.name)
    return tuple(sorted(names))


def in_sight(house: House, here: Viewpoint) -> list[Item]:
    """The furniture that is near enough to be named, in this room or plainly through a doorway."""
    near = (it for it in house.items if math.dist(here.point, it.footprint.centre) < _FARTHEST_LANDMARK)
    return [item for item in near if _in_sight(house, here, item, -0.08)]


def beside(house: House, here: Viewpoint) -> list[str]:
    """Furniture within reach."""

    def gap(item: Item) -> float:
        (x, y), (x0, y0, x1, y1) = here.point, item.footprint
        return math.hypot(max(x0 - x, x - x1, 0), max(y0 - y, y - y1, 0))

    standing = (item for item in house.items if item.room == here.room and item.blocks_the_way)
    return sorted({item.name for item in standing if item.name not in _NOT_LANDMARKS and gap(item) < 1.25})
