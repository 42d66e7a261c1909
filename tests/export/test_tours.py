import re

import pytest

from tests.landmark_world import write_fine_grained
from vlnviz import open_demo
from vlnviz.export.slides import MOST_SLIDES
from vlnviz.export.stops import PAGE_SLIDES
from vlnviz.export.tours import describe, work_out
from vlnviz.navigation.runner import Runner
from vlnviz.session.saved_views import SavedView, save_view

VIEW = "episode=1_0&agent=envdrop-mini&words=mask-direction"


@pytest.fixture
def runner(tiny_data):
    write_fine_grained(tiny_data, "val_unseen")
    return Runner(tiny_data, tagger="offline", device="cpu")


def stop_of(runner, link, page="walkthrough"):
    tour = work_out([SavedView("A title", link, page=page)], runner, None)
    assert not tour.left_out
    return tour.stops[0]


def text(slide):
    return " ".join(it.text for it in slide.iter("text") if it.text)


@pytest.mark.parametrize(
    ("page", "link", "shown"),
    [
        ("walkthrough", "agent=shortest&step=3", "step 3 of 4"),
        ("walkthrough", "agent=shortest&step=99", "step 4 of 4"),
        ("walkthrough", "", "Shading is attention"),
        ("walkthrough", "cause=words", "with the word masked"),
        ("walkthrough", "cause=views", "with the view blank"),
        ("walkthrough", "cause=edit", r"chosen words? masked"),
        ("panorama", "agent=shortest&step=2&vision=flip", "Before step 2 of 4.*After step 2 of 4"),
        (
            "panorama",
            "words=mask-numeric&text=Go.",
            "changed nothing.*Nothing is changed at this viewpoint",
        ),
        ("episodes", "", "Walk forward.*true path"),
        ("landmarks", "", "With direction words masked.*In turn"),
        ("landmarks", "tool=all", "Sub-instructions of.*Standing still"),
        ("results", "table=table-10", "Table 10.*mask-foreground"),
        ("results", "", "Table 6.*mask-direction"),
        ("landmarks", "tool=verify", "Pairs of FGR2R"),
    ],
)
def test_a_view_opens_on_what_its_page_showed(runner, page, link, shown):
    stop = stop_of(runner, f"{VIEW}&{link}", page)
    assert re.search(f"^A title.*{shown}", text(stop.slides[stop.first]))


@pytest.mark.parametrize("page", PAGE_SLIDES)
def test_every_page_with_slides_exists_and_describes_its_views(page, request):
    assert (request.config.rootpath / "pages" / f"{page}.py").exists()
    assert re.fullmatch(rf"{page.capitalize()}: \w.*", describe(SavedView("", VIEW, page=page)))


def test_one_run_takes_more_than_half_of_the_slide(runner):
    slide = stop_of(runner, "episode=1_0&agent=shortest").slides[0]
    assert max(float(it.get("width", 0)) for it in slide.iter("svg")) > 600


def test_a_long_text_keeps_its_type_and_shows_a_part(runner):
    slide = stop_of(runner, f"{VIEW}&text={'Walk past the table. ' * 14}{'Turn left. ' * 30}").slides[0]
    assert re.search(r"Words \d+–\d+ of 160", text(slide))
    assert min(int(it.get("font-size")) for it in slide.iter("text") if it.text in ("table", "Turn")) == 14


def test_a_long_text_without_spaces_shows_a_part_too(runner):
    slide = stop_of(runner, f"{VIEW}&text={'go,left,' * 150}").slides[0]
    first, last = map(int, re.search(r"Words (\d+)–(\d+) of 600", text(slide)).groups())
    assert 20 < last - first < 200


def test_a_long_route_gives_its_key_steps_with_the_attended_word_in_view(real_data):
    runner = Runner(real_data, tagger="offline", device="cpu")
    stop = stop_of(runner, "dataset=touchdown&episode=6292&agent=arc-mini&step=17&words=mask-direction")
    assert len(stop.slides) == MOST_SLIDES and "step 17 of" in text(stop.slides[stop.first])
    episode = next(it for it in runner.episodes("touchdown", "dev") if it.id == "6292")
    steps = runner.rollout(runner.agent("arc-mini"), episode).steps
    for slide in stop.slides:
        found = re.search(r"Original step (\d+) of \d+ .*?Words (\d+)–(\d+)", text(slide))
        step, first, last = map(int, found.groups())
        assert first <= steps[step - 1].word_attention[-1].mean(0).argmax() + 1 <= last


def test_a_view_of_real_data_is_never_shown_on_the_demo():
    demo = Runner(open_demo(), tagger="offline", device="cpu")
    views = [SavedView("Real", "episode=1_0"), SavedView("Demo", "episode=1_0&agent=shortest", True)]
    tour = work_out([*views, SavedView("Later", "", True, "../app")], demo, lambda: demo)
    assert [text(stop.slides[0])[:4] for stop in tour.stops] == ["Demo"]
    assert "“Real”" in tour.left_out[0] and "--data" in tour.left_out[0] and "Upgrade" in tour.left_out[1]


def test_the_command_writes_the_stops_that_can_be_shown(cli, tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_HOME", str(tmp_path))
    command = ("export", "tour", "--data", tiny_data, "--out", tmp_path / "tour.html")
    save_view(SavedView("Gone", "episode=9_9"))
    assert cli(*command).code == 2
    save_view(SavedView("Here", "episode=1_0&agent=shortest"))
    assert "“Gone” is left out" in cli(*command).err and "Here" in (tmp_path / "tour.html").read_text("utf-8")
