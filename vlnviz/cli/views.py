"""`vlnviz views`"""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import VISUAL_SETTINGS
from vlnviz.ablations.visual import check_boxes, plan_views, why_unsuited
from vlnviz.cli import options
from vlnviz.datasets.episode import check_instruction
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import atomic_path
from vlnviz.storage.outputs import check_output
from vlnviz.text.taggers import open_tagger
from vlnviz.text.wording import listing
from vlnviz.world.views import VIEWS


def views(
    context: typer.Context,
    scan: Annotated[str, typer.Argument(help="The house.")],
    viewpoint: str,
    out: Annotated[Path, typer.Option(help="The folder for 00.png to 35.png.")],
    data: options.Data = None,
    setting: Annotated[
        str, typer.Option(help=f"{listing(VISUAL_SETTINGS, 'or')}.", callback=options.opened)
    ] = "vanilla",
    rate: options.Rate = 1.0,
    seed: options.Seed = 0,
    instruction: Annotated[str, typer.Option(help="The text for mask-mentioned and its control.")] = "",
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
) -> None:
    """Write a viewpoint's 36 views as an agent gets them."""

    ablation = Ablation.named(setting, rate, seed)
    choices = f"Choose from: {', '.join(VISUAL_SETTINGS)}."
    if ablation.edits_words:
        raise InputError(f"{ablation.words} edits words, not views. {choices}")
    if ablation.edits_moves:
        raise InputError(f"{ablation.moves} forces a move, and edits no view. {choices}")
    if why := why_unsuited(ablation, None):
        raise InputError(why)
    if ablation.needs_tagger:
        if not instruction.strip():
            raise InputError(f"{ablation.vision} depends on the instruction. Give it with --instruction.")
        check_instruction(instruction, "--instruction")
    files = [out / f"{view:02}.png" for view in range(VIEWS)]
    for file in files:
        check_output(file, "png")
    folder, viewpoint = options.open_folder(context, data), viewpoint.lower()
    folder.house(scan).check_path([viewpoint], "VIEWPOINT")
    check_boxes(folder, ablation.vision)
    tagging = open_tagger(tagger, folder.folders("stanza"))
    edit = plan_views(instruction, ablation, tagging).edit(folder, scan, viewpoint)
    from PIL import Image

    from vlnviz.navigation.devices import choose_device
    from vlnviz.vision.photos import view_images

    images = view_images(folder, scan, viewpoint, edit, device=choose_device(device))
    for file, image in zip(files, images, strict=True):
        with atomic_path(file) as scratch:
            Image.fromarray(image).save(scratch, "PNG", compress_level=1)
    options.note(f"Wrote 00.png to 35.png in {out}, with {ablation.describe()}.")
    if ablation.needs_boxes:
        hidden = [thing for thing in folder.scene(scan, viewpoint).objects if thing.id in edit.hidden]
        names = [f"{it.name} (detected by a model)" if it.source == "detected" else it.name for it in hidden]
        options.note(f"Masked here: {', '.join(names) or 'nothing'}.")
    if ablation.needs_tagger:
        options.note(tagging.note)
