import json
import re
import shlex
import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest

from vlnviz.session.selection import Selection
from vlnviz.session.table_choice import TableChoice
from vlnviz.studies.store import Store

MANUAL = (Path(__file__).parents[2] / "docs" / "own-settings.md").read_text(encoding="utf-8")


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source):
        sys.modules.pop("my_settings", None)
        Path("my_settings.py").write_text(source)
        invalidate_caches()

    yield write
    sys.modules.pop("my_settings", None)


@pytest.fixture
def study(cli, tiny_data):
    def run(*arguments, agent="envdrop-mini"):
        done = cli("study", "--data", tiny_data, "--agent", agent, "--seeds", 1, "--json", *arguments)
        printed = json.loads(done.out)
        done.rows = {row["setting"]: row for table in printed["tables"] for row in table["rows"]}
        done.notes, done.skipped = printed["tables"][0]["notes"], printed["skipped"]
        return done

    return run


def test_the_manuals_examples_run(module, cli, tiny_data):
    module(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1])
    Path("furniture.txt").write_text("Sofas\nlamp\n")
    lines = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.S)).replace("DIR", str(tiny_data)).splitlines()
    functions, ablated, words = (cli(*shlex.split(line)[1:]) for line in lines)
    assert "no_commas" in functions.out and "no_seats_nor_floor" in functions.out
    assert ablated.code == 0 and ", " not in "".join(
        json.loads(Path("no_commas.json").read_text())[0]["instructions"]
    )
    assert "mask-furniture − control" in words.out


def test_runs_are_reused_until_the_function_changes_and_workers_find_it(module, study, tiny_runner):
    module("def mine(text):\n    return text[:20]")
    both = ["--setting", "flip", "--setting", "my_settings:mine"]  # the first stays in this process
    assert "3 computed" in study(*both, "--workers", 2).err
    assert "0 computed" in study("--setting", "my_settings:mine").err
    module("def mine(text):\n    return text[:30]")
    assert "1 computed" in study("--setting", "my_settings:mine").err
    choice = TableChoice(
        [run for run in Store.of(tiny_runner).find() if not run.is_shipped], Selection(table="custom"), None
    )
    assert [len(cell.runs) for cell in choice.effects().columns[0].cells.values()] == [1, 1]


@pytest.mark.parametrize("source", ["def idle(text): return text", "def idle(place, objects): return []"])
def test_a_setting_that_changes_nothing_is_reported_and_gets_no_row(module, study, source):
    module(source)
    done = study("--setting", "my_settings:idle", "--setting", "flip")
    assert list(done.rows) == ["vanilla", "flip"]
    assert "idle changes nothing in any of these 12 episodes." in [it["why"] for it in done.skipped]


def test_a_setting_that_raises_ends_the_study_with_its_line(module, cli, tiny_data):
    module("def mine(text):\n    return text[500]")
    done = cli("study", "--data", tiny_data, "--agent", "envdrop-mini", "--setting", "my_settings:mine")
    assert done.code == 2 and re.search(
        r"episode 1_0: it raised IndexError at .*my_settings.py, line 2", done.err
    )


def test_the_swap_says_what_the_agent_does_at_the_turn(module, study):
    done = study("--setting", "swap-left-right", agent="shortest")
    row = done.rows["swap-left-right"]
    assert (
        row["turns_the_other_way_at_the_turn_concerned"],
        row["turns_as_the_original_text_says_there"],
    ) == (0, 1)
    assert any("turns the other way at the turn concerned in 0 of" in note for note in done.notes)


def test_a_result_file_may_carry_any_label(module, study, cli, tiny_data):
    cli("run", "--data", tiny_data, "--agent", "random", "--out", "mine.json")
    for label in ((), ("--label", "No <depth> & 100%")):
        assert cli("score", "mine.json", "--data", tiny_data, "--save-as", "mine", *label).code == 0
    assert study("--label", "No <depth> & 100%", agent="mine").rows["No <depth> & 100%"]["change"] in (
        0,
        None,
    )
    assert cli("export", "custom", "--data", tiny_data, "--out", "table.tex").code == 0
    assert r"No $<$depth$>$ \& 100\%" in Path("table.tex").read_text()
