"""`vlnviz train`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from vlnviz.cli import options


def train(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A shipped agent, such as envdrop-mini.")],
    out: Annotated[Path | None, typer.Option(help="By default NAME.safetensors in this folder.")] = None,
    data: options.Data = None,
    updates: Annotated[
        int | None, typer.Option(min=1, help="By default as many as the shipped agent had.")
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Train a shipped agent again. Use the result with --agent FILE."""
    from vlnviz.training.recipes import find_recipe

    recipe = find_recipe(name)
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
