"""How every figure marks a forced step.

A run's colour stands for what the agent chose. So a forced move is solid ink, and the agent's own choice at
that step is a dashed outline in its colour. Both are named too, so that neither rests on colour.
"""

from vlnviz.figures import colours
from vlnviz.navigation.trace import Step, Trace

FORCED, OWN_CHOICE = "forced", "own choice"
DASHES = "4 2"


def role_of(step: Step, index: int) -> str:
    """What an action is called at a forced step. Empty for the others, and at any other step."""
    if not step.forced:
        return ""
    if index == step.choice:
        return f"{FORCED}, {OWN_CHOICE}" if index == step.preferred else FORCED
    return OWN_CHOICE if index == step.preferred else ""


def is_featured(step: Step, index: int) -> bool:
    """Whether an action must show, however unlikely."""
    return index in (step.choice, step.preferred)


def forced_there(run: Trace, step: Step) -> Step | None:
    """A run's forced step at the very pose of another run's `step`, if it has one."""
    pose = step.viewpoint, step.heading
    return next((it for it in run.steps if it.forced and (it.viewpoint, it.heading) == pose), None)


def pin_look(step: Step, index: int, colour: str) -> tuple[dict[str, str | float], str]:
    """The attributes of a pin's shape, and the colour of its letters."""
    if index == step.choice and step.forced:
        return {"fill": colours.INK, "stroke": colours.PAPER, "rx": 2}, colours.PAPER
    if index == step.choice:
        return {"fill": colour, "stroke": "white"}, "white"
    plain: dict[str, str | float] = {"fill": colours.PAPER, "stroke": colour}
    if index == step.preferred:
        plain |= {"stroke_width": 2.2, "stroke_dasharray": DASHES}
    return plain, colours.INK
