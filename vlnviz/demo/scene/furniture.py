"""Models of seats, tables, beds and cupboards. Each fills the size that `furnishing.SIZES` gives it."""

from collections.abc import Callable
from functools import partial
from itertools import product

from vlnviz.demo.scene.decor import table_lamp, vase
from vlnviz.demo.scene.mesh import Builder, Paint, Span
from vlnviz.demo.scene.style import BLACK, BRASS, CHINA, LINEN, STEEL, WHITE, Style

_BOOKS = [
    Paint(colour) for colour in ("#a83c36", "#2f5583", "#d9b24c", "#3d7357", "#e8e0cc", "#6b4a7a", "#cf7a3c")
]


def _legs(
    build: Builder, width: float, y: Span, height: float, paint: Paint, thickness: float = 0.05
) -> None:
    half = thickness / 2
    for x, out in product((-width / 2, width / 2), y):
        build.box((x - half, x + half), (out - half, out + half), (-0.01, height), paint)


def fronts(build: Builder, width: float, y: float, z: Span, count: int, paint: Paint, handle: Paint) -> None:
    """A row of cupboard doors, each with its handle beside the gap."""
    middle, reach = (z[0] + z[1]) / 2, min(0.1, (z[1] - z[0]) / 6)
    for index in range(count):
        left, right = (width * (edge / count - 0.5) for edge in (index, index + 1))
        build.box((left + 0.008, right - 0.008), (y - 0.01, y + 0.018), z, paint)
        x = left + 0.06 if index % 2 else right - 0.06
        build.box((x - 0.009, x + 0.009), (y, y + 0.045), (middle - reach, middle + reach), handle)


def _seat(build: Builder, cover: Paint, width: float, depth: float, places: int) -> None:
    inner = width - 0.4
    _legs(build, width - 0.2, (0.1, depth - 0.12), 0.14, Paint("#4a3424"))
    build.box(width - 0.06, (0.02, depth - 0.05), (0.12, 0.32), cover, 0.03)
    build.box(width - 0.1, (0.0, 0.2), (0.2, 0.8), cover, 0.07)
    for side in (1, -1):
        build.box((side * inner / 2, side * width / 2), (0.01, depth - 0.02), (0.12, 0.64), cover, 0.08)
    for place in range(places):
        x = (inner * (place / places - 0.5), inner * ((place + 1) / places - 0.5))
        build.box(x, (0.2, depth), (0.3, 0.48), cover, 0.06)
        build.box(x, (0.14, 0.36), (0.45, 0.9), cover, 0.09, lean=12)


def _sofa(build: Builder, style: Style) -> None:
    _seat(build, style.upholstery, 2.2, 0.95, 3)
    for side, cover in ((1, style.accent), (-1, LINEN)):
        build.box((side * 0.48, side * 0.87), (0.37, 0.5), (0.47, 0.83), cover, 0.06, lean=22)


def _armchair(build: Builder, style: Style) -> None:
    _seat(build, style.accent, 0.9, 0.85, 1)


def _coffee_table(build: Builder, style: Style) -> None:
    _legs(build, 0.96, (0.07, 0.48), 0.38, style.wood, 0.045)
    build.box(1.1, (0, 0.55), (0.37, 0.41), style.wood, 0.012)
    build.box((-0.38, -0.1), (0.16, 0.37), (0.4, 0.44), _BOOKS[1])
    build.box((-0.35, -0.13), (0.18, 0.35), (0.43, 0.465), _BOOKS[4])
    build.lathe((0.25, 0.28, 0.41), ((0.05, 0), (0.11, 0.04), (0.13, 0.08), (0.11, 0.07), (0, 0.03)), CHINA)


