"""`vlnviz` with no command: serves the explorer."""

from pathlib import Path
from typing import Annotated

import typer

from vlnviz.cli import options, programs, spending

_PACKAGE = Path(__file__).resolve().parents[1]


def _app_script() -> Path:
    """The wheel carries the app inside the package; a checkout has it at the top."""
    packaged = _PACKAGE / "explorer" / "app.py"
    return packaged if packaged.exists() else _PACKAGE.parent / "app.py"


def explore(
    context: typer.Context,
    data: options.Data = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. The explorer has no login.")
    ] = "127.0.0.1",
    agent: Annotated[
        list[str] | None, typer.Option(help="Also offer this checkpoint, module:name, llm:MODEL or hf:MODEL.")
    ] = None,
    setting: Annotated[
        list[str] | None, typer.Option(help="Also offer this module:function.", callback=options.opened)
    ] = None,
    command: programs.Command = None,
    features: programs.Features = None,
    encoder: programs.Encoder = "",
    endpoint: spending.Endpoint = None,
    prompt: spending.Prompt = None,
    max_tokens: spending.MaxTokens = None,
    extra_body: spending.ExtraBody = None,
    tagger: options.Tagger = "auto",
    device: options.Device = "auto",
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """See what a vision-and-language navigation agent really uses. With no command, opens the explorer."""
    if context.invoked_subcommand:
        return
    programs.check_options(command, features, encoder)
    from vlnviz.ui.server import Launch, Program, serve

    program = None if command is None else Program(command, str(features or ""), encoder)
    launch = Launch(str(data) if data else None, tuple(agent or ()), tagger, device, program)
    serve(_app_script(), launch, host, port, browser)
