"""Which source, feature files or photos, gives an encoder's views in a data folder. This needs no torch."""

from pathlib import Path

from vlnviz.ablations.ablation import Ablation
from vlnviz.ablations.registry import SETTINGS
from vlnviz.ablations.setting import VANILLA
from vlnviz.datasets.folder import LAYOUT, DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import Encoder, get_encoder
from vlnviz.vision.features.choices import chosen_source
from vlnviz.vision.features.files import SUFFIXES
from vlnviz.vision.skybox import photographed_houses


def name_ending(ablation: Ablation) -> str:
    """What follows the encoder's part of a feature file's name."""
    if ablation.vision == VANILLA:
        return ""
    return f"_{SETTINGS[ablation.vision].authors_name}_m{ablation.rate:.2f}_{ablation.seed}"


def find_feature_file(folder: DataFolder, encoder: Encoder, ending: str = "") -> Path | None:
    stems = dict.fromkeys((encoder.stem, encoder.name))
    found = (folder.find("features", stem + ending + suffix) for stem in stems for suffix in SUFFIXES)
    path = next(filter(None, found), None)
    if path and path.suffix.lower() == ".gz":
        raise InputError(f"{path}: feature files are read in place. Unpack it with gunzip.")
    return path


def object_file(folder: DataFolder, encoder: Encoder) -> Path | None:
    """None if the encoder has no objects. Refuses if it has, and they are not here."""
    if not encoder.objects:
        return None
    if found := folder.find((*LAYOUT["features"], "REVERIE/features"), encoder.objects.file):
        return found
    wanted = folder.place("features", encoder.objects.file)
    raise InputError(f"The objects' features of {encoder.name} are not here. Put them at {wanted}.")


def cannot_encode(folder: DataFolder, encoder: Encoder) -> str:
    """Why photos cannot be encoded here, and the fix. Empty if they can."""
    reasons = [encoder.lacks_weights(folder)]
    if encoder.build and not (folder.renders_on_demand or any(photographed_houses(folder))):
        reasons.insert(0, "There are no photos to encode: `vlnviz fetch matterport` says how to get them.")
    return " ".join(filter(None, reasons))


def chosen_file(folder: DataFolder, encoder: Encoder) -> Path | None:
    """The file of unchanged views, or None where photos are to be encoded. Refuses if neither can be.

    A file comes first, unless the user has supplied weights as well as photos.
    """
    wish, problem = chosen_source(), cannot_encode(folder, encoder)
    if wish == "photos" and problem:
        raise InputError(f"VLNVIZ_FEATURES is photos. {problem}")
    if wish == "photos" or (wish == "auto" and not problem and encoder.own_weights(folder)):
        return None
    file = find_feature_file(folder, encoder)
    if file or (wish == "auto" and not problem):
        return file
    if encoder.for_demo and wish == "auto":
        raise InputError(
            f"{encoder.name} is made for the demo's houses, and this folder has no photos for it to encode. "
            "Choose another agent, or leave out `--data`."
        )
    wanted = folder.place("features", encoder.stem)
    raise InputError(
        f"The features of {encoder.name} are not here. Put them at {wanted}.tsv or .hdf5. {problem}".strip()
    )


def why_no_features(folder: DataFolder, encoder_name: str) -> str:
    """Why an agent cannot see through this encoder here, and the fix. Empty if it can."""
    try:
        chosen_file(folder, encoder := get_encoder(encoder_name))
        object_file(folder, encoder)
    except InputError as error:
        return str(error)
    return ""
