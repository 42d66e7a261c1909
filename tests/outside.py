"""Files as programs outside vlnviz write them, for the made-up houses."""

import json

from tests.tiny_world import ROUTES, write


def results(lost=()):
    """Walks every route, but stays at the start of those in `lost`."""
    return [
        {"instr_id": f"{number}_{k}", "trajectory": list(route[0] if number in lost else route)}
        for number, (route, _, _) in enumerate(ROUTES, start=1)
        for k in range(3)
    ]


def result_file(path, lost=()):
    return write(path, results(lost))


def edit_split(root, change, split="val_unseen"):
    """`change` takes each record, and gives the fields to set."""
    file = root / "R2R" / f"R2R_{split}.json"
    return write(file, [record | change(record) for record in json.loads(file.read_text())])


def walk_unless_masked(annotations):
    """An agent that gives up wherever a word is masked."""
    return [
        {"instr_id": f"{it['path_id']}_{k}", "trajectory": it["path"][: 1 if "[MASK]" in text else None]}
        for it in json.loads(annotations.read_text())
        for k, text in enumerate(it["instructions"])
    ]
