"""`vlnviz submit`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.cli import options


def submit(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A result file.")],
    out: Annotated[Path, typer.Option(help="The file to upload. RxR's ends in .jsonl.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: Annotated[str, typer.Option(help="By default the split that the file's ids belong to.")] = "",
) -> None:
    """Check a result file's ids and moves, and write it in the leaderboard's form. Nothing is uploaded."""
    from vlnviz.datasets.submission import write_submission

    episodes, left_out = write_submission(options.open_folder(context, data), file, dataset, split, out)
    options.note(
        f"Wrote {out}: all {len(episodes):,} episodes of {episodes[0].split}, each move along an edge."
    )
    if left_out:
        options.note(f"Left out {left_out:,} results that are not of this split.")
