"""Reads where a PDF's text really lies, by its own fonts' widths, and says what a reader could not read."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from pypdf import PdfReader
from pypdf.generic import ContentStream

LEAST_POINTS = 5  # the smallest type that journals take in a figure
SLACK = 0.25  # points
ASCENT, DESCENT, DESCENDERS = 0.72, 0.21, set("gjpqy,;()[]")  # in ems


@dataclass
class Line:
    """One piece of text, on one baseline."""

    matrix: np.ndarray  # from ems along and above its baseline to the page's points
    window: np.ndarray  # the lower and upper corner of what is not clipped away
    text: str = ""
    length: float = 0.0

    @property
    def points(self):
        return float(np.hypot(*self.matrix[1, :2]))

    @property
    def corners(self):
        low = -DESCENT * bool(DESCENDERS.intersection(self.text))
        box = [(0, low, 1), (self.length, low, 1), (self.length, ASCENT, 1), (0, ASCENT, 1)]
        return (box @ self.matrix)[:, :2]


def _matrix(a, b, c, d, e, f):
    return np.array([[a, b, 0], [c, d, 0], [e, f, 1]], float)


def _glyphs(font):
    """Each glyph's letters and width."""
    listed = font["/DescendantFonts"][0]["/W"]
    spans = zip(listed[0::3], listed[1::3], listed[2::3], strict=True)
    widths = {glyph: width / 1000 for first, last, width in spans for glyph in range(first, last + 1)}
    pairs = re.findall(r"<(\w{4})> <(\w+)>", font["/ToUnicode"].get_data().decode("latin-1"))
    letters = {int(glyph, 16): bytes.fromhex(code).decode("utf-16-be") for glyph, code in pairs}
    return {glyph: (letters.get(glyph, "?"), width) for glyph, width in widths.items()}


def _read(stream, resources, matrix, window, fonts):
    saved, outline, line = [], [], None
    for operands, operator in ContentStream(stream, None, "bytes").operations:
        if operator == b"q":
            saved.append((matrix, window))
        elif operator == b"Q":
            matrix, window = saved.pop()
        elif operator == b"cm":
            matrix = _matrix(*operands) @ matrix
        elif operator in (b"m", b"l"):
            outline.append([*operands, 1])
        elif operator in (b"W", b"W*"):
            edge = (np.array(outline, float) @ matrix)[:, :2]
            window = np.array([np.maximum(window[0], edge.min(0)), np.minimum(window[1], edge.max(0))])
        elif operator in (b"n", b"f", b"S", b"B"):
            outline = []
        elif operator == b"Do" and (form := resources["/XObject"][operands[0]])["/Subtype"] == "/Form":
            yield from _read(form, form["/Resources"], matrix, window, fonts)
        elif operator == b"Tr":  # the converter sets this once for each text, and then places each glyph
            line, is_halo = None, operands[0] == 1
        elif operator == b"Tm":
            place = operands
        elif operator == b"Tf":
            font, size = resources["/Font"][operands[0]], float(operands[1])
            if font["/BaseFont"] not in fonts:
                fonts[font["/BaseFont"]] = _glyphs(font)
        elif operator == b"Tj" and not is_halo:
            letters, width = fonts[font["/BaseFont"]][int.from_bytes(operands[0])]
            if line is None:
                line, start = Line(np.diag([size, size, 1]) @ _matrix(*place) @ matrix, window), place[4]
                yield line
            line.text += letters
            if letters.strip():  # a last space has no ink
                line.length = (place[4] - start) / size + width


@lru_cache(maxsize=1)  # tests ask one PDF for its flaws and then for its text
def printed_lines(pdf):
    (page,) = PdfReader(io.BytesIO(pdf)).pages
    paper = np.array(page.mediabox, float).reshape(2, 2)
    return list(_read(page.get_contents(), page["/Resources"], np.eye(3), paper, {}))


def printed_text(pdf):
    return " ".join(line.text for line in printed_lines(pdf))


def _overlap(one, other):
    """Two rectangles do, unless they lie apart along a side of either."""
    sides = np.concatenate([one[1:3] - one[:2], other[1:3] - other[:2]])
    axes = (sides / np.linalg.norm(sides, axis=1, keepdims=True)).T
    first, second = one @ axes, other @ axes
    return (np.minimum(first.max(0), second.max(0)) - np.maximum(first.min(0), second.min(0)) > SLACK).all()


def flaws(pdf):
    lines = [(line, line.corners) for line in printed_lines(pdf) if line.text.strip()]
    found = [] if lines else ["no text"]
    for line, corners in lines:
        if line.points < LEAST_POINTS:
            found.append(f"“{line.text}” is too small: {line.points:.1f} pt")
        if (corners < line.window[0] - SLACK).any() or (corners > line.window[1] + SLACK).any():
            found.append(f"“{line.text}” is clipped")
    bounded = [
        (line.text, corners, *corners.min(0).tolist(), *corners.max(0).tolist()) for line, corners in lines
    ]
    for (text, one, left, low, right, high), (beside, other, *box) in combinations(bounded, 2):
        if box[0] < right and left < box[2] and box[1] < high and low < box[3] and _overlap(one, other):
            found.append(f"“{text}” overlaps “{beside}”")
    return found
