"""Models of windows, lamps, plants and what hangs on walls."""

import math

from vlnviz.demo.scene.mesh import Builder, Light, Paint, Span, Vector
from vlnviz.demo.scene.style import BLACK, BRASS, CHINA, LAMPLIGHT, LINEN, SHADE, STEEL, WHITE, Style
from vlnviz.demo.scene.textures import PAINTINGS

_GREENS = [Paint(colour) for colour in ("#3f8a3f", "#57a049", "#2f7540")]
_LEAF = ((0, 0), (0.055, 0.06), (0.085, 0.15), (0.06, 0.26), (0, 0.36))
_BUD = ((0, 0), (0.035, 0.015), (0.04, 0.045), (0, 0.07))


def _shade(build: Builder, at: Vector, radius: float, height: float) -> None:
    top = 0.62 * radius
    build.lathe(at, ((0, 0.01), (radius, 0), (top, height), (0, height - 0.01)), SHADE, sides=20)
    for rim, z in ((radius, 0), (top, height - 0.008)):
        build.lathe((at[0], at[1], at[2] + z), ((rim + 0.004, -0.004), (rim + 0.002, 0.012)), BRASS, sides=20)


def table_lamp(build: Builder, at: Vector) -> None:
    x, y, z = at
    build.lathe(at, ((0.05, 0), (0.08, 0.08), (0.05, 0.18), (0.015, 0.23), (0.015, 0.3)), CHINA, sides=12)
    _shade(build, (x, y, z + 0.28), 0.15, 0.21)
    build.glow((x, y + 0.05, z + 0.42), (LAMPLIGHT[0] / 2, LAMPLIGHT[1] / 2, LAMPLIGHT[2] / 2))


def vase(build: Builder, style: Style, at: Vector) -> None:
    x, y, z = at
    build.lathe(
        at, ((0.04, 0), (0.07, 0.07), (0.035, 0.17), (0.04, 0.2), (0, 0.19)), Paint("#5d8fb5"), sides=12
    )
    petals = Paint(style.rng.choice(["#e4572e", "#f2c14e", "#e88fb0"]))
    for spin in range(0, 360, 72):
        build.rod((x, y, z + 0.17), 0.005, 0.2, _GREENS[0], lean=-22, spin=spin)
        angle = math.radians(spin)
        build.lathe(
            (x + 0.075 * math.sin(angle), y + 0.075 * math.cos(angle), z + 0.34), _BUD, petals, sides=6
        )


def _lamp(build: Builder, style: Style) -> None:
    build.rod((0, 0.26, 0), 0.16, 0.03, BLACK)
    build.rod((0, 0.26, 0), 0.017, 1.42, BLACK)
    _shade(build, (0, 0.26, 1.38), 0.24, 0.36)
    build.glow((0, 0.32, 1.56), LAMPLIGHT)


def _plant(build: Builder, style: Style) -> None:
    rng = style.rng
    pot = ((0.13, 0), (0.165, 0.18), (0.19, 0.36), (0.19, 0.36), (0.17, 0.36), (0.17, 0.3))
    build.lathe((0, 0.37, 0), pot, Paint(rng.choice(["#bd6a45", "#ece8df"])))
    build.rod((0, 0.37, 0.3), 0.168, 0.03, Paint("#3a2a20"))
    build.rod((0, 0.37, 0.3), 0.016, 1.0, Paint("#5d4a30"))
    for leaf in range(46):
        rise, spin = leaf / 45, leaf * 137.5
        reach, angle = rng.uniform(0.01, 0.1) * (1.1 - rise), math.radians(spin)
        at = (reach * math.sin(angle), 0.37 + reach * math.cos(angle), 0.55 + 0.72 * rise)
        lean = -rng.uniform(60, 95) + 50 * rise**2
        build.lathe(at, _LEAF, rng.choice(_GREENS), stretch=(1, 0.12), lean=lean, spin=spin, sides=4)


