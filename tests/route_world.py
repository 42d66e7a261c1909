"""R4R, R2R-Back and NDH in the tiny world."""

from tests.tiny_world import write
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.public_files import BUILDS

SAID = ["Left or right at the sofa?", "Go right. Pass two doors.", "Is it this room?", "No, the next one."]
DIALOGUES = [
    {
        "inst_idx": key,
        "game_idx": 1,
        "scan": "house3",
        "target": "lamp",
        "start_pano": {"pano": "a", "heading": 0.0, "elevation": 19.0},
        "dialog_history": [
            {"nav_idx": at // 2, "role": ("navigator", "oracle")[at % 2], "message": message}
            for at, message in enumerate(SAID[:turns])
        ],
        "end_panos": ["h", "i"],
        "planner_path": list("abc"),
        "player_path": list(played),
    }
    for key, turns, played in ((7, 4, "abcfi"), (8, 0, "adg"))
]
ROUND_TRIP = {"path_id": 1, "scan": "house3", "heading": 0.0, "path": list("abcfcba"), "midstop": "f"}
ROUND_TRIP["instructions"] = ["Turn left at the table, and come back."]


def write_routes(root):
    write(root / "NDH" / "val_unseen.json", DIALOGUES)
    write(root / "R2R" / "annotations" / "ReturnBack" / "R2R_val_unseen_enc.json", [ROUND_TRIP])
    list(BUILDS["r4r"](DataFolder(root)))
    return root
