"""Models of what is built into kitchens and bathrooms, and of the fireplace."""

from itertools import product

from vlnviz.demo.plan import CEILING
from vlnviz.demo.scene.furniture import fronts
from vlnviz.demo.scene.mesh import Builder, Paint, Vector
from vlnviz.demo.scene.style import BLACK, CHINA, STEEL, WHITE, Style

_WORKTOP = Paint("#d9bd92", "wood")
_CHROME = Paint("#8d959c")
_SPLASHBACK = Paint("#f4f4f0", "tiles", 0.5)


def _unit(build: Builder, width: float, paint: Paint, top: Paint, doors: int) -> None:
    build.box(width, (0, 0.52), (-0.01, 0.1), Paint("#3c3c3e"))
    build.box(width, (-0.01, 0.57), (0.09, 0.87), paint)
    build.box(width, (-0.01, 0.62), (0.86, 0.9), top)
    fronts(build, width, 0.57, (0.11, 0.84), doors, paint, STEEL)


def _tap(build: Builder, at: Vector) -> None:
    x, y, z = at
    build.rod(at, 0.018, 0.26, _CHROME)
    build.rod((x, y - 0.015, z + 0.25), 0.016, 0.19, _CHROME, lean=-90)
    build.rod((x, y + 0.16, z + 0.19), 0.016, 0.07, _CHROME)
    for side in (1, -1):
        build.rod((x + side * 0.1, y, z), 0.024, 0.07, _CHROME)


def _counter(build: Builder, style: Style) -> None:
    _unit(build, 0.62, style.cabinet, _WORKTOP, 1)
    build.box(0.62, (-0.01, 0.012), (0.9, 1.5), _SPLASHBACK)
    build.box(0.62, (-0.01, 0.32), (1.5, 2.25), WHITE)
    fronts(build, 0.62, 0.32, (1.51, 2.24), 1, WHITE, STEEL)
    for x, height in ((-0.15, 0.2), (0.0, 0.14)):
        build.rod((x, 0.16, 0.9), 0.055, height, Paint(style.rng.choice(["#c8553d", "#e3b23c", "#f1ede2"])))


def _sink(build: Builder, style: Style) -> None:
    bathroom = style.kind == "bathroom"
    _unit(build, 1.1, style.wood if bathroom else style.cabinet, CHINA if bathroom else _WORKTOP, 2)
    if bathroom:
        bowl = ((0.12, 0), (0.19, 0.05), (0.215, 0.13), (0.2, 0.135), (0.17, 0.06), (0.1, 0.025), (0, 0.02))
        build.lathe((0, 0.36, 0.9), bowl, CHINA, stretch=(1.35, 1), sides=24)
    else:
        build.box(0.76, (0.14, 0.56), (0.89, 0.912), Paint("#d5d9dc"), 0.01)
        for side in (1, -1):
            build.box((side * 0.02, side * 0.34), (0.18, 0.52), (0.9, 0.915), Paint("#69727a"))
    _tap(build, (0, 0.09, 0.9))


def _stove(build: Builder, style: Style) -> None:
    build.box(0.755, (0, 0.6), (-0.01, 0.89), STEEL, 0.01)
    build.box(0.74, (0.02, 0.59), (0.88, 0.905), BLACK)
    build.box(0.62, (0.59, 0.612), (0.2, 0.64), BLACK)
    build.box(0.6, (0.6, 0.65), (0.68, 0.705), WHITE)
    for x in (-0.26, -0.09, 0.09, 0.26):
        build.rod((x, 0.59, 0.8), 0.026, 0.04, BLACK, lean=-90)
    for x, y in product((-0.19, 0.19), (0.17, 0.44)):
        build.rod((x, y, 0.9), 0.095, 0.012, Paint("#606268"))
    build.rod((0.19, 0.44, 0.91), 0.11, 0.14, Paint("#c43d2e"))
    build.rod((0.19, 0.44, 1.05), 0.02, 0.03, BLACK)
    build.box(0.76, (-0.01, 0.012), (0.9, 1.68), _SPLASHBACK)
    build.box(0.755, (-0.01, 0.5), (1.66, 1.75), STEEL)
    build.box(0.3, (-0.01, 0.28), (1.74, CEILING), STEEL)


