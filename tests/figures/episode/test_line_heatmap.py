"""The heatmap of a long instruction."""

import numpy as np
import pytest

from tests.printed import flaws, printed_text
from vlnviz.export.files import SIZES, export_figure
from vlnviz.figures.episode.heat import Heat
from vlnviz.figures.episode.heatmap import draw_heatmaps
from vlnviz.figures.episode.line_heatmap import draw_line_heatmaps
from vlnviz.figures.layout import size_of


def words_of(count):
    return [f"w{at}" for at in range(count)]


def reading(count, steps, **fields):
    """Each step gives all of its attention to one word, further on than the last."""
    values = np.zeros((steps, count))
    values[np.arange(steps), np.arange(steps) * (count // steps)] = 1
    return Heat(values, "red", "of it", **fields)


def cells(figure):
    return figure.findall(".//g[@data-click]/rect[@data-tip]")


def test_on_a_page_every_step_has_a_cell_that_names_its_word():
    figure = draw_line_heatmaps(" ".join(words_of(510)), [reading(510, 30)] * 2, None, 520, 240)
    assert size_of(figure)[1] <= 240
    found = cells(figure)[:30]
    assert all(f"“w{17 * step}”: 100%" in cell.get("data-tip") for step, cell in enumerate(found))
    assert all(float(cell.get("width")) > 3.5 and float(cell.get("height")) > 12 for cell in found)
    rows = [float(cell.get("y")) for cell in found]
    bold = [text.text for text in figure.iterfind(".//text[@font-weight='700']")]
    assert rows == sorted(rows) and len(bold) == len(set(rows)) >= 14
    assert all(int(word[1:]) % 17 == 0 for word in bold)


def test_attention_adds_up_over_a_line_and_effects_do_not():
    values, text = np.full((1, 200), 0.005), " ".join(["go"] * 200)
    summed = cells(draw_line_heatmaps(text, [Heat(values, "red", "of it")], None))
    assert [cell.get("data-tip").split(": ")[1] for cell in summed] == ["5% of it"] * 20
    values[0, :2] = 0.1, -0.3
    (first,) = cells(draw_line_heatmaps(text, [Heat(values, "red", "less", adds_up=False)], None))
    assert first.get("data-tip").endswith("-30% less") and first.get("fill")


def test_words_that_were_cut_off_are_hatched_and_counted():
    heats = [reading(300, 1, cut=frozenset(range(first, 300))) for first in (250, 80)]
    figure = draw_line_heatmaps(" ".join(words_of(300)), heats, None)
    said = list(figure.itertext())
    assert "50 words cut off" in said and "w249" in said and "w250" not in said
    assert len(figure.findall(".//path[@class='cut']")) > 10
    short = draw_heatmaps(words_of(100), [reading(100, 5, cut=frozenset(range(78, 100)))], None)
    assert "cut off" in short.itertext() and short.find("path[@class='cut']") is not None


@pytest.mark.parametrize(("size", "count", "steps"), [("one-column", 300, 30), ("two-column", 560, 35)])
def test_an_export_prints_every_word_legibly(size, count, steps):
    words = [*words_of(count - 1), "x" * 200]
    heats = [reading(count, steps), reading(count, steps, forced={2: "forced", 3: "forced", 20: "forced"})]
    pdf = export_figure(
        lambda it: draw_line_heatmaps(" ".join(words), heats, 4, it), "pdf", SIZES[size], [], ""
    )
    assert not flaws(pdf) and set(words[:-1]) <= set(printed_text(pdf).split())
