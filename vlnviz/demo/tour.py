"""A tour of the findings of Diagnosing VLN, each on an episode of the demo that was picked to show it."""

from vlnviz.session.saved_views import SavedView

_STOPS = {
    "Indoor agents lean on object words": "episode=15_1&words=mask-object",
    "They lean on direction words too": "episode=1_1&words=mask-direction",
    "Masking as many random words costs less": "episode=1_1&words=control-direction&seed=1",
    "They often succeed without seeing the objects that are named": "episode=5_1&vision=mask-mentioned",
    "A flipped panorama sends them the wrong way": "episode=11_1&vision=flip",
}
TOUR = [SavedView(name, f"agent=demo-mini&{link}", demo=True) for name, link in _STOPS.items()]
