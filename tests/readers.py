"""Every kind of text file that vlnviz reads: a made-up sample of it, and what is read from it."""

import base64
import json

from tests.landmark_world import guide_records, landmark_records, write_fine_grained, write_landmarks
from tests.street_world import write_lines, write_street_folder
from tests.tiny_world import write, write_tiny_folder
from vlnviz.datasets.catalogue import get_dataset
from vlnviz.datasets.division import Division
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.id_lists import read_sample
from vlnviz.datasets.results import read_results
from vlnviz.datasets.sub_instructions import read_sub_instructions
from vlnviz.landmarks.annotations import Annotations
from vlnviz.studies.request import read_request
from vlnviz.vision.encoders import Encoder
from vlnviz.vision.features.availability import find_feature_file
from vlnviz.vision.features.files import open_features


def write_every_kind(root):
    write_street_folder(write_tiny_folder(root))
    write_lines(root / "RxR/rxr_val_unseen_guide.jsonl", map(json.dumps, guide_records("val_unseen")))
    write_landmarks(root, "val_unseen", landmark_records("val_unseen"))
    write_fine_grained(root, "val_unseen")
    write(root / "objects/house3_e.json", {"14": {"9": {"name": "lamp", "bbox2d": [10, 20, 30, 40]}}})
    write(root / "results/run.json", [{"instr_id": "1_0", "trajectory": [["a", 0, 0], ["b", 1.5, 0]]}])
    write_lines(root / "results/ids.json", ["[", '"1_0", 7', "]"])
    write_lines(root / "results/study.toml", ['agents = ["shortest"]', 'settings = ["flip"]', "seeds = 2"])
    write_lines(root / "vocab/envdrop.txt", ["<PAD>", "<UNK>", "<EOS>", "left", "sofa"])
    values = base64.b64encode(bytes(36 * 4)).decode()
    write_lines(root / "img_features/a.tsv", [f"house3\t{at}\t640\t480\t60\t{values}" for at in "ab"])
    folder = DataFolder(root)
    mine = Annotations(folder, root / "results/mine.json")
    mine.save(Division.whole(episodes(folder)[0]).cut(0, 5, 1), "split", 0)
    return root


def episodes(folder, dataset="r2r", split="val_unseen"):
    return get_dataset(dataset).episodes(folder, split)


def _house(folder):
    house = folder.house("house3")
    return house.viewpoints, house.positions.tolist(), house.linked.tolist()


def _streets(folder):
    graph = folder.streets
    return graph.panoids, graph.positions.tolist(), graph.targets.tolist(), graph.headings.tolist()


def _pairs(folder, dataset):
    pairs = read_sub_instructions(folder, episodes(folder, dataset))
    return pairs.divisions, pairs.faults


def _vocabulary(folder):
    from vlnviz.agents.checkpoints.reading import read_vocabulary

    return read_vocabulary(folder.require("vocab", "envdrop.txt"), ["<PAD>", "<UNK>", "<EOS>"], 5)


def _features(folder):
    file = open_features(find_feature_file(folder, Encoder(name="a", title="", width=1)), 1)
    return [(place, file.read(*place).tolist()) for place in file.places]


def _annotations(folder):
    return Annotations(folder, folder.require("results", "mine.json")).finished(episodes(folder))


READERS = {
    "R2R/R2R_val_unseen.json": episodes,
    "RxR/rxr_val_unseen_guide.jsonl": lambda folder: episodes(folder, "rxr"),
    "touchdown/data/dev.json": lambda folder: episodes(folder, "touchdown-heading", "dev"),
    "map2seq/unseen_dev.json": lambda folder: episodes(folder, "map2seq", "unseen_dev"),
    "connectivity/house3_connectivity.json": _house,
    "touchdown/graph/nodes.txt": _streets,
    "touchdown/graph/links.txt": _streets,
    "captions/house3.json": lambda folder: folder.scene("house3", "e"),
    "REVERIE/BBox/house3_e.json": lambda folder: folder.scene("house3", "e"),
    "objects/house3_e.json": lambda folder: folder.scene("house3", "e"),
    "FGR2R/FGR2R_val_unseen.json": lambda folder: _pairs(folder, "r2r"),
    "Landmark-RxR/LandmarkRxR_val_unseen.json": lambda folder: _pairs(folder, "rxr"),
    "results/run.json": lambda folder: read_results(folder.require("results", "run.json")),
    "results/ids.json": lambda folder: read_sample(folder.require("results", "ids.json")).ids,
    "results/study.toml": lambda folder: read_request(folder.require("results", "study.toml")),
    "results/mine.json": _annotations,
    "vocab/envdrop.txt": _vocabulary,
    "img_features/a.tsv": _features,
}
