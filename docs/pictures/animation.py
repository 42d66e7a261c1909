"""Joins screenshots into a GIF. A screenshot has no mouse pointer, so the pointer and its click are drawn."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

Point = tuple[float, float]

_ARROW = [(0, 0), (0, 34), (8, 27), (14, 40), (20, 37), (14, 25), (25, 25)]
_GLIDE_FRAMES = 10


class Animation:
    """Frames and how long each shows. Places are in the pictures' pixels, and times in milliseconds."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._times: list[int] = []

    def show(self, picture: Image.Image, time: int) -> None:
        self._frames.append(picture)
        self._times.append(time)

    def click(self, picture: Image.Image, start: Point, target: Point) -> None:
        """Glides the pointer over the picture, and spreads rings where it clicks."""
        for frame in range(1, _GLIDE_FRAMES + 1):
            share = frame / _GLIDE_FRAMES
            place = start[0] + share * (target[0] - start[0]), start[1] + share * (target[1] - start[1])
            self.show(_with_pointer(picture, place), 60)
        for radius, time in ((18, 120), (28, 120), (38, 500)):
            self.show(_with_pointer(picture, target, radius), time)

    def save(self, file: Path) -> None:
        # With one palette for all frames, the file stores only what changes from each to the next.
        palette = _commonest_colours(self._frames)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self._frames)
        first.save(file, save_all=True, append_images=rest, duration=self._times, loop=0, optimize=True)


def _commonest_colours(frames: Sequence[Image.Image]) -> Image.Image:
    """Gives a palette that keeps flat colours exact. Pillow's own would turn thin underlines grey."""
    counts: Counter[Any] = Counter()
    for frame in frames:
        counts.update({colour: count for count, colour in frame.getcolors(frame.width * frame.height) or []})
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for colour, _ in counts.most_common(255) for channel in colour])
    return palette


def _with_pointer(picture: Image.Image, place: Point, ring: int = 0) -> Image.Image:
    x, y = place
    drawn = picture.copy()
    pen = ImageDraw.Draw(drawn)
    if ring:
        pen.ellipse((x - ring, y - ring, x + ring, y + ring), outline="black", width=5)
    pen.polygon([(x + right, y + down) for right, down in _ARROW], fill="black", outline="white", width=2)
    return drawn
