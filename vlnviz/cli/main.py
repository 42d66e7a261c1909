"""The `vlnviz` command."""

import sys
from pkgutil import resolve_name

import typer

from vlnviz.cli import explore, landmarks
from vlnviz.cli.options import note
from vlnviz.storage.errors import InputError
from vlnviz.storage.process import tune_process

_COMMANDS = "diagnose doctor stats ablate run score compare submit study views features fetch export train"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(explore.explore)
for _name in _COMMANDS.split():
    app.command()(resolve_name(f"vlnviz.cli.{_name}:{_name}"))
app.add_typer(landmarks.app, name="landmarks")


def main() -> None:
    tune_process()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # tables hold − and ×, in any locale
    try:
        app(prog_name="vlnviz")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(2)
