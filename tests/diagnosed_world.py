"""The made-up houses with enough episodes for a finding, and result files that have known defects there."""

import json

from tests.tiny_world import ROUTES, write, write_tiny_folder

MARKS = "<script>alert(1)</script><u>u</u> **b** $m$"
_COPIES = 12


def write_diagnosed_folder(root):
    """Each route `_COPIES` times, with one instruction, which ends in `MARKS`."""
    file = write_tiny_folder(root) / "R2R/R2R_val_unseen.json"
    records = [
        record | {"path_id": number, "instructions": [f"{record['instructions'][0]} {MARKS}"]}
        for number, record in enumerate(json.loads(file.read_text()) * _COPIES, start=1)
    ]
    write(file, records)
    return root


def write_walks(file, **walks):
    """Walks each route as it is given, except those that `walks` replaces, as in abcf="abe"."""
    routes = [route for route, _, _ in ROUTES] * _COPIES
    results = [
        {"instr_id": f"{number}_0", "trajectory": list(walks.get(route, route))}
        for number, route in enumerate(routes, start=1)
    ]
    return write(file, results)


def write_flawed(file):
    """On one route it turns wrongly at step 2, and on two it stops at step 2."""
    return write_walks(file, abcf="abadg", adgh="ad", behi="be")
