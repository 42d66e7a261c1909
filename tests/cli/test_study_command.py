import json
import shutil
import subprocess
import sys

import pytest

from tests.outside import result_file
from tests.stored_runs import imported_runs
from vlnviz.ablations.ablation import Ablation
from vlnviz.studies.replaying import run_under
from vlnviz.studies.tables.building import measure_effects
from vlnviz.studies.tables.layouts import LAYOUTS


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))


@pytest.fixture
def study(cli, tiny_data):
    return lambda *arguments: cli("study", "--data", tiny_data, "--device", "cpu", "--workers", 1, *arguments)


def test_the_default_is_table_6_with_its_stand_ins_and_what_was_skipped(study):
    done = study("--seeds", 1)
    assert done.code == 0
    for text in ("Table 6", "mask-direction − control", "caption views", "HanTa", "Skipped Touchdown"):
        assert text in done.out
    assert "Runs: 0 computed" in study("--seeds", 1).err


def test_the_method_is_one_pointer_after_all_tables_and_stays_out_of_their_notes(study):
    tables = ("table-6", "baselines", "--agent", "envdrop-mini", "--seeds", 2)
    printed = study(*tables).out
    assert printed.count("docs/statistics.md") == 1
    assert printed.count("Random settings are the mean of 2 seeds.") == 1  # as that is not the default
    assert printed.count("*: differs from") == printed.count("not the published agent") == 2
    assert "docs/" not in study(*tables, "--json").out


def test_paper_fills_every_table_that_it_can_and_names_the_other(study):
    printed = json.loads(study("paper", "--agent", "envdrop-mini", "--seeds", 1, "--json").out)
    tables = {table["name"]: table["rows"] for table in printed["tables"]}
    assert list(tables) == [f"table-{number}" for number in (4, 6, 7, 8, 9, 10, 12)] + ["figure-2"]
    assert ["table-11 on R2R val_unseen"] in [it["what"] for it in printed["skipped"]]
    # Two of the four routes pass "e", with its sofa and chair. One names both, and one the chair.
    counted = [tables["table-9"][0][f"{kind}_objects"] for kind in ("visible", "foreground", "mentioned")]
    assert counted == [4 / 16, 2 / 16, 3 / 16]


def test_baselines_bound_the_agent(study):
    agents = ["--agent", "shortest", "--agent", "envdrop-mini"]
    (table,) = json.loads(study("baselines", *agents, "--metric", "SPL", "--json").out)["tables"]
    scores = {(row["agent"], row["setting"]): row["score"] for row in table["rows"]}
    assert scores.pop(("shortest", "vanilla")) == 1
    assert {setting for _, setting in scores} == {"vanilla", "no-instruction", "no-vision"}


def test_a_toml_file_gives_a_grid_and_flags_win_over_it(study, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(
        '\ufeffagents = "envdrop-mini"\r\nsettings = ["Mask_Direction"]\r\nrates = [0, 0.5, 1]\r\nseeds = 9'
    )
    (table,) = json.loads(study(file, "--seeds", 2, "--json").out)["tables"]
    rows = [(row["setting"], row["rate"], row["seeds"]) for row in table["rows"]]
    assert rows == [
        ("vanilla", 1, 1),
        ("mask-direction", 0.5, 2),
        ("control-direction", 0.5, 2),
        ("mask-direction", 1, 1),
        ("control-direction", 1, 2),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agnets = []", "Did you mean 'agents'?"),
        ('agents = ["envdrp-mini"]', "Did you mean 'envdrop-mini'?"),
        ('settings = ["mask-objects"]', "Did you mean 'mask-object'?"),
        ('presets = ["tabel-6"]', "Did you mean 'table-6'?"),
        ("seeds = [0, 1]", "Give how many"),
        ("seeds = 0", "from 1 to 100"),
        ('settings = "flip"\nrates = 2', "from 0 to 1"),
        ("rates = 0.5", "apply to chosen settings"),
        ('datasets = "touchdown"', "no Touchdown files"),
        ("agents = [", "not valid TOML"),
    ],
)
def test_a_bad_file_gets_a_message(study, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    done = study(tmp_path / "bad.toml")
    assert done.code == 2
    assert message in done.err


def test_an_empty_subset_and_missing_boxes_are_skipped_with_the_reason(study, tiny_data):
    split = tiny_data / "R2R" / "R2R_val_unseen.json"
    split.write_text(split.read_text().replace("second", "far").replace("two", "some"))
    done = study("table-8", "--agent", "envdrop-mini")
    assert (done.code, "No instruction there has a number" in done.err) == (2, True)
    shutil.rmtree(tiny_data / "REVERIE")
    done = study("table-10", "--agent", "envdrop-mini")
    assert (done.code, "Skipped mask-foreground for envdrop-mini" in done.out) == (0, True)


def test_score_gives_intervals_without_torch(tiny_data, tmp_path):
    file = result_file(tmp_path / "run.json", lost=[1])
    program = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules, file=sys.stderr))\n"
    program += "from vlnviz.cli.main import main; main()"
    arguments = ["score", file, "--data", tiny_data, "--json", "--save-as", "mine"]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    )
    printed = json.loads(done.stdout)
    assert (printed["n"], printed["sr"]) == (12, 0.75)
    assert printed["intervals"]["sr"][0] < 0.75 < printed["intervals"]["sr"][1]
    assert done.stderr.endswith("False\n")


def test_saved_result_files_make_a_column_and_keep_their_paths(cli, tiny_data, tmp_path):
    def save(setting, lost, name="../my agent"):
        file = result_file(tmp_path / "run.json", lost)
        return cli("score", file, "--data", tiny_data, "--save-as", name, "--setting", setting, "--replace")

    assert [save(*it).code for it in (("vanilla", []), ("mask-object", [1]), ("mask-object", [1, 2]))] == [
        0
    ] * 3
    (column,) = measure_effects(LAYOUTS["table-6"], imported_runs()).columns
    assert [cell.score.value for cell in column.cells.values()] == [1, 0.5]
    run = run_under(imported_runs(), "../my agent", Ablation(words="mask-object", seed=3))
    assert [run.episode(key).path for key in ("1_0", "3_0")] == [("a",), tuple("behi")] and not run.episode(
        "9_9"
    )
    assert sum(run.successes().values()) == 6
    assert not run_under(imported_runs(), "../my agent", Ablation(words="mask-object", vision="flip"))
    assert "Choose another name" in save("vanilla", [], "Envdrop-mini").err
    assert "no agent name" in save("vanilla", [], " ").err
    assert len(imported_runs()) == 2
