"""Agents that run outside vlnviz: ablated files out, result files in, or a command that does both."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.outside import edit_split, result_file, walk_unless_masked
from tests.stored_runs import imported_runs
from tests.test_manual import blocks
from tests.tiny_world import VIEWPOINTS, write
from vlnviz.storage.errors import InputError
from vlnviz.studies.runs import importing

PROGRAM = """\
import json, pathlib, sys
given, out, setting = sys.argv[1:4]
with open("calls.txt", "a") as calls:
    print(setting, file=calls)
print(*range(40), sep="\\n")
if pathlib.Path(f"break-{setting}").exists():
    sys.exit("CUDA out of memory")
json.dump([
    {"instr_id": f"{it['path_id']}_{k}", "trajectory": it["path"][: 1 if "[MASK]" in text else None]}
    for it in json.load(open(given)) for k, text in enumerate(it["instructions"])
], open(out, "w"))
"""
COMMAND = f"{shlex.quote(sys.executable)} -S eval.py {{in}} {{out}} {{setting}}"


@pytest.fixture(autouse=True)
def workplace(tmp_path, tiny_data, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "my home; {out}"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    monkeypatch.chdir(tmp_path)
    Path("eval.py").write_text(PROGRAM)


@pytest.fixture
def study(cli):
    return lambda *arguments: cli("study", "--device", "cpu", "--workers", 1, "--seeds", 2, *arguments)


def table(done):
    assert done.code == 0, done.err
    return json.loads(done.out)["tables"][0]


def calls():
    return Path("calls.txt").read_text().split()


def answer(folder, name=lambda entry: Path("ablated", entry["file"]).with_name("results.json")):
    entries = json.loads(Path(folder, "manifest.json").read_text())["files"]
    return [write(name(it), walk_unless_masked(Path(folder, it["file"]))) for it in entries]


def follow(cli, script, data):
    """Runs a block of the manual as a shell would."""
    script = script.replace("DIR", data.as_posix()).replace(
        "'python ", f"'{Path(sys.executable).as_posix()} -S "
    )
    for line in script.splitlines():
        words = [
            it for word in shlex.split(line)[1:] for it in (Path().glob(word) if "*" in word else [word])
        ]
        done = cli(*words)
        assert done.code == 0, done.err
    return done


def test_the_manual_goes_from_a_program_to_two_latex_tables_in_three_commands(cli, tiny_data):
    program, script = blocks("own-agent.md", "python")[0], blocks("own-agent.md", "sh")[0]
    assert "vlnviz" not in program and len(script.splitlines()) == 3
    Path("eval.py").write_text(program)
    follow(cli, script, tiny_data)
    walked = {run.about.condition.setting: run.rows()["path"] for run in imported_runs()}
    assert (
        len(imported_runs()) == 13 and walked["mask-object"] == walked["vanilla"] != walked["mask-direction"]
    )
    for file, texts in (
        ("table-6", ["mask-direction $-$", "mine"]),
        ("comparison", ["mine", "prevalent-mini"]),
    ):
        latex = Path(f"{file}.tex").read_text("utf-8")
        assert all(text in latex for text in (r"\toprule", "run outside vlnviz", *texts))


def test_the_manuals_files_go_out_and_come_back(cli, tiny_data):
    (photos := tiny_data / "v1/scans/house3/matterport_skybox_images").mkdir(parents=True)
    for viewpoint in VIEWPOINTS:
        Image.new("RGB", (6 * 64, 64)).save(photos / f"{viewpoint}_skybox_small.jpg")
    out, back = blocks("result-files.md", "sh")
    follow(cli, out.replace("resnet152", "demo-colour"), tiny_data)  # an encoder that needs no download
    assert list(Path("ablated").glob("*flip*.tsv"))
    exec(*blocks("result-files.md", "python"), {})
    assert "mine" in follow(cli, back, tiny_data).out and len(imported_runs()) == 13


def test_files_out_and_results_in_give_the_table_that_the_command_gives(cli, study):
    assert "Wrote 7 files" in cli("ablate", "table-6", "--seeds", 2, "--out", "ablated").err
    assert "Walk [MASK] past the table, turn" in next(Path("ablated/mask_direction").glob("*/*")).read_text()
    answer("ablated")
    assert cli("score", *Path("ablated").rglob("*.json"), "--save-as", "mine").code == 0
    by_files = table(study("table-6", "--agent", "mine", "--json"))
    assert [(it["score"], it["seeds"]) for it in by_files["rows"]] == [(1, 1), (0, 1), (0, 2), (0, 1), (0, 2)]
    assert all(note in " ".join(by_files["notes"]) for note in ("Object words by", "run outside vlnviz"))
    assert (
        table(study("table-6", "--command", COMMAND, "--save-as", "mine", "--replace", "--json")) == by_files
    )
    assert len(imported_runs()) == 7 + 7  # the files' runs are kept apart
    assert "mine" in {it["agent"] for it in table(study("--setting", "mask-direction", "--json"))["rows"]}
    assert cli("export", "table-6", "--agent", "mine", "--out", "table.md").code == 0
    assert "Object words by" in Path("table.md").read_text("utf-8")


def test_results_elsewhere_are_known_by_their_names(cli):
    cli("ablate", "table-8", "--seeds", 11, "--out", "ablated")
    files = answer(
        "ablated", lambda it: Path(f"preds/{it['setting'].replace('-', '_')}_seed{it['seed']}.json")
    )
    printed = json.loads(cli("score", *files, "--manifest", "ablated", "--json").out)["files"]
    assert [f"{it['setting'].replace('-', '_')}_seed{it['seed']}" for it in printed] == [
        it.stem for it in files
    ]
    assert [it["n"] for it in printed[:2]] == [12, 6]
    for name in ("other.json", "control_numeric.json", "mask_numeric_1.json"):
        assert (
            "names no setting and seed" in cli("score", result_file(Path(name)), "--manifest", "ablated").err
        )
    assert "would both be" in cli("score", "other.json", files[0], "--save-as", "mine").err


def test_a_failed_import_stores_nothing(cli, monkeypatch):
    cli("ablate", "table-6", "--seeds", 1, "--out", "ablated")
    files = answer("ablated")
    whole = files[-1].read_text()
    files[-1].write_text(whole[:-9])
    assert cli("score", *files, "--save-as", "mine").code == 2
    files[-1].write_text(whole)
    write_runs = importing.write_runs

    def fill_the_disk(file, runs):
        if runs[0][0].condition.setting == "mask-direction":
            raise InputError("No space left.")
        return write_runs(file, runs)

    monkeypatch.setattr(importing, "write_runs", fill_the_disk)
    assert "No space" in cli("score", *files, "--save-as", "mine").err
    assert not imported_runs()


def test_no_import_replaces_a_run_unless_told_to(cli, study):
    def save(lost, *flags):
        done = cli("score", result_file(Path("run.json"), lost), "--save-as", "mine", *flags)
        (run,) = imported_runs()
        return done.code, sum(run.rows()["sr"].to_pylist())

    assert [save([]), save([]), save([1]), save([1], "--replace")] == [(0, 12), (0, 12), (2, 12), (0, 9)]
    assert "--replace" in study("--command", COMMAND, "--save-as", "mine").err
    assert not Path("calls.txt").exists()
    imported_runs()[0].file.write_bytes(b"PAR1")
    assert save([1, 2]) == (0, 6)


def test_a_command_says_once_what_its_files_lack_and_what_is_left_out(study, tiny_data):
    edit_split(tiny_data, lambda it: {"instructions": ["Go left."] * 4, "instr_encodings": [[1, 2]] * 4})
    done = study("--setting", "control-direction", "--command", COMMAND, "--save-as", "mine")
    assert (done.err.count("Dropped `instr_encodings`"), done.err.count("Left out 4 of the 16")) == (1, 3)


def test_a_command_that_fails_shows_its_log_and_is_resumed(study):
    Path("break-mask-direction").touch()
    failed = study("--command", COMMAND, "--save-as", "mine")
    assert failed.code == 2 and "exit status 1" in failed.err and "[4/7]" in failed.err
    assert failed.err.endswith("  39\n  CUDA out of memory\n") and "  3\n" not in failed.err
    Path("break-mask-direction").unlink()
    Path("calls.txt").unlink()
    assert study("--command", COMMAND, "--save-as", "mine").code == 0
    assert calls() == ["vanilla", "mask-direction", "control-direction", "control-direction"]
    assert len(list(Path().glob("my home*/commands/mine/*/log.txt"))) == 7
    assert "Runs: 0 computed" in study("--command", COMMAND, "--save-as", "mine").err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("python eval.py {in}", "needs {in}"),
        ("python 'eval.py {in} {out}", "quotes"),
        (f"{COMMAND} && touch pwned", "without a shell"),
        (f"GPU=0 {COMMAND}", "Put `env`"),
        ("no-such-program {in} {out}", "no program"),
        (f"{shlex.quote(sys.executable)} -S -c pass {{in}} {{out}}", "wrote nothing"),
    ],
)
def test_a_bad_command_is_explained(study, command, cause):
    done = study("--command", command, "--save-as", "mine")
    assert done.code == 2 and cause in done.err and not imported_runs()


def test_a_command_meets_no_shell_is_not_stored_and_cannot_come_from_a_file(study):
    assert (
        study("--setting", "vanilla", "--command", f"{COMMAND} '$(touch pwned)' KEY", "--save-as", "a").code
        == 0
    )
    assert not Path("pwned").exists() and b"KEY" not in imported_runs()[0].file.read_bytes()
    Path("study.toml").write_text(f"command = {json.dumps(COMMAND)}")
    assert "Unknown key 'command'" in study("study.toml").err
    assert calls() == ["vanilla"]


def test_every_command_takes_the_same_sample_and_labels_it(cli, study):
    assert "A sample: only 5 " in cli("run", "--agent", "random", "--limit", 5, "--out", "run.json").err
    cli("ablate", "table-6", "--seeds", 1, "--limit", 5, "--out", "ablated")
    files = answer("ablated")
    assert {it["instr_id"] for it in json.loads(files[0].read_text())} == {
        it["instr_id"] for it in json.loads(Path("run.json").read_text())
    }
    assert "sample of 5" in cli("score", *files, "--save-as", "few").out
    cli("score", result_file(Path("all.json"), lost=[1]), "--save-as", "all")
    agents = ["--agent", "few", "--agent", "all", "--agent", "envdrop-mini", "--seeds", 1]
    Path("study.toml").write_text("limit = 5")
    limited = table(study(*agents, "study.toml", "--json"))
    assert limited == table(study(*agents, "--episodes", "run.json", "--json"))
    assert {(it["agent"], it["n"], it["sample"]) for it in limited["rows"]} == {
        (agent, 5, True) for agent in ("few", "all", "envdrop-mini")
    }
    assert sum("A sample" in note for note in limited["notes"]) == 1
    assert "sample of 5" in study("--agent", "few").out
    assert cli("compare", "all", "all.json", "--limit", 5, "--out", "c.md").code == 0
    assert "(5 of 12)" in Path("c.md").read_text("utf-8")
    for form in ("tex", "csv", "svg"):
        assert cli("export", "table-6", "--agent", "few", "--out", f"t.{form}").code == 0
        assert "sample" in Path(f"t.{form}").read_text("utf-8")
