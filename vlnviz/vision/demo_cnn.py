"""The demo's two encoders: a small trained CNN, and a colour summary with no weights to compare it with.

Both pool left and right alike, so that mirrored training episodes can reuse a view's features.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

OBJECTS = (
    "sofa", "armchair", "coffee table", "television", "fireplace", "piano", "bookshelf", "plant", "lamp",
    "table", "chair", "sideboard", "bed", "nightstand", "wardrobe", "desk", "fridge", "counter", "stove",
    "sink", "toilet", "bathtub", "washing machine", "clock", "rug", "picture", "mirror", "towel", "window",
    "doorway",
)  # fmt: skip
ROOMS = ("hallway", "living room", "kitchen", "dining room", "bedroom", "bathroom", "office")
CELL = 8  # pixels along the side of one cell of the CNN's maps

_SPREADS = (0.3, 0.8)  # of the two windows that pool a map, as shares of half the view's width


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class DemoCNN(nn.Module):
    """Maps which object and which room each cell of a view shows. Its features say how much it sees of each,
    first near the middle of the view and then across it."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_layer(3, 16, 4, 2), _layer(16, 32, 3, 2), _layer(32, 64, 3, 2))
        self.near = nn.Sequential(_layer(64, 48), nn.Conv2d(48, 64, 1))
        self.far = nn.Sequential(_layer(64, 48, dilation=2), nn.Conv2d(48, 64, 1))
        self.whole = nn.Linear(64, 64)
        self.head = nn.Sequential(
            nn.Conv2d(64, 96, 1), nn.ReLU(), nn.Conv2d(96, len(OBJECTS) + 1 + len(ROOMS), 1)
        )

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, [view, class, row, column], for the objects (the last class is none) and for the rooms."""
        cells = self.stem((4 * images - 2).contiguous(memory_format=torch.channels_last))
        cells = cells + self.near(cells)
        cells = cells + self.far(cells) + self.whole(cells.mean((2, 3)))[..., None, None]
        objects, rooms = self.head(cells).split([len(OBJECTS) + 1, len(ROOMS)], dim=1)
        return objects, rooms

    def forward(self, images: Tensor) -> Tensor:
        objects, rooms = self.maps(images)
        # Squaring keeps many faint guesses from adding up to a sighting.
        columns = torch.cat([objects.softmax(1)[:, :-1], rooms.softmax(1) / 2], dim=1).square().sum(2)
        across = torch.linspace(-1, 1, columns.shape[2], device=images.device)[:, None]
        windows = (-((across / across.new_tensor(_SPREADS)) ** 2) / 2).exp()
        return (3 * columns @ windows).log1p().transpose(1, 2).flatten(1) / 2


class ColourSummary(nn.Module):
    """The mean colour of the middle and of the sides at three heights, and a histogram of 27 colours."""

    def forward(self, images: Tensor) -> Tensor:
        left, middle, right = nn.functional.avg_pool2d(
            images, (images.shape[2] // 3, images.shape[3] // 3)
        ).unbind(3)
        layout = torch.cat([middle, (left + right) / 2], dim=1).flatten(1)
        pixels = nn.functional.avg_pool2d(images, 2).flatten(2)
        levels = images.new_tensor([0, 0.5, 1])[:, None]
        red, green, blue = (1 - 2 * (pixels[:, :, None] - levels).abs()).relu().unbind(1)
        histogram = (red[:, :, None] * green[:, None]).flatten(1, 2) @ blue.transpose(1, 2) / pixels.shape[2]
        return torch.cat([4 * layout - 2.5, 4 * histogram.flatten(1).sqrt() - 0.5], dim=1)


def demo_cnn(weights: Path) -> nn.Module:
    network = DemoCNN()
    network.load_state_dict(load_file(weights))
    return network


def demo_colour(weights: None) -> nn.Module:
    return ColourSummary()
