"""A run's marked-up instruction in SVG, or as much of a long one as there is room for."""

from xml.etree.ElementTree import Element

import numpy as np

from vlnviz.ablations.text import EditedText, marked_classes
from vlnviz.figures import colours
from vlnviz.figures.episode.runs import word_attention
from vlnviz.figures.episode.subject import Subject
from vlnviz.figures.layout import size_of, stacked
from vlnviz.figures.typeset import draw_marked_words, draw_paragraph
from vlnviz.navigation.trace import Trace
from vlnviz.text.words import word_spans, written_words

_NOTE_TYPE, _NOTE_HEIGHT = 11, 15


class MarkedWords:
    """At the step `index`, from 0. Without one, no attention is shown."""

    def __init__(self, subject: Subject, trace: Trace, side: int, index: int | None) -> None:
        self._trace, self._colour, self._index = trace, colours.RUNS[side], index
        self._spans = word_spans(trace.text.source)
        self._classes = marked_classes(trace.text.source, trace.ablation, subject.tagger)
        self._attention = None if index is None else word_attention(trace, index, subject)

    def whole(self, width: float, size: float) -> Element:
        return self._draw(range(len(self._spans)), width, size)

    def excerpt(self, width: float, height: float, size: float) -> Element:
        """The passage with the most attention that fits, over a line that says which it is."""
        words, room = written_words(self._trace.text.source), height - _NOTE_HEIGHT
        count = len(words)
        while True:
            first = self._first(words, count)
            shown = range(words[first].start, words[first + count - 1].stop)
            drawn = self._draw(shown, width, size)
            if size_of(drawn)[1] <= room or count == 1:
                break
            count = max(min(count - 1, int(count * room / size_of(drawn)[1]) + 3), 1)
        said = f"Words {shown.start + 1}–{shown.stop} of {len(self._spans)}"
        if cut := len(self._trace.cut_words):
            said += f"; {cut} cut off"
        return stacked([drawn, draw_paragraph(f"{said}.", width, _NOTE_TYPE, opacity=0.7)], 0)

    def _first(self, words: list[range], count: int) -> int:
        """Where a passage of `count` words begins. Without attention, it keeps pace with the walk."""
        if self._attention is None:
            walked = min((self._index or 0) / max(len(self._trace.steps) - 1, 1), 1)
            return int(walked * (len(words) - count))
        middle = next(at for at, word in enumerate(words) if int(self._attention.argmax()) in word)
        shares = np.add.reduceat(self._attention, [word.start for word in words])
        sums = np.convolve(shares, np.ones(count), "valid")
        earliest = min(max(middle - count + 1, 0), len(sums) - 1)  # that still holds the strongest word
        return earliest + int(sums[earliest : middle + 1].argmax())

    def _draw(self, shown: range, width: float, size: float) -> Element:
        text, first, end = self._trace.text, shown.start, shown.stop
        changes = {at - first: new for at, new in text.changes.items() if at in shown}
        part = EditedText(text.source[self._spans[first][0] : self._spans[end - 1][1]], changes)
        shades = None if self._attention is None else self._attention[first:end]
        cut = frozenset(at - first for at in self._trace.cut_words)
        return draw_marked_words(part, self._classes[first:end], width, size, shades, self._colour, cut)
