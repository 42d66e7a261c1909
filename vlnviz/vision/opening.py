"""Opens the views that an encoder's name stands for."""

import torch

from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.sources import Views


def open_views(folder: DataFolder, name: str, device: torch.device) -> Views:
    return PhotoViews(folder, get_encoder(name), device)
