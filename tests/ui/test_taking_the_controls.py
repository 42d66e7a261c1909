"""Forcing moves on Walkthrough, and finding an episode to try it on."""

import re

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from benchmarks.browser import laptop_page
from tests.ui.people import expect_link, figure, settle
from tests.ui.test_pages import button, checked, open_page, pictures, words  # noqa: F401
from vlnviz.ablations.forced import ForcedMove
from vlnviz.export.files import SIZES
from vlnviz.session.forced_moves import lapsed_moves, with_move, without_move
from vlnviz.session.jumps import find_jumps
from vlnviz.session.opening import complete
from vlnviz.session.selection import Selection


def showing(runner, **choices):
    return complete(runner, Selection(**{"episode": "3_0", "agent": "shortest"} | choices))[0]


def test_moves_are_chained_and_an_earlier_one_replaces_the_later(tiny_runner):
    view = showing(tiny_runner)  # along b, e, h, i
    view = showing(tiny_runner, forced=with_move(view, 1, ForcedMove(2, "d", "e")))
    view = showing(tiny_runner, forced=with_move(view, 1, ForcedMove(3, "a", "d")))
    original, forced = view.runs()
    assert (original.path, forced.path[:4]) == (tuple("behi"), tuple("beda"))
    assert [step.forced for step in forced.steps[:4]] == [False, True, True, False]
    assert with_move(view, 1, ForcedMove(2, "f", "e")) == ("2:f@e",)
    assert without_move(view, 3) == ("2:d@e",)


def test_a_click_on_the_original_takes_the_other_run_there(tiny_runner):
    alone = showing(tiny_runner, forced=("1:a@b",))
    assert with_move(alone, 0, ForcedMove(3, "g", "h")) == ("3:g@h",)
    other = showing(tiny_runner, versus="envdrop-mini", forced=("1:a@b",))
    led = showing(tiny_runner, versus="envdrop-mini", forced=with_move(other, 0, ForcedMove(3, "g", "h")))
    assert led.runs()[1].path[:4] == tuple("behg") and lapsed_moves(led) is None


def test_moves_after_a_change_of_route_are_dropped_and_the_page_says_so():
    app = open_page("walkthrough", agent="shortest", forced="1:a@b,2:f@e,3:i@f")
    assert app.session_state["selection"].forced == ("1:a@b",)
    assert "Dropped the forced moves at steps 2" in words(app.warning) and "route" in words(app.warning)
    assert checked(app.run()).warning
    assert not checked(app.button(key="undo").click().run()).warning
    assert app.session_state["selection"].forced == ()


@pytest.mark.parametrize(
    ("forced", "message"),
    [
        ("2:99", r"step 2: move 99 cannot be forced\. The legal moves at e are 0 \(h\), .* 4 \(stop\)"),
        ("2:i", "step 2: “i” cannot be forced. The legal moves at e are h, f, b, d, stop"),
        ("9:a", "step 9: “a” cannot be forced. The run ends at step 4"),
        ("left", "“left” is no forced move"),
    ],
)
def test_an_illegal_move_in_a_link_is_named_and_the_page_goes_on(forced, message, pictures):  # noqa: F811
    app = open_page("walkthrough", agent="shortest", forced=forced)
    assert re.search(message, words(app.warning)) and not app.error
    assert app.session_state["selection"].forced == () and "force:1:" in pictures["probabilities"]


def test_a_retyped_instruction_drops_the_goal_in_one_click():
    app = open_page("walkthrough")
    assert "goal" in words(app.markdown)
    app.text_area[0].set_value("Turn around and stop.")
    chosen = checked(button(app, "Run with no goal").click().run()).session_state["selection"]
    assert (chosen.text, chosen.goal) == ("Turn around and stop.", "none") and "goal" not in words(
        app.markdown
    )
    assert checked(button(app, "Restore the original").click().run()).session_state["selection"].goal == ""


def test_the_sidebar_lists_the_episodes_that_have_some_words_and_names_what_is_folded():
    app = open_page("walkthrough", search="window", seed="2", episode="2_0")
    assert all(it.startswith("2_") for it in app.selectbox(key="selection.episode").options)
    assert [it.label for it in app.sidebar.expander] == ["More: seed 2"]
    checked(app.button(key="clear_search").click().run())
    assert "3_0" in app.selectbox(key="selection.episode").options


def test_episodes_are_filtered_for_a_jump(tiny_runner, pictures):  # noqa: F811
    view = showing(tiny_runner, agent="fast-mini")
    runs = {key: view.showing(view.chosen.changed(episode=key)).runs()[0] for key in view.episodes}
    jumps = find_jumps(view)
    assert jumps and all(runs[key].steps[step - 1].jump for key, step in jumps.items())
    open_page("episodes", agent="fast-mini", jumps="1")
    assert set(re.findall('click="episode:([^"]+)', pictures["episode_list"])) == set(jumps)
    open_page("episodes", agent="envdrop-mini", jumps="1")  # which cannot jump
    assert pictures["episode_list"].count("episode:") == len(view.episodes)


@pytest.mark.browser
def test_each_kind_of_move_is_clicked_and_back_undoes_one(page, tiny_server):
    def move(panel, target):
        return figure(page, panel).locator(f'[data-click^="force:1:{target}@"]').first

    page.goto(f"{tiny_server.address}/?episode=3_0&agent=shortest")
    move("panorama1", "a").dblclick()
    expect_link(page, forced="1:a@b", step="2")
    move("map", "d").click()
    expect_link(page, forced="1:a@b,2:d@a", step="3")
    move("probabilities", "stop").click()
    expect_link(page, forced="1:a@b,2:d@a,3:stop@d", step="3")
    expect(figure(page, "title1")).to_contain_text("forced")
    settle(page)
    page.go_back()
    expect_link(page, forced="1:a@b,2:d@a")
    settle(page)
    page.keyboard.press("ArrowLeft")
    figure(page, "title1").get_by_text("unforce").click()
    expect_link(page, forced="1:a@b")


@pytest.mark.browser
def test_a_wrong_turn_is_mended_shared_and_exported(page, browser, real_server, tmp_path):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(f"{real_server.address}/?dataset=r2r&episode=2390_0&step=3")
    figure(page, "probabilities1").locator('[data-click^="force:1:062a2a53"]').click()
    headline = page.get_by_text(re.compile("Forced to .* at step 3.* goes back"))
    expect(headline).to_be_visible()
    settle(page)
    for panel in ("panorama1", "words1", "map1", "probabilities1", "heatmap0"):
        box = figure(page, panel).bounding_box()
        assert box["y"] + box["height"] <= 900, panel

    other = laptop_page(browser)
    other.goto(page.url)
    expect(other.get_by_text(headline.inner_text())).to_be_visible()
    other.locator(".st-key-export button").first.click()
    other.get_by_text("one-column", exact=True).click()
    settle(other)
    with other.expect_download() as download:
        other.get_by_test_id("stDownloadButton").get_by_role("button").click()
    download.value.save_as(file := tmp_path / "forced.pdf")
    other.context.close()
    (sheet,) = PdfReader(file).pages
    assert float(sheet.mediabox.width) == pytest.approx(72 * SIZES["one-column"].inches, abs=1)
    assert "forced" in sheet.extract_text()
