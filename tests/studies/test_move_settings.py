"""Move settings in studies and commands, and their refusal by whatever cannot force a move."""

import json
import shlex
import sys

import pytest

from tests.landmark_world import add_rxr
from tests.outside import result_file
from tests.tiny_world import write_tiny_folder
from vlnviz import Ablation, InputError, Job, Lab
from vlnviz.ablations.forced import ForcedMove
from vlnviz.datasets.sub_instructions import read_sub_instructions
from vlnviz.landmarks.diagnosis import diagnose, stories
from vlnviz.landmarks.report import landmark_report
from vlnviz.navigation.runner import Runner
from vlnviz.session.selection import Selection, parse_link
from vlnviz.studies.replaying import replay_stored

WRONG = Ablation(moves="wrong-step")


@pytest.fixture(autouse=True)
def folders(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_runner.folder.root))


@pytest.fixture
def lab(tiny_runner):
    return Lab(tiny_runner.folder, device="cpu")


def stays(observation):
    return None


def test_a_table_counts_the_episodes_in_which_the_move_was_made(lab):
    traces = lab.rollouts(stays, [Job(episode, WRONG) for episode in lab.episodes()])
    made = sum(len(trace.path) > 1 for trace in traces)
    assert 0 < made < 12

    table = lab.study(stays, ["true-first-step", "wrong-step", "no-instruction+wrong-step"], seeds=1)
    edited = table.to_pandas().set_index("setting")["edited"].drop("vanilla").to_dict()
    assert edited == {"true-first-step": 12, "wrong-step": made, "no-instruction+wrong-step": 12}
    assert f"a move was forced in {made} of 12 episodes" in " ".join(table.notes)


def test_a_run_and_a_comparison_walk_anew_though_no_word_is_edited(cli, tmp_path):
    assert cli("run", "--agent", "shortest", "--setting", "wrong-step", "--out", "wrong.json").code == 0
    spl = json.loads(cli("score", "wrong.json", "--json").out)["spl"]
    compared = json.loads(cli("compare", "shortest", "--setting", "wrong-step", "--json").out)["spl"]
    assert spl < 1 and compared["a"] < compared["b"] == 1


def test_a_link_holds_the_setting():
    ablation = Ablation.named("mask-object+wrong-step", seed=2)
    assert parse_link(Selection().under(ablation).query).ablation == ablation
    with pytest.raises(InputError, match="move setting"):
        parse_link("moves=flip")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ablate --out a.json", "wrong-step forces a move, which no file can hold"),
        ("features --encoder resnet152-imagenet --out f.tsv", "A feature file cannot hold wrong-step"),
        ("views house3 e --out views", "wrong-step forces a move, and edits no view"),
    ],
)
def test_what_writes_an_agents_input_refuses(cli, tmp_path, arguments, message):
    done = cli(*arguments.split(), "--setting", "wrong-step")
    assert done.code == 2 and message in done.err
    assert not (tmp_path / arguments.split()[-1]).exists()


def test_a_study_skips_them_for_a_command(cli, tmp_path):
    copy = "import shutil, sys; shutil.copy(*sys.argv[2:])"
    command = shlex.join([sys.executable, "-c", copy, "{in}", str(result_file(tmp_path / "r.json")), "{out}"])
    done = cli("study", "--setting", "wrong-step", "--command", command, "--save-as", "mine")
    assert "Skipped wrong-step for mine: wrong-step forces a move" in " ".join((done.out + done.err).split())


def test_a_result_file_is_replayed_as_it_was_walked_and_cannot_be_forced(lab, tmp_path):
    episode = lab.episodes()[0]
    lab.score(result_file(tmp_path / "r.json"), save_as="mine")
    for ablation in (WRONG, Ablation(forced=(ForcedMove(1, "d"),))):
        with pytest.raises(InputError, match="none of its moves can be forced"):
            replay_stored(lab.runner, "mine", episode, ablation)

    lab.score(result_file(tmp_path / "wrong.json"), setting="wrong-step", save_as="mine")
    trace = replay_stored(lab.runner, "mine", episode, WRONG)
    assert tuple(step.viewpoint for step in trace.steps) == episode.path and trace.ablation == WRONG


def test_landmarks_force_the_whole_walk_and_no_sub_instruction(tmp_path):
    runner = Runner(add_rxr(write_tiny_folder(tmp_path / "rxr")), device="cpu")
    agent, episodes = runner.agent("shortest"), runner.episodes("rxr", "val_unseen")
    division = read_sub_instructions(runner.folder, episodes).divisions[episodes[0].id]
    for ablation in (WRONG, Ablation(forced=(ForcedMove(1, "d"),))):
        original, forced = runs = diagnose(runner, agent, episodes[0], division, ablation)
        assert forced.whole.path != original.whole.path and forced.legs == original.legs
        assert "In turn, with no move forced," in stories(runner.folder, "shortest", division, runs)[1]
    with pytest.raises(InputError, match="wrong-step forces a move of the whole walk"):
        landmark_report(runner, agent, [division], WRONG)
