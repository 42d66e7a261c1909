"""Writes instructions for fresh street routes."""

import math
import random
import re
from collections.abc import Set
from itertools import islice

from vlnviz.datasets.episode import Episode
from vlnviz.text.words import NUMBERS
from vlnviz.training.street_phrases import GRAMMAR
from vlnviz.training.street_routes import Junction, RandomWalk, random_walks
from vlnviz.world.street_graph import STREETS, StreetGraph
from vlnviz.world.views import wrap

_SLOT = re.compile(r"\{([\w ]+)\}")
_SPELLINGS = {number: [word for word in NUMBERS if NUMBERS[word] == number] for number in NUMBERS.values()}


class Speaker:
    def __init__(self, draws: random.Random) -> None:
        self._draws = draws

    def _say(self, name: str, **facts: str) -> str:
        if name == "name":  # too rare for any vocabulary, like most shops' names
            return f"shop{self._draws.getrandbits(32)}"
        phrase = facts[name] if name in facts else self._draws.choice(GRAMMAR[name])
        return _SLOT.sub(lambda slot: self._say(slot[1], **facts), phrase) if "{" in phrase else phrase

    def _chance(self, odds: float) -> bool:
        return self._draws.random() < odds

    def _number(self, kind: str, value: int) -> str:
        return self._draws.choices(_SPELLINGS[kind, min(value, 20)], (3, 1))[0]

    def _count(self, value: int, noun: str) -> str:
        return f"{self._number('cardinal', value)} {noun}{'s' * (value > 1)}"

    def _passing(self, junctions: int) -> list[str]:
        clauses = []
        while junctions:
            passed = junctions if self._chance(0.7) else 1
            kind = "pass several" if passed > 1 else "pass one"
            clauses.append(self._say(kind, passed=self._number("cardinal", passed)))
            junctions -= passed
        return clauses

    def _reaching(self, kind: str, crossed: int, **facts: str) -> list[str]:
        """Clauses that lead over `crossed` junctions to the one where something is to be done."""
        nth, blocks, clauses = self._number("ordinal", crossed + 1), crossed + 1, []
        if not crossed or self._chance(0.55):
            clauses, blocks = self._passing(crossed), 1
            nth = nth if crossed and self._chance(0.3) else "{next}" if not crossed else "next"
            if kind == "turn there" and not crossed and self._chance(0.3):
                kind = "turn next"
        return [*clauses, self._say(kind, nth=nth, blocks=self._count(blocks, "block"), **facts)]

    def _turning(self, junction: Junction, crossed: int) -> list[str]:
        if junction.ends and self._chance(0.5):
            return [*self._passing(crossed), self._say("turn at end", side=junction.way)]
        return self._reaching("turn there", crossed, side=junction.way)

    def _stopping(self, walk: RandomWalk, crossed: int) -> list[str]:
        if walk.ahead == 0:
            return self._reaching("stop in junction", crossed)
        if walk.ahead <= 2 and self._chance(0.6):
            return self._reaching("stop before junction", crossed)
        share = walk.behind / (walk.behind + walk.ahead)
        fitting = {
            "stop at landmark": True,
            "stop at block end": share > 0.75,
            "stop at once": walk.behind <= 2,
            "stop after steps": walk.behind <= 4,
            "stop soon": 2 <= walk.behind <= 4,
            "stop partway": 0.2 < share < 0.8 and walk.behind > 2,
        }
        kind = self._draws.choice([kind for kind, fits in fitting.items() if fits])
        part = "{third}" if share < 0.4 else "{half}" if share <= 0.6 else "{two thirds}"
        return [*self._passing(crossed), self._say(kind, steps=self._count(walk.behind, "step"), share=part)]

    def opening(self, graph: StreetGraph, walk: RandomWalk) -> str:
        """Which way to set off, for an agent that starts facing anywhere."""
        start, slot = walk.nodes[0], graph.links[walk.nodes[0]].index(walk.nodes[1])
        lengths = graph.streets.length[start, : graph.degrees[start]]
        if self._chance(0.5):
            along = abs(wrap(math.radians(graph.headings[start, slot] - graph.yaws[start]))) < math.pi / 2
            return self._say("with traffic" if along else "against traffic")
        if len(lengths) == 2 and lengths.min() <= 3 < lengths.max() and self._chance(0.3):
            return self._say("to junction" if lengths[slot] <= 3 else "from junction")
        return self._say("by landmark")

    def instruction(self, walk: RandomWalk, opening: str = "", remarks: float = 0.15) -> str:
        """`remarks` is the chance that a remark on the scenery follows a clause."""
        clauses, crossed = [opening] if opening else [], 0
        for junction in walk.junctions:
            if junction.way == "straight":
                crossed += 1
            else:
                clauses += self._turning(junction, crossed)
                crossed = 0
        *on_the_way, last = *clauses, *self._stopping(walk, crossed)
        text = ""
        for clause in on_the_way:
            remark = f". {self._say('remark')}" if self._chance(remarks) else ""
            text += clause + remark + self._say("join")
        return f"{text}{last}." + (f" {self._say('afterword')}." if self._chance(2 * remarks) else "")


def generate_episodes(graph: StreetGraph, taken: Set[int], count: int, seed: int = 0) -> list[Episode]:
    """Episodes that keep off the nodes in `taken`. Half start along the route and are terse, as in map2seq;
    half start facing anywhere and are wordy, as in Touchdown."""
    draws = random.Random(seed)
    speaker = Speaker(draws)
    episodes: list[Episode] = []
    for wordy, lengths in ((False, range(35, 46)), (True, range(15, 46))):
        for walk in islice(random_walks(graph, taken, lengths, draws), count // 2):
            start, key = walk.nodes[0], f"generated-{len(episodes)}"
            if wordy:
                heading, text = (
                    draws.randrange(360),
                    speaker.instruction(walk, speaker.opening(graph, walk), 0.4),
                )
            else:
                heading = int(graph.headings[start, graph.links[start].index(walk.nodes[1])])
                text = speaker.instruction(walk)
            path = tuple(graph.panoids[node] for node in walk.nodes)
            episodes.append(
                Episode(STREETS, path, math.radians(heading), key, key, text, "generated", "train")
            )
    return episodes
