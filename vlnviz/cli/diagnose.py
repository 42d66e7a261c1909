"""`vlnviz diagnose`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, programs, spending
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.files import write_bytes
from vlnviz.storage.outputs import check_output

if TYPE_CHECKING:
    from vlnviz.datasets.folder import DataFolder

_AGENT = "A name that `vlnviz doctor` lists, a checkpoint, module:name, llm:MODEL, hf:MODEL or a result file."
_SEEDS = "How many a random setting gets. Default: 5 for word settings, 1 for others or a costly agent."
_OUT = "Write the report, as html. Or write one --part for a paper, as tex, csv, md, pdf, svg or png."
_PART = "For --out: findings, or a table such as scores, mistakes, gains, uses, words or skills."
_REPEATED = ("against", "dataset", "split", "limit", "episodes", "seeds", "cluster", "repeats", "part")


def diagnose(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(help=_AGENT, show_default=False)] = "",
    against: Annotated[
        str, typer.Option(help="Another agent: each finding says whether the two differ.")
    ] = "",
    out: Annotated[Path | None, typer.Option(help=_OUT)] = None,
    as_json: options.AsJson = False,
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    part: Annotated[str, typer.Option(help=_PART)] = "",
    size: options.Size = "two-column",
    seeds: Annotated[int | None, typer.Option(help=_SEEDS)] = None,
    cluster: options.Cluster = "path",
    command: programs.Command = None,
    features: programs.Features = None,
    encoder: programs.Encoder = "",
    save_as: options.SaveAs = None,
    replace: options.Replace = False,
    repeats: options.Repeats = "",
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
    ship: Annotated[bool, typer.Option("--ship", hidden=True)] = False,
) -> None:
    """Say what is wrong with an agent, and what to fix first."""
    from vlnviz.diagnosis import request as diagnosing
    from vlnviz.studies.agents import command_agent
    from vlnviz.studies.runs.findings import Workers
    from vlnviz.studies.store import Store

    _check_agent(agent, command, save_as)
    programs.check_options(command, features, encoder)
    form = _checked_format(out, part, size, [agent, against, episodes, prompt])
    folder, sample = options.open_folder(context, data), options.open_sample(limit, episodes)
    views = programs.open_features(folder, features, encoder, device, fresh)
    request = diagnosing.DiagnosisRequest(
        agent=agent if command is None else command_agent(folder, command, save_as or agent, repeats, views),
        against=against,
        dataset=dataset.lower(),
        split=split,
        sample=sample,
        seeds=seeds,
        cluster=cluster.lower(),
        repeats=repeats,
        reuse=Reuse.of(fresh, resume),
        replace=replace,
    )
    store = Store.at(folder, tagger, device)

    def work() -> diagnosing.Diagnosed:
        with options.run_progress() as progress:
            return diagnosing.diagnose(
                store, request, Workers(workers, scheduler, device), options.note, progress
            )

    diagnosed = spending.paying(work, yes, max_calls, concurrency, request.reuse)
    found = diagnosed.diagnosis
    if as_json:
        options.print_json(found.summary())
    else:
        typer.echo("\n\n".join([*found.lines(), " ".join(found.caveats)]).strip())
    if ship:
        from vlnviz.diagnosis.shipping import ship_diagnosis

        options.note(ship_diagnosis(store, diagnosed.evidence))
    if out:
        from vlnviz.export.diagnoses import FINDINGS, diagnosis_file

        again = _command_again(context, save_as or agent, folder)
        made = diagnosis_file(store, diagnosed, form, size.lower(), part or FINDINGS, again, options.note)
        write_bytes(out, made)
        options.note(f"Wrote {out}.")


def _checked_format(out: Path | None, part: str, size: str, inputs: list[Path | str | None]) -> str:
    """Refuses an output that could not be written, before any work."""
    if not out:
        if part:
            raise InputError("--part goes with --out. Name a file, as in `--out skills.pdf`.")
        return ""
    from vlnviz.export.diagnoses import FINDINGS, FORMATS, REPORT_FORMAT, known_part
    from vlnviz.export.files import SIZES

    if (form := out.suffix.lower().lstrip(".")) not in FORMATS:
        raise InputError(
            f"{out}: a diagnosis is written as {', '.join(FORMATS)}. End the name in one of these."
        )
    if size.lower() not in SIZES:
        raise unknown_name("size", size, SIZES)
    known_part(part or FINDINGS)
    if part and form == REPORT_FORMAT:
        raise InputError(f"{out}: a report holds every part. Leave out --part, or write it as a pdf or tex.")
    check_output(out, form, inputs)
    return form


def _command_again(context: typer.Context, agent: str, folder: "DataFolder") -> list[str]:
    """What a table's file says that it was made by. It names files without their folders."""
    from vlnviz.diagnosis.sharing import shareable

    flags = [f"--{name}={context.params[name]}" for name in _REPEATED if _is_given(context, name)]
    return [shareable(word, folder) for word in ["diagnose", agent, *flags]]


def _is_given(context: typer.Context, name: str) -> bool:
    default = next(it.default for it in context.command.params if it.name == name)
    return bool(context.params[name]) and context.params[name] != default


def _check_agent(agent: str, command: str | None, save_as: str | None) -> None:
    """With a command, the argument may name its agent as --save-as does."""
    if command is None and save_as is not None:
        raise InputError("--command and --save-as go together: the program, and a name for its agent.")
    if command is None and not agent:
        raise InputError(
            "Name an agent or a result file, as in `vlnviz diagnose demo-mini`, or give a --command."
        )
    if command is not None and len({agent, save_as or ""} - {""}) != 1:
        raise InputError(
            "--command needs one name for its agent. Give it as the argument, or with --save-as."
        )
