"""Opens the views that a name stands for."""

import torch

from vlnviz.datasets.folder import DataFolder
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.features.availability import chosen_file
from vlnviz.vision.features.views import FileViews
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.sources import Views
from vlnviz.vision.street.junctions import JUNCTIONS, JunctionViews
from vlnviz.vision.street.maps import MapViews
from vlnviz.vision.street.photos import RESNET18_MAPS


def open_views(folder: DataFolder, name: str, device: torch.device) -> Views:
    """By an agent's `Traits.sees`. Caption views need the agent's own word vectors, and so are not here."""
    if name == JUNCTIONS:
        return JunctionViews(folder.streets, device)
    if name == RESNET18_MAPS.name:
        return MapViews(folder, device)
    return open_encoded_views(folder, name, device)


def open_encoded_views(folder: DataFolder, name: str, device: torch.device) -> FileViews | PhotoViews:
    """One source for every setting, so that a comparison never mixes two."""
    encoder = get_encoder(name)
    if path := chosen_file(folder, encoder):
        return FileViews(folder, encoder, path, device)
    return PhotoViews(folder, encoder, device)
