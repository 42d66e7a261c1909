"""Walkthrough, Panorama and Episodes as people use them: fast, twice, with Back and with reloads."""

import pytest
from playwright.sync_api import expect

from tests.ui.people import choose, expect_link, figure, open_page, settle

pytestmark = pytest.mark.browser


def visit(page, server, address):
    page.goto(f"{server.address}/{address}")
    page.locator(".figure").first.wait_for()
    settle(page)


def entries(page):
    return page.evaluate("history.length")


@pytest.mark.parametrize(("name", "key"), [("walkthrough", "panorama0"), ("panorama", "before")])
def test_steps_need_no_server_and_leave_nothing_for_back(page, tiny_server, name, key):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, tiny_server, f"{name}?episode=1_0&agent=shortest")
    before, pictures = (len(sent), entries(page)), {figure(page, key).inner_html()}
    for press in ["ArrowRight", "PageDown", "ArrowLeft", "ArrowRight", "ArrowRight"]:
        page.keyboard.press(press)
        expect(page.locator(".awaited")).to_have_count(0)
        pictures.add(figure(page, key).inner_html())
    page.get_by_role("button", name="Previous step").dblclick()
    expect_link(page, step="2")
    assert len(pictures) == 4 and (len(sent), entries(page)) == before
    page.reload()
    expect(page.locator(".st-key-stepper output")).to_have_text("step 2 of 4")


def test_no_click_or_key_is_lost_and_the_server_learns_the_step(page, tiny_server):
    visit(page, tiny_server, "?episode=1_0&agent=shortest")
    figure(page, "words1").evaluate("""async (words) => {
      for (const [at, pause] of [[0, 0], [1, 0], [2, 30], [3, 100], [1, 0]]) {
        words.querySelector(`[data-click="word:${at}"]`).click();
        if (pause) await new Promise((done) => setTimeout(done, pause));
      }
    }""")
    expect(page.get_by_text("With 3 chosen words masked")).to_be_visible()
    expect_link(page, masked="0,2,3")

    page.get_by_text("mask object", exact=True).click()
    page.keyboard.press("ArrowRight")
    expect_link(page, words="mask-object", step="2")
    choose(page, "Visual ablation", "no-vision")
    expect_link(page, vision="no-vision")
    page.keyboard.press("ArrowRight")
    expect(figure(page, "title0")).to_contain_text("step 3 of 4")

    page.locator(".st-key-export button:visible").click()
    page.get_by_role("radio", name="SVG").click()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    assert "step=3" in download.value.path().read_text()
    page.get_by_role("radio", name="GIF").click()
    page.wait_for_function("!document.querySelector('[data-test-script-state=notRunning]')")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    assert download.value.path().read_bytes().startswith(b"GIF")


def test_play_adds_no_entries_and_ends_with_its_page(page, tiny_server):
    page.clock.install()
    visit(page, tiny_server, "?episode=1_0&agent=shortest")
    before = entries(page)
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(1300)
    expect(figure(page, "title0")).not_to_contain_text("step 1 of")
    assert entries(page) == before
    open_page(page, "Episodes")
    figure(page, "episode_list").get_by_text("2_0").click()
    expect_link(page, episode="2_0")
    page.get_by_role("button", name="Walk through it").click()
    expect(figure(page, "title0")).to_contain_text("step 1 of")
    page.clock.run_for(5000)
    expect(figure(page, "title0")).to_contain_text("step 1 of")


def test_the_list_keeps_its_filters_and_a_click_means_its_row(page, tiny_server):
    visit(page, tiny_server, "episodes?episode=1_1&agent=shortest&masked=0")
    listing = figure(page, "episode_list")
    for order in ("episode", "-episode"):
        listing.locator("th").first.click()
        expect_link(page, sort=order, episode="1_1", masked="0")
        expect(listing.locator("th").first).to_contain_text("↓" if order[0] == "-" else "↑")
    listing.locator("tr").nth(3).click()
    expect_link(page, episode="4_0")
    page.get_by_role("textbox", name="Search").fill("couch")
    page.keyboard.press("Enter")
    expect(listing.locator("tr")).to_have_count(4)
    listing.locator("tr").nth(3).press("Enter")
    expect_link(page, episode="2_0")

    settle(page)
    page.get_by_role("button", name="Walk through it").click()
    figure(page, "title0").wait_for()
    for come_back in (page.go_back, page.reload):
        settle(page)
        come_back()
        expect(listing.locator("tr[data-follow]")).to_contain_text("2_0")
        expect(page.get_by_role("textbox", name="Search")).to_have_value("couch")
    choose(page, "Episode", "3_1")
    expect_link(page, episode="3_1", search="couch")


