"""Every kind of agent gets the parts that it can, and no part's fault ends a diagnosis."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.changing_agents import COMMAND, model, workplace, write_results, write_walker  # noqa: F401
from tests.tiny_world import write
from vlnviz import InputError, Lab
from vlnviz.diagnosis.questions import quality
from vlnviz.diagnosis.request import DiagnosisRequest, NothingStored, stored_diagnosis
from vlnviz.diagnosis.sharing import shareable
from vlnviz.studies.agents import resolve_agent
from vlnviz.studies.store import Store

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def diagnosed(cli):
    def run(*arguments):
        done = cli("diagnose", *arguments, "--json", "--seeds", 1, "--workers", 1)
        assert done.code == 0, done.err
        return json.loads(done.out, parse_constant=pytest.fail) | {"printed": done.out, "said": done.err}

    return run


def test_the_command_comes_first_in_the_help(cli):
    assert cli("--help").out.split("Commands:")[1].split()[0] == "diagnose"


def test_a_result_file_gets_what_paths_show_without_torch(diagnosed):
    file = write_results("results.json", moves=1)
    found = diagnosed(file.absolute())
    assert (found["agent"], found["n"], found["skills"], list(found["gains"])) == (
        "results",
        12,
        {},
        ["stop"],
    )
    assert found["mistakes"]["stopped_early"]["value"] == 1
    assert {"first_step", "recovery", "skills", "words", "flip"} <= set(found["left_out"])
    assert "--command" in found["why_left_out"]["skills"]
    assert (found["findings"], "too small for any finding" in found["no_finding"]) == ([], True)

    program = "import sys, atexit; from vlnviz.cli.main import main\n"
    program += "atexit.register(lambda: print('torch' in sys.modules)); main()"
    done = subprocess.run([sys.executable, "-c", program, "diagnose", file], capture_output=True, text=True)
    assert done.stdout.split()[-1] == "False" and "Left out: " in done.stdout


def test_an_imported_agent_gets_the_ablations_that_are_stored(cli, diagnosed):
    for moves, setting in ((3, "vanilla"), (0, "mask-direction")):
        file = write_results(f"{setting}.json", moves)
        assert cli("score", file, "--setting", setting, "--save-as", "mine").code == 0
    found = diagnosed("mine")
    assert {key: it["value"] for key, it in found["uses"].items()} == {"mask-direction": -1}
    assert "mask-object" in found["left_out"]


def test_a_command_gets_the_word_settings_and_its_words_stay_out(diagnosed):
    Path("weights.txt").write_text("3")
    found = diagnosed("mine", "--command", f"{COMMAND} --key=s3cret")
    assert found["success"]["value"] == 1 and found["skills"]
    assert "no-instruction" in found["uses"]
    assert {"first_step", "flip", "words"} <= set(found["left_out"])
    assert not re.search(rf"s3cret|eval\.py|{re.escape(str(Path.cwd()))}", found["printed"])


def test_a_function_runs_once_and_is_then_read_from_the_store(diagnosed, tiny_runner):
    write_walker(moves=2)
    store, request = Store.of(tiny_runner), DiagnosisRequest(agent="my_agent:act", seeds=1)
    with pytest.raises(NothingStored, match="no current unchanged run"):
        stored_diagnosis(store, request)
    Lab(tiny_runner.folder, device="cpu").study("my_agent:act", "vanilla")
    partial = stored_diagnosis(store, request).diagnosis
    assert partial.can_be_completed and "first_step" in partial.summary()["left_out"]

    first, again = diagnosed("my_agent:act"), diagnosed("my_agent:act")
    assert "never reads a view" in first["why_left_out"]["flip"]
    assert first["printed"] == again["printed"] and "Runs: 0 computed" in again["said"]
    stored = stored_diagnosis(store, request).diagnosis
    assert not stored.can_be_completed
    assert all(stored.summary()[key] == first[key] for key in ("gains", "skills", "uses", "left_out"))
    name = resolve_agent(tiny_runner.folder, "my_agent:act").name
    assert "true-first-step" in {run.about.condition.setting for run in store.find(agent=name)}

    write_walker(moves=1, head="# edited")
    with pytest.raises(NothingStored):
        stored_diagnosis(store, request)


def test_a_language_model_has_one_price_before_any_call(cli, model, diagnosed, monkeypatch):  # noqa: F811
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    refused = cli("diagnose", "llm:small", "--limit", 2)
    (price,) = re.findall(r"up to ([\d,]+) more calls", refused.err)
    assert refused.code == 2 and "No call was made" in refused.err and not model.requests
    found = diagnosed("llm:small", "--limit", 2, "--max-calls", price.replace(",", ""))
    assert found["skills"] and "first_step" in found["gains"] and "costly" in found["why_left_out"]["words"]
    assert model.endpoint not in found["printed"]
    made = len(model.requests)
    assert diagnosed("llm:small", "--limit", 2)["printed"] == found["printed"] and len(model.requests) == made


def test_a_part_that_raises_is_left_out_and_its_error_goes_to_the_terminal_alone(
    tiny_runner, monkeypatch, capsys
):
    def touchy(observation):
        if "[MASK]" in observation.instruction:
            raise RuntimeError("my key is s3cret")

    monkeypatch.setattr(quality, "with_shapes", lambda *_: 1 / 0)
    found = Lab(tiny_runner.folder, device="cpu").diagnose(touchy, seeds=1)
    assert {"no-instruction", "mask-object", "by_turns"} <= found.left_out.keys()
    assert "run it again" in found.left_out["no-instruction"]
    assert set(found.to_dict()["gains"]) == {"first_step", "stop"}
    assert "s3cret" in capsys.readouterr().err and "s3cret" not in json.dumps(found.to_dict())


def test_two_agents_are_taken_on_the_episodes_that_both_have(diagnosed):
    write_walker(moves=2)
    some = json.loads(write_results("some.json", moves=3).read_text())[:6]
    found = diagnosed("my_agent:act", "--against", write(Path("some.json"), some))
    assert (found["n"], found["against"], found["success"]["other"]) == (6, "some", 1)
    assert "other" not in found["gains"]["first_step"] and found["gains"]["stop"]["other"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name an agent"),
        (["nobody"], "Unknown agent"),
        (["absent.json"], "absent.json"),
        (["arc-mini"], "--dataset of the street world"),
        (["random,shortest"], "one agent"),
        (["random", "--dataset", "skills"], "Every diagnosis has the skill tests"),
        (["random", "--seeds", "0"], "from 1 to"),
        (["random", "--cluster", "room"], "Unknown cluster"),
        (["--command", COMMAND], "one name"),
    ],
)
def test_bad_input_gets_a_short_message(cli, arguments, message):
    done = cli("diagnose", *arguments)
    assert done.code == 2 and message in done.err


def test_an_agent_whose_unchanged_run_fails_is_refused(tiny_runner):
    with pytest.raises(InputError, match="ZeroDivisionError"):
        Lab(tiny_runner.folder, device="cpu").diagnose(lambda _: 1 / 0)


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("hf:/home/me/models/small is run here.", "hf:small is run here."),
        (r"C:\Users\me\best.safetensors: not found", "best.safetensors: not found"),
        ("It ran at http://me:key@localhost:8000/v1.", "It ran at its server."),
        (
            "seed-1/best.safetensors, left and/or right, 3 / 4",
            "seed-1/best.safetensors, left and/or right, 3 / 4",
        ),
        ("{root}/captions/house3.json: not found", "captions/house3.json: not found"),
    ],
)
def test_paths_and_addresses_are_taken_out(tiny_runner, text, shared):
    assert shareable(text.replace("{root}", str(tiny_runner.folder.root)), tiny_runner.folder) == shared