def _table(build: Builder, style: Style) -> None:
    _legs(build, 1.5, (0.1, 0.85), 0.73, style.wood, 0.07)
    build.box(1.5, (0.1, 0.85), (0.64, 0.73), style.wood)
    build.box(1.7, (0, 0.95), (0.72, 0.765), style.wood, 0.012)
    for x, y in product((-0.42, 0.42), (0.19, 0.76)):
        build.lathe(
            (x, y, 0.765), ((0.08, 0), (0.135, 0.02), (0.135, 0.02), (0.09, 0.012), (0, 0.012)), CHINA
        )
    vase(build, style, (0, 0.475, 0.765))


def _chair(build: Builder, style: Style) -> None:
    _legs(build, 0.4, (0.03, 0.44), 0.43, style.wood, 0.04)
    build.box(0.46, (0, 0.48), (0.41, 0.45), style.wood)
    build.box(0.42, (0.05, 0.47), (0.44, 0.49), LINEN, 0.02)
    for x in (-0.2, -0.07, 0.07, 0.2):
        build.box((x - 0.018, x + 0.018), (0.012, 0.042), (0.44, 0.88), style.wood)
    build.box(0.46, (0.005, 0.05), (0.85, 0.95), style.wood, 0.012)


def _desk(build: Builder, style: Style) -> None:
    build.box(1.5, (0, 0.7), (0.72, 0.76), style.wood, 0.01)
    build.box((-0.73, -0.69), (0.03, 0.66), (-0.01, 0.73), WHITE)
    build.box((0.3, 0.73), (0.03, 0.64), (-0.01, 0.73), WHITE)
    for low in (0.05, 0.275, 0.5):
        build.box((0.315, 0.715), (0.63, 0.66), (low, low + 0.205), WHITE)
        build.box((0.45, 0.58), (0.65, 0.68), (low + 0.13, low + 0.148), BLACK)
    build.box(0.24, (0.1, 0.28), (0.75, 0.775), STEEL)
    build.box(0.05, (0.15, 0.18), (0.76, 0.95), STEEL)
    build.box(0.66, (0.18, 0.205), (0.86, 1.25), BLACK)
    build.canvas(0.62, 0.208, (0.885, 1.23), Paint("#dfeaff", "painting 1", glows=True))
    build.box(0.44, (0.4, 0.54), (0.75, 0.778), Paint("#e2e4e8", "tiles", 0.13))
    build.rod((-0.52, 0.35, 0.76), 0.04, 0.1, _BOOKS[0])


def _bed(build: Builder, style: Style) -> None:
    _legs(build, 1.55, (0.1, 2.05), 0.15, style.wood, 0.07)
    build.box(1.7, (0, 0.08), (0.1, 1.15), style.wood, 0.025)
    build.box(1.66, (0.05, 2.15), (0.13, 0.33), style.wood, 0.015)
    build.box(1.58, (0.08, 2.1), (0.3, 0.56), LINEN, 0.07)
    build.box(1.7, (0.8, 2.14), (0.28, 0.61), style.bedding, 0.09)
    build.box(1.72, (0.68, 0.98), (0.32, 0.635), LINEN, 0.09)
    for side in (1, -1):
        build.box((side * 0.06, side * 0.72), (0.12, 0.58), (0.6, 0.76), CHINA, 0.078, lean=-28)


def _nightstand(build: Builder, style: Style) -> None:
    _legs(build, 0.38, (0.05, 0.35), 0.16, style.wood, 0.035)
    build.box(0.46, (0, 0.39), (0.15, 0.54), style.wood, 0.01)
    for low in (0.18, 0.355):
        build.box(0.41, (0.38, 0.405), (low, low + 0.155), WHITE)
        build.box(0.09, (0.4, 0.425), (low + 0.07, low + 0.088), BRASS)
    table_lamp(build, (0, 0.2, 0.54))


