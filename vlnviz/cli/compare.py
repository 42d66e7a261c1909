"""`vlnviz compare`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, spending
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import write_bytes
from vlnviz.storage.outputs import check_output

_SIDE = "A result file or an agent. For several training seeds, put commas between them or quote a wildcard."


def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(help=_SIDE)],
    b: Annotated[
        str, typer.Argument(help="The same. Without it, A under --setting is compared with A unchanged.")
    ] = "",
    by: Annotated[list[str] | None, typer.Option(help="Slices: length,turns,stairs,house,words.")] = None,
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    setting: options.Setting = "vanilla",
    rate: options.Rate = 1.0,
    mask_style: options.MaskStyle = "token",
    repeats: options.Repeats = "",
    metric: Annotated[str, typer.Option(help="Of the verdict and the slices: success, spl, …")] = "success",
    cluster: options.Cluster = "path",
    run: Annotated[bool, typer.Option("--run", help="Run shipped agents, for their first mistakes.")] = False,
    out: Annotated[Path | None, typer.Option(help="Also write it as tex, csv, md, pdf, svg or png.")] = None,
    part: Annotated[str, typer.Option(help="For --out: only the metrics, slices, failures or moves.")] = "",
    size: options.Size = "two-column",
    per_episode: Annotated[
        Path | None, typer.Option(help="A CSV of each episode's scores and first mistake.")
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
    as_json: options.AsJson = False,
) -> None:
    """Compare two agents episode by episode: A minus B, with intervals, slices and first mistakes."""
    from vlnviz.export.comparisons import COMPARISONS, export_comparison
    from vlnviz.export.files import SIZES, STILL_FORMATS
    from vlnviz.export.tables import TEXT_FORMATS, table_file
    from vlnviz.export.text_tables import as_csv
    from vlnviz.studies.compare import request as comparing
    from vlnviz.studies.compare.comparison import Comparison
    from vlnviz.studies.provenance import Condition
    from vlnviz.studies.store import Store
    from vlnviz.studies.tables.notes import METHOD_POINTER

    form, formats = out.suffix.lower().lstrip(".") if out else "tex", TEXT_FORMATS + STILL_FORMATS
    if form not in formats:
        raise InputError(
            f"{out}: a comparison is written as {', '.join(formats)}. End the name in one of these."
        )
    if size.lower() not in SIZES:
        raise unknown_name("size", size, SIZES)
    parts = {name.partition("-")[2]: name for name in COMPARISONS}
    if part.lower() not in parts:
        raise unknown_name("part", part, filter(None, parts))
    if out:
        check_output(out, form, [per_episode, episodes])
    if per_episode:
        check_output(per_episode, "episode-scores", [episodes])
    condition, folder = Condition.named(setting, rate, mask_style), options.open_folder(context, data)
    slicings = list(dict.fromkeys(filter(None, map(str.strip, ",".join(by or ()).lower().split(",")))))

    request = comparing.CompareRequest(
        a=[a],
        b=[b] if b else [],
        dataset=dataset.lower(),
        split=split,
        sample=options.open_sample(limit, episodes),
        condition=condition,
        by=slicings,
        metric=metric.lower(),
        cluster=cluster.lower(),
        needs_paths=run,
        repeats=repeats,
        reuse=Reuse.of(fresh, resume),
    )
    store = Store.at(folder, tagger, device)

    def pair() -> Comparison:
        with options.run_progress() as progress:
            return comparing.compare(store, request, options.note, progress)

    found = spending.paying(pair, yes, max_calls, concurrency, request.reuse)
    if out:
        given = {
            "by": ",".join(slicings),
            "dataset": dataset,
            "split": split,
            "limit": limit or "",
            "episodes": episodes or "",
            "setting": setting,
            "rate": rate,
            "repeats": repeats,
        }
        given |= {"mask_style": mask_style, "metric": metric, "cluster": cluster, "part": part}
        defaults = {it.name: it.default or "" for it in context.command.params}
        flags = [f"--{name.replace('_', '-')}={it}" for name, it in given.items() if it != defaults[name]]
        command = ["compare", *filter(None, (a, b)), *flags]
        if run:
            command.append("--run")
        table = export_comparison(found, parts[part.lower()], command)
        write_bytes(out, table_file(table, form, size.lower()))
        options.note(f"Wrote {out}.")
    if per_episode:
        write_bytes(per_episode, as_csv(list(found.episode_records()), found.caveats).encode())
        options.note(f"Wrote {per_episode}.")
    if as_json:
        options.print_json(found.summary())
    else:
        table = found.table()
        options.print_table(table.title, table.header, table.rows)
        if found.has_moves:
            moves = found.moves_table()
            options.print_table(moves.title, moves.header, moves.rows)
        typer.echo("\n".join([*table.notes, METHOD_POINTER]))
    if found.a.is_shipped or found.b.is_shipped:
        options.note("Add --run to run the shipped agents here, for their first mistakes.")
