"""Starts Streamlit, and hands the command line's choices to the pages."""

import gc
import os
import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vlnviz.datasets.folder import DataFolder
from vlnviz.demo.folder import open_demo
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.text.taggers import TAGGERS

if TYPE_CHECKING:
    from vlnviz.navigation.runner import Runner
    from vlnviz.studies.on_request import ProgramOnRequest

_VARIABLE = "VLNVIZ_LAUNCH"


class Program(msgspec.Struct, frozen=True):
    """--command, with its --features and --encoder."""

    command: str
    features: str = ""
    encoder: str = ""

    def open(self, runner: "Runner") -> "ProgramOnRequest":
        from vlnviz.studies.agents import command_agent, name_of_command
        from vlnviz.studies.on_request import ProgramOnRequest
        from vlnviz.vision.features.for_program import open_program_features

        folder, views = runner.folder, None
        if self.features:
            views = open_program_features(folder, Path(self.features), self.encoder, runner.device)
        name = name_of_command(runner, self.command, has_features=bool(views))
        return ProgramOnRequest(command_agent(folder, self.command, name, features=views))


class Launch(msgspec.Struct, frozen=True):
    data: str | None = None
    agents: tuple[str, ...] = ()  # beyond the registry's; a URL can never add to these
    tagger: str = "auto"
    device: str = "auto"
    program: Program | None = None  # which a URL can neither name nor start


def current_launch() -> Launch:
    if written := os.environ.get(_VARIABLE):
        return msgspec.json.decode(written, type=Launch)
    return Launch(os.environ.get("VLNVIZ_DATA") or None)


def _check(launch: Launch) -> None:
    """Mistakes on the command line belong on the command line, not in the browser."""
    folder = DataFolder(launch.data) if launch.data else open_demo()
    if launch.agents:
        from vlnviz.studies.agents import resolve_agents

        for agent in resolve_agents(folder, launch.agents):
            if agent.missing:
                raise InputError(agent.missing)
    if launch.tagger not in TAGGERS:
        raise unknown_name("tagger", launch.tagger, TAGGERS)
    if launch.device != "auto":
        from vlnviz.navigation.devices import choose_device

        choose_device(launch.device)
    if launch.program and launch.program.features:
        from vlnviz.navigation.runner import Runner

        launch.program.open(Runner(folder, tagger=launch.tagger, device=launch.device))


def serve(script: Path, launch: Launch, host: str, port: int | None, browser: bool) -> None:
    gc.set_threshold(100_000)  # imports and figures make many objects, and few cycles
    # By default torch's idle threads spin, and take the cores from the browser just as it has to draw.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    _check(launch)
    os.environ[_VARIABLE] = msgspec.json.encode(launch).decode()
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web import cli

    # Until app.py has run once, Streamlit would serve a link to a page from pages/ alone, without app.py.
    PagesManager.uses_pages_directory = False
    # Loads torch while the server and the browser start.
    threading.Thread(target=import_module, args=["torch"], daemon=True).start()
    flags = [f"--server.address={host}"]
    flags += [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    cli.main(["run", str(script), *flags], prog_name="vlnviz")