def _cupboard(build: Builder, style: Style, width: float, depth: float, z: Span, doors: int) -> None:
    _legs(build, width - 0.12, (0.06, depth - 0.1), z[0] + 0.01, style.wood)
    build.box(width - 0.04, (0, depth - 0.04), z, style.wood)
    build.box(width, (0, depth), (z[1] - 0.01, z[1] + 0.03), style.wood)
    fronts(
        build, width - 0.1, depth - 0.04, (z[0] + 0.04, z[1] - 0.04), doors, Paint("#dcc39c", "wood"), BLACK
    )


def _sideboard(build: Builder, style: Style) -> None:
    _cupboard(build, style, 1.4, 0.4, (0.16, 0.78), 3)
    vase(build, style, (0.35, 0.2, 0.81))


def _bookshelf(build: Builder, style: Style) -> None:
    build.box(1.16, (-0.01, 0.03), (0, 2.03), style.wood)
    for side in (1, -1):
        build.box((side * 0.565, side * 0.6), (0, 0.34), (-0.01, 2.05), style.wood)
    for shelf in range(6):
        level = 0.09 + 0.39 * shelf
        build.box(1.14, (0, 0.335), (level - 0.035, level), style.wood)
        x, end = -0.56, style.rng.uniform(0.2, 0.5)
        while shelf < 5 and x < end:
            thickness, height = style.rng.choice([0.045, 0.07]), style.rng.choice([0.23, 0.27, 0.31])
            build.box((x, x + thickness), (0.1, 0.31), (level, level + height), style.rng.choice(_BOOKS))
            x += thickness + 0.003


def _television(build: Builder, style: Style) -> None:
    _legs(build, 1.45, (0.06, 0.34), 0.13, BLACK, 0.035)
    build.box(1.6, (0, 0.39), (0.12, 0.5), style.wood, 0.01)
    fronts(build, 1.54, 0.39, (0.15, 0.47), 3, WHITE, BLACK)
    build.box(0.5, (0.1, 0.32), (0.49, 0.52), BLACK)
    build.box(0.09, (0.16, 0.19), (0.5, 0.7), BLACK)
    build.box(1.44, (0.18, 0.22), (0.62, 1.46), BLACK, 0.01)
    build.canvas(1.39, 0.223, (0.65, 1.435), Paint("#ffffff", "screen", glows=True))


def _piano(build: Builder, style: Style) -> None:
    case = Paint("#26242a")
    build.box(1.46, (0, 0.34), (-0.01, 1.27), case, 0.012)
    build.box(1.5, (0, 0.37), (1.26, 1.3), case, 0.012)
    build.box(1.46, (0.3, 0.62), (0.62, 0.71), case, 0.012)
    build.box(1.33, (0.38, 0.61), (0.7, 0.74), CHINA)
    for key in range(34):
        if key % 7 not in (2, 6):
            x = -0.665 + (key + 1) * 0.038
            build.box((x - 0.011, x + 0.011), (0.38, 0.53), (0.735, 0.757), BLACK)
    for side in (1, -1):
        build.box((side * 0.665, side * 0.735), (0.3, 0.62), (0.66, 0.8), case, 0.02)
        build.box((side * 0.66, side * 0.72), (0.53, 0.59), (-0.01, 0.63), case)
        build.box((side * 0.004, side * 0.21), (0.37, 0.378), (0.86, 1.14), LINEN, lean=10)
    for x in (-0.1, 0, 0.1):
        build.box((x - 0.018, x + 0.018), (0.33, 0.46), (0.04, 0.06), BRASS)


MODELS: dict[str, Callable[[Builder, Style], None]] = {
    "sofa": _sofa,
    "armchair": _armchair,
    "coffee table": _coffee_table,
    "table": _table,
    "chair": _chair,
    "desk": _desk,
    "bed": _bed,
    "nightstand": _nightstand,
    "wardrobe": partial(_cupboard, width=1.3, depth=0.58, z=(0.08, 2.07), doors=2),
    "sideboard": _sideboard,
    "bookshelf": _bookshelf,
    "television": _television,
    "piano": _piano,
}
