"""The wording of made-up guides, who talk as RxR's do.

Each entry lists its alternatives between bars. A name in braces is another entry, or a fact of the route.
"""

import random
import re

_PHRASES = {
    "go": "walk|walk|walk|go|go|move|move|head|continue|proceed|step|keep walking|make your way|keep going",
    "towards": "towards|towards|towards|toward|to|to|up to|over to|near|straight towards|forward to",
    "ahead": "straight|straight|forward|forward|ahead|straight ahead|straight forward|on",
    "you_are": "you are|you're|you are now|now you are|you should be|you'll be|you will be|right now you are"
    "|now you're|we are|you should now be",
    "you_see": "you will see|you'll see|you can see|you see|you should see|there is|there's|there is"
    "|you have|you will find|you can find|is|there will be|we see|you'll notice|there are"
    "|you're going to see",
    "once": "once you are|once you're|when you are|when you're|once you get|when you get|now that you're",
    "beside": "next to|near|beside|by|at|in front of|in front of|right next to|behind|close to"
    "|right in front of|at the corner of|at the end of|at the edge of",
    "door": "door|door|open door|open door|doorway|doorway|open doorway|opening|entrance|entryway|archway"
    "|arch|double doors|door frame|white door|wooden door|entry way|glass door",
    "stairs": "stairs|stairs|stairs|steps|steps|staircase|stair case|flight of stairs|set of stairs|stairway",
    "hall": "hallway|hallway|hall|corridor|passage|walkway|narrow path|pathway|path",
    "few": "two|three|a few|a couple of|few|a couple|four|several|2|3",
    "nth": "first|second|third|last|next|fourth",
    "look": "white|black|brown|wooden|large|small|big|gray|grey|glass|long|round|little|beige|dark|blue|red"
    "|tall",
    "lead": "now|now|then|and|and then|from here|next|you're going to|you want to|go ahead and|you will|okay"
    "|so|from there|we're going to|you need to|please|again|i want you to|after that|let's|just|you'll",
    "on_side": "on your {side}|to your {side}|on the {side}|to the {side}|on your {side} side"
    "|on the {side} side|on your {side} hand side|towards your {side}|to the {side} of you",
    "in_front": "in front of you|in front of you|straight ahead|ahead of you|directly in front of you"
    "|in the front|right in front of you|in-front of you|ahead",
    # The start
    "begin": "you are|you're|you are|right now you are|right now you're|you begin|you start|you will start"
    "|you start off|we start|okay, now you are|you're starting|you'll begin|now you are|you will start by",
    "facing": "facing|facing|facing towards|facing towards|looking at|looking towards|staring at",
    "start": "{begin} {facing} {a} {thing}|{begin} {facing} {a} {thing}|{facing} {a} {thing}"
    "|{begin} in {a} {room}, {facing} {a} {thing}|{begin} standing in {a} {room}|starting in {a} {room}"
    "|{begin} standing {beside} {a} {near}, {facing} {a} {thing}|{begin} {facing} {a} wall"
    "|{begin} standing in front of {a} {thing}|beginning in the {room}, {facing} the {thing}",
    "a": "a|a|the|the|an|some|this",
    "the": "the|the|the|the|that|that|this|those",
    # Turns
    "around": "turn around|turn around|turn around|turn back|turn all the way around|turn behind"
    "|turn 180 degrees|turn completely around|turn around to your {side}|do a 180|look behind you"
    "|turn {side} and turn {side} again",
    "turn": "turn {side}|turn {side}|turn {side}|turn to your {side}|turn to your {side}|turn to the {side}"
    "|take a {side}|make a {side}|take a {side} turn|make a {side} turn|go {side}|look to your {side}"
    "|turn towards your {side}|face {side}|turn 90 degrees to the {side}|{go} to the {side}|hang a {side}",
    "veer": "turn slightly {side}|slightly turn {side}|take a slight {side}|turn slightly to your {side}"
    "|veer {side}|turn a little to the {side}|make a slight {side}|turn slight {side}|veer to the {side}"
    "|slightly turn to your {side}|bear {side}|{go} diagonally to the {side}|turn a bit to your {side}",
    "face": "and face {the} {thing}|to face {the} {thing}|until you see {a} {thing}"
    "|and {you_see} {a} {thing}|so that you are {facing} {the} {thing}|towards {the} {thing}"
    "|, {you_see} {a} {thing} {in_front}",
    "spot": "{on_side} {you_see} {a} {thing}|{you_see} {a} {thing} {on_side}"
    "|if you look {on_side} {you_see} {a} {thing}",
    "follow": "{go} {towards} it|{go} {towards} that|{go} {towards} {the} {thing}|take a step towards it"
    "|{go} there|{go} in that direction|go that way",
    # Moves
    "step": "take a step {ahead}|take one step|{go} {ahead}|{go} {ahead}|move a step forward"
    "|{go} a little {ahead}|take another step|take one more step|move a bit forward",
    "walk": "{go} {ahead}|{go} {ahead}|take {few} steps {ahead}|{go} all the way {ahead}|{go} {few} steps"
    "|{go} {ahead}, {go} {ahead}|{go} across the room",
    "approach": "{go} {towards} {the} {thing}|{go} {towards} {the} {thing}|take a step towards {the} {thing}"
    "|{go} {ahead} {towards} {the} {thing}|{go} {ahead} until you reach {the} {thing}"
    "|{go} {towards} {the} {thing} {in_front}|{in_front} {you_see} {a} {thing}, {follow}"
    "|{you_see} {a} {thing} {in_front}. {follow}|{go} {ahead} till you are {beside} {the} {thing}",
    "reach": "{go} and stand {beside} {the} {near}|{go} {towards} {the} {near}|stand {beside} {the} {near}"
    "|{go} until you're {beside} {the} {near}|take a step to the corner of {the} {near}"
    "|{go} to the end of {the} {near}",
    "pass": "{go} past {the} {thing}|pass {the} {thing} {on_side}|{go} {ahead} with {the} {thing} {on_side}"
    "|{go} past {the} {thing} {on_side}|{go} to the {other_side} of {the} {thing}|{go} around {the} {thing}"
    "|{go} along {the} {thing}|{go} {ahead}, passing {the} {thing}"
    "|{go} {ahead} keeping {the} {thing} {on_side}|{go} {ahead} by crossing {the} {thing}"
    "|{go} on the {other_side} side of {the} {thing}|{go} by {the} {thing}",
    "between": "{go} between {the} {left} and {the} {right}|{go} in between {the} {right} and {the} {left}"
    "|{go} {ahead} with {the} {left} on your left and {the} {right} on your right",
    "hop": "hop over {the} {thing}|jump over {the} {thing}|{go} to the other side of {the} {thing}"
    "|{go} across {the} {thing}",
    "along": "{go} down {the} {hall}|{go} down {the} {hall}|{go} through {the} {hall}"
    "|{go} {ahead} in the {hall}|{go} to the end of {the} {hall}|follow {the} {hall}"
    "|{go} all the way down {the} {hall}|{go} down {the} {hall} towards {the} {thing}",
    "enter": "enter {the} {room}|{go} into {the} {room}|{go} into {the} {room}|enter into the {room}"
    "|{go} through {the} {door} into {a} {room}|{go} inside {the} {room}|{go} {towards} {the} {room}"
    "|exit the {last_room}|{go} out of the {last_room}|exit the {last_room} through {the} {door}"
    "|leave the {last_room} and enter {a} {room}|{go} into the {room} with {a} {thing}"
    "|{you_see} {a} {room} {in_front}, {go} into it|{go} through the {last_room} to the {room}",
    "through": "{go} through {the} {door}|{go} through {the} {door}|{go} {towards} {the} {door}"
    "|exit the room|{you_see} {a} {door} {in_front}, {go} through it|enter {the} {door}|enter the room"
    "|{go} out {the} {door}|{go} {towards} {the} {door} and enter through it|pass through {the} {door}"
    "|{go} into the next room",
    "side_door": "{go} through {the} {door} {on_side}|enter the {nth} {door} {on_side}"
    "|take the {door} {on_side}|{on_side} {you_see} {a} {door}, {go} through it"
    "|{go} into the {room} {on_side}|{you_see} {a} {door} {on_side}. {go} {towards} that {door}"
    "|{on_side} {you_see} {a} {room}, enter it",
    "climb": "{go} {way} {the} {stairs}|{go} {way} {the} {stairs}|climb {way} the {stairs}"
    "|get {way} the {stairs}|take the {stairs} {way}|{go} all the way {way} the {stairs}|{verb} the {stairs}"
    "|{go} {way}stairs|{go} to the {end} of the {stairs}|{go} {way} the {stairs} until you reach the {end}"
    "|{you_see} {stairs} going {way}, {go} {way} them|{go} {way} to the landing|{go} {way} {few} steps",
    "to_stairs": "{go} {towards} {the} {stairs}|{you_see} {a} {stairs}, {go} {towards} them",
    # What a guide remarks on
    "remark": "{on_side} {you_see} {a} {thing}|{you_see} {a} {thing} {on_side}"
    "|{the} {thing} should be {on_side}|{on_side} {you_see} {a} {thing} and {a} {other}"
    "|{you_see} {a} {thing} with {a} {other} {on_side}",
    "view": "{you_are} {facing} {a} {thing}|{in_front} {you_see} {a} {thing}"
    "|{you_see} {a} {thing} {in_front}|{you_see} {a} {thing} and {a} {other}"
    "|{you_are} {facing} {a} {thing} with {a} {other} on it",
    "where": "{you_are} in {a} {room}|{you_are} standing {beside} {a} {near}|{you_are} {beside} {the} {near}"
    "|{once} {beside} {the} {near}|{once} in the {room}|once you reach {the} {near}|{once} there"
    "|{once} {beside} {the} {near}|this {room} has {a} {near} in it"
    "|{you_see} {a} {left} on your left and {a} {right} on your right",
    "aside": "it looks {nice}|that's {nice}|i think it's {a} {any}|it has {a} {any} on it|um|uh|okay|alright"
    "|sorry|it's kind of {look}|i don't know what that is|or maybe it's {a} {any}|like i said"
    "|you can't miss it|it looks like {a} {any}|which is {look} in colour|with {a} {any} on top of it"
    "|don't go in there|what a {nice} house|there are a lot of them|ignore {the} {any}|not the {look} one"
    "|i guess|look around",
    "nice": "nice|pretty|really cool|weird|very fancy|beautiful|comfortable|old|interesting|huge",
    # The end
    "halt": "stand|stand|stop|stop|{you_are} standing|{once} standing|{once}|{go} and stand|{you_are}|end",
    "arrive": "{halt} {beside} {the} {near}|{halt} {beside} {the} {near}|{halt} in front of {the} {thing}"
    "|{halt} {facing} {the} {thing}|{halt} in the middle of the {room}|{halt} just inside the {room}"
    "|{halt} between {the} {left} and {the} {right}|{halt} in the {room}, {beside} {the} {near}",
    "arrive_door": "{halt} in {the} {door}|{halt} at the entrance of the {room}"
    "|{halt} just inside {the} {door}",
    "arrive_stairs": "{halt} at the {end} of the {stairs}|{halt} on the {nth} step from the {end}"
    "|{halt} on the landing|{halt} on the {nth} step",
    "done": "you're done|you're done|and you're done|you are done|and you are done|that's your end point"
    "|stop|this is your end point|that is the end point|that will be your final destination|you have arrived"
    "|you have reached your destination|this is your destination|and that's it|stop there"
    "|that's where you end|you're finished|this is your final point|which is your endpoint|and stop here"
    "|you've made it",
}
# What people call the rooms and things that captions name.
_CALLED = {
    "door": "{door}",
    "stairs": "{stairs}",
    "hall": "{hall}",
    "living": "living room|living room|living area|sitting area|lounge|room|family room",
    "dining": "dining room|dining area|dining room|room",
    "bathroom": "bathroom|bathroom|bathroom|washroom|restroom",
    "bedroom": "bedroom|bedroom|bedroom|bed room|room",
    "kitchen": "kitchen|kitchen|kitchen area",
    "office": "office|office|study|room",
    "closet": "closet|walk in closet|room",
    "patio": "patio|outside area|balcony|porch|deck|terrace",
    "couch": "couch|couch|sofa|sofa|sectional",
    "table": "table|table|table|coffee table|dining table|side table|desk",
    "chair": "chair|chair|chair|chairs|armchair|seat",
    "picture": "picture|painting|portrait|picture frame|artwork|photo|wall art|piece of art",
    "sink": "sink|sink|sinks|wash basin|vanity|washbasin",
    "toilet": "toilet|toilet|commode",
    "tub": "tub|bathtub|bath tub",
    "tv": "tv|television",
    "rug": "rug|carpet|mat|area rug",
    "counter": "counter|counter|island|countertop|kitchen island|bar|platform",
    "cabinet": "cabinet|cabinets|cupboard|dresser|console|wardrobe|chest of drawers",
    "refrigerator": "refrigerator|fridge",
    "plant": "plant|potted plant|plants|flower pot",
}
_WORDINGS = {entry: listed.split("|") for entry, listed in _PHRASES.items()}
_SLOT = re.compile(r"\{(\w+)\}")


def say(entry: str, draws: random.Random, /, **facts: str) -> str:
    """One wording of an entry."""
    return _fill(draws.choice(_WORDINGS[entry]), draws, facts)


def call(name: str, draws: random.Random) -> str:
    """One of the names that people have for a room or a thing."""
    return _fill(draws.choice(_CALLED[name].split("|")), draws, {}) if name in _CALLED else name


def _fill(wording: str, draws: random.Random, facts: dict[str, str]) -> str:
    return _SLOT.sub(lambda slot: facts.get(slot[1]) or say(slot[1], draws, **facts), wording)
