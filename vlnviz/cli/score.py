"""`vlnviz score`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vlnviz.cli import options
from vlnviz.metrics.names import metric_label
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import write_bytes
from vlnviz.storage.outputs import check_output

if TYPE_CHECKING:
    from vlnviz.studies.scoring import Scored
    from vlnviz.studies.skill_scores import SkillScore

_MANIFEST = "The folder that `vlnviz ablate` wrote, if the files lie elsewhere. It gives their settings."


def score(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="Result files.")],
    data: options.Data = None,
    dataset: options.Dataset = "r2r",
    split: options.Split = "",
    sample: Annotated[bool, typer.Option("--sample", help="Score the episodes that a file has.")] = False,
    limit: options.Limit = None,
    episodes: options.Episodes = None,
    save_as: options.SaveAs = None,
    replace: options.Replace = False,
    manifest: Annotated[Path | None, typer.Option(help=_MANIFEST)] = None,
    setting: Annotated[
        str, typer.Option(help="The setting that the file was made under.", callback=options.opened)
    ] = "vanilla",
    label: Annotated[
        str | None, typer.Option(help="In place of --setting: any name for your own ablation.")
    ] = None,
    seed: options.Seed = 0,
    rate: options.Rate = 1.0,
    convention: Annotated[
        str, typer.Option(help="Another scorer's rule, where it differs, such as duet or hamt.")
    ] = "official",
    per_episode: Annotated[
        Path | None, typer.Option(help="A CSV file to write each episode's scores to.")
    ] = None,
    repeats: options.Repeats = "",
    as_json: options.AsJson = False,
) -> None:
    """Score result files, with 95% intervals clustered by path."""
    from vlnviz.datasets.catalogue import dataset_in_r2rs_place
    from vlnviz.datasets.continuous.records import one_for_each_run
    from vlnviz.studies.manifest import find_manifest
    from vlnviz.studies.provenance import Condition
    from vlnviz.studies.scoring import score_files, score_study

    condition = Condition.named(setting, rate) if label is None else Condition.labelled(label)
    chosen = options.open_sample(limit, episodes)
    if label is not None and options.was_given(context, "setting"):
        raise InputError("--label takes the place of --setting. Leave out one of them.")
    is_labelled = any(options.was_given(context, name) for name in ("setting", "label", "seed", "rate"))
    if manifest and is_labelled:
        raise InputError("The manifest gives each file's setting and seed. Leave out either it or them.")
    if per_episode:
        check_output(per_episode, "episode-scores", [*files, episodes])
    folder, files = options.open_folder(context, data), one_for_each_run(files)
    if manifest := manifest or (None if is_labelled else find_manifest(files[0])):
        scored = score_study(folder, files, manifest, chosen, sample, convention, repeats)
    else:
        if not options.was_given(context, "dataset"):
            dataset = dataset_in_r2rs_place(folder, split).name
        scored = score_files(
            folder,
            files,
            dataset,
            split,
            sample=chosen,
            partial=sample,
            condition=condition,
            seed=seed,
            convention=convention,
            repeats=repeats,
        )
    printed = [_fields(it) for it in scored]
    notes = chosen.notes(folder, scored[0].about.data.dataset, split or scored[0].episodes[0].split) + [
        note for it in scored for note in it.notes
    ]
    notes += [note for it in scored if it.skills for note in it.skills.left_out_notes]
    if per_episode:
        from vlnviz.export.text_tables import as_csv

        records = [record for it in scored for record in it.records()]
        write_bytes(per_episode, as_csv(records, scored[0].about.notes).encode(errors="replace"))
    if save_as is not None:
        from vlnviz.studies.store import Store

        change = Store.at(folder).add(scored, save_as, replace)
        for run in change.runs:
            notes.append(f"{'Saved' if run.file in change.added else 'Stored already'} as {run.about.label}.")
        notes += change.notes
    if as_json:
        options.print_json(printed[0] if len(files) == 1 else {"files": printed})
    elif len(scored) == 1 or scored[0].skills:  # a mean over skills would hide what the tests are for
        for it in scored:
            _print_one(it, names_setting=len(scored) > 1)
    else:
        _print_several(scored)
    options.notes(notes)


def _fields(scored: "Scored") -> dict[str, object]:
    found, about = scored.means(), scored.about
    spans = {metric: None if math.isnan(it.low) else [it.low, it.high] for metric, it in found.items()}
    fields = {
        "n": len(scored.episodes),
        **{metric: it.value for metric, it in found.items()},
        "intervals": spans,
        "counts": scored.counts(),
        **({"estimates": scored.estimates()} if scored.estimates() else {}),
    }
    fields |= {"file": str(scored.file), "split": about.data.split, "sample": bool(about.data.sample)}
    fields |= {"dataset": about.data.dataset, "convention": about.convention or "official"}
    if scored.skills:
        fields["skills"] = {key: _skill_fields(it) for key, it in scored.skills.skills.items()}
        fields["skills_left_out"] = scored.skills.left_out
    return fields | {"setting": about.condition.setting, "seed": about.seed, "left_out": scored.left_out}


def _skill_fields(skill: "SkillScore") -> dict[str, object]:
    value, low, high = (None if math.isnan(it) else it for it in skill.score.interval)
    return {"value": value, "low": low, "high": high, "n": len(skill.episodes), "sides": skill.shares}


def _print_one(scored: "Scored", names_setting: bool) -> None:
    from vlnviz.studies.tables.score_table import score_table

    table, about = score_table(scored), scored.about
    title = f"{table.title}, {about.condition.label}, seed {about.seed}" if names_setting else table.title
    options.print_table(title, table.header, table.rows)


def _print_several(scored: list["Scored"]) -> None:
    from vlnviz.studies.tables.formatting import score_text

    cells = []
    for it in scored:
        own = {metric: score_text(mean, metric)[0] for metric, mean in it.means().items()}
        cells.append(
            own | {metric: f"{ends.text(metric)} (estimate)" for metric, ends in it.estimates().items()}
        )
    metrics = dict.fromkeys(metric for own in cells for metric in own)
    header = ["File", "Setting", "Seed", "Episodes", *map(metric_label, metrics)]
    rows = [
        [str(it.file), it.about.condition.label, str(it.about.seed), f"{len(it.episodes):,}"]
        + [own.get(metric, "") for metric in metrics]
        for it, own in zip(scored, cells, strict=True)
    ]
    options.print_table("; ".join(dict.fromkeys(it.about.data.label for it in scored)), header, rows)
