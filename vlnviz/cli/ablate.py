"""`vlnviz ablate`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.export import authors_folder, write_ablated
from vlnviz.cli import options
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.text.taggers import open_tagger


def ablate(
    context: typer.Context,
    setting: options.Setting,
    out: Annotated[
        Path, typer.Option(help="A .json, .jsonl or .gz file, or a folder to lay out as Diagnose_VLN does.")
    ],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    mask: Annotated[str, typer.Option(help="The text that takes a masked word's place.")] = "[MASK]",
    tagger: options.Tagger = "auto",
) -> None:
    """Write a split with its words masked or replaced, for your own agent's code to read."""

    ablation, source = Ablation.named(setting, rate, seed, "literal"), get_dataset(dataset)
    folder = options.open_folder(context, data)
    split = source.split_named(folder, split)
    tagging = open_tagger(tagger, folder.folders("stanza"))
    if out.suffix.lower() not in (".json", ".jsonl", ".gz"):
        out = out / authors_folder(ablation) / source.ablated_name(folder, split)
    write_ablated(folder, source, split, ablation, tagging, out, mask)
    tagged = f" Object words by {tagging.label}." if ablation.needs_tagger else ""
    options.note(f"Wrote {out}, with {ablation.describe()}.{tagged}")
