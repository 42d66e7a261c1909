"""`vlnviz diagnose`"""

from typing import Annotated

import typer

from vlnviz.agents.spending import CONCURRENCY, Reuse
from vlnviz.cli import options, spending
from vlnviz.storage.errors import InputError

_AGENT = "A name that `vlnviz doctor` lists, a checkpoint, module:name, llm:MODEL, hf:MODEL or a result file."
_COMMAND = "Your own program as the agent, run without a shell. It reads {in}, and writes {out}."
_SEEDS = "How many a random setting gets. Default: 5, or 1 for a costly agent."


def diagnose(
    context: typer.Context,
    agent: Annotated[str, typer.Argument(help=_AGENT, show_default=False)] = "",
    against: Annotated[
        str, typer.Option(help="Another agent: each finding says whether the two differ.")
    ] = "",
    as_json: options.AsJson = False,
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    seeds: Annotated[int | None, typer.Option(help=_SEEDS)] = None,
    cluster: Annotated[str, typer.Option(help="What intervals take as independent: path or house.")] = "path",
    command: Annotated[str | None, typer.Option(help=_COMMAND)] = None,
    save_as: options.SaveAs = None,
    replace: options.Replace = False,
    repeats: options.Repeats = "",
    fresh: spending.Fresh = False,
    resume: spending.Resume = False,
    workers: Annotated[int, typer.Option(min=0, help="Processes. 0 chooses by the cores and the work.")] = 0,
    scheduler: Annotated[str, typer.Option(help="The address of a Dask scheduler to compute on.")] = "",
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    max_tokens: spending.MaxTokens = None,
    extra_body: spending.ExtraBody = None,
    yes: spending.Yes = False,
    max_calls: spending.MaxCalls = None,
    concurrency: spending.Concurrency = CONCURRENCY,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Say what is wrong with an agent, and what to fix first."""
    from vlnviz.diagnosis import request as diagnosing
    from vlnviz.studies.agents import command_agent
    from vlnviz.studies.runs.findings import Workers
    from vlnviz.studies.store import Store

    _check_agent(agent, command, save_as)
    folder, sample = options.open_folder(context, data), options.open_sample(limit, episodes)
    request = diagnosing.DiagnosisRequest(
        agent=agent if command is None else command_agent(folder, command, save_as or agent, repeats),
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
    options.notes(sample.notes(folder, request.dataset, split))
    store = Store.at(folder, tagger, device)

    def work() -> diagnosing.Diagnosed:
        with options.run_progress() as progress:
            return diagnosing.diagnose(
                store, request, Workers(workers, scheduler, device), options.note, progress
            )

    found = spending.paying(work, yes, max_calls, concurrency, request.reuse).diagnosis
    if as_json:
        options.print_json(found.summary())
    else:
        typer.echo("\n\n".join([*found.lines(), " ".join(found.caveats)]).strip())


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
