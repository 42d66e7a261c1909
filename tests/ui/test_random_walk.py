"""One seeded walk over whatever controls each page has. VLNVIZ_WALK=seed,moves takes another.

It fails on an exception in the page, the browser or the server's log; on a download that differs from the
one that a new tab makes of the page's address and the choices on screen; and on a choice that was undone,
by Back or by a button, and that the next action brings back.
"""

import os
import random
import re
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import TimeoutError as Covered
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.ui.people import PAGES, open_page, settle

pytestmark = pytest.mark.browser
SEED, MOVES = map(int, os.environ.get("VLNVIZ_WALK", "0,6").split(","))
MENU, MAIN, SIDEBAR = (
    f"[data-testid={name}]" for name in ("stPopoverBody", "stMain", "stSidebarUserContent")
)
MENU_BUTTON = f"{MAIN} [data-testid=stPopoverButton]:enabled:visible"
DOWNLOAD = "[data-testid=stDownloadButton] button:enabled:visible"
CONTROLS = (
    "button:enabled:not([aria-label^='Help'], [aria-label=Open])",
    "input:enabled:is([role=combobox], [type=text], [type=number], [type=range]), textarea:enabled",
    "label:has(input:enabled:is([type=checkbox], [type=radio])), summary",
    "[data-click]",
)
LEAVES_THE_PAGE = re.compile(
    "^Start|^Run what|Fetch|Upload|Browse"
)  # a process, the network or a file dialog
UNDOES = re.compile("undo|Restore|Compared with", re.IGNORECASE)
TRIES_IN_A_MENU = 3
TYPED = ("1", "0", "", "left", "couch", "<b>*x*</b>")
KEYS = ("ArrowRight", "ArrowLeft", "PageDown", "Escape")