def _clock(build: Builder, style: Style) -> None:
    wood = Paint("#6e3d28", "wood")
    build.box(0.54, (0, 0.33), (-0.01, 0.42), wood, 0.012)
    build.box(0.42, (0, 0.27), (0.4, 1.5), wood)
    build.box(0.56, (0, 0.32), (1.48, 2.08), wood, 0.03)
    build.box(0.27, (0.26, 0.275), (0.52, 1.4), Paint("#2a1c16"))
    build.box(0.016, (0.27, 0.285), (0.75, 1.4), BRASS)
    build.rod((0, 0.27, 0.72), 0.085, 0.022, BRASS, lean=-90)
    build.rod((0, 0.31, 1.78), 0.235, 0.018, BRASS, lean=-90)
    build.rod((0, 0.31, 1.78), 0.21, 0.024, CHINA, lean=-90)
    for hour in range(12):
        x, z = 0.175 * math.sin(hour * math.tau / 12), 1.78 + 0.175 * math.cos(hour * math.tau / 12)
        build.box((x - 0.01, x + 0.01), (0.33, 0.338), (z - 0.01, z + 0.01), BLACK)
    build.box(0.018, (0.33, 0.34), (1.77, 1.94), BLACK)
    build.box((-0.11, 0.01), (0.33, 0.34), (1.769, 1.791), BLACK)


def _rug(build: Builder, style: Style) -> None:
    build.canvas(2.5, 0.85, (0.006 - 0.85, 0.006 + 0.85), style.rug, lean=90)


def _picture(build: Builder, style: Style) -> None:
    build.box(0.95, (-0.01, 0.03), (1.32, 2.05), style.rng.choice([BLACK, style.wood, BRASS]))
    build.canvas(0.89, 0.032, (1.35, 2.02), CHINA)
    build.canvas(0.77, 0.034, (1.41, 1.96), Paint("#ffffff", f"painting {style.rng.randrange(PAINTINGS)}"))


def _mirror(build: Builder, style: Style) -> None:
    build.box(0.8, (-0.01, 0.03), (1.2, 2.05), BRASS, 0.012)
    build.canvas(0.73, 0.033, (1.235, 2.015), Paint("#ffffff", "mirror"))


def _towel(build: Builder, style: Style) -> None:
    build.box(0.7, (-0.01, 0.075), (1.39, 1.41), STEEL)
    build.box((-0.29, 0.02), (0.03, 0.1), (0.72, 1.44), Paint("#e2836b", "fabric"), 0.03)
    build.box((0.05, 0.29), (0.03, 0.1), (0.92, 1.44), LINEN, 0.03)


def _glazing(build: Builder, width: float, z: Span) -> None:
    low, high = z
    build.canvas(width, 0.012, z, Paint("#ffffff", "garden", glows=True))
    for x, half in ((-width / 2, 0.035), (0, 0.018), (width / 2, 0.035)):
        build.box((x - half, x + half), (-0.01, 0.04), z, WHITE)
    for level, half in ((low + 0.66 * (high - low), 0.014), (high, 0.035)):
        build.box(width + 0.072, (-0.01, 0.042), (level - half, level + half), WHITE)
    build.box(width + 0.1, (-0.01, 0.09), (low - 0.04, low + 0.01), WHITE)
    dx, dy = build.frame.facing
    centre, power = (*build.frame.point(0, 0.16), (low + high) / 2), 2.3 * width * (high - low)
    half_size = (abs(dy) * width / 2, abs(dx) * width / 2, (high - low) / 2)
    build.lights.append(
        Light(build.room, centre, half_size, (0.92 * power, power, 1.1 * power), (dx, dy, -0.2), 5)
    )


def _window(build: Builder, style: Style) -> None:
    _glazing(build, 1.3, (1.02, 2.25))
    build.rod((0.95, 0.07, 2.4), 0.013, 1.9, BLACK, lean=90, spin=90)
    fold = ((0, 0), (0.042, 0), (0.042, 0), (0.042, 0.5), (0.04, 1.0), (0.034, 1.43), (0, 1.44))
    for side in (1, -1):
        for index in range(4):
            build.lathe(
                (side * (0.7 + 0.068 * index), 0.06, 0.96), fold, style.rug._replace(texture="plain"), sides=8
            )


def _small_window(build: Builder, style: Style) -> None:
    _glazing(build, 0.98, (1.25, 2.2))


MODELS = {
    "lamp": _lamp,
    "plant": _plant,
    "clock": _clock,
    "rug": _rug,
    "picture": _picture,
    "mirror": _mirror,
    "towel": _towel,
    "window": _window,
    "small window": _small_window,
}
