"""A real instruction of RxR, of 314 words and 355 tokens, in files and on slides."""

import io
import re

import numpy as np
import pytest
from pypdf import PdfReader

from tests.landmark_world import write_landmarks
from tests.printed import flaws, printed_lines, printed_text
from vlnviz.ablations.text import EditedText
from vlnviz.export.examples import Example
from vlnviz.export.files import SIZES, export_figure
from vlnviz.export.stops import PAGE_SLIDES
from vlnviz.export.views import export_view, open_link
from vlnviz.figures.episode.causal import word_map
from vlnviz.figures.episode.runs import word_heat
from vlnviz.figures.typeset import draw_marked_words
from vlnviz.navigation.runner import Runner

SPLIT, EPISODE, RECORDS = "val_train_seen", "36710", "RxR/val_train_seen_enc.jsonl"
LINK = f"dataset=rxr&split={SPLIT}&episode={EPISODE}&agent=rcm-mini&step=3"
CUT = "The length limit of rcm-mini cuts off 57 of the 355 words."


@pytest.fixture(scope="module")
def runner(real_data, tmp_path_factory):
    """The episode also gets made-up pairs, of two sentences each."""
    if not (real_data / RECORDS).exists():
        pytest.skip(f"needs data/{RECORDS}")
    root = tmp_path_factory.mktemp("long")
    for name in ("connectivity", "captions", "REVERIE", "RxR"):
        (root / name).symlink_to(real_data / name)
    (episode,) = [it for it in Runner(root).episodes("rxr", SPLIT) if it.id == EPISODE]
    texts = re.findall(r"\w[^.]*\.[^.]*\.", episode.instruction)
    paths = [episode.path[2 * at : 2 * at + 3] for at in range(len(texts))]
    record = {"instruction_id": EPISODE, "scan": episode.scan, "heading": episode.heading}
    write_landmarks(
        root, SPLIT, [record | {"path": episode.path, "sub_instructions": texts, "sub_paths": paths}]
    )
    return Runner(root, tagger="offline", device="cpu")


@pytest.mark.parametrize(
    ("figure", "size"),
    [
        ("episode", "one-column"),
        ("episode", "two-column"),
        ("heatmap", "one-column"),
        ("causes", "two-column"),
    ],
)
def test_a_figure_is_legible_fits_a_page_and_counts_what_was_cut(runner, figure, size):
    pdf = export_view(open_link(runner, f"{LINK}&words=mask-direction"), figure, "pdf", size)
    assert not flaws(pdf) and CUT in printed_text(pdf)
    assert PdfReader(io.BytesIO(pdf)).pages[0].mediabox.height < 9 * 72


@pytest.mark.parametrize(
    ("page", "more", "part"),
    [
        ("episodes", "", "Words 1–"),
        ("panorama", "&vision=flip", "Words 1–"),
        ("walkthrough", "&words=mask-direction", "balcony"),
        ("walkthrough", "&cause=words", "57 words cut off"),
        ("landmarks", "&tool=lost", "Finally"),
    ],
)
def test_a_slide_keeps_its_type_large_and_says_what_it_leaves_out(runner, page, more, part):
    stop = PAGE_SLIDES[page].draw(open_link(runner, LINK + more), "")
    pdf = export_figure(lambda _: stop.slides[stop.first], "pdf", SIZES["slide"], [], "")
    assert not flaws(pdf) and part in printed_text(pdf) and CUT in printed_text(pdf)
    assert min(line.points for line in printed_lines(pdf) if "staircase" in line.text) >= 10


def test_a_reports_example_shows_a_passage_and_counts_what_was_cut(runner):
    view = open_link(runner, LINK)
    example = Example(view.subject, view.runs()[:1], 3, "")
    (run,) = example.draw_runs(2, 360)
    said = " ".join(run.itertext())
    assert CUT in example.caption and "balcony" in said and re.search(r"Words \d+–\d+ of 355", said)


def test_words_that_were_cut_off_do_not_count_as_agreement(runner):
    view = open_link(runner, LINK)
    trace = view.runs()[0]
    attention = word_heat(trace, view.subject)
    effects = np.where(attention > 0, 1 / (1 + 1000 * attention.astype(float)), 0)  # in the opposite order
    assert "over the 298 words: −1.00" in word_map(view.subject, trace, 2, effects, 520).verdict


def test_no_line_breaks_inside_a_contraction():
    for width in range(45, 120, 3):
        drawn = draw_marked_words(EditedText("and then we're done", {}), (None,) * 6, width)
        assert len({it.get("y") for it in drawn.iter("text") if it.text in ("we", "'", "re")}) == 1
