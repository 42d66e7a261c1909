"""Plain agents that keep a map, jump and say why."""

from vlnviz import Choice

HOSTILE = "<img src=x onerror=alert(1)> **bold** &amp; </svg> $x$"


class Jumper:
    """Takes two steps, jumps to the first place that it passed by, and stops."""

    def __init__(self):
        self.frontier = {}

    def act(self, at):
        self.frontier.pop(at.viewpoint, None)
        near = [it.viewpoint for it in at.candidates if it.viewpoint not in at.history]
        self.frontier |= {it: self.frontier.get(it, 1) for it in near}
        far = [it for it in self.frontier if it not in near]
        target = (near[0], near[0], (far or near)[0], None)[at.step] if near else None
        options = "\n".join(f"Option {it.distance:.1f} m away: {it.caption}" for it in at.candidates)
        opening = " ".join(at.instruction.split()[:12])
        return Choice(
            target,
            self.odds(target),
            prompt=f"You are walking.\nInstruction: {at.instruction}\n{options}",
            reasoning=f"Thought: I read “{opening}”. {HOSTILE}\nAction: {target}",
        )

    def odds(self, target):
        return self.frontier | {target: len(self.frontier) + 1}


class Decider(Jumper):
    def odds(self, target):
        return {}


def rambler(at):
    lines = [f"Line {number} of a long reply, which says little at length." for number in range(3000)]
    lines[40] = at.instruction
    return Choice(None, reasoning="\n".join([*lines, "x" * 400, "Action: stop"]), prompt=at.instruction)


def mute(at):
    """It has no answer once a word is masked."""
    if "[MASK]" in at.instruction:
        return Choice(None, reasoning="I cannot say.", is_valid=False)
    return None if at.step else at.candidates[0].viewpoint
