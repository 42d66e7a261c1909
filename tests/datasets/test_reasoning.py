"""Reasoning in result files reaches the steps of the imported run."""

import pytest

from tests.tiny_world import write
from vlnviz.datasets.reasoning import Exchange, exchanges_in
from vlnviz.export.views import open_link
from vlnviz.studies.scoring import score_files
from vlnviz.studies.store import Store

PATH = [["a"], ["b"], ["c"]]


@pytest.fixture
def steps_of(tiny_runner, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))

    def imported(file):
        (run,) = Store.of(tiny_runner).add(score_files(tiny_runner.folder, [file], partial=True), "mine").runs
        assert not {"prompts", "replies"} & set(run.metrics)
        trace = open_link(tiny_runner, "episode=1_0&agent=mine").runs()[0]
        return [(step.prompt, step.reasoning) for step in trace.steps]

    return imported


def test_navgpts_thoughts_follow_its_moves_past_one_that_failed(steps_of, tmp_path):
    thoughts = [f'Thought: b or c?\nAction: action_maker\nAction Input: "{to}"' for to in "bzc"]
    record = {"instr_id": "1_0", "trajectory": PATH, "action_plan": "Walk.", "llm_output": "Finished!"}
    record |= {"llm_thought": thoughts, "llm_observation": ["\n\tat b", "z is not valid", "at c"]}
    assert steps_of(write(tmp_path / "detail.json", [record, {"instr_id": "1_1", "trajectory": PATH}])) == [
        ("Walk.", thoughts[0]),
        ("at b\n\nz is not valid", f"{thoughts[1]}\n\n{thoughts[2]}"),
        ("at c", "Finished!"),
    ]


def test_what_mapgpt_printed_is_read_beside_its_results(steps_of, tiny_runner, tmp_path):
    write(tmp_path / "preds/case_InstrID_1_0.json", {"instr_id": "1_0", "trajectory": PATH})
    rule, log = "-" * 20, ["Model version: gpt-4o"]
    for episode in tiny_runner.episodes("r2r", "val_unseen")[:2]:
        for step in range(3):
            prompt = f"Instruction: {episode.instruction}\nHistory: none\nAction options (step {step}): []"
            log += [
                f"{rule} Environment Prompts {rule}",
                prompt,
                f"{rule} Output {rule}",
                f"{episode.id} {step}",
            ]
        log += ["eval 1 predictions", "Current case  -  sr: 0.00"]
    (tmp_path / "preds/run.log").write_text("\r\n".join(log))
    prompts, replies = zip(*steps_of(tmp_path / "preds"), strict=True)
    assert replies == ("1_0 0", "1_0 1", "1_0 2") and prompts[2].endswith("(step 2): []")


def test_a_file_without_reasoning_has_none(steps_of, tmp_path):
    record = {"instr_id": "1_0", "trajectory": PATH, "reasoning": None}
    assert steps_of(write(tmp_path / "plain.json", [record])) == [("", "")] * 3


def test_a_list_of_replies_follows_turns_and_jumps():
    found = exchanges_in({"reasoning": ["turn", "jump", {"Action": "A"}]}, [["a"], ["a"], ["b", "c"]])
    assert found == [Exchange("", "turn\n\njump"), Exchange(), Exchange("", '{\n "Action": "A"\n}')]
