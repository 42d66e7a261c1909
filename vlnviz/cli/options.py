"""Options that several commands share, and how commands print."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vlnviz.ablations.registry import SETTINGS, open_setting, open_settings, words_setting
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.text.wording import listing

if TYPE_CHECKING:
    from rich.progress import Progress

    from vlnviz.datasets.sample import Sample
    from vlnviz.navigation.runner import Runner
    from vlnviz.studies.request import Request


def opened(given: str | list[str] | None) -> str | list[str] | None:
    """The names of settings, with the user's own loaded."""
    if isinstance(given, str):
        return open_setting(given).name
    return given and open_settings(given)


Data = Annotated[
    Path | None, typer.Option("--data", envvar="VLNVIZ_DATA", help="Your data folder. Without it, the demo.")
]
Dataset = Annotated[str, typer.Option("--dataset", help="Such as r2r.")]
Split = Annotated[str, typer.Option("--split", help="By default the unseen validation split.")]
Agent = Annotated[
    str,
    typer.Option(
        "--agent", help="A name that `vlnviz doctor` lists, a checkpoint, module:name, llm:MODEL or hf:MODEL."
    ),
]
SETTING_HELP = f"{listing([*SETTINGS, 'module:function'], 'or')}. Join two with +, as in mask-mentioned+flip."
Setting = Annotated[str, typer.Option("--setting", help=SETTING_HELP, callback=opened)]
MaskWords = Annotated[
    Path | None, typer.Option("--mask-words", help="In place of --setting: a file of words to mask.")
]
Rate = Annotated[float, typer.Option("--rate", help="The share that the setting edits, from 0 to 1.")]
Seed = Annotated[int, typer.Option("--seed")]
MaskStyle = Annotated[
    str,
    typer.Option(
        "--mask-style",
        help="token: the rest of the text stays. literal: lower-cased and respaced, as the paper's.",
    ),
]
Tagger = Annotated[
    str, typer.Option("--tagger", help="stanza, offline, or auto for Stanza where its model is installed.")
]
Device = Annotated[str, typer.Option("--device", help="cpu, cuda, mps, or auto for CUDA or else the CPU.")]
Limit = Annotated[
    int | None, typer.Option("--limit", min=1, help="A sample of this many episodes, spread over the houses.")
]
Episodes = Annotated[
    Path | None, typer.Option("--episodes", help="A sample: a file of ids, annotations or results.")
]
Seeds = Annotated[int | None, typer.Option("--seeds", help="How many a random setting gets. Default: 5.")]
SaveAs = Annotated[str | None, typer.Option("--save-as", help="Keep the runs under this agent name.")]
Replace = Annotated[bool, typer.Option("--replace", help="Let --save-as replace stored runs.")]
Repeats = Annotated[
    str,
    typer.Option(
        "--repeats",
        help="Where an id has results that differ: keep the first or the last.",
        show_default=False,
    ),
]
Size = Annotated[str, typer.Option("--size", help="one-column, two-column or slide.")]
Cluster = Annotated[str, typer.Option("--cluster", help="What intervals take as independent: path or house.")]
Workers = Annotated[
    int, typer.Option("--workers", min=0, help="Processes. 0 chooses by the cores and the work.")
]
Scheduler = Annotated[str, typer.Option("--scheduler", help="The address of a Dask scheduler to compute on.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def was_given(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"


def chosen_data(context: typer.Context, data: Path | None) -> Path | None:
    """`--data` may stand before the command too, where it also wins over the environment."""
    return data if was_given(context, "data") else context.find_root().params.get("data")


def open_folder(context: typer.Context, data: Path | None) -> DataFolder:
    if root := chosen_data(context, data):
        return DataFolder(root)
    from vlnviz.demo.folder import open_demo

    folder = open_demo()
    note(f"No --data given: using {folder.stand_in}.")
    return folder


def open_runner(
    context: typer.Context, data: Path | None, tagger: str = "auto", device: str = "auto"
) -> "Runner":
    folder = open_folder(context, data)
    from vlnviz.navigation.runner import Runner

    return Runner(folder, tagger=tagger, device=device)


def chosen_setting(context: typer.Context, setting: str, mask_words: Path | None) -> str:
    if mask_words and was_given(context, "setting"):
        raise InputError("--mask-words is a setting of its own. Leave out either it or --setting.")
    return words_setting(mask_words).name if mask_words else setting


def open_sample(limit: int | None, episodes: Path | None) -> "Sample":
    from vlnviz.datasets.id_lists import read_sample

    return read_sample(episodes, limit or 0)


def open_request(arguments: Sequence[str], flags: dict[str, Any], sample: "Sample") -> "Request":
    """Presets and at most one TOML file. Flags win over the file."""
    from msgspec.structs import replace

    from vlnviz.studies.request import Request, read_request

    files = [Path(name) for name in arguments if name.lower().endswith(".toml")]
    if len(files) > 1:
        raise InputError(f"{files[1]}: a study takes one TOML file. Run them in turn.")
    request = read_request(files[0]) if files else Request()
    flags["presets"] = [name for name in arguments if not name.lower().endswith(".toml")]
    flags["sample"] = replace(
        sample if sample.ids else request.sample, limit=sample.limit or request.sample.limit
    )
    given = {name: value for name, value in flags.items() if value not in (None, [])}
    request = replace(request, **{k: tuple(v) if isinstance(v, list) else v for k, v in given.items()})
    request.layouts()
    return request


def note(text: str) -> None:
    """Goes to standard error, so that standard output holds the result alone."""
    typer.echo(text, err=True)


def notes(texts: Iterable[str]) -> None:
    for text in dict.fromkeys(texts):
        note(text)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Cells are plain text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console()
    if not console.is_terminal:
        console.width = 400  # a file or a pipe has no edge to wrap at
    console.print(Text(title, style="bold"), table)


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True)


@contextmanager
def run_progress() -> Iterator[Callable[[int, int, str], None]]:
    """Follows the store's runs: with a bar on a terminal, and with a line for each in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total, label: note(f"[{done}/{total}] {label}")
        return
    text = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), text)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("")
        yield lambda done, total, label: bar.update(task, completed=done, total=total, description=label)
