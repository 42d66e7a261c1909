"""A real agent's positions, from its failure on Compare to its walk."""

import re

import pytest
from playwright.sync_api import expect

from tests.ui.people import expect_link, figure, settle

pytestmark = pytest.mark.browser


def test_a_failure_opens_at_its_step_plays_to_the_end_and_survives_a_reload(page, real_server, cli):
    results = real_server.data / "results_ce"
    if not results.is_dir():
        pytest.skip("needs R2R-CE and real results of it")
    for name, run in (("walker", "positions"), ("cma", "cma")):
        assert (
            cli("score", results / run, "--sample", "--save-as", name, "--data", real_server.data).code == 0
        )
    page.goto(f"{real_server.address}/compare?dataset=r2r-ce&a=cma&b=walker")
    row = figure(page, "compare_episodes").locator("[data-click='1015']")
    expect(row).to_contain_text("stopped early, step 3")
    row.click()
    expect_link(page, dataset="r2r-ce", episode="1015", agent="cma", versus="walker", step="3")
    expect(figure(page, "panorama1")).to_contain_text(re.compile(r"Nearest viewpoint, \d\.\d m away"))
    expect(figure(page, "title0")).to_contain_text("no positions")

    page.goto(f"{real_server.address}/?dataset=r2r-ce&agent=walker&episode=1&step=7")
    arrow = figure(page, "map").locator(".agent").first
    before = arrow.get_attribute("transform")
    settle(page)
    page.get_by_role("button", name="Play", exact=True).click()
    expect_link(page, step="9")
    expect(arrow).not_to_have_attribute("transform", before)
    page.reload()
    expect(figure(page, "title0")).to_contain_text("step 9 of 9")
