"""Opens the views that an encoder's name stands for."""

import torch

from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.availability import chosen_file
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.file_views import FileViews
from vlnviz.vision.photo_views import PhotoViews


def open_views(folder: DataFolder, name: str, device: torch.device) -> FileViews | PhotoViews:
    """One source for every setting, so that a comparison never mixes two."""
    encoder = get_encoder(name)
    if path := chosen_file(folder, encoder):
        return FileViews(folder, encoder, path, device)
    return PhotoViews(folder, encoder, device)
