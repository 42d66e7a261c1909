"""Whatever is listed in `FIGURES`, `LAYOUTS`, `COMPARISONS` or `PARTS` is checked here, as a PDF."""

import re
import shutil
import subprocess

import pytest
from pypdf import PdfReader

from tests.diagnosed_world import write_diagnosed_folder, write_flawed
from tests.landmark_world import write_fine_grained
from tests.printed import flaws, printed_text
from tests.street_world import LONG_ROUTE, write_routes, write_street_folder
from tests.tiny_world import write, write_tiny_folder
from vlnviz.diagnosis.request import DiagnosisRequest, diagnose
from vlnviz.export.comparisons import COMPARISONS, export_comparison
from vlnviz.export.diagnoses import FINDINGS, export_part
from vlnviz.export.figures import FIGURES
from vlnviz.export.files import SIZES, export_figure
from vlnviz.export.stored import stored_table
from vlnviz.export.tables import export_landmarks, table_file
from vlnviz.export.views import export_view, open_link
from vlnviz.figures.layout import fitted
from vlnviz.figures.svg import canvas, element, haloed, label
from vlnviz.figures.typeset import draw_paragraph
from vlnviz.navigation.move_words import forced_steps
from vlnviz.navigation.runner import Runner
from vlnviz.session.landmark_table import landmark_table
from vlnviz.session.pairs import Pairs
from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice
from vlnviz.storage.errors import InputError
from vlnviz.studies.compare.request import CompareRequest, compare
from vlnviz.studies.store import Store
from vlnviz.studies.tables.layouts import LAYOUTS
from vlnviz.studies.tables.slices import SLICINGS

STREET = "dataset=touchdown&agent=arc-mini&words=mask-numeric&step=22&episode="
INDOORS = "dataset=r2r&agent=prevalent-mini&versus=recbert-mini&words=mask-direction&step=2&episode="
VIEWS = {
    "house": ("made_up_runner", INDOORS + "3_0", "one-column"),
    "long street": ("made_up_runner", STREET + "1", "one-column"),
    "real house": ("real_runner", INDOORS + "1676_0", "one-column"),
    "real house, wide": ("real_runner", INDOORS + "5876_0&vision=mask-foreground", "two-column"),
    "real street": ("real_runner", STREET + "8094", "one-column"),
}


@pytest.fixture(scope="module")
def made_up_runner(tmp_path_factory):
    root = write_street_folder(write_tiny_folder(tmp_path_factory.mktemp("both")))
    write_fine_grained(root, "val_unseen")
    write_routes(root / "touchdown/data/dev.json", [LONG_ROUTE])
    return Runner(root, tagger="offline", device="cpu")


