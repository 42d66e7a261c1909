"""`vlnviz study`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from vlnviz.ablations.registry import words_setting
from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, programs, spending
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.studies.tables.table import ResultTable

_PRESETS = (
    "paper, table-4, table-6 to table-12, figure-2, baselines, target, dialogue, dose-response, "
    "mask-style, or a .toml file."
)
_MOST_STARTED_EARLY = 7  # workers, before it is known how many runs there are to make


def study(
    context: typer.Context,
    presets: Annotated[list[str] | None, typer.Argument(help=_PRESETS, show_default="table-6")] = None,
    data: options.Data = None,
    agent: Annotated[list[str] | None, typer.Option(help="Repeat for several. Default: all at hand.")] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(help="Repeat for several. Default: all at hand.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Default: the unseen validation split.")] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A row of your own table, with its control. Repeat it. {options.SETTING_HELP}",
            callback=options.opened,
        ),
    ] = None,
    mask_words: Annotated[
        list[Path] | None, typer.Option(help="A row that masks a file's words, and its control.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="A row of result files that carry this label.")
    ] = None,
    rate: Annotated[list[float] | None, typer.Option(help="For --setting. Repeat for several.")] = None,
    mask_style: Annotated[list[str] | None, typer.Option(help="For --setting: token or literal.")] = None,
    seeds: options.Seeds = None,
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    command: programs.Command = None,
    features: programs.Features = None,
    encoder: programs.Encoder = "",
    save_as: options.SaveAs = None,
    replace: options.Replace = False,
    repeats: options.Repeats = "",
    metric: Annotated[str, typer.Option(help="success (SR indoors, TC on the street), spl, …")] = "success",
    cluster: options.Cluster = "path",
    fresh: spending.Fresh = False,
    resume: spending.Resume = False,
    workers: options.Workers = 0,
    scheduler: options.Scheduler = "",
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    max_tokens: spending.MaxTokens = None,
    extra_body: spending.ExtraBody = None,
    yes: spending.Yes = False,
    max_calls: spending.MaxCalls = None,
    concurrency: spending.Concurrency = CONCURRENCY,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
    as_json: options.AsJson = False,
    ship: Annotated[bool, typer.Option("--ship", hidden=True)] = False,
) -> None:
    """Run agents under ablations, and print the paper's tables with intervals."""
    from vlnviz.studies.runs.processes import Processes
    from vlnviz.studies.tables.building import check_measures

    flags: dict[str, object] = {
        "agents": agent,
        "datasets": dataset,
        "split": split,
        "settings": [*(setting or ()), *(words_setting(file).name for file in mask_words or ())],
        "labels": label,
        "rates": rate,
    }
    if (command is None) != (save_as is None):
        raise InputError("--command and --save-as go together: the program, and a name for its agent.")
    if repeats and command is None:
        raise InputError("--repeats is for the result files of a --command. Leave it out.")
    programs.check_options(command, features, encoder)
    flags |= {"mask_styles": mask_style, "seeds": seeds}
    request = options.open_request(presets or [], flags, options.open_sample(limit, episodes))
    if ship and (request.sample.ids or request.sample.limit):
        raise InputError("Shipped studies are of whole splits. Leave out the sample.")
    if (command or request.sample.ids) and not request.datasets:  # each of them fits one dataset
        request = structs.replace(request, datasets=("r2r",))
    metric, cluster = metric.lower(), cluster.lower()
    check_measures(metric, cluster)
    reuse = Reuse.of(fresh, resume)
    processes = context.with_resource(Processes())
    if not (scheduler or command):
        processes.start(min(workers - 1, _MOST_STARTED_EARLY))
    runner = options.open_runner(context, data, tagger, device)

    from vlnviz.export.report import report_study
    from vlnviz.storage.cache import user_dir
    from vlnviz.studies.agents import command_agent
    from vlnviz.studies.planning import plan_study
    from vlnviz.studies.running import Study, run_study, ship_study
    from vlnviz.studies.runs.findings import Workers
    from vlnviz.studies.runs.reuse import Terms
    from vlnviz.studies.tables.notes import METHOD_POINTER

    views = programs.open_features(runner.folder, features, encoder, device, fresh)
    outside = (
        [] if command is None else [command_agent(runner.folder, command, save_as or "", repeats, views)]
    )
    plan = plan_study(runner, request, outside)
    for name in request.datasets:
        options.notes(request.sample.notes(runner.folder, name, request.split))

    def carry_out() -> Study:
        with options.run_progress() as progress:
            terms = Terms(reuse, replace=replace)
            where = Workers(workers, scheduler, device, processes)
            return run_study(runner, plan, terms, where, options.note, progress)

    done = spending.paying(carry_out, yes, max_calls, concurrency, reuse)
    findings, reports = done.findings, report_study(done, metric, cluster)
    if as_json:
        tables = [{"name": it.name, "rows": it.records, "notes": it.notes} for it in reports]
        skipped = [{"what": what, "why": why} for why, what in (plan.skipped | findings.failures).items()]
        options.print_json({"tables": tables, "skipped": skipped})
    else:
        for report in reports:
            _print_table(report.tall())
        if reports:
            typer.echo(METHOD_POINTER)
        for heading, listed in (("Skipped", plan.skipped), ("Failed", findings.failures)):
            for why, what in listed.items():
                typer.echo(f"{heading} {', '.join(what)}: {why}")
    options.note(findings.account(str(user_dir())))
    if ship:
        options.note(ship_study(runner, done))
    done.raise_faults()
    if not reports:
        raise plan.nothing_to_show()


def _print_table(table: "ResultTable") -> None:
    options.print_table(table.title, table.header, table.rows)
    typer.echo("\n".join(table.notes) + "\n")
