"""`vlnviz export tour` and `vlnviz export findings`"""

from typing import TYPE_CHECKING

from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.navigation.lab import Lab


def tour_file(lab: "Lab", which: str, own_agents: tuple[str, ...], tagger: str) -> bytes:
    from vlnviz.demo.folder import open_demo
    from vlnviz.demo.tour import TOUR
    from vlnviz.export.player import player_page
    from vlnviz.export.tours import tour_stop
    from vlnviz.navigation.lab import Lab
    from vlnviz.session.saved_views import saved_views

    tour = TOUR if which == "findings" else saved_views()
    if not tour:
        raise InputError("No view is saved yet. Save some on the explorer's Present page.")
    demo = Lab(open_demo(), tagger=tagger, device=lab.device.type)
    stops = [tour_stop(saved, demo if saved.demo else lab, own_agents) for saved in tour]
    return player_page(stops, " ".join(saved.link for saved in tour))
