"""An explorer with --command: a press runs it on the episode on screen. Nothing else does."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks.browser import serving
from tests.landmark_world import write_fine_grained
from tests.ui.people import figure, settle
from vlnviz.ui import walkthrough
from vlnviz.ui.landmarks import diagnosis

APP = Path(__file__).parents[2] / "app.py"
PAGES = ("episodes", "diagnosis", "results", "compare", "panorama", "landmarks", "present", "data")

PROGRAM = """
import json, sys

MOVES = 3
annotations, out = sys.argv[1:]
results = []
for record in json.load(open(annotations)):
    for k, text in enumerate(record["instructions"]):
        assert "crash" not in text, "cannot go on"
        path, tokens = record["path"][: 2 if "[MASK]" in text else MOVES + 1], text.split()
        steps = [{"viewpoint": at, "word_attention": [1] + [0] * (len(tokens) - 1)} for at in path]
        result = {"instr_id": f"{record['path_id']}_{k}", "trajectory": path}
        results.append(result | {"tokens": tokens, "steps": steps})
json.dump(results, open(out, "w"))
print(text, file=open("given.txt", "a"))
"""
COMMAND = f"{shlex.quote(Path(sys.executable).as_posix())} program.py {{in}} {{out}}"


@pytest.fixture
def given(tiny_data, tmp_path, monkeypatch):
    """Sets an explorer up, and gives the last instruction of each run of its program so far."""
    write_fine_grained(tiny_data, "val_unseen")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VLNVIZ_LAUNCH", json.dumps({"data": str(tiny_data), "program": {"command": COMMAND}}))
    Path("program.py").write_text(PROGRAM)
    Path("given.txt").touch()
    return lambda: Path("given.txt").read_text().splitlines()


def opened(page="walkthrough", **link):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update({"episode": "3_0"} | link)
    assert not app.run().exception
    if page != "walkthrough":
        assert not app.switch_page(f"pages/{page}.py").run().exception
    return app


def press(app, key="run_program"):
    assert not app.button(key=key).click().run().exception
    return app


def headline(app):
    return next((it.value for it in app.markdown if it.value.startswith("**With")), "").replace("\\", "")


def test_a_press_runs_the_clicked_masks_and_the_retyped_text(given, pictures_of):
    drawn = pictures_of(walkthrough)
    app = opened(masked="3")
    assert "has not run this episode" in app.info[0].value and given() == []
    assert "sofa" in drawn["words0"] and "not run yet" in drawn["title0"]
    press(app)
    assert [text[:22] for text in given()] == ["Walk past the sofa and", "Walk past the [MASK] a"]
    assert "ends at the goal" in headline(app) and "100% of the attention" in drawn["heatmap0"]
    assert "step 1 of 2" in drawn["title1"] and not app.info

    press(opened(text="Go to the lamp."))
    assert given()[-1] == "Go to the lamp." and len(given()) == 4
    assert not opened(masked="3").info and len(given()) == 4
    assert not list(Path("home").rglob("*.parquet"))


def test_no_link_and_no_page_starts_it(given):
    link = {
        "agent": "my-program",
        "masked": "3",
        "run_program": "1",
        "program_pressed": "1",
        "cause": "words",
    }
    for page in ("walkthrough", *PAGES):
        opened(page, **link, a="my-program", b="shortest", command="touch named")
    assert given() == [] and not Path("named").exists()


def test_walks_of_an_earlier_version_of_the_program_are_dropped(given):
    press(opened(masked="3"))
    Path("program.py").write_text(PROGRAM.replace("MOVES = 3", "MOVES = 0"))
    app = opened()
    assert "ends at the goal" in headline(app)
    assert "ends at the goal" not in headline(press(app, "run_program_again"))
    assert "has not run this episode with" in opened(masked="3").info[0].value


def test_a_study_of_the_same_command_lends_its_name_and_runs_until_the_program_changes(given, cli, tiny_data):
    study = ("--setting", "mask-direction", "--data", tiny_data, "--command", COMMAND, "--save-as", "my-own")
    assert cli("study", *study).code == 0
    studied, app = given(), opened(words="mask-direction")
    assert app.session_state["selection"].agent == "my-own" and headline(app) and given() == studied
    press(opened(masked="3"))
    assert not opened(words="mask-direction").info
    Path("program.py").write_text(PROGRAM.replace("MOVES = 3", "MOVES = 2"))
    press(opened(), "run_program_again")
    assert "has not run this episode with" in opened(words="mask-direction").info[0].value


def test_a_failure_shows_the_log_and_can_be_tried_again(given):
    app = press(opened(text="Now crash."))
    assert "exit status 1" in app.error[0].value and "cannot go on" in app.code[0].value
    assert app.button(key="run_program")


@pytest.mark.parametrize(
    ("link", "why"),
    [
        ({"vision": "flip"}, "features"),
        ({"moves": "wrong-step"}, "forced"),
        ({"play": "house3", "start": "a", "told": "Go."}, "episode of your own"),
    ],
)
def test_what_no_file_can_hold_is_refused_without_a_button(given, link, why):
    press(opened())
    app = opened(**link)
    assert why in app.error[0].value and "run_program" not in [it.key for it in app.button]


def test_landmarks_shows_its_attention_on_each_sub_instruction(given, pictures_of):
    drawn = pictures_of(diagnosis)
    app = press(opened("landmarks"))
    assert ">100<" in drawn["attention0"] and "turn_map" not in drawn and not app.error


@pytest.mark.browser
def test_a_click_on_a_word_and_a_double_click_on_the_button_run_it_once(given, page, tiny_data, tmp_path):
    with serving(["--data", str(tiny_data), "--command", COMMAND], tmp_path) as server:
        page.goto(f"{server.address}/?episode=3_0")
        settle(page)
        figure(page, "words0").get_by_text("sofa", exact=True).first.click()
        expect(figure(page, "title1")).to_contain_text("not run yet")
        page.get_by_role("button", name="Run it").dblclick()
        expect(page.get_by_text("ends at the goal")).to_be_visible()
        settle(page)
        assert len(given()) == 2 and "[MASK]" in given()[1]
        page.reload()
        expect(page.get_by_text("ends at the goal")).to_be_visible()
        assert len(given()) == 2 and "Traceback" not in server.log.read_text()
