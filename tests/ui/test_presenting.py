"""Saving views, presenting them and verifying pairs, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.ui.people import open_page, settle
from vlnviz.demo.tour import TOUR
from vlnviz.session.saved_views import SavedView, save_view, saved_views

pytestmark = pytest.mark.browser
QUICK = "episode=1_0&agent=shortest"


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"(^| ){name}$"))


def of_the_views(page, icon):
    return page.locator(f"[class*='st-key-{icon}-'] button:visible")


def slow_double_click(page, target):
    """The page has redrawn before the second click, which falls on whatever lies there now."""
    target.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)


def present(page, name):
    settle(page)
    page.locator(f".st-key-present_{name} button").dblclick()
    expect(page.locator(".player")).to_have_count(1)
    return page.locator(".player section:visible")


def names():
    return "".join(view.name[-1] for view in saved_views())


def test_slides_open_when_asked_and_at_no_other_time(page, tiny_server):
    save_view(SavedView("Third step", f"{QUICK}&step=3"))
    save_view(SavedView("Gone", "episode=9_9"))
    save_view(SavedView("Flipped", f"{QUICK}&vision=flip", page="panorama"))
    page.goto(f"{tiny_server.address}/?{QUICK}")
    open_page(page, "Present")
    expect(present(page, "view")).to_contain_text("step 1 of 4")
    page.keyboard.press("Escape")
    slide = present(page, "tour")
    for key, shown in (("", "step 3 of"), ("ArrowLeft", "step 2 of"), ("n", "After"), ("1", "step 3 of")):
        page.keyboard.press(key or "Shift")
        expect(slide).to_contain_text(shown)
    page.keyboard.press("d")
    expect(slide.locator("text", has_text="shortest").first).to_have_css("fill", "rgb(86, 180, 233)")
    page.keyboard.press("Escape")
    expect(page.get_by_text(re.compile("“Gone” is left out.*no episode"))).to_be_visible()
    present(page, "tour")
    for move in (page.go_back, page.go_forward, page.reload):
        move()
        settle(page)
        expect(page.locator(".player")).to_have_count(0)


def test_no_probability_is_clipped_on_the_first_shipped_slide(page, demo_server):
    page.goto(f"{demo_server.address}/present?{TOUR[0].link}")
    slide = present(page, "view")
    margins = slide.locator("svg svg text", has_text="100%").evaluate_all(
        """texts => texts.map(text => {
            const frame = text.ownerSVGElement, box = text.getBoundingClientRect();
            const { a: scale, e: left } = frame.getScreenCTM();
            return Math.min(box.left - left, left + scale * frame.width.baseVal.value - box.right);
        })"""
    )
    assert margins and min(margins) >= 0


def test_the_file_is_the_listed_tour_and_a_slip_loses_no_view(page, tiny_server):
    def downloaded():
        settle(page)
        page.locator(".st-key-html_tour button:visible").click()
        with page.expect_download() as download:
            button(page, "Download").click()
        page.keyboard.press("Escape")
        settle(page)
        return "".join(dict.fromkeys(re.findall(r"View (\w)<", download.value.path().read_text("utf-8"))))

    for name in "abcd":
        save_view(SavedView(f"View {name}", QUICK))
    page.goto(f"{tiny_server.address}/present?{QUICK}")
    expect(page.get_by_text("View d")).to_be_visible()
    assert downloaded() == "abcd"
    slow_double_click(page, of_the_views(page, "delete").first)
    slow_double_click(page, of_the_views(page, "arrow_downward").first)
    assert names() == downloaded() == "cbd"
    page.reload()
    button(page, "Restore “View a”").click()
    expect(page.get_by_text(re.compile(r"^(1\. )?View a"))).to_be_visible()
    assert names() == "acbd"


def test_a_view_is_saved_on_its_page_and_opens_there(page, tiny_server):
    save_view(taken := SavedView("Mine", QUICK))
    page.goto(f"{tiny_server.address}/panorama?{QUICK}&vision=flip")
    expect(page.get_by_text("Before").first).to_be_visible()
    settle(page)
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("step=2"))
    page.locator(".st-key-save_menu button:visible").hover()
    page.mouse.down()  # which sends the step
    settle(page)
    page.mouse.up()
    (name := page.get_by_role("textbox", name="Name")).fill("Mine")
    name.press("Enter")
    expect(page.get_by_text("Another view is already named")).to_be_visible()
    expect(name).to_have_value("Mine")
    assert saved_views() == [taken]
    button(page, "Replace it").dblclick()
    expect(page.get_by_text("is in your tour")).to_be_visible()
    page.keyboard.press("Escape")

    page.goto(f"{tiny_server.address}/present?episode=3_0&agent=shortest")
    expect(button(page, "Restore “Mine”")).to_be_visible()
    page.get_by_text("Open", exact=True).click()
    expect(page).to_have_url(re.compile("panorama.*episode=1_0.*vision=flip&step=2"))


def test_a_double_click_approves_one_episode_and_a_wording_is_kept(page, tiny_server):
    def verified():
        page.get_by_role("button", name="Export").last.click()
        with page.expect_download() as download:
            button(page, "The whole split, with your edits").click()
        page.keyboard.press("Escape")
        assert download.value.suggested_filename == "r2r_val_unseen_with_my_edits.json"
        records = json.loads(download.value.path().read_text("utf-8"))
        return [record["instruction_id"] for record in records if record["verified"]]

    page.goto(f"{tiny_server.address}/landmarks?{QUICK}&tool=verify")
    page.get_by_role("button", name="Reword").click()
    (wording := page.get_by_role("textbox", name="Sub-instruction 1")).fill("Half a thought")
    page.get_by_text("Does each sub-instruction end").click()
    settle(page)
    slow_double_click(page, button(page, "All correct, next"))
    assert verified() == ["1_0"]
    button(page, "Undo approving 1_0").click()
    expect(page).to_have_url(re.compile("episode=1_0"))
    expect(page.get_by_text("Your pairs")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Reword").click()
    expect(wording).to_have_value("Half a thought")
