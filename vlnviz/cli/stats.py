"""`vlnviz stats`"""

import typer

from vlnviz.cli import options

_LABELS = {
    "instructions": ("Instructions", ",.0f"),
    "viewpoints_per_path": ("Viewpoints per path", ".1f"),
    "tokens_per_instruction": ("Tokens per instruction", ".1f"),
    "unique_objects": ("Distinct object words", ",.0f"),
    "object_share": ("Object words", ".1%"),
    "direction_share": ("Direction words", ".1%"),
    "numeric_instructions": ("Instructions with a number", ",.0f"),
    "numeric_tokens_per_instruction": ("  tokens in each", ".1f"),
    "numeric_share": ("  numeric words", ".1%"),
}


def stats(
    context: typer.Context,
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "val_unseen",
    tagger: options.Tagger = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Count a split's instructions and word classes (the paper's Tables 4 and 7)."""
    from vlnviz.ablations.counts import word_counts
    from vlnviz.ablations.taggers import open_tagger
    from vlnviz.datasets.catalogue import get_dataset

    folder, source = options.open_folder(context, data), get_dataset(dataset)
    tagging = open_tagger(tagger, folder)
    counts = word_counts(source.episodes(folder, split), tagging)
    if as_json:
        options.print_json(counts | {"tagger": tagging.label})
        return
    rows = [(_LABELS[name][0], format(value, _LABELS[name][1])) for name, value in counts.items()]
    options.print_table(f"{source.title} {split}; object words by {tagging.label}", ("Count", "Value"), rows)
