"""The options that make an outside program an agent, which `study`, `diagnose` and the explorer share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.vision.features.for_program import ProgramFeatures

Command = Annotated[
    str | None,
    typer.Option(
        "--command",
        help="Your own program, run without a shell. It reads {in} and any {features}, and writes {out}.",
    ),
]
Features = Annotated[
    Path | None,
    typer.Option("--features", help="The feature file that --command reads. {features} stands in for it."),
]
Encoder = Annotated[
    str,
    typer.Option(
        "--encoder",
        help="What turns photos into features: a name such as vit-b16, timm:MODEL, open_clip:MODEL/WEIGHTS "
        "or module:function.",
        show_default=False,
    ),
]


def check_options(command: str | None, features: Path | None, encoder: str) -> None:
    """Refuses options that lack each other, before any is loaded."""
    if command is None and (features or encoder):
        raise InputError("--features and --encoder are for a --command. Other agents name their own encoder.")
    if encoder and not features:
        raise InputError("--encoder needs --features: your own file, whose name and format {features} gets.")
    if command is not None:
        from vlnviz.studies.runs.command import split_command

        split_command(command, has_features=features is not None)


def open_features(
    folder: DataFolder, file: Path | None, encoder: str, device: str, fresh: bool
) -> "ProgramFeatures | None":
    if file is None:
        return None
    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.features.for_program import open_program_features

    return open_program_features(folder, file, encoder, choose_device(device), fresh)
