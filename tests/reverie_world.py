"""REVERIE in the tiny world. The sofa, object 7, shows from "e" and "h"; a lamp, 8, from "e" and "i"."""

from tests.tiny_world import write

SOFA = {"name": "sofa", "visible_pos": [12, 13], "bbox2d": [[300, 250, 200, 120], [40, 250, 220, 130]]}
LAMP = {"name": "floor#lamp", "visible_pos": [18], "bbox2d": [[300, 100, 60, 300]]}
UNSEEN = {"name": "sofa", "visible_pos": [], "bbox2d": []}
BOXES = {"e": {"7": SOFA, "8": LAMP}, "h": {"7": SOFA}, "i": {"7": UNSEEN, "8": LAMP}, "f": {}}
RECORDS = [
    {"id": f"{route}_{target}", "path_id": route, "objId": target, "scan": "house3", "heading": 0.0}
    | {"path": list(path), "instructions": texts}
    for route, target, path, texts in (
        (1, 7, "abe", ["Go to the lounge and clean the couch by the lamp.", "Dust the sofa."]),
        (1, 8, "abe", ["Turn on the floor lamp next to the sofa."]),
        (2, 7, "adghe", ["Find the sofa."]),  # 10 m, where the shortest way is 5
    )
]


def write_reverie(root):
    for viewpoint, objects in BOXES.items():
        write(root / "REVERIE" / "BBox" / f"house3_{viewpoint}.json", {viewpoint: objects})
    write(root / "REVERIE" / "REVERIE_val_unseen.json", RECORDS)
    return root


def duet_results(answers=("7", "8", "8", "7")):
    """In sight of the sofa; the same with the lamp chosen; a detour to the lamp; and out of sight."""
    paths = {
        "1_7_0": ["a", "b", "e"],
        "1_7_1": ["a", "d", "gh"],
        "1_8_0": ["a", "bc", "fi"],
        "2_7_0": ["a", "be", "f"],
    }
    return [
        {"instr_id": key, "trajectory": [list(move) for move in moves], "pred_objid": answer}
        for (key, moves), answer in zip(paths.items(), answers, strict=True)
    ]
