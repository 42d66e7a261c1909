"""Blurring every view: a room keeps its colours and its layout, and its objects lose their shape."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vlnviz.ablations.setting import Sight, ViewEdit, VisualSetting

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Blur:
    finest: float = 10  # degrees; an angle, so that images of any size are blurred alike

    def __call__(self, images: "Tensor", degrees: float) -> "Tensor":
        from torch.nn.functional import interpolate

        coarse = [max(1, round(side / images.shape[2] * degrees / self.finest)) for side in images.shape[2:]]
        shrunk = interpolate(images, coarse, mode="bilinear", antialias=True)
        return interpolate(shrunk, images.shape[2:], mode="bicubic").clamp(0, 1)


def _blur(sight: Sight) -> ViewEdit:
    return ViewEdit(repaint=Blur() if sight.ablation.strikes(sight.viewpoint) else None)


_NOT_OUTDOORS = "street agents get maps or junctions, not pixels"
SETTINGS = (
    VisualSetting(
        name="blur", meaning="every view blurred", edit=_blur, needs_pixels=True, on_street=_NOT_OUTDOORS
    ),
)
