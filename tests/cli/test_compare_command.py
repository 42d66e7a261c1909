import csv
import json
import shlex
import shutil
import subprocess
import sys

import pytest
from pypdf import PdfReader

from tests.compared import GOOD, POOR, REFERENCES, write_results
from tests.reverie_world import duet_results, write_reverie
from tests.street_world import write_street_folder
from tests.tiny_world import write


@pytest.fixture(autouse=True)
def files(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_runner.folder.root))
    for name, paths in (("good", GOOD), ("poor", POOR), ("exact", REFERENCES)):
        write_results(tmp_path / f"{name}.json", paths)


@pytest.fixture
def compare(cli):
    def call(*arguments):
        done = cli("compare", *arguments, "--json")
        assert done.code == 0, done.err
        return json.loads(done.out)

    return call


def test_differences_are_a_minus_b_of_what_score_gives(cli, compare):
    found, back = compare("good.json", "poor.json"), compare("poor.json", "good.json")
    assert (found["n"], found["wins"], found["losses"], back["wins"], back["losses"]) == (12, 6, 0, 0, 6)
    a, b = (json.loads(cli("score", name, "--json").out) for name in ("good.json", "poor.json"))
    for metric in a["intervals"]:
        it, other = found[metric], back[metric]
        assert list(it) == ["a", "b", "difference", "low", "high", "p"]
        assert (it["a"], it["b"], it["difference"]) == pytest.approx(
            (a[metric], b[metric], a[metric] - b[metric]), abs=1e-6
        )
        assert (it["low"], it["high"], it["p"]) == pytest.approx((-other["high"], -other["low"], other["p"]))
    # The paths differ by 1, 1, 0 and 0, and the made-up ones by 1 and −1: t is 1, with 3 degrees of freedom.
    assert found["sr"]["p"] == pytest.approx(0.3910, abs=1e-4)
    assert found["verdict"].startswith("good is not clearly better or worse than poor: SR 75.0% against 25")


def test_failures_move_between_classes(compare):
    found = compare("good.json", "poor.json", "--per-episode", "each.csv")
    moved = {(b, a): count for b, row in found["moves"].items() for a, count in row.items() if count}
    assert moved == {
        ("success", "success"): 3,
        ("wrong first step", "success"): 3,
        ("later wrong turn", "success"): 3,
        ("passed the goal", "stopped early"): 3,
    }
    turns = found["failures"]["later wrong turn"]
    assert (turns["a"], turns["difference"], found["failures"]["out of steps"]["b"]) == (0, -0.25, 0)
    assert (found["wandering"]["a"], found["wandering"]["b"]) == (0, 0.125)  # half of every fourth walk
    with open("each.csv") as listed:  # noqa: PTH123
        row = next(it for it in csv.DictReader(listed) if it["episode"] == "4_0")
    assert [row[it] for it in ("outcome_a", "step_a", "outcome_b", "step_b")] == [
        "stopped early",
        "2",
        "passed the goal",
        "5",
    ]


def test_each_slicing_divides_all_the_episodes(compare):
    slices = compare("good.json", "poor.json", "--by", "length,Turns", "--by", "stairs,house,words")["slices"]
    for parts in slices.values():
        assert [sum(it[count] for it in parts.values()) for count in ("n", "wins")] == [12, 6]
    assert {label: it["n"] for label, it in slices["turns"].items()} == {"1 turn": 9, "2 turns": 3}
    assert slices["turns"]["2 turns"]["sr"]["low"] is None  # one path gives no interval


def test_sides_with_different_episodes_are_compared_on_those_in_common(compare, tmp_path):
    write_results(tmp_path / "some.json", {1: "adg", 3: "behi", 77: "a"})
    found = compare("good.json", "some.json")
    assert (found["n"], found["wins"], found["sr"]["b"]) == (6, 3, 0.5)
    assert found["verdict"].startswith("On a sample of R2R val_unseen (6 of 12), good")
    notes = " ".join(found["notes"])
    assert "6 episodes in common: good has 12, and some has 6" in notes and "left out 3 results" in notes


@pytest.mark.parametrize("seeds", ["good.json,exact.json", "[ge]*.json", "seed-*"])
def test_several_seeds_are_their_mean(cli, compare, seeds):
    for name in ("good", "exact") * (seeds == "seed-*"):
        cli("score", f"{name}.json", "--save-as", f"seed-{name}")
    found = compare(seeds, "poor.json")
    assert (found["sr"]["a"], found["wins"], found["moves"]["passed the goal"]["success"]) == (0.875, 9, 1.5)
    assert "mean of 2 runs, whose SR goes from 75.0 to 100.0" in " ".join(found["notes"])


