"""A tour of the findings of Diagnosing VLN, a forced move and free play, each picked from the demo."""

from functools import cache

from vlnviz.demo.folder import open_demo
from vlnviz.export.tours import Tour, work_out
from vlnviz.navigation.runner import Runner
from vlnviz.session.saved_views import SavedView, saved_views
from vlnviz.storage.errors import InputError, unknown_name

_STOPS = {
    "Indoor agents lean on object words": "episode=15_1&words=mask-object",
    "They lean on direction words too": "episode=1_1&words=mask-direction",
    "Masking as many random words costs less": "episode=1_1&words=control-direction&seed=1",
    "They often succeed without seeing the objects that are named": "episode=5_1&vision=mask-mentioned",
    "A flipped panorama sends them the wrong way": "episode=11_1&vision=flip",
    "Forced through the wrong door, this one finds its way back": (
        "episode=3_0&forced=1:bb8ed16fb7d4e2f4c541a0471b8bda3c@a95559"
    ),
    "Free play: start in the bedroom, and send it to the kitchen": (
        "play=demo-house-1&start=e91a7946cbe76b0c52ab00fd45005a1c&goal=d2dbdbc70eb85fa3690ebfd0b818bf6f"
        "&told=Go+into+the+kitchen+and+wait+by+the+fridge."
    ),
}
TOUR = [SavedView(name, f"agent=demo-mini&{link}", demo=True) for name, link in _STOPS.items()]


def tour_of(name: str, runner: Runner, own_agents: tuple[str, ...] = ()) -> Tour:
    """`TOUR` for "findings", and the user's saved views for "tour"."""
    if name not in (known := ("tour", "findings")):
        raise unknown_name("tour", name, known)
    if not (views := TOUR if name == "findings" else saved_views()):
        raise InputError("No view is saved yet. Save some in the explorer, at the top of its sidebar.")
    demo = cache(lambda: Runner(open_demo(), tagger=runner.tagger.name, device=runner.device.type))
    if not (tour := work_out(views, runner, demo, own_agents)).stops:
        raise InputError(tour.left_out[0])
    return tour
