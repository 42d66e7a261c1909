"""`vlnviz export`"""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, spending
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import write_bytes
from vlnviz.storage.outputs import check_output

if TYPE_CHECKING:
    from vlnviz.navigation.runner import Runner

_WHAT = (
    "episode, map, instruction, panorama, views, heatmap, probabilities, reasoning, causes, view-causes, "
    "object-causes, landmarks, landmarks-in-turn, landmarks-attention, landmark-scores, inventory, tour, "
    "findings, comparison, comparison-metrics, comparison-slices, comparison-failures, comparison-moves, "
    "diagnosis, diagnosis-findings, diagnosis-skills and its other tables, or a study's table."
)


def export(
    context: typer.Context,
    what: Annotated[str, typer.Argument(help=_WHAT)],
    out: Annotated[
        Path, typer.Option(help="Its ending picks the format: pdf, svg, png, gif, html, csv, md or tex.")
    ],
    view: Annotated[
        str, typer.Option(help="A link from the explorer, or the part after its question mark.")
    ] = "",
    size: options.Size = "two-column",
    results: Annotated[
        list[Path] | None, typer.Option(help="For map: a result file. Repeat for several.")
    ] = None,
    repeats: options.Repeats = "",
    agent: Annotated[list[str] | None, typer.Option(help="A table's agents, or your own for a view.")] = None,
    metric: Annotated[str, typer.Option(help="For a table.")] = "success",
    data: options.Data = None,
    setting: Annotated[
        list[str] | None, typer.Option(help="Your own module:function, for a view.", callback=options.opened)
    ] = None,
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    max_tokens: spending.MaxTokens = None,
    extra_body: spending.ExtraBody = None,
    yes: spending.Yes = False,
    max_calls: spending.MaxCalls = None,
    concurrency: spending.Concurrency = CONCURRENCY,
    fresh: spending.Fresh = False,
    resume: spending.Resume = False,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Write a figure, a table, an animation or an offline page."""
    from vlnviz.export.episode_files import formats_of
    from vlnviz.export.figures import FIGURES
    from vlnviz.export.files import SIZES
    from vlnviz.export.named import TABLES, named_table
    from vlnviz.export.tables import table_file
    from vlnviz.export.views import export_view, open_for_a_figure
    from vlnviz.session.selection import parse_link
    from vlnviz.studies.tables.building import SUCCESS

    formats: dict[str, Sequence[str]] = {name: formats_of(name) for name in FIGURES}
    formats |= TABLES | {"tour": ["html"], "findings": ["html"], "diagnosis": ["html"]}
    what, size = what.lower(), size.lower()
    form = out.suffix.lower().lstrip(".")
    agents = tuple(agent or ())
    for kind, name, known in (("figure", what, formats), ("size", size, SIZES)):
        if name not in known:
            raise unknown_name(kind, name, known)
    if form not in formats[what]:
        raise InputError(
            f"{out}: {what} is written as {', '.join(formats[what])}. End the name in one of these."
        )
    if results and what != "map":
        raise InputError(
            "--results goes with map. For other figures, store the file with `vlnviz score --save-as`."
        )
    check_output(out, form, [*(results or ()), prompt])

    runner = options.open_runner(context, data, tagger, device)

    def make() -> bytes:
        if results:
            return _result_map(runner, results, repeats, view, form, size)
        if what in FIGURES:
            return export_view(open_for_a_figure(runner, view, agents), what, form, size)
        if what == "diagnosis":
            return _report(runner, view, agents)
        if what not in TABLES:
            return _tour(runner, what, agents)
        chosen = parse_link(view)
        chosen = chosen if metric.lower() == SUCCESS else chosen.changed(metric=metric.lower())
        return table_file(named_table(runner, what, chosen, agents), form, size)

    write_bytes(out, spending.paying(make, yes, max_calls, concurrency, Reuse.of(fresh, resume)))
    options.note(f"Wrote {out}.")


def _result_map(
    runner: "Runner", files: Sequence[Path], repeats: str, link: str, form: str, size: str
) -> bytes:
    from vlnviz.export.captions import episode_caption
    from vlnviz.export.files import SIZES, export_figure
    from vlnviz.export.from_explorer import view_command
    from vlnviz.export.views import open_link
    from vlnviz.figures.episode.result_files import draw_result_files

    view = open_link(runner, link)
    given = [f"--results={file}" for file in files]
    if repeats:
        given.append(f"--repeats={repeats}")
    made_by = f"{view_command(view, 'map', form, size)} {shlex.join(given)}"
    named = f"{episode_caption(view.subject)} Paths from {', '.join(file.name for file in files)}."
    drawing = partial(draw_result_files, runner.folder, view.episode, files, repeats=repeats)
    return export_figure(drawing, form, SIZES[size], runner.folder.notes, made_by, named)


def _report(runner: "Runner", link: str, own_agents: tuple[str, ...]) -> bytes:
    from vlnviz.export.diagnosis_report import diagnosis_report
    from vlnviz.export.views import open_link
    from vlnviz.session.diagnosis_choice import DiagnosisChoice

    diagnosed = DiagnosisChoice(open_link(runner, link, own_agents)).stored()
    return diagnosis_report(runner, diagnosed, options.note)


def _tour(runner: "Runner", name: str, own_agents: tuple[str, ...]) -> bytes:
    from vlnviz.demo.tour import tour_of

    tour = tour_of(name, runner, own_agents)
    options.notes(tour.left_out)
    return tour.page()
