"""RxR, Landmark-RxR and FGR2R files for the tiny world, made from their published schemas."""

import gzip
import json
import math
import re

from tests.tiny_world import HOUSES, write

# Each route is its heading and its pairs. The first goes round the house, so it is no shortest path.
ROUTES = [
    (
        math.pi / 2,
        [
            ("abc", "Walk past the table to the corner."),
            ("c", "Turn left."),
            ("cfi", "Go on to the second door,"),
            ("ihg", "then head left and stop at the window."),
        ],
    ),
    (0.0, [("be", "Go to the sofa."), ("eh", "Keep going and wait by the lamp.")]),
]


def landmark_records(split):
    records = []
    for scan in HOUSES[split]:
        for heading, pairs in ROUTES:
            records.append(
                {
                    "split": split,
                    "instruction_id": 10 + len(records),
                    "path_id": 1 + len(records),
                    "language": ("en-IN", "en-US")[len(records) % 2],
                    "scan": scan,
                    "heading": heading,
                    "path": [pairs[0][0][0], *(at for path, _ in pairs for at in path[1:])],
                    "instruction": " ".join(text for _, text in pairs),
                    "sub_paths": [list(path) for path, _ in pairs],
                    "sub_instructions": [text for _, text in pairs],
                }
            )
    return records


def guide_records(split):
    """The English records, whose second word has no timing, and then a Hindi one."""
    records = []
    for record in landmark_records(split):
        timed = [
            {"word": word, "start_time": at / 2, "end_time": at / 2 + 0.4} if at != 1 else {"word": word}
            for at, word in enumerate(record["instruction"].split())
        ]
        own = {name: value for name, value in record.items() if not name.startswith("sub_")}
        records.append(own | {"annotator_id": 3, "edit_distance": 0.1, "timed_instruction": timed})
    return [*records, records[0] | {"instruction_id": 99, "language": "hi-IN", "instruction": "आगे चलो"}]


def write_guide(root, split, records):
    path = root / "RxR" / f"rxr_{split}_guide.jsonl.gz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode()))
    return path


def write_landmarks(root, split, records):
    return write(root / "Landmark-RxR" / f"LandmarkRxR_{split}.json", records)


def add_rxr(root):
    for split in HOUSES:
        write_guide(root, split, guide_records(split))
        write_landmarks(root, split, landmark_records(split))
    return root


def fine_grained_records(root, split):
    """Each R2R instruction cut after its third word, and its path after the first edge."""
    records = json.loads((root / "R2R" / f"R2R_{split}.json").read_text())
    for record in records:
        words = [re.findall(r"\w+", text.lower()) for text in record["instructions"]]
        record["new_instructions"] = repr([[listed[:3], listed[3:]] for listed in words])
        record["chunk_view"] = [[[1, 2], [2, 4]] for _ in words]
    return records


def write_fine_grained(root, split, records=None):
    return write(root / "FGR2R" / f"FGR2R_{split}.json", records or fine_grained_records(root, split))
