"""Mirroring the panorama. Moves keep their true angles, so they show the wrong content."""

from vlnviz.ablations.setting import StreetEdit, ViewEdit, VisualSetting

FLIP = VisualSetting(
    name="flip",
    meaning="the panorama flipped",
    edit=lambda sight: ViewEdit(flip=sight.ablation.strikes(sight.viewpoint)),
    on_street=StreetEdit(flip=True),
    authors_name="flip",
)
SETTINGS = (FLIP,)