def test_the_list_leaves_room_for_the_instruction_in_a_small_window(page, tiny_server):
    page.set_viewport_size({"width": 1024, "height": 700})
    visit(page, tiny_server, "episodes?episode=1_1&agent=shortest")
    assert figure(page, "episode_list").locator("td").last.bounding_box()["width"] > 300


def test_a_draft_and_its_masks_are_kept(page, tiny_server):
    visit(page, tiny_server, "?episode=1_0&agent=shortest&masked=1")
    masked = figure(page, "words1").locator("[data-click='word:1']").inner_text()
    box, menu = page.get_by_role("textbox", name="Instruction"), page.get_by_role("button", name="Retype")
    menu.click()
    expect(box).not_to_have_value("")  # which it is for a moment, as the menu opens
    box.fill(draft := f"Now please {box.input_value()}")
    page.keyboard.press("ArrowRight")
    figure(page, "legend").click(position={"x": 5, "y": 5})
    open_page(page, "Panorama")
    figure(page, "before").wait_for()
    open_page(page, "Walkthrough")
    menu.click()
    expect(box).to_have_value(draft)
    box.fill(draft := f"{draft} Thanks.")
    box.press("Control+Enter")
    expect_link(page, text=draft, masked="3", step=None)
    expect(figure(page, "words1").locator("[data-click='word:3']")).to_have_text(masked)


def test_back_undoes_a_change_of_dataset_and_long_routes_follow_the_attention(page, real_server):
    visit(page, real_server, "?episode=1676_0&agent=shortest&step=2")
    choose(page, "Dataset", "Touchdown")
    expect_link(page, dataset="touchdown", agent="arc-mini")
    settle(page)
    page.go_back()
    expect(page.get_by_role("combobox", name="Dataset")).to_have_value("R2R")
    expect(figure(page, "title0")).to_contain_text("step 2 of")

    visit(page, real_server, "?dataset=touchdown&episode=8094&agent=arc-mini&words=mask-numeric")
    expect(figure(page, "word_notes1")).to_contain_text("4 of 158 words")
    unseen = page.locator(".st-key-stage .root").evaluate("""(stage) => {
      const unseen = [];
      for (let step = 1; step <= 45; step++) {
        for (const mark of stage.querySelectorAll("[data-follow], .present")) {
          const [box, frame] = [mark, mark.closest(".figure")].map((it) => it.getBoundingClientRect());
          if (box.top < frame.top - 1 || box.bottom > frame.bottom + 1) unseen.push(step);
        }
        if (stage.querySelectorAll("[data-follow], .present").length < 4) unseen.push(-step);
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
      }
      return unseen;
    }""")
    assert unseen == []
    for top in (0, 20):
        figure(page, "words0").evaluate("(words, top) => words.scrollTo(0, top)", top)
        expect(figure(page, "words1")).to_have_js_property("scrollTop", top)


def test_a_long_instruction_fits_a_laptop_and_each_run_shows_its_attended_word(page, real_server):
    if not (real_server.data / "RxR" / "val_train_seen_enc.jsonl").exists():
        pytest.skip("needs RxR's real records in data/RxR")
    visit(
        page,
        real_server,
        "?dataset=rxr&split=val_train_seen&episode=36710&agent=rcm-mini&words=mask-object&step=5",
    )
    expect(figure(page, "word_notes1")).to_contain_text("cuts off the 57 grey words")
    assert page.get_by_role("combobox", name="Split").evaluate("(it) => it.scrollWidth <= it.clientWidth")
    for key in ("map", "probabilities", "heatmap0"):
        expect(figure(page, key)).to_be_in_viewport(ratio=0.99)
    for width in (1366, 1100):  # the text wraps anew
        page.set_viewport_size({"width": width, "height": 768})
        for key in ("words0", "words1"):
            expect(figure(page, key).locator("[data-follow]")).to_be_in_viewport(ratio=0.9)
    figure(page, "heatmap0").locator("rect[data-click='step:1']").first.click(force=True)
    expect(figure(page, "title0")).to_contain_text("step 2 of")
