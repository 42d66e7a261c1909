import json
from zipfile import ZipFile

import numpy as np
from PIL import Image

from vlnviz.demo import first_look, photos
from vlnviz.demo.folder import FACE, RenderOnDemand, open_demo
from vlnviz.navigation.runner import Runner
from vlnviz.session.opening import FIRST_VIEW, complete


def test_the_first_page_renders_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path))
    monkeypatch.delattr(photos, "write_viewpoint")
    view, _ = complete(Runner(open_demo(), device="cpu"), FIRST_VIEW)
    original, ablated = view.runs()
    assert original.path[-1] == view.episode.path[-1] != ablated.path[-1]


def test_what_ships_is_what_the_renderer_makes(tmp_path, monkeypatch):
    """Up to rounding, which differs between processors."""
    with ZipFile(first_look.archive(FACE)) as shipped:
        shipped.extractall(tmp_path / "shipped")
    boxes = min((tmp_path / "shipped/objects").iterdir())
    monkeypatch.setattr(first_look, "unpack", lambda *_: False)
    RenderOnDemand(tmp_path / "made", FACE)(*boxes.stem.split("_"))
    (photo,) = (tmp_path / "made").rglob("*.jpg")
    both = (photo, tmp_path / "shipped" / photo.relative_to(tmp_path / "made"))
    assert np.abs(np.subtract(*(np.asarray(Image.open(file), float) for file in both))).mean() < 0.5
    seen = [json.loads(file.read_text()) for file in (boxes, tmp_path / "made/objects" / boxes.name)]
    assert len({frozenset(thing for view in views.values() for thing in view) for views in seen}) == 1
