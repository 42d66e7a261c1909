import numpy as np
import pytest

from tests.printed import flaws, printed_text
from vlnviz.export.files import SIZES, export_figure
from vlnviz.figures.episode.heat import Heat
from vlnviz.figures.episode.heatmap import draw_heatmaps
from vlnviz.figures.layout import size_of

WORDS = [f"w{at}" for at in range(158)]


def long_heat():
    """Each of 45 steps has one word, and step 22's is a third as strong as the last one's."""
    values = np.zeros((45, len(WORDS)))
    values[:21, 5], values[21, 147], values[22:, 157] = 0.5, 0.3, 0.9
    return Heat(values, "red", "less likely", frozenset({80}))


def box(rect):
    return [float(rect.get(side)) for side in ("x", "y", "width", "height")]


def test_a_long_text_fits_whole_and_its_strong_and_edited_words_are_named():
    figure = draw_heatmaps(WORDS, [long_heat()] * 2, 21, 520, 238)
    assert size_of(figure)[0] == 520 and size_of(figure)[1] <= 238
    cells = [box(cell) for cell in figure.iterfind(".//rect[@data-tip]")]
    assert len(cells) == 90 and all(width >= 10 and x + width <= 520 for x, _, width, _ in cells)
    assert {"w5", "w80", "w147", "w157"} <= set(figure.itertext())


def test_nothing_dark_lies_on_a_thin_current_row_and_its_bar_is_full():
    figure = draw_heatmaps(WORDS, [long_heat()], 21, with_bars=True)
    (band,), (bar,) = figure.findall("g[@class='current']/rect"), figure.findall("g[@class='bars']/rect")
    cell = next(
        it for it in figure.iterfind("g[@data-click]/rect[@data-tip]") if "Step 22" in it.get("data-tip")
    )
    assert box(band)[1::2] == box(cell)[1::2] and not band.get("stroke") and float(band.get("opacity")) <= 0.1
    assert box(bar)[0::2] == box(cell)[0::2] and box(bar)[3] >= 20 and "30%" in figure.itertext()


def test_two_runs_share_one_scale():
    strong, weak = (Heat(np.full((1, 1), share), "red", "of it") for share in (0.8, 0.2))
    figure = draw_heatmaps(["go"], [strong, weak], None)
    assert [cell.get("fill-opacity") for cell in figure.iterfind("g[@data-click]/rect[@data-tip]")] == [
        "1",
        "0.25",
    ]


@pytest.mark.parametrize(("steps", "count"), [(1, 1), (7, 31), (16, 32), (55, 70), (120, 600)])
def test_any_size_prints_with_axis_names_and_a_key(steps, count):
    values = np.random.default_rng(0).dirichlet(np.full(count, 0.02), steps)
    words, heat = ["Wayfinding-signposts"] * count, Heat(values, "red", "of it", name="my agent " * 20)

    def draw(width):
        return draw_heatmaps(words, [heat], steps - 1, width, with_bars=steps > 15)

    pdf = export_figure(draw, "pdf", SIZES["one-column"], [], "")
    assert not flaws(pdf) and {"step", "word", f"{values.max():.0%}"} <= set(printed_text(pdf).split())
