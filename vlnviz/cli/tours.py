"""`vlnviz export tour` and `vlnviz export findings`"""

from functools import cache
from typing import TYPE_CHECKING

from vlnviz.cli import options
from vlnviz.storage.errors import InputError

if TYPE_CHECKING:
    from vlnviz.navigation.lab import Lab


def tour_file(lab: "Lab", which: str, own_agents: tuple[str, ...], tagger: str) -> bytes:
    from vlnviz.demo.folder import open_demo
    from vlnviz.demo.tour import TOUR
    from vlnviz.export.tours import work_out
    from vlnviz.navigation.lab import Lab
    from vlnviz.session.saved_views import saved_views

    views = TOUR if which == "findings" else saved_views()
    if not views:
        raise InputError("No view is saved yet. Save some in the explorer, at the top of its sidebar.")
    demo = cache(lambda: Lab(open_demo(), tagger=tagger, device=lab.device.type))
    tour = work_out(views, lab, demo, own_agents)
    if not tour.stops:
        raise InputError(tour.left_out[0])
    for message in tour.left_out:
        options.note(message)
    return tour.page()