class Walker:
    def __init__(self, page):
        self.page, self.draw, self.log = page, random.Random(SEED), []
        self.downloads = self.undoings = 0
        self.is_answered = True
        page.on("websocket", self._overhear)

    def _overhear(self, socket):
        socket.on("framesent", lambda _: setattr(self, "is_answered", False))
        socket.on("framereceived", lambda _: setattr(self, "is_answered", True))

    def wait(self):
        for _ in range(100):
            self.page.wait_for_timeout(50)
            if self.is_answered:
                break
        settle(self.page)

    def move(self):
        page, roll = self.page, self.draw.random()
        if page.locator(".player").count() or roll < 0.1:
            self.log.append(key := self.draw.choice(KEYS))
            page.keyboard.press(key)
        elif roll < 0.13:
            self.back()
        elif roll < 0.16:
            self.log.append("Back and Forward")
            page.evaluate("navigation.canGoBack && navigation.back().finished.then(() => history.forward())")
        elif roll < 0.2:
            self.log.append("reload")
            page.reload()
            page.get_by_test_id("stTopNavLink").first.wait_for()
        else:
            is_in_menu = page.locator(MENU).count() and roll < 0.85
            self.use_any(MENU if is_in_menu else MAIN if roll < 0.8 else SIDEBAR)
        self.wait()

    def use_any(self, area):
        kinds = [
            found
            for kind in CONTROLS
            if (found := self.page.locator(area).locator(kind).filter(visible=True)).count()
        ]
        if kinds:
            kind = self.draw.choice(kinds)
            with suppress(Covered):
                self.use(kind.nth(self.draw.randrange(kind.count() or 1)))

    def use(self, control):
        name, kind, downloads = control.evaluate(
            """(it) => [it.ariaLabel || it.dataset.click || it.textContent, it.role || it.type,
                        !!it.closest("[data-testid=stDownloadButton]")]""",
            timeout=2000,
        )
        if LEAVES_THE_PAGE.search(name) or downloads:
            return
        self.log.append(f"{kind} {name}")
        if kind in ("text", "number", "textarea"):
            control.fill(self.draw.choice(TYPED[:2] if kind == "number" else TYPED), timeout=2000)
            control.press("Tab", timeout=2000)
        elif kind == "combobox":
            control.click(timeout=2000)
            options = self.page.get_by_role("option")
            options.first.wait_for(timeout=2000)
            options.nth(self.draw.randrange(options.count() or 1)).click(timeout=2000)
        else:
            control.click(click_count=self.draw.choice((1, 1, 2)), timeout=2000)
            if UNDOES.search(name):
                self.check_that_it_stays()

    def choices(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def back(self):
        self.log.append("Back")
        self.page.evaluate("navigation.canGoBack && history.back()")
        self.check_that_it_stays()

    def check_that_it_stays(self):
        """Opening a menu chooses nothing, but like any action it sends the value of every control."""
        self.close_menus()
        undone = self.choices()
        self.page.get_by_role("button", name="Copy as Python").click()
        self.page.locator(MENU).locator("[data-testid=stCode], [data-testid=stAlert]").first.wait_for()
        self.close_menus()
        assert self.choices() == undone, "a choice that was undone came back"
        self.undoings += 1

    def check_closed_menus(self):
        """Chooses something in each of the page's menus of options, closes it, and goes back."""
        for at in range(option_menus(self.page).count()):
            before = self.choices()
            option_menus(self.page).nth(at).click()
            self.wait()
            for _ in range(TRIES_IN_A_MENU):
                if self.choices() == before:
                    self.use_any(MENU)
                    self.wait()
            self.close_menus()
            if self.choices() != before:
                self.back()

    def close_menus(self):
        for _ in range(2):
            self.page.keyboard.press("Escape")
        self.wait()

    def check_downloads(self):
        """Those on the page, and in each menu that has the icon of one."""
        self.close_menus()
        for at in range(self.page.locator(DOWNLOAD).count()):
            self.compare(lambda page: None, at)
        for at in range(download_menus(self.page).count()):
            download_menus(self.page).nth(at).click()
            self.wait()
            radios = self.page.locator(MENU).get_by_role("radio", disabled=False)
            if radios.count():
                radios.nth(self.draw.randrange(radios.count())).click()
                self.wait()
            if self.page.locator(MENU).locator(DOWNLOAD).count():
                self.compare(lambda page, at=at: self.copy_menu(page, at), -1)
            self.close_menus()

    def copy_menu(self, fresh, at):
        download_menus(fresh).nth(at).click()
        menu, copy = self.page.locator(MENU), fresh.locator(MENU)
        for number, box in enumerate(menu.get_by_role("combobox").all()):
            if (theirs := copy.get_by_role("combobox").nth(number)).input_value() != box.input_value():
                theirs.click()
                fresh.get_by_role("option", name=box.input_value(), exact=True).click()
        for radio in menu.get_by_role("radio", checked=True, disabled=False).all():
            copy.get_by_role("radio", name=radio.inner_text(), exact=True).click()

    def compare(self, prepare, at):
        made = download(self.page, at)
        fresh = Walker(self.page.context.new_page())
        fresh.page.goto(self.page.url)
        fresh.page.get_by_test_id("stTopNavLink").first.wait_for()
        fresh.wait()
        prepare(fresh.page)
        fresh.wait()
        assert made == download(fresh.page, at), f"a download differs from {self.page.url}"
        fresh.page.close()
        self.downloads += 1


def download_menus(page):
    return page.locator(MENU_BUTTON).filter(has_text="download")


def option_menus(page):
    return page.locator(MENU_BUTTON).filter(has_text="tune")


def download(page, at):
    with page.expect_download() as started:
        page.locator(DOWNLOAD).nth(at).click()
    name, file = started.value.suggested_filename, started.value.path()
    if name.endswith(".pdf"):  # whose bytes differ from one making to the next
        return name, PdfReader(file).metadata, [sheet.extract_text() for sheet in PdfReader(file).pages]
    return name, file.read_bytes()


def test_a_random_walk_meets_no_exception_no_stale_download_and_no_undone_choice(page, tiny_server):
    walker = Walker(page)
    page.goto(tiny_server.address)
    expect(page.locator(".figure").first).to_be_visible()
    try:
        for name in PAGES:
            walker.log.append(f"page {name}")
            open_page(page, name)
            walker.wait()
            walker.check_closed_menus()
            for _ in range(MOVES):
                walker.move()
            walker.check_downloads()
    finally:
        print(*walker.log, page.url, sep="\n")
    assert walker.downloads >= 3 and walker.undoings >= 2
