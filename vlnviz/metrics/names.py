"""What each metric is called and means."""

METRICS = {
    "sr": "Success rate: the agent stops within 3 m of the goal, or on REVERIE where the target has a box.",
    "spl": "Success weighted by the shortest path's share of the length walked.",
    "ne": "Navigation error: metres from where the agent stops to the goal.",
    "osr": "Oracle success rate: the agent comes to where a stop would succeed, at any point.",
    "tl": "Trajectory length in metres.",
    "tc": "Task completion: the agent stops at the goal or at a panorama next to it.",
    "spd": "Shortest-path distance: links from where the agent stops to the goal.",
    "sed": "Task completion weighted by how few edits turn the path into the reference.",
    "ndtw": "Normalised dynamic time warping: how closely the path follows the reference.",
    "sdtw": "nDTW of the successful episodes, and 0 for the others.",
    "cls": "Coverage of the reference path, weighted by how well the lengths agree.",
    "rgs": "Remote grounding success: the object that the agent chooses is the target.",
    "rgspl": "RGS weighted by the shortest path's share of the length walked.",
    "gp": "Goal progress: how many metres nearer to the target's region the agent ends than it started.",
    "opsr": "Oracle path success rate: the agent comes within 3 m of the end of the planner's path.",
    "steps": "The agent's decisions in Habitat: small moves and turns in some programs, waypoints in others.",
    "told": "In a skill test, the agent does as it is told.",
    "twin": "In a skill test, the agent does what the other instruction of the pair asks.",
}
COSTS = frozenset({"ne", "tl", "spd", "steps", "twin"})
"""Metrics of which less is better."""
DISTANCES = {"ne": "m", "tl": "m", "gp": "m", "spd": "links", "steps": "steps"}
"""Metrics that are not rates from 0 to 1, with their units."""

OF_ONE_PROGRAM = ("steps",)
"""Metrics that programs count in their own ways, and that are therefore not compared between agents."""
ESTIMATED = ("sr", "spl", "ne", "osr")
"""Metrics that need the simulator's distance. Positions give a range for each, and no value."""
ESTIMATE = "estimate: "
"""Starts the name of a score that is one end of such a range."""

Scores = dict[str, float]


def estimate_names(metric: str) -> tuple[str, str]:
    return f"{ESTIMATE}{metric} low", f"{ESTIMATE}{metric} high"


def is_rate(metric: str) -> bool:
    return metric not in DISTANCES


def metric_label(metric: str) -> str:
    return {"ndtw": "nDTW", "steps": "Steps"}.get(metric, metric.upper())
