"""Costly agents, word lists, ticked tables and Copy as Python, as people use them."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import serving
from benchmarks.chat_server import chat_server
from tests.ui.people import choose, expect_link, figure, open_page, settle

pytestmark = pytest.mark.browser


def test_pages_spend_nothing_until_a_price_is_accepted(page, tiny_data, tmp_path):
    with chat_server() as chat:
        arguments = ["--data", str(tiny_data), "--agent", "llm:mock", "--endpoint", chat.endpoint]
        with serving(arguments, tmp_path, {"VLNVIZ_HOME": str(tmp_path / "home")}) as server:
            pay = page.get_by_role("button", name="Make up to")
            page.goto(server.address)
            expect(pay).to_be_visible()
            for name in ("Episodes", "Panorama", "Diagnosis", "Results", "Compare", "Present", "Walkthrough"):
                open_page(page, name)
            settle(page)
            assert chat.requests == []

            pay.dblclick()
            expect(figure(page, "map0")).to_be_visible()
            settle(page)
            assert 0 < (made := len(chat.requests)) <= 6  # two runs of three decisions
            page.reload()
            expect(figure(page, "map0")).to_be_visible()
            page.get_by_text("Words", exact=True).click()
            expect(pay).to_be_visible()
            assert len(chat.requests) == made
            price = int(pay.inner_text().split()[3].replace(",", ""))
            pay.click()
            expect(figure(page, "cause0")).to_be_visible()
            assert made < len(chat.requests) <= made + price

            open_page(page, "Episodes")
            page.get_by_role("button", name="Find outcomes").click()
            pay.click()
            expect(page.get_by_text("Outcomes compare")).to_be_visible()

            open_page(page, "Results")
            page.get_by_role("button", name="Run a study").click()
            page.get_by_role("button", name="Start").click()
            pay.click()
            expect(page.get_by_text("is finished")).to_be_visible()


def test_a_word_list_goes_from_the_sidebar_to_a_ticked_table_and_to_python(page, tiny_server):
    page.goto(f"{tiny_server.address}/?episode=1_0")
    page.locator(".st-key-more summary").click()
    page.get_by_role("textbox", name="Your own words").fill("Left,  RIGHT")
    page.keyboard.press("Enter")
    expect_link(page, words="mask-words:=left,right")
    page.reload()
    page.locator(".st-key-more summary").click()
    expect(page.get_by_role("textbox", name="Your own words")).to_have_value("left, right")
    expect(figure(page, "legend")).to_contain_text("listed")
    page.get_by_role("button", name="Copy as Python").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("words='mask-words:=left,right'")
    page.keyboard.press("Escape")

    open_page(page, "Results")
    choose(page, "Table", "Your own")
    for label, option in (("Agents", "envdrop-mini"), ("Settings", "mask-left, right")):
        settle(page)
        page.get_by_role("combobox", name=label).fill(option)
        page.get_by_role("option", name=option, exact=True).click()
        page.keyboard.press("Escape")
    expect_link(page, agents="envdrop-mini", settings="mask-words:=left,right")
    page.get_by_role("button", name="Run what is missing").dblclick()
    expect(figure(page, "heat_table")).to_contain_text("mask-left, right")
    expect(page.get_by_role("button", name="Run what is missing")).to_be_disabled()
