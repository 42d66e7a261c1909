"""What a person does in the explorer, for browser tests."""

from playwright.sync_api import expect

from benchmarks.browser import wait_for_rest

_IN_THE_MENU = ("Panorama", "Landmarks", "Present", "Data")
PAGES = ("Episodes", "Walkthrough", "Diagnosis", "Results", "Compare", *_IN_THE_MENU)


def figure(page, key):
    return page.locator(f".st-key-{key} .figure")


def settle(page):
    """Waits until the server has nothing more to say, and fails on an exception."""
    wait_for_rest(page, timeout=90_000)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def open_page(page, name):
    settle(page)
    if name in _IN_THE_MENU:
        page.get_by_test_id("stTopNavSection").click()
    link = "stTopNavDropdownLink" if name in _IN_THE_MENU else "stTopNavLink"
    page.get_by_test_id(link).filter(has_text=name).click()


def choose(page, label, option):
    """Types into a select box."""
    page.get_by_role("combobox", name=label, exact=True).fill(option)
    page.keyboard.press("Enter")


def expect_link(page, **parameters):
    """None is a parameter that the address must not have."""
    page.wait_for_function(
        "(all) => Object.entries(all).every(([name, it]) => new URL(location).searchParams.get(name) === it)",
        arg=parameters,
    )