def test_an_agent_is_run_once_and_compared_with_itself_under_a_setting(cli, compare):
    found = compare("envdrop-mini", "--setting", "no-instruction")
    assert (found["a"], found["b"]) == ("envdrop-mini (no-instruction)", "envdrop-mini")
    assert "not the published agent" in " ".join(found["notes"]) and found["moves"]
    again = cli("compare", "good.json", "EnvDrop-mini", "--json")
    assert "Running" not in again.err and json.loads(again.out)["spl"]["b"] == found["spl"]["b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good.json", "Name a second"),
        ("good.json gone.json", "gone.json: cannot be read"),
        ("good.json envdrop-mimi", "Did you mean 'envdrop-mini'"),
        ("good.json --setting flip", "holds one setting"),
        ("good.json poor.json --by turn", "Did you mean 'turns'"),
        ("good.json poor.json --metric tc", "Unknown metric"),
        ("good.json poor.json --out x.docx", "written as tex"),
        ("good.json train.json", "no episode in common: good has val_unseen and train has train"),
    ],
)
def test_bad_input_says_what_to_change(cli, tmp_path, arguments, message):
    write_results(tmp_path / "train.json", {5: "abcf"})
    done = cli("compare", *arguments.split())
    assert done.code == 2 and message in done.err


def test_its_files_hold_the_numbers_and_the_command_that_makes_them(cli, tmp_path):
    shutil.copy("good.json", "a_&b.json")
    for name in ("x.tex", "x.pdf"):
        assert cli("compare", "a_&b.json", "poor.json", "--by=turns", "--out", name).code == 0
    latex = (tmp_path / "x.tex").read_text()
    assert r"a\_\&b" in latex and r"SR & 75.0\% & 25.0\% & +50.0 pt" in latex and "SR, 1 turn" in latex
    assert "+50.0" in PdfReader("x.pdf").pages[0].extract_text()
    cli(*shlex.split(latex.splitlines()[0])[2:], "--out", "again.tex")
    assert (tmp_path / "again.tex").read_text() == latex
    cli("compare", "good.json", "poor.json", "--part=moves", "--out=moves.csv")
    assert "good,poor,stopped early,passed the goal,3.0" in (tmp_path / "moves.csv").read_text()


def test_a_file_and_a_stored_run_are_compared_without_torch(cli):
    cli("score", "poor.json", "--save-as", "stored")
    script = "import sys; from vlnviz.cli.main import app; app(standalone_mode=False); "
    script += "sys.exit('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "compare", "good.json", "stored", "--out=x.tex"])
    assert done.returncode == 0


def test_street_routes_have_turns_and_failures(compare, tmp_path):
    data = write_street_folder(tmp_path / "streets")
    found = compare("shortest", "straight", "--data", data, "--dataset", "touchdown", "--by", "turns,stairs")
    assert found["tc"]["a"] == 1 and list(found["slices"]["turns"]) == ["1 turn"]
    assert sum(it["b"] for it in found["failures"].values()) == pytest.approx(1 - found["tc"]["b"]) != 0


def test_shipped_runs_give_the_studies_figures_and_say_why_failures_are_missing(compare, real_data):
    file = real_data / "results" / "prevalent_repo_val_unseen.json"
    found = compare("envdrop-mini", file, "--data", real_data)
    assert (found["n"], round(found["sr"]["b"], 3)) == (2349, 0.602)
    assert found["verdict"].startswith(
        "prevalent_repo_val_unseen is better than envdrop-mini: SR 60.2% against"
    )
    assert found["moves"] is None and found["failures"]["stopped early"]["a"] is None
    assert found["wandering"]["a"] is None and found["wandering"]["b"] is not None
    assert sum(it["b"] for it in found["failures"].values()) == pytest.approx(1 - found["sr"]["b"])
    assert "shipped runs keep no paths" in found["notes"][-1]


def test_success_that_is_bought_with_long_paths_is_not_simply_called_better(compare, real_data):
    verdict = compare("envdrop-mini", "fast-mini", "--data", real_data)["verdict"]
    assert verdict.startswith("fast-mini is better than envdrop-mini") and "worse in SPL." in verdict


def test_answers_are_compared_where_both_sides_give_them(compare, tiny_data, tmp_path):
    write(tmp_path / "duet.json", duet_results())
    write(tmp_path / "sofa.json", duet_results(("7",) * 4))
    flags = ("--data", write_reverie(tiny_data), "--dataset", "reverie")
    both, one = compare("duet.json", "sofa.json", *flags), compare("duet.json", "random", *flags)
    assert (both["rgs"]["a"], both["sr"]["difference"]) == (0.75, 0)  # three of its four answers are right
    assert "rgs" not in one and one["sr"]["a"] == 0.75
