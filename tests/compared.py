"""Result files for the tiny world, whose val_unseen has the paths 1 to 4."""

from tests.tiny_world import write

REFERENCES = {1: "abcf", 2: "adgh", 3: "behi", 4: "ihed"}
GOOD = REFERENCES | {4: "ih"}  # which stops early
POOR = REFERENCES | {1: "adg", 2: "ada", 4: "ihedab"}  # a wrong first step, turning back, and past the goal


def write_results(file, paths):
    results = [
        {"instr_id": f"{path_id}_{number}", "trajectory": [[at, 0, 0] for at in path]}
        for path_id, path in paths.items()
        for number in range(3)
    ]
    return write(file, results)
