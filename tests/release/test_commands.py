"""Shell scripts written against a release keep working."""

import json
import shlex
from pathlib import Path

import pytest
import torch

from tests.release import surface
from tests.release.pages import start_explorer
from tests.release.script import EXPLORE, SCRIPT, TOO_COSTLY, USED_ELSEWHERE
from tests.release.stored import NEWEST, RELEASES

RELEASED = NEWEST.recorded("commands")
FIELDS = [release.recorded("json-fields") for release in RELEASES]
CHANGED_DEFAULTS = {("vlnviz ablate", "--mask-style"): "default=token"}  # as on every other command


def command_of(line):
    words = ["vlnviz", *line.split()]
    return next(name for end in (3, 2, 1) if (name := " ".join(words[:end])) in RELEASED)


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_options_keep_their_defaults_and_no_new_one_is_required(release):
    commands = surface.commands()
    for command, options in release.recorded("commands").items():
        today = {option: set(marks.split()) for option, marks in commands[command].items()}
        for option, marks in options.items():
            assert option in today, (command, option)
            released = set(CHANGED_DEFAULTS.get((command, option), marks).split())
            assert "required" in released or released <= today[option], (command, option)
            assert ("flag" in today[option]) == ("flag" in released), (command, option)
        required = [option for option, marks in today.items() if "required" in marks]
        assert all("required" in options.get(option, "") for option in required), command


def test_the_script_uses_every_released_option():
    for command, options in RELEASED.items():
        used = {word for line in EXPLORE + SCRIPT if command_of(line) == command for word in line.split()}
        used |= USED_ELSEWHERE.get(command, set())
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
    if fields := {field for by_line in FIELDS for field in by_line.get(line, ())}:
        printed = done.out if "--json" in words else out.read_text("utf-8")
        fields = {field for field in fields if "loop" not in field.split(".")}  # which is no first mistake
        assert fields <= surface.fields_of(json.loads(printed))


def test_the_explorer_starts_with_the_released_options(cli, released):
    started = [start_explorer(cli, *line.split()) for line in EXPLORE]
    assert {"--server.address=localhost", "--server.port=8765", "--server.headless=true"} <= started[0]
    assert "--server.address=127.0.0.1" in started[1] and "--server.headless=true" not in started[1]
