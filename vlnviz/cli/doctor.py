"""`vlnviz doctor`"""

from dataclasses import asdict

import typer

from vlnviz.cli import options
from vlnviz.datasets.folder import OWN_FOLDER
from vlnviz.storage.cache import cache_dir, user_dir


def doctor(
    context: typer.Context,
    data: options.Data = None,
    device: options.Device = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Say what the data folder holds, what is missing, and how to get it."""
    folder = options.open_folder(context, data)
    from vlnviz.navigation.devices import choose_device
    from vlnviz.session.inventory import agent_findings, data_findings
    from vlnviz.vision.features.closeness import compare_feature_files

    chosen = choose_device(device).type
    places = {"data": str(folder.root), "cache": str(cache_dir()), "home": str(user_dir()), "device": chosen}
    sections = {"files": data_findings(folder), "agents": agent_findings(folder)}
    closeness = compare_feature_files(folder, chosen)
    if as_json:
        listed = {name: list(map(asdict, findings)) for name, findings in sections.items()}
        compared = [asdict(one) | {"file": str(one.file)} for one in closeness]
        options.print_json(places | listed | {"feature_files": compared})
        return
    typer.echo("\n".join(f"{name.capitalize()}: {place}" for name, place in places.items()))
    if folder.stand_in:
        typer.echo(
            f"{OWN_FOLDER} stands for a folder of your own. Then start with `vlnviz --data {OWN_FOLDER}`."
        )
    for name, findings in sections.items():
        typer.secho(f"\n{name.capitalize()}", bold=True)
        for finding in findings:
            state = (
                typer.style("found  ", fg="green") if finding.found else typer.style("missing", fg="yellow")
            )
            detail = finding.found if name == "files" and finding.found else finding.unlocks
            purpose = "for " if name == "files" and not finding.found else ""
            typer.echo(
                f"  {state}  {finding.name}: {purpose}{detail}" + f"\n{'':11}{finding.advice}".rstrip()
            )
    for compared_file in closeness:
        typer.echo(f"\n{compared_file.file}\n  {compared_file.summary}")
