import re
import shlex
from itertools import pairwise
from xml.etree.ElementTree import fromstring

import pytest

from vlnviz.datasets.folder import DataFolder
from vlnviz.export.stored import stored_table
from vlnviz.export.tables import table_file, table_slide
from vlnviz.figures.layout import size_of
from vlnviz.figures.results.axis import shortened
from vlnviz.figures.svg import markup
from vlnviz.figures.typeset import text_width
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import mark
from vlnviz.studies.runs.files import SHIPPED
from vlnviz.studies.runs.listing import list_runs
from vlnviz.studies.store import Store
from vlnviz.studies.tables.layouts import PRESETS

ONE_COLUMN = 380


def shipped(name, **choices):
    wanted = "Demo val_unseen" if name == "table-11" else "R2R val_unseen"
    data = next(run.about.data for run in list_runs([SHIPPED]) if run.about.data.label == wanted)
    return stored_table(Store.at(DataFolder(SHIPPED)), Selection(table=name, measured=mark(data), **choices))


def spans(figure, x=0.0, y=0.0):
    """Each level text's height, left and right."""
    for text in figure:
        if text.tag == "g":
            dx, dy = map(float, re.findall(r"[\d.]+", text.get("transform", "0 0")))
            yield from spans(text, x + dx, y + dy)
        elif text.tag == "text" and not text.get("transform"):
            width = text_width(text.text, float(text.get("font-size", 12)))
            left = (
                float(text.get("x")) - width * {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor")]
            )
            yield y + float(text.get("y")), x + left, x + left + width


@pytest.mark.parametrize(
    ("name", "columns"), [("dose-response", "agent"), ("figure-2", "agent"), ("figure-2", "house")]
)
def test_at_one_column_no_text_is_cut_off_or_runs_into_its_neighbour(name, columns):
    found = sorted(spans(shipped(name, columns=columns).plot(ONE_COLUMN)))
    assert min(left for _, left, _ in found) >= 0 and max(right for _, _, right in found) <= ONE_COLUMN
    assert all(one[2] < other[1] for one, other in pairwise(found) if one[0] == other[0])


@pytest.mark.parametrize("name", [*(it.name for it in PRESETS["paper"]), "dose-response", "mask-style"])
def test_a_shipped_table_fits_a_slide_with_its_numbers(name):
    export = shipped(name)
    slide = table_slide(export, 924, 440)
    width, height = size_of(slide)
    assert width <= 924.01 and height <= 440.01
    texts = set(fromstring(markup(slide)).itertext())
    assert ("envdrop-mini" if name == "dose-response" else export.rows[0][1].split()[0]) in texts


def test_a_plots_file_holds_the_command_with_its_size():
    written = fromstring(table_file(shipped("figure-2"), "svg", "one-column"))
    assert shlex.split(written[0].text)[-2:] == ["--size", "one-column"]


def test_names_that_differ_at_their_ends_stay_apart_when_shortened():
    one, other = (shortened(f"a-very-long-name-of-an-agent-{seed}", 90) for seed in (1, 2))
    assert one != other and text_width(one, 12) <= 90
