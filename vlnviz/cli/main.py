"""The `vlnviz` command."""

import sys

import typer

from vlnviz.cli import (
    ablate,
    doctor,
    explore,
    export,
    features,
    fetch,
    landmarks,
    run,
    score,
    stats,
    study,
    train,
    views,
)
from vlnviz.cli.options import note
from vlnviz.storage.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(explore.explore)
app.command()(doctor.doctor)
app.command()(stats.stats)
app.command()(ablate.ablate)
app.command()(run.run)
app.command()(score.score)
app.command()(study.study)
app.command()(views.views)
app.command()(features.features)
app.command()(fetch.fetch)
app.command()(export.export)
app.command()(train.train)
app.add_typer(landmarks.app, name="landmarks")


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # tables hold − and ×, in any locale
    try:
        app(prog_name="vlnviz")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(2)
