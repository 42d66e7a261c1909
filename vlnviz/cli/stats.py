"""`vlnviz stats`"""

import typer

from vlnviz.cli import options
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.sub_instructions import find_sub_instructions, read_sub_instructions
from vlnviz.studies.tables.counts import INSTRUCTION_COUNTS, NUMERIC_COUNTS, word_counts
from vlnviz.text.taggers import open_tagger

_PAIR_COUNTS = {
    "sub_instructions": ("Sub-instructions", ",.0f"),
    "edges_per_sub_path": ("Edges per sub-path", ".1f"),
    "sub_paths_without_edge": ("Sub-paths with no edge", ",.0f"),
    "sub_paths_after_gap": ("Sub-paths lengthened to close a gap", ",.0f"),
}


def stats(
    context: typer.Context,
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    tagger: options.Tagger = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Count a split's instructions, word classes (the paper's Tables 4 and 7) and sub-instructions."""

    folder, source = options.open_folder(context, data), get_dataset(dataset)
    split = source.split_named(folder, split)
    tagging = open_tagger(tagger, folder.folders("stanza"))
    episodes = source.episodes(folder, split)
    counts = word_counts(episodes, tagging)
    if episodes[0].has_goal and find_sub_instructions(folder, source.name, split):
        pairs = read_sub_instructions(folder, episodes)
        counts |= pairs.counts()
        if pairs.faults:
            options.note(f"{pairs.complaint()} The sub-path figures leave faulty records out.")
    if as_json:
        options.print_json(counts | {"tagger": tagging.label})
        return
    labels = INSTRUCTION_COUNTS | NUMERIC_COUNTS | _PAIR_COUNTS
    rows = [(labels[name][0], format(value, labels[name][1])) for name, value in counts.items()]
    options.print_table(f"{source.title} {split}; object words by {tagging.label}", ("Count", "Value"), rows)
