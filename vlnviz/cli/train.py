"""`vlnviz train`"""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from vlnviz.cli import options
from vlnviz.storage.errors import unknown_name

# The demo lies above the training layer, so that layer's list cannot name these.
_DEMO_RECIPES = {
    "demo-mini": "vlnviz.demo.learning.agents:demo_mini",
    "demo-colour-mini": "vlnviz.demo.learning.agents:demo_colour_mini",
}
_DEMO_ENCODER = "demo-cnn"


def train(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A shipped agent, such as envdrop-mini, or the encoder demo-cnn.")
    ],
    out: Annotated[Path | None, typer.Option(help="By default NAME.safetensors in this folder.")] = None,
    data: options.Data = None,
    updates: Annotated[
        int | None, typer.Option(min=1, help="By default as many as the shipped agent had.")
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Train a shipped agent again. Use the result with --agent FILE."""
    from vlnviz.training.recipes import RECIPES, find_recipe

    known = [*RECIPES, *_DEMO_RECIPES, _DEMO_ENCODER]
    if (name := name.lower()) not in known:
        raise unknown_name("model to train", name, known)
    if name == _DEMO_ENCODER:
        _train_demo_encoder(out or Path(f"{name}.safetensors"), updates, seed, device)
        return
    recipe = resolve_name(_DEMO_RECIPES[name]) if name in _DEMO_RECIPES else find_recipe(name)
    lab = options.open_lab(context, data, device=device)
    import torch

    from vlnviz.training import loop

    torch.manual_seed(seed)
    agent, course, schedule = recipe(lab)
    schedule = replace(schedule, updates=updates or schedule.updates, seed=seed)
    out = out or Path(f"{agent.traits.name}.safetensors")
    options.note(
        f"{sum(weight.numel() for weight in agent.parameters()):,} parameters. {course.description}."
    )
    for report in loop.train(agent, course, schedule, out):
        options.note(
            f"Update {report.update:,} of {schedule.updates:,}: loss {report.loss:.2f}, "
            f"held-out success {report.score:.1%}, {report.cpu_minutes:.1f} CPU minutes"
        )
    options.note(f"Wrote the best of these to {out}.")


def _train_demo_encoder(out: Path, updates: int | None, seed: int, device: str) -> None:
    from vlnviz.demo.learning.encoder import UPDATES, train_encoder
    from vlnviz.navigation.devices import choose_device

    updates = updates or UPDATES
    options.note("Rendering the generated training houses, unless the cache has them.")
    for report in train_encoder(out, updates, seed, choose_device(device)):
        options.note(
            f"Update {report.update:,} of {updates:,}: loss {report.loss:.2f}, "
            f"held-out mean IoU {report.score:.1%}, {report.cpu_minutes:.1f} CPU minutes"
        )
    options.note(f"Wrote the last of these to {out}.")
