"""Procedural textures, kept at several resolutions so that distant floors do not shimmer."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from vlnviz.demo.scene.mesh import Floats, Ints

SIZE = 512
LEVELS = 7
PAINTINGS = 8
_ROW, _COLUMN = np.ogrid[:SIZE, :SIZE]


def _noise(seed: int, rows: int, columns: int) -> Floats:
    """Smooth values around zero, with `rows` by `columns` bumps."""
    coarse = np.random.default_rng(seed).random((rows, columns), np.float32) - 0.5
    return np.asarray(Image.fromarray(coarse).resize((SIZE, SIZE), Image.Resampling.BICUBIC))


def _grey(values: np.ndarray) -> Image.Image:
    return Image.fromarray((np.clip(values, 0, 1) * 255).astype(np.uint8)).convert("RGB")


def _planks() -> Image.Image:
    rng = np.random.default_rng(1)
    board = _ROW // 32
    along = (_COLUMN + rng.integers(SIZE, size=16)[board]) % SIZE
    tone = rng.uniform(0.82, 0.97, (16, 2))[board, along // 256]
    grain = 0.1 * _noise(2, 300, 10) + 0.05 * _noise(3, 60, 6)
    return _grey((tone + grain) * np.where((_ROW % 32 == 0) | (along % 256 == 0), 0.62, 1))


def _tiles(checked: bool) -> Image.Image:
    tone = np.random.default_rng(4).uniform(0.94, 1, (4, 4))[_ROW // 128, _COLUMN // 128]
    if checked:
        tone = tone * np.where((_ROW // 128 + _COLUMN // 128) % 2, 0.56, 1)
    return _grey(np.where((_ROW % 128 < 4) | (_COLUMN % 128 < 4), 0.74, tone + 0.035 * _noise(5, 24, 24)))


def _bricks() -> Image.Image:
    course = _ROW // 43
    along = (_COLUMN + course % 2 * 64) % SIZE
    tone = np.random.default_rng(6).uniform(0.75, 1, (12, 4))[course, along // 128] + 0.12 * _noise(7, 90, 90)
    mortar = ((_ROW % 43 < 6) | (along % 128 < 6))[..., None]
    return Image.fromarray(
        np.where(mortar, (222, 214, 202), tone[..., None] * (200, 108, 80)).astype(np.uint8)
    )


def _rug() -> Image.Image:
    border = np.minimum(np.minimum(_ROW, SIZE - _ROW) * 0.68, np.minimum(_COLUMN, SIZE - _COLUMN))
    diamonds = (abs(_ROW % 128 - 64) / 64 + abs(_COLUMN % 86 - 43) / 43) * 3 % 2 < 0.45
    tone = np.where(border < 42, np.where(border % 21 < 12, 0.66, 1), np.where(diamonds, 1, 0.8))
    return _grey(tone + 0.1 * _noise(8, 256, 256))


def _gradient(top: tuple[int, int, int], bottom: tuple[int, int, int]) -> Image.Image:
    column = np.linspace(top, bottom, SIZE).astype(np.uint8)[:, None]
    return Image.fromarray(column).resize((SIZE, SIZE), Image.Resampling.NEAREST)


def _ridge(draw: ImageDraw.ImageDraw, rng: random.Random, level: float, rise: float, colour: str) -> None:
    x = np.arange(0, SIZE + 8, 8)
    y = level + sum(rise / k * np.sin(x * k / 90 + rng.uniform(0, 7)) for k in (1, 2.3, 4.1))
    draw.polygon([(0, SIZE), *zip(x.tolist(), np.asarray(y).tolist(), strict=True), (SIZE, SIZE)], colour)


def _garden() -> Image.Image:
    rng, image = random.Random(9), _gradient((126, 184, 245), (255, 255, 255))
    draw = ImageDraw.Draw(image)
    for x, y in [(90, 90), (130, 75), (170, 95), (370, 150), (410, 140)]:
        draw.ellipse((x - 45, y - 16, x + 45, y + 16), "#f6faff")
    _ridge(draw, rng, 330, 14, "#a9c9c4")
    _ridge(draw, rng, 385, 8, "#b3d68a")
    for x, y, crown in [(60, 300, 62), (300, 345, 34), (450, 290, 70)]:
        draw.rectangle((x - crown / 12, y, x + crown / 12, y + 2 * crown), "#7d6850")
        for _ in range(70):
            cx, cy, r = rng.gauss(x, crown / 2.6), rng.gauss(y, crown / 2.4), crown / 5
            draw.ellipse((cx - r, cy - r, cx + r, cy + r), rng.choice(["#5f9a4e", "#78b05c", "#94c46e"]))
    return image.filter(ImageFilter.BoxBlur(1))


def _painting(number: int) -> Image.Image:
    rng = random.Random(number)
    colours = [
        ["#f6dfb8", "#e9a66b", "#c9654f", "#7d3c4d", "#3b2c47"],
        ["#dcebf0", "#9cc2cf", "#5b92a8", "#2f607c", "#1c3a52"],
        ["#f3eedb", "#c3cf9a", "#86a871", "#4d7c5b", "#2b4f45"],
        ["#f4ece0", "#e3b23c", "#c8553d", "#28536b", "#22252b"],
    ][number % 4]
    image = Image.new("RGB", (SIZE, SIZE), colours[0])
    draw = ImageDraw.Draw(image)
    if number % 4 == 3 or number == 4:
        for index in range(9):
            x, y, r = rng.uniform(90, 420), rng.uniform(110, 400), rng.uniform(35, 85)
            shape = draw.ellipse if index % 2 else draw.rectangle
            shape((x - r, y - 1.3 * r, x + r, y + 1.3 * r), colours[1 + index % 4])
        return image
    x = rng.uniform(100, 400)
    draw.ellipse((x - 40, 70, x + 40, 174), "#f7c04f")
    for index, colour in enumerate(colours[1:]):
        _ridge(draw, rng, 230 + 66 * index, 34 - 6 * index, colour)
    return image


def _sheen(top: tuple[int, int, int], bottom: tuple[int, int, int], shine: int) -> Image.Image:
    image = _gradient(top, bottom)
    draw = ImageDraw.Draw(image, "RGBA")
    for x, width in [(250, 110), (400, 36)]:
        draw.polygon(
            [(x, 0), (x + width, 0), (x + width - 260, SIZE), (x - 260, SIZE)], (255, 255, 255, shine)
        )
    return image


def _fire() -> Image.Image:
    height = 1 - _ROW / SIZE
    heat = 1.25 - 1.3 * height - 4.2 * (_COLUMN / SIZE - 0.5) ** 2 + 0.8 * _noise(10, 4, 18) * (0.3 + height)
    ramp = [(22, 140, 245, 255, 255), (16, 30, 110, 190, 240), (14, 10, 20, 60, 170)]
    channels = [np.interp(heat, (0.3, 0.45, 0.6, 0.85, 1.15), levels) for levels in ramp]
    return Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8))


_MAKERS: dict[str, Callable[[], Image.Image]] = {
    "plain": lambda: Image.new("RGB", (SIZE, SIZE), "white"),
    "plaster": lambda: _grey(0.985 + 0.022 * _noise(11, 128, 128)),
    "stripes": lambda: _grey(np.where(_COLUMN % 128 < 64, 1, 0.945) + 0 * _ROW),
    "fabric": lambda: _grey(0.95 + 0.075 * _noise(12, 170, 170)),
    "wood": lambda: _grey(0.91 + 0.13 * _noise(13, 6, 120) + 0.06 * _noise(14, 3, 20)),
    "planks": _planks,
    "tiles": partial(_tiles, checked=False),
    "checks": partial(_tiles, checked=True),
    "bricks": _bricks,
    "rug": _rug,
    "garden": _garden,
    "fire": _fire,
    "screen": partial(_sheen, (38, 48, 66), (10, 12, 18), 16),
    "mirror": partial(_sheen, (206, 226, 236), (150, 178, 194), 90),
    **{f"painting {number}": partial(_painting, number) for number in range(PAINTINGS)},
}
TEXTURE_INDEX = {name: index for index, name in enumerate(_MAKERS)}


@dataclass(frozen=True)
class Atlas:
    """Every texel of every level in one array, packed as RGBX so that one look-up fetches a colour."""

    texels: np.ndarray
    starts: Ints
    means: Floats

    def sample(self, texture: Ints, u: Floats, v: Floats, level: Ints) -> np.ndarray:
        """Colours from 0 to 255, one row per channel."""
        column, row = ((((axis + 64) * SIZE).astype(np.int32) & (SIZE - 1)) >> level for axis in (u, v))
        index = self.starts.take(texture * LEVELS + level) + row * (SIZE >> level) + column
        return self.texels.take(index).view(np.uint8).reshape(-1, 4).T[:3]


@cache
def atlas() -> Atlas:
    levels, means = [], []
    for make in _MAKERS.values():
        image = make().convert("RGBX")
        for _ in range(LEVELS):
            levels.append(np.frombuffer(image.tobytes(), np.uint32))
            image = image.reduce(2)
        means.append(np.asarray(image)[..., :3].mean(axis=(0, 1)) / 255)
    starts = np.cumsum([0] + [len(level) for level in levels[:-1]], dtype=np.int32)
    return Atlas(np.concatenate(levels), starts, np.array(means, np.float32))
