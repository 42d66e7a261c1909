"""A made-up data folder in the real formats: three like houses, each a 3×3 grid of viewpoints 2.5 m apart.

g h i      North (heading 0) is up. A sofa stands north of "e" and shows in views 12 and 13;
d e f      a chair is detected to its east, in views 15 and 16.
a b c
"""

import json
import math

VIEWPOINTS = "abcdefghi"
HOUSES = {"train": ["house1", "house2"], "val_unseen": ["house3"]}
ROUTES = [
    ("abcf", math.pi / 2, "Walk forward past the table, turn left and stop by the second door."),
    ("adgh", 0.0, "Go straight to the window. Turn right and wait near the couch."),
    ("behi", 0.0, "Walk past the sofa and two chairs, then turn right. Stop at the lamp."),
    (
        "ihed",
        -math.pi / 2,
        "Exit the room and head left. At the chair turn right and stop in front of the bed.",
    ),
]
ROOMS = ["a kitchen with a table", "a hallway with a door", "a bedroom with a bed", "a room with a window"]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def connectivity():
    spots = [(2.5 * (node % 3), 2.5 * (node // 3)) for node in range(9)]
    return [
        {
            "image_id": name,
            "included": True,
            "unobstructed": [math.dist((x, y), other) == 2.5 for other in spots],
            "pose": [1, 0, 0, x, 0, -1, 0, y, 0, 0, -1, 1.5, 0, 0, 0, 1],
        }
        for name, (x, y) in zip(VIEWPOINTS, spots, strict=True)
    ]


def captions():
    found = {
        name: {
            str(view): {"global_cap": ROOMS[(node + view // 3) % 4], "dense_cap": []} for view in range(36)
        }
        for node, name in enumerate(VIEWPOINTS)
    }
    found["e"]["12"]["global_cap"] = "a living room with a couch and a lamp"
    chair = {"obj_class": "chair", "confidence": "0.9", "caption": "a blue chair"}
    found["e"]["15"]["dense_cap"] = [chair | {"coordinates": "390 200 470 320"}]
    found["e"]["16"]["dense_cap"] = [chair | {"coordinates": "170 200 250 320"}]
    return found


def write_tiny_folder(root):
    sofa = {"name": "sofa", "visible_pos": [12, 13], "bbox2d": [[300, 250, 200, 120], [40, 250, 220, 130]]}
    for split, scans in HOUSES.items():
        records = []
        for scan in scans:
            write(root / "connectivity" / f"{scan}_connectivity.json", connectivity())
            write(root / "captions" / f"{scan}.json", captions())
            write(root / "REVERIE" / "BBox" / f"{scan}_e.json", {"e": {"7": sofa}})
            for path, heading, text in ROUTES:
                texts = [text, text.lower(), f"Now {text}"]
                record = {"scan": scan, "path": list(path), "heading": heading, "instructions": texts}
                records.append(record | {"path_id": len(records) + 1})
        write(root / "R2R" / f"R2R_{split}.json", records)
    return root
