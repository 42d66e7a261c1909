"""`vlnviz fetch`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.cli import options
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.public_files import BUILDS, MATTERPORT, SOURCES, how_to_get_photos
from vlnviz.storage.errors import InputError, unknown_name


def fetch(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help=f"{', '.join([*SOURCES, *BUILDS])} or {MATTERPORT}.")],
    data: Annotated[
        Path | None, typer.Option("--data", envvar="VLNVIZ_DATA", help="The data folder to fill.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the terms without being asked.")] = False,
) -> None:
    """Download public files into your data folder. Run it again to resume."""

    name, root = name.lower(), options.chosen_data(context, data)
    if name == MATTERPORT:
        typer.echo(how_to_get_photos(Path(root or "DATA")))
        return
    if name not in (*SOURCES, *BUILDS):
        raise unknown_name("download", name, [*SOURCES, *BUILDS, MATTERPORT])
    if not root:
        raise InputError(f"Say where the files go: `vlnviz fetch {name} --data FOLDER`.")
    if name in BUILDS:
        for note in BUILDS[name](DataFolder(root)):
            options.note(note)
        return
    from vlnviz.datasets.downloads import download, is_complete

    source, root = SOURCES[name], Path(root).expanduser()
    if is_complete(source, root):
        options.note(f"{root / source.folder}: already here, and the checksum matches.")
        return
    options.note(f"{source.title}\nFrom: {source.address}\nTerms: {source.terms}")
    try:
        accepted = yes or typer.confirm("Accept these terms and download?", err=True)
    except typer.Abort:
        accepted = False
    if not accepted:
        raise InputError("Nothing was downloaded. To accept the terms without being asked, add --yes.")
    with options.progress_bar() as progress:
        task = progress.add_task(name, total=None)
        notes = download(
            source,
            root,
            lambda label, done, total: progress.update(task, description=label, completed=done, total=total),
        )
    for note in notes:
        options.note(note)
