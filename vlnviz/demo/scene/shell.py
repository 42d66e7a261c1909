"""Floors, walls, doorways and ceiling lights, and the whole house as one mesh."""

import random

from vlnviz.demo.house import House
from vlnviz.demo.plan import CEILING, DOOR_HEIGHT, WALL, Doorway, Frame, Room
from vlnviz.demo.scene import decor, fittings, furniture
from vlnviz.demo.scene.mesh import NO_OBJECT, Builder, Light, Mesh, Paint
from vlnviz.demo.scene.style import STEEL, WHITE, Style, choose_style

_MODELS = furniture.MODELS | fittings.MODELS | decor.MODELS
_CASING = 0.09


def build_mesh(house: House) -> Mesh:
    rng, build = random.Random(f"{house.scan} style"), Builder()
    for build.room, room in enumerate(house.plan.rooms):
        style = choose_style(room.kind, rng)
        build.object = NO_OBJECT
        _floor_and_ceiling(build, room, style)
        for build.frame, length in room.walls():
            _wall(build, length, [door for door in house.plan.doorways if room in door.rooms], style)
        for build.object, item in enumerate(house.items):
            if item.room == room:
                build.frame = item.frame
                _MODELS[item.model](build, style)
        for build.object, door in enumerate(house.plan.doorways, start=len(house.items)):
            if room in door.rooms:
                build.frame = door.frame.moved(0, 0, 2 if room == door.rooms[0] else 0)
                _half_doorway(build, door.width)
    return build.finish()


def _floor_and_ceiling(build: Builder, room: Room, style: Style) -> None:
    build.frame = Frame(0, 0, (0, 1))
    x0, y0, x1, y1 = room.floor
    build.level((x0, x1), (y0, y1), 0, style.floor, grid=0.1)
    build.level((x0, x1), (y0, y1), CEILING, Paint("#f6f5f1"), grid=0.25, up=-1)
    lamps = max(1, round((x1 - x0) / 3.7))
    power = 0.2 * (x1 - x0) * (y1 - y0) / lamps
    for index in range(lamps):
        x, y = x0 + (index + 0.5) * (x1 - x0) / lamps, (y0 + y1) / 2
        dome = ((0, -0.12), (0.1, -0.11), (0.18, -0.075), (0.22, -0.025))
        build.lathe((x, y, CEILING), dome, Paint("#fffaea", glows=True), sides=24)
        build.rod((x, y, CEILING - 0.03), 0.235, 0.04, STEEL)
        colour = (power, 0.93 * power, 0.82 * power)
        build.lights.append(
            Light(build.room, (x, y, CEILING - 0.45), (0.3, 0.3, 0.05), colour, (0, 0, -0.75), 4)
        )
        build.glow((x, y, CEILING - 0.6), (0.12, 0.11, 0.09))


def _wall(build: Builder, length: float, doors: list[Doorway], style: Style) -> None:
    """Solid stretches with skirting boards, and the strips above the doorways."""
    frame, start = build.frame, -length / 2
    centres = [((door.frame.x, door.frame.y), door.width) for door in doors]
    openings = sorted((frame.across(at), width) for at, width in centres if abs(frame.out(at)) < WALL)
    sheets = []
    for middle, width in [*openings, (length / 2, 0.0)]:
        end = middle - width / 2
        sheets.append(((start, end), (0.0, CEILING)))
        build.box((start, end), (-0.01, 0.018), (-0.01, 0.12), WHITE)
        start = middle + width / 2
        if width:
            sheets.append(((end, start), (DOOR_HEIGHT, CEILING)))
    build.wall(sheets, style.wall)
    build.box(length, (-0.01, 0.035), (CEILING - 0.07, CEILING + 0.01), WHITE)


def _half_doorway(build: Builder, width: float) -> None:
    """The lining, casing and threshold on one room's side."""
    reach = (-0.002, WALL / 2 + 0.028)
    for side in (1, -1):
        jamb = (side * (width / 2 - 0.015), side * (width / 2 + _CASING))
        build.box(jamb, reach, (-0.01, DOOR_HEIGHT - 0.015), WHITE)
    build.box(width + 2 * _CASING, reach, (DOOR_HEIGHT - 0.015, DOOR_HEIGHT + _CASING), WHITE)
    build.box(width, (0, WALL / 2 + 0.01), (-0.02, 0.006), Paint("#9c7650", "wood"))
