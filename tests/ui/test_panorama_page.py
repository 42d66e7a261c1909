"""In Chromium, the Panorama page shows what the agent gets."""

import re

import pytest
from playwright.sync_api import expect

from tests.ui.people import figure

pytestmark = pytest.mark.browser


def struck(page):
    return figure(page, "objects").locator('span[style*="line-through"]')


def test_the_count_and_the_chips_agree_on_a_photo(page, demo_server):
    page.goto(f"{demo_server.address}/panorama?episode=17_0&step=3&vision=mask-foreground")
    expect(figure(page, "after")).to_contain_text("4 of 22 objects masked, 3 more out of sight")
    expect(struck(page)).to_have_count(7)
    expect(struck(page).filter(has_text="sofa")).to_have_count(0)
    expect(figure(page, "after").get_by_text("sofa")).to_be_visible()


def test_a_click_masks_a_drawn_object_and_a_flip_and_no_vision_are_explained(page, tiny_server):
    address = f"{tiny_server.address}/panorama?episode=3_0&agent=shortest&step=2"
    page.goto(address)
    after = figure(page, "after")
    expect(after).to_contain_text(re.compile("Nothing is changed.*sofa.*not a photo"))
    figure(page, "before").locator('[data-click="object:7"]').click()
    expect(after).to_contain_text("1 of 2 objects masked")
    expect(after).not_to_contain_text("sofa")
    expect(struck(page)).to_have_text(["sofa"])

    page.goto(f"{address}&vision=flip")
    expect(after).to_contain_text("about a line fixed in the house")
    expect(after.locator(".mirror")).to_be_visible()

    page.goto(f"{address}&vision=no-vision")
    expect(after).to_contain_text("All 36 views are blank")
    expect(after).not_to_contain_text("objects masked")
    expect(struck(page)).to_have_count(2)