def _fridge(build: Builder, style: Style) -> None:
    shell = Paint("#dfe5ea")
    build.box(0.8, (0.02, 0.6), (-0.01, 1.94), Paint("#9da4ab"), 0.015)
    for door, grip in (((0.06, 0.7), (0.36, 0.64)), ((0.725, 1.95), (0.82, 1.35))):
        build.box(0.82, (0.6, 0.67), door, shell, 0.025)
        build.box((0.3, 0.33), (0.66, 0.71), grip, Paint("#4d5258"))
    for x, z, colour in ((-0.22, 1.5, "#f2d45c"), (-0.02, 1.38, "#e2766a"), (-0.2, 1.22, "#7db7dd")):
        build.box((x - 0.055, x + 0.055), (0.66, 0.675), (z, z + 0.13), Paint(colour))


def _toilet(build: Builder, style: Style) -> None:
    build.box(0.44, (0, 0.2), (0.36, 0.8), CHINA, 0.04)
    build.box(0.47, (0, 0.22), (0.78, 0.82), CHINA, 0.018)
    build.rod((0, 0.11, 0.82), 0.028, 0.012, _CHROME)
    build.box(0.24, (0.03, 0.4), (-0.04, 0.39), CHINA, 0.05)
    bowl = ((0.13, 0), (0.115, 0.14), (0.165, 0.28), (0.19, 0.39), (0.14, 0.39), (0.11, 0.3), (0, 0.26))
    build.lathe((0, 0.46, 0), bowl, CHINA, stretch=(1, 1.3), sides=20)
    seat = ((0.19, 0), (0.2, 0.015), (0.185, 0.035), (0.135, 0.035), (0.125, 0))
    build.lathe((0, 0.46, 0.39), seat, style.wood, stretch=(1, 1.3), sides=20)
    build.rod((0, 0.47, 0.3), 0.115, 0.02, Paint("#9fd0e4"))
    lid = ((0, 0), (0.19, 0), (0.19, 0), (0.19, 0.02), (0.19, 0.02), (0, 0.02))
    build.lathe((0, 0.225, 0.65), lid, style.wood, stretch=(1, 1.2), lean=-88, sides=20)


def _bathtub(build: Builder, style: Style) -> None:
    outside = ((0, 0.1), (0.27, 0.1), (0.35, 0.2), (0.385, 0.4), (0.395, 0.56), (0.425, 0.58), (0.42, 0.615))
    inside = ((0.38, 0.62), (0.355, 0.57), (0.34, 0.42))
    build.lathe((0, 0.43, 0), outside + inside, CHINA, stretch=(2.1, 1), sides=36)
    build.lathe((0, 0.43, 0.47), ((0.35, 0), (0.2, 0), (0, 0)), Paint("#8fd0e6"), stretch=(2.1, 1), sides=36)
    for x, y in product((-0.48, 0.48), (0.27, 0.59)):
        build.lathe((x, y, 0), ((0.045, 0), (0.03, 0.06), (0.055, 0.16)), _CHROME, sides=8)
    _tap(build, (0, 0.04, 0.61))


def _washing_machine(build: Builder, style: Style) -> None:
    build.box(0.64, (0, 0.58), (-0.01, 0.88), CHINA, 0.02)
    build.rod((0, 0.57, 0.42), 0.225, 0.035, STEEL, lean=-90)
    build.rod((0, 0.58, 0.42), 0.17, 0.035, Paint("#27364a"), lean=-90)
    build.rod((0.02, 0.57, 0.78), 0.038, 0.035, _CHROME, lean=-90)
    build.box((-0.27, -0.1), (0.57, 0.585), (0.75, 0.81), BLACK)


def _fireplace(build: Builder, style: Style) -> None:
    bricks = Paint("#ffffff", "bricks", 0.9)
    build.box(1.4, (-0.01, 0.26), (0, CEILING), bricks)
    build.box(1.6, (0, 0.45), (-0.01, 0.06), Paint("#55555a"))
    for side in (1, -1):
        build.box((side * 0.46, side * 0.72), (0.2, 0.38), (0.05, 0.86), WHITE)
    build.box(1.44, (0.2, 0.38), (0.85, 1.1), WHITE)
    build.box(1.6, (0.0, 0.45), (1.09, 1.16), style.wood, 0.01)
    build.canvas(0.93, 0.27, (0.06, 0.86), Paint("#ffffff", "fire", glows=True))
    for x, y, z in ((0.3, 0.33, 0.11), (0.2, 0.31, 0.18)):
        build.rod((x, y, z), 0.05, 2 * x, Paint("#4a2f1e"), lean=90, spin=90)
    build.glow((0, 0.62, 0.4), (0.2, 0.085, 0.015))


MODELS = {
    "counter": _counter,
    "sink": _sink,
    "stove": _stove,
    "fridge": _fridge,
    "toilet": _toilet,
    "bathtub": _bathtub,
    "washing machine": _washing_machine,
    "fireplace": _fireplace,
}