@pytest.fixture(scope="module")
def tables(made_up_runner, tmp_path_factory):
    """Each layout on each split for which runs are shipped."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLNVIZ_HOME", str(tmp_path_factory.mktemp("home")))
        store = Store.of(made_up_runner)
        runs, found = store.find(), {name: [] for name in LAYOUTS}
        for name, layout in LAYOUTS.items():
            for split in TableChoice(runs, Selection(table=name), None).splits if layout.rows else [""]:
                found[name].append(stored_table(store, Selection(table=name, measured=split)))
    return found


@pytest.fixture(scope="module")
def comparisons(made_up_runner, tmp_path_factory):
    """Of two result files, whose paths stop short of the goal by turns."""
    episodes, folder = made_up_runner.episodes("r2r", "val_unseen"), tmp_path_factory.mktemp("results")
    files = [
        write(
            folder / name,
            [{"instr_id": it.id, "path": it.path[: 4 - at % turns]} for at, it in enumerate(episodes)],
        )
        for turns, name in ((3, "baseline.json"), (4, "ours_with_a_longer_history_and_more_data.json"))
    ]
    compared = compare(Store.of(made_up_runner), CompareRequest(a=files[:1], b=files[1:], by=list(SLICINGS)))
    return {name: export_comparison(compared, name, []) for name in COMPARISONS}


@pytest.fixture(scope="module")
def diagnosed(tmp_path_factory):
    """Each part of a network's diagnosis against a result file, and of that file's alone."""
    folder, parts = tmp_path_factory.mktemp("diagnosed"), []
    file = write_flawed(folder / "ours_with_a_longer_history_and_more_data.json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLNVIZ_HOME", str(folder / "home"))
        store = Store.of(Runner(write_diagnosed_folder(folder / "data"), tagger="offline", device="cpu"))
        for sides in ({"agent": "rcm-mini", "against": file}, {"agent": file}):
            found = diagnose(store, DiagnosisRequest(**sides, seeds=1)).diagnosis
            parts += [export_part(found, key) for key in (FINDINGS, *(it.key for it in found.sections))]
    return parts


def pdf_of(*parts):
    return export_figure(lambda width: canvas(width, 80, "", *parts), "pdf", SIZES["one-column"], [], "")


def slanted(x):
    return label(x, 10, "landing", "end", transform=f"rotate(-60 {x} 10)")


@pytest.mark.parametrize(
    ("parts", "found"),
    [
        ([label(0, 10, "Wide"), haloed(29, 10, "near"), slanted(200), slanted(214)], []),
        ([label(0, 10, "Wide"), label(24, 14, "near", opacity=0.5)], ["“Wide” overlaps “near”"]),
        ([slanted(200), slanted(208)], ["“landing” overlaps “landing”"]),
        ([label(345, 10, "iiii"), label(345, 30, "WWWW")], ["“WWWW” is clipped"]),
        ([element("svg", label(10, 10, "framed"), width=30, height=30)], ["“framed” is clipped"]),
        (list(fitted(canvas(100, 20, "", label(0, 10, "shrunk")), 50)), ["“shrunk” is too small: 3.6 pt"]),
    ],
)
def test_the_check_finds_each_kind_of_flaw(parts, found):
    assert flaws(pdf_of(*parts)) == found


@pytest.mark.parametrize("text", ["a" * 150, "little lilies in it " * 9, "and the small VLN⟳BERT " * 6])
@pytest.mark.parametrize("bold", [False, True])
def test_any_paragraph_keeps_to_its_width(text, bold):
    assert not flaws(pdf_of(*draw_paragraph(text, 380, bold=bold)))


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize("case", VIEWS)
def test_a_figure_is_legible_and_names_its_episode_and_agent(request, case, figure):
    runner, link, size = VIEWS[case]
    view = open_link(request.getfixturevalue(runner), link)
    try:
        pdf = export_view(view, figure, "pdf", size)
    except InputError as error:
        if "gives no reasoning" in str(error):
            return  # tests/figures/episode/test_reasoning.py has agents that do
        assert view.dataset.world == "street" and figure not in ("episode", "heatmap", "causes")
        return  # it needs a house, and says so
    assert not flaws(pdf)
    assert f"episode {view.episode.id}. {view.chosen.agent} with " in printed_text(pdf)


FORCED = {
    "house": ("made_up_runner", "episode=3_0&agent=duet-mini&forced=1:stop"),
    "street": ("made_up_runner", "dataset=touchdown&agent=arc-mini&episode=1&forced=1:left,2:right"),
    "real house": ("real_runner", "episode=5039_1&agent=duet-mini&moves=wrong-step&words=mask-direction"),
}


@pytest.mark.parametrize("figure", ["episode", "map", "heatmap", "probabilities"])
@pytest.mark.parametrize("case", FORCED)
def test_a_forced_step_is_legible_and_named_in_one_column(request, case, figure):
    runner, link = FORCED[case]
    view = open_link(request.getfixturevalue(runner), link)
    number, step = forced_steps(view.runs()[1]).popitem()
    pdf = export_view(view.showing(view.chosen.changed(step=number)), figure, "pdf", "one-column")
    assert not flaws(pdf)
    assert f"at step {number}, {'as' if step.preferred == step.choice else 'where'} it " in printed_text(pdf)


@pytest.mark.parametrize("vision", ["no-vision", "flip", "mask-visible"])
def test_a_panorama_stays_legible_under_an_edit(made_up_runner, vision):
    view = open_link(made_up_runner, f"episode=3_0&agent=envdrop-mini&step=2&vision={vision}")
    assert not flaws(export_view(view, "panorama", "pdf", "one-column"))


def test_a_narrow_rooms_name_is_legible(real_runner):
    view = open_link(real_runner, "episode=2365_2&agent=hamt-mini&words=mask-direction&vision=flip&step=2")
    assert not flaws(export_view(view, "panorama", "pdf", "one-column"))


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.rows])
def test_a_tables_plot_is_legible_in_one_column(tables, name):
    plotted = [table for table in tables[name] if table.plot]
    assert plotted
    assert not [flaw for table in plotted for flaw in flaws(table_file(table, "pdf", "one-column"))]


@pytest.mark.parametrize("name", COMPARISONS)
def test_a_comparison_is_legible_in_one_column(comparisons, name):
    assert not flaws(table_file(comparisons[name], "pdf", "one-column"))


def test_every_part_of_a_diagnosis_is_legible_in_one_column_and_its_findings_in_two(diagnosed):
    assert {"diagnosis-uses", "diagnosis-words", "diagnosis-skills"} <= {table.name for table in diagnosed}
    assert not [flaw for table in diagnosed for flaw in flaws(table_file(table, "pdf", "one-column"))]
    assert not flaws(pdf := table_file(diagnosed[0], "pdf", "two-column"))
    assert diagnosed[0].rows[0][0] in printed_text(pdf) and "not the published agent" in printed_text(pdf)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_latex_table_compiles_and_fits_its_page(
    tables, comparisons, diagnosed, made_up_runner, tmp_path
):
    assert all(tables.values())
    landmarks = landmark_table(Pairs(open_link(made_up_runner, "episode=3_0&words=mask-object")))
    exports = [*(table for listed in tables.values() for table in listed), export_landmarks(landmarks)]
    exports += [*comparisons.values(), *diagnosed]
    body = "\\clearpage\n".join(table_file(table, "tex", "two-column").decode() for table in exports)
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert done.returncode == 0, log[-2000:]
    assert not re.findall(r".*(?:Overfull|Float too large|Missing character).*", log)
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "paper.pdf").pages)
    assert len(re.findall(r"T ?able \d+:", text)) - text.count(", continued") == len(exports)
