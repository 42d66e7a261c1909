"""R2R-CE and RxR-CE on the made-up houses, and results as Habitat's programs write them.

Both splits have the ids 1 to 12. val_unseen has R2R's routes, and val_seen has them in reverse order, each
without its last move, in another house.
"""

import gzip
import json
import math
import re
from itertools import pairwise

import numpy as np

from tests.tiny_world import ROUTES, VIEWPOINTS, write

EDITION = "R2R_VLNCE_v1-3_preprocessed"
PADDED = 40
SPLITS = {
    "val_unseen": ("house3", ROUTES),
    "val_seen": ("house1", [(path[:-1], heading, text) for path, heading, text in ROUTES[::-1]]),
}
WORDS = [
    "<pad>",
    "<unk>",
    ".",
    *sorted({"now", *re.findall(r"\w+", " ".join(it[2] for it in ROUTES).lower())}),
]


def point(viewpoint):
    node = VIEWPOINTS.index(viewpoint)
    return [2.5 * (node % 3), 0.11, -2.5 * (node // 3)]


def walk(viewpoints):
    """Positions 0.25 m apart."""
    corners = np.array([point(it) for it in viewpoints])
    legs = [np.linspace(a, b, round(math.dist(a, b) * 4), endpoint=False) for a, b in pairwise(corners)]
    return np.vstack([*legs, corners[-1:]]).tolist()


def write_gzipped(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(value).encode()))
    return path


def read_gzipped(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def episodes(split):
    scan, routes = SPLITS[split]
    listed = []
    for number, (path, heading, text) in enumerate(routes, start=1):
        for told in (text, text.lower(), f"Now {text}"):
            ids = [WORDS.index(word) for word in re.findall(r"\w+|\.", told.lower())]
            listed.append(
                {
                    "episode_id": len(listed) + 1,
                    "trajectory_id": number,
                    "scene_id": f"mp3d/{scan}/{scan}.glb",
                    "start_position": point(path[0]),
                    "start_rotation": [0, math.sin(-heading / 2), 0, math.cos(-heading / 2)],
                    "info": {"geodesic_distance": 2.4 * (len(path) - 1)},
                    "goals": [{"position": point(path[-1]), "radius": 3.0}],
                    "instruction": {
                        "instruction_text": told,
                        "instruction_tokens": ids + [0] * (PADDED - len(ids)),
                    },
                    "reference_path": [point(it) for it in path],
                }
            )
    return listed


def route_of(key, split="val_unseen"):
    return SPLITS[split][1][(int(key) - 1) // 3][0]


def truth(split):
    return {str(key): {"locations": walk(route_of(key, split))} for key in range(1, 13)}


def write_r2r_ce(root, place=EDITION):
    for split in SPLITS:
        content = {"episodes": episodes(split), "instruction_vocab": {"word_list": WORDS}}
        write_gzipped(root / place / split / f"{split}.json.gz", content)
        write_gzipped(root / place / split / f"{split}_gt.json.gz", truth(split))
    return root


def write_rxr_ce(root):
    """Episode 12 is in Hindi. Instruction ids run the other way, so that they collide with episode ids."""
    listed, guides = episodes("val_unseen"), []
    for it in listed:
        key, text = it["episode_id"], it["instruction"]["instruction_text"]
        language = "hi-IN" if key == 12 else "en-US"
        timed = [{"word": word, "start_time": float(at)} for at, word in enumerate(text.split())]
        it |= {"episode_id": str(key), "info": None}
        it["instruction"] = {
            "instruction_id": str(13 - key),
            "instruction_text": text,
            "language": language,
            "timed_instruction": timed,
        }
        path, heading, _ = ROUTES[(key - 1) // 3]
        guides.append(
            {
                "instruction_id": 13 - key,
                "path_id": it["trajectory_id"],
                "scan": "house3",
                "path": list(path),
                "heading": heading,
                "instruction": text,
                "language": language,
            }
        )
    place = root / "RxR_VLNCE_v0" / "val_unseen"
    write_gzipped(place / "val_unseen_guide.json.gz", {"episodes": listed})
    write_gzipped(place / "val_unseen_guide_gt.json.gz", truth("val_unseen"))
    write_lines(root / "RxR" / "rxr_val_unseen_guide.jsonl", guides)
    return root


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def stats(solved=range(1, 7), split="val_unseen", ids=range(1, 13)):
    """By id, under the long names. A success walks 10 m."""
    shortest = 2.4 * (len(SPLITS[split][1][0][0]) - 1)
    return {
        str(key): {
            "success": float(key in solved),
            "oracle_success": float(key in solved or key > 9),
            "spl": shortest / 10 if key in solved else 0.0,
            "distance_to_goal": 1.0 if key in solved else 5.0,
            "path_length": 10.0,
            "ndtw": 0.5,
            "steps_taken": 40.0,
        }
        for key in ids
    }


def lines(solved=range(1, 7), split="val_unseen", ids=range(1, 13)):
    """As StreamVLN writes them, without the summary."""
    return [
        {"scene_id": SPLITS[split][0], "episode_id": int(key), "success": it["success"], "spl": it["spl"]}
        | {
            "os": it["oracle_success"],
            "ne": it["distance_to_goal"],
            "steps": 40,
            "episode_instruction": ".",
        }
        for key, it in stats(solved, split, ids).items()
    ]


WALKED = {1: "abcf", 2: "adg", 3: "ab", 4: "adghifc", 5: "adef", 6: "adgh"}
"""Two successes, a wrong first step, a stop that is early, and two walks past the goal."""


def positions(walked=WALKED):
    return {str(key): walk(way) for key, way in walked.items()}


def write_positions(path, walked=WALKED):
    return write(path, positions(walked))
