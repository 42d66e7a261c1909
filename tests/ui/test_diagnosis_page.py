"""The Diagnosis page, under Streamlit's test runner and in a browser, and its report in a browser."""

import json
import re
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.changing_agents import write_walker
from tests.diagnosed_world import write_diagnosed_folder, write_flawed, write_walks
from tests.ui.people import expect_link, figure, settle
from tests.ui.test_pages import button, checked, open_page, words
from vlnviz import Lab
from vlnviz.api.lines import python_lines
from vlnviz.export.stops import PAGE_SLIDES
from vlnviz.export.views import open_link
from vlnviz.figures.svg import markup
from vlnviz.ui import diagnosis, episode_list, study_runner


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(write_diagnosed_folder(tmp_path_factory.mktemp("diagnosed")), tagger="offline", device="cpu")


@pytest.fixture
def import_both(cli, lab, tmp_path):
    def store():
        files = write_flawed(tmp_path / "mine.json"), write_walks(tmp_path / "other.json", abcf="abadg")
        for file in files:
            assert cli("score", file, "--save-as", file.stem, "--data", lab.folder.root).code == 0

    return store


@pytest.fixture
def pictures(pictures_of, lab, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(lab.folder.root))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    yield pictures_of(diagnosis, episode_list)
    study_runner._studies().clear()


def test_it_opens_with_what_to_fix_and_each_question_lists_a_numbers_episodes(pictures, import_both):
    import_both()
    app = open_page("diagnosis", agent="mine", against="other")
    assert words(app.main.markdown).startswith("**The first thing to fix in mine is that it stops too early")
    assert "Stopped early:** 24 episodes" in words(app.markdown) and "other" in pictures["diagnosis_plot"]
    assert "Run what is missing" not in [it.label for it in app.button]
    for question in ("quality", "gains", "uses", "skills", "method", "mistakes"):
        checked(app.button_group(key="selection.question").set_value(question).run())
        assert not app.error
    numbers = re.findall('data-click="(.*?)"', pictures["diagnosis_mistakes"])
    app = open_page("diagnosis", agent="mine", question="mistakes", number=numbers[1])
    assert "Later wrong turn:** 12 episodes" in words(app.markdown)
    assert pictures["diagnosis_episodes"].count("data-click=") == 12


def test_a_link_names_no_file_and_skill_tests_show_their_splits_diagnosis(pictures, import_both, tmp_path):
    import_both()
    app = open_page("diagnosis", agent="mine", against=str(tmp_path / "other.json"))
    assert "is not at hand" in words(app.info) and "other solves" not in words(app.markdown)
    assert "first thing to fix in mine" in words(app.markdown)
    app = open_page("diagnosis", agent="shortest", dataset="skills", episode="")
    assert "shortest has no current unchanged run on R2R val_unseen" in words(app.info)


def _when_it_ends(app):
    while study_runner.is_busy():
        time.sleep(0.1)
    return checked(app.run())


def test_a_costly_agent_is_run_in_the_background_once_its_price_is_accepted(
    pictures, lab, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    write_walker(1, tail="act.costly = True")
    Path("my_agent.py").rename("dear_agent.py")
    monkeypatch.setenv(
        "VLNVIZ_LAUNCH", json.dumps({"data": str(lab.folder.root), "agents": ["dear_agent:act"]})
    )
    app = open_page("diagnosis")
    assert "no current unchanged run" in words(app.info)
    app = _when_it_ends(button(app, "Run what is missing").click().run())
    assert "is costly" in words(app.info) and "first thing" not in words(app.markdown)
    paying = next(it for it in app.button if it.label.startswith("Make up to"))
    app = _when_it_ends(paying.click().run())
    assert "is finished" in words(app.info) and "**The first thing to fix" in words(app.markdown)


def test_a_view_gives_slides_and_lines_of_python(pictures, import_both, lab):
    import_both()
    view = open_link(lab.runner, "agent=mine&against=other&number=mistakes/later_wrong_turn")
    stop = PAGE_SLIDES["diagnosis"].draw(view, "Title")
    assert "first thing to fix" in markup(stop.slides[0])
    assert stop.first == 3 and "First mistakes" in markup(stop.slides[stop.first])
    assert "A typical episode" in markup(stop.slides[stop.first + 1])
    assert python_lines(view, "diagnosis").endswith(
        "lab.diagnose('mine', 'r2r', 'val_unseen', against='other')"
    )


@pytest.fixture
def server(browser, _server_of, lab, monkeypatch):
    served = _server_of(lab.folder.root)
    monkeypatch.setenv("VLNVIZ_HOME", str(served.home))
    yield served
    assert "Traceback" not in served.log.read_text()


@pytest.mark.browser
def test_a_number_leads_to_its_mistake_and_back_and_the_report_plays(page, server, import_both, tmp_path):
    import_both()
    page.goto(f"{server.address}/diagnosis?agent=mine&against=other")
    figure(page, "diagnosis_findings").get_by_text("wrong turn").click()
    expect_link(page, number="mistakes/later_wrong_turn")
    settle(page)
    figure(page, "diagnosis_episodes").get_by_text("typical").click()
    expect_link(page, step="2", agent="mine")
    expect(figure(page, "words0")).to_contain_text("Walk forward")
    settle(page)
    page.go_back()
    expect(figure(page, "diagnosis_findings").locator(".chosen")).to_contain_text("wrong turn")
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(file := tmp_path / "report.html")

    page.set_viewport_size({"width": 360, "height": 700})
    page.clock.install()
    page.goto(file.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    frame = page.locator("#finding-2 .frame:visible")
    expect(frame).to_contain_text("step 2 of 5")
    page.locator("#finding-2").get_by_role("button", name="Play").click()
    page.clock.run_for(2500)
    expect(frame).to_contain_text(re.compile("step [34] of 5"))

    with page.context.browser.new_context(java_script_enabled=False) as plain:
        (page := plain.new_page()).goto(file.as_uri())
        page.locator("#finding-2 label").last.click()
        expect(page.locator("#finding-2 .frame:visible")).to_contain_text("step 5 of 5")
        expect(page.get_by_role("button")).to_have_count(0)
