"""A tour of the findings of Diagnosing VLN, each on an episode of the demo that was picked to show it."""

from vlnviz.evaluation.saved_views import SavedView

_STOPS = {
    "Indoor agents lean on object words": "words=mask-object",
    "They lean on direction words too": "words=mask-direction",
    "The same number of random words matters less": "words=control-direction",
    "Masking the objects that an instruction names can mislead an agent": "vision=mask-mentioned",
    "A flipped panorama sends it the wrong way": "vision=flip",
}
TOUR = [SavedView(name, f"agent=demo-mini&{link}", demo=True) for name, link in _STOPS.items()]
