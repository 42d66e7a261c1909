"""Free play on Walkthrough, and the other pages while it is on."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks.chat_server import chat_server
from tests.ui.people import expect_link, figure, settle
from vlnviz.session.saved_views import saved_views
from vlnviz.ui import episodes, free_play, panorama

APP = Path(__file__).parents[2] / "app.py"
PLAY = {"episode": "3_0", "play": "house1", "start": "e", "told": "Find the sofa.", "agent": "random"}


@pytest.fixture
def pictures(pictures_of, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_DATA", str(tiny_data))
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path / "home"))
    return pictures_of(episodes, free_play, panorama)


def opened(**link):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(link)
    assert not app.run().exception
    return app


def headline(app):
    return next(it.value for it in app.main.markdown if it.value.startswith("**")).replace("\\", "")


def test_the_controls_make_an_episode_and_one_click_leaves_it(pictures):
    app = opened(episode="1_0", agent="random")
    before = app.session_state["selection"]
    assert "start_map" not in pictures and "goal" in headline(app)
    app.button(key="free_play").click().run()
    assert "start:i" in pictures["start_map"] and "goal" not in headline(app)
    app.selectbox(key="selection.play").select("house2").run()
    app.button(key="play_left").click().run()
    for text in ("Find the sofa.", " "):
        next(it for it in app.text_area if it.label == "Your instruction").set_value(text).run()
    assert "the instruction is empty" in app.toast[0].value
    chosen = app.session_state["selection"]
    assert (chosen.play, chosen.start, chosen.heading, chosen.told) == ("house2", "e", 330, "Find the sofa.")
    app.button(key="play_leave").click().run()
    assert app.session_state["selection"] == before and not app.exception


def test_an_agent_that_needs_a_goal_says_so_and_leaves_the_map_to_click_one(pictures):
    app = opened(**PLAY | {"agent": "shortest"})
    assert "needs the goals" in app.error[0].value and "start:a" in pictures["start_map"]


def test_the_other_pages_work_and_keep_free_play(pictures):
    app = opened(**PLAY, forced="1:b@e", goal="a")
    playing = app.session_state["selection"]
    for page in ("panorama", "episodes", "landmarks", "results", "compare"):
        app.switch_page(f"pages/{page}.py").run()
        assert not (app.exception or app.error), page
        assert any("Forced" in it.value for it in app.main.markdown) == (page == "panorama")
    assert "chairs" in pictures["instruction"] and app.session_state["selection"] == playing


def test_a_view_is_saved_with_its_free_play_and_forced_moves(pictures):
    app = opened(**PLAY, forced="1:b@e")
    playing = app.session_state["selection"]
    app.switch_page("pages/present.py").run()
    app.text_input(key="view_name").set_value("Mine")
    next(it for it in app.button if it.label == "Save").click().run()
    assert [it.link for it in saved_views()] == [playing.query] and playing.forced


def test_a_costly_agent_is_asked_nothing_until_the_user_pays(pictures, tiny_data, monkeypatch):
    monkeypatch.setenv("VLNVIZ_LAUNCH", json.dumps({"data": str(tiny_data), "agents": ["llm:mock"]}))
    with chat_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.endpoint)
        app = opened(**PLAY | {"agent": "llm:mock"})
        assert not server.requests and "start:a" in pictures["start_map"]
        next(it for it in app.button if it.label.startswith("Make up to")).click().run()
        paid = len(server.requests)
        app.button(key="play_right").click().run()
        assert len(server.requests) == paid > 0
        assert any(it.label.startswith("Make up to") for it in app.button)


def test_clicks_on_the_map_are_in_the_link_and_back_undoes_each(page, tiny_server):
    def click(mark):
        settle(page)
        figure(page, "start_map").locator(f'[data-click="{mark}"]').last.click()

    page.goto(f"{tiny_server.address}/?episode=1_0&agent=random")
    page.locator(".st-key-free_play button:visible").click()
    click("start:e")
    expect_link(page, play="house3", start="e", heading="90")
    click("heading:180")
    expect_link(page, heading="180")
    settle(page)
    box = page.get_by_label("Your instruction")
    box.fill("Find the <b>sofa</b>.")
    page.locator(".st-key-play_run button").click()
    expect(figure(page, "words0")).to_contain_text("sofa")
    page.locator(".st-key-play_role").get_by_text("Goal").click()
    click("goal:g")
    expect_link(page, goal="g", told="Find the <b>sofa</b>.")
    expect(page.get_by_text("the goal.").first).to_be_visible()

    settle(page)
    page.go_back()
    expect_link(page, goal=None, heading="180")
    settle(page)
    page.go_back()
    expect(box).to_have_value("Walk forward past the table, turn left and stop by the second door.")
    for undone in ({"heading": "90"}, {"start": "a"}, {"play": None}):
        settle(page)
        page.go_back()
        expect_link(page, **undone)
    expect(box).to_have_count(0)
