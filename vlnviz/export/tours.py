"""Saved views as the stops of a tour."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vlnviz.export.player import Stop, player_page
from vlnviz.export.stops import PAGE_SLIDES, PageSlides
from vlnviz.export.views import open_link
from vlnviz.navigation import progress
from vlnviz.navigation.runner import Runner
from vlnviz.session.saved_views import SavedView
from vlnviz.session.selection import parse_link
from vlnviz.storage.errors import InputError


class Tour(NamedTuple):
    stops: list[Stop]
    links: str  # of those stops
    left_out: list[str]  # a message for each view that cannot be shown

    def page(self) -> bytes:
        return player_page(self.stops, self.links)


def _slides_of(saved: SavedView) -> PageSlides:
    if saved.page not in PAGE_SLIDES:
        raise InputError(f"This vlnviz has no slides for the page “{saved.page[:40]}”. Upgrade it.")
    return PAGE_SLIDES[saved.page]


def describe(saved: SavedView) -> str:
    """Such as "Panorama: 17_0, demo-mini, the panorama flipped"."""
    return f"{saved.page.capitalize()}: {_slides_of(saved).about(parse_link(saved.link))}"


def check_data(saved: SavedView, runner: Runner) -> None:
    """The demo has R2R's names for splits and episodes, and must not be shown in its place."""
    if runner.folder.stand_in and not saved.demo:
        raise InputError("It was saved on real data. Start vlnviz with `--data` and that folder.")


def work_out(
    views: Sequence[SavedView], runner: Runner, demo: Callable[[], Runner], own_agents: tuple[str, ...] = ()
) -> Tour:
    """Draws every slide, so that nothing runs, and nothing can fail, on stage."""
    stops, links, left_out = [], [], []
    for done, saved in enumerate(views):
        try:
            with progress.part(done, len(views)):
                check_data(saved, runner)
                view = open_link(demo() if saved.demo else runner, saved.link, own_agents)
                stops.append(_slides_of(saved).draw(view.on_page(saved.page), saved.name))
            links.append(saved.link)
        except InputError as error:
            which = f"The view “{saved.name}”" if saved.name else "The view"
            left_out.append(f"{which} is left out. {error}")
    return Tour(stops, " ".join(links), left_out)
