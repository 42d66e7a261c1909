"""Shell scripts written against the release keep working."""

import json
import os
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from tests.release import surface
from tests.release.script import EXPLORE, SCRIPT, TOO_COSTLY
from tests.release.stored import FIRST

RELEASED = FIRST.recorded("commands")


def command_of(line):
    words = ["vlnviz", *line.split()]
    return next(name for end in (3, 2, 1) if (name := " ".join(words[:end])) in RELEASED)


@pytest.mark.parametrize("command", RELEASED)
def test_options_keep_their_defaults_and_no_new_one_is_required(command):
    today = surface.commands()[command]
    for option, released in RELEASED[command].items():
        relaxed = "required" in released.split() and option in today
        assert relaxed or set(released.split()) <= set(today.get(option, "").split()), option
        assert option in today and ("flag" in today[option].split()) == ("flag" in released.split()), option
    required = [option for option, marks in today.items() if "required" in marks.split()]
    assert all("required" in RELEASED[command].get(option, "") for option in required)


def test_the_script_uses_every_released_option():
    for command, options in RELEASED.items():
        used = {word for line in EXPLORE + SCRIPT if command_of(line) == command for word in line.split()}
        assert {it for it in options if it.startswith("--")} - used == TOO_COSTLY.get(command, set())


@pytest.mark.parametrize("line", SCRIPT, ids=command_of)
def test_a_released_command_line_runs_and_its_json_keeps_its_fields(cli, released, monkeypatch, line):
    # The real ones come from a model that would have to be downloaded.
    monkeypatch.setattr(
        "vlnviz.training.courses.word_vectors", lambda words, width, length: torch.eye(len(words), width)
    )
    words = shlex.split(line)
    done = cli(*words)
    assert done.code == 0, done.err
    out = Path(words[words.index("--out") + 1]) if "--out" in words else None
    assert (any(out.iterdir()) if out.is_dir() else out.stat().st_size) if out else done.out
    if fields := FIRST.recorded("json-fields").get(line):
        printed = done.out if "--json" in words else out.read_text("utf-8")
        assert set(fields) <= surface.fields_of(json.loads(printed))


def test_the_explorer_starts_with_the_released_options(cli, released, monkeypatch):
    from streamlit.runtime.pages_manager import PagesManager

    started = []
    monkeypatch.setattr(PagesManager, "uses_pages_directory", PagesManager.uses_pages_directory)
    monkeypatch.setattr("streamlit.web.cli.main", lambda flags, **_: started.append(set(flags)))
    with patch.dict(os.environ):
        assert [cli(*line.split()).code for line in EXPLORE] == [0, 0]
    assert {"--server.address=localhost", "--server.port=8765", "--server.headless=true"} <= started[0]
    assert "--server.address=127.0.0.1" in started[1] and "--server.headless=true" not in started[1]
