"""The grammar of generated street instructions. `{name}` stands for any one of that name's phrases.

Turns, counts and distances are true of the route. Landmarks are made up, since a mini sees none: it has to
learn to read past them, and that "on your left" is no turn.
"""

_PHRASES = {
    "go": "go|go|go straight|head|walk|continue|proceed|keep going|go forward|move forward|head straight|"
    "continue straight|walk down the street|follow the road|go down the block|continue forward|travel",
    "light": "light|light|light|intersection|intersection|intersection|set of lights|traffic light|corner|"
    "stoplight|cross street|stop light",
    "lights": "lights|lights|intersections|intersections|sets of lights|traffic lights|cross streets",
    "road": "street|road|block",
    "next": "next|next|first|following|1st|very next|very first",
    "then": "|||then |now |next, |after that, |from there, |you will |you'll |you are going to ",
    "join": ". |. |. |. {then}|. {then}|. {then}|, then | and then ",
    "and": " and | and | and |, then |, and | and then |. |. then | where you will ",
    "turn": "turn {side}|turn {side}|turn {side}|make a {side}|take a {side}|go {side}|make a {side} turn|"
    "turn to the {side}|turn to your {side}|take a {side} turn|hang a {side}|head {side}",
    "through": "{go} through|{go} through|{go} past|pass|pass through|cross|go straight through",
    "either": "left|right",
    "where": "on your {either}|on your {either}|on the {either}|to your {either}|on the corner|ahead|"
    "on the {either} corner|on the far {either} corner|on the {either} side of the street|in front of you",
    "colour": "red|blue|green|white|black|yellow|orange|brown|gray|tall|large|small|brick|big|{name}|{name}",
    "noun": "building|building|awning|door|sign|store|van|truck|car|fence|wall|tree|bank|park|church|"
    "restaurant|bus stop|bike rack|fire hydrant|mailbox|trash can|parking lot|playground|flag|{name}|{name}",
    "thing": "{name}|{name} {name}|{name}'s|a {noun}|the {noun}|a {colour} {noun}|the {colour} {noun}|"
    "scaffolding|a {colour} {noun} with {colour} {name}|a row of {name}|two {colour} {name}|some trees",
    "with": "||||| with {thing} {where}| with {thing} {where}|, with {thing} {where} and {thing} {where}|"
    " ({thing} is {where})| after {thing}",
    "remark": "{thing} will be {where}|you should see {thing} {where}|there is {thing} {where}|"
    "you will pass {thing} {where}|there will be {thing} {where} and {thing} {where}|pass {thing} {where}|"
    "you should now have {thing} {where}|{go} past {thing}|{where} you'll see {thing}|"
    "if you turned correctly, {thing} is {where}|you will be on a {colour} {road} with {thing}|"
    "after you turn, {thing} should be {where}|this is a one way street|look for {thing} {where}",
    # Which way to set off
    "face": "orient yourself|turn|turn yourself|position yourself|face|start|start by turning|turn around",
    "traffic": "traffic|the flow of traffic|the flow of traffic|the traffic|the cars",
    "with traffic": "{go} with {traffic}|{face} so you are going with {traffic}|{face} with {traffic}|"
    "follow {traffic}|{face} in the direction of {traffic}|go in the same direction as {traffic}|"
    "{face} so that you're moving with {traffic}|face the same way as {traffic}|"
    "align yourself with {traffic}",
    "against traffic": "{go} against {traffic}|{face} so you are going against {traffic}|"
    "{face} against {traffic}|go in the opposite direction of {traffic}|face oncoming traffic",
    "by landmark": "{face} so that {thing} is {where}|{face} so {thing} is {where}|{go} with {thing} {where}|"
    "{face} so you are facing {thing}|put {thing} {where}|with {thing} {where}, {go}",
    "to junction": "{face} toward the nearest intersection|face the closest intersection|"
    "{face} so you are facing the intersection",
    "from junction": "{face} away from the intersection|{face} so the intersection is behind you",
    # Junctions. `nth` and `blocks` count the one spoken of, and `passed` those before it.
    "pass one": "{through} the {next} {light}{with}|{through} the {light}{with}|{through} one {light}|"
    "{through} 1 {light}|{go} to the {next} {light}{with} and {go} through it|"
    "at the {next} {light}{with}, go straight|{through} a {light}",
    "pass several": "{through} {passed} {lights}|{through} the next {passed} {lights}|"
    "{through} the first {passed} {lights}|{through} {passed} more {lights}",
    "turn there": "{go} to the {nth} {light}{with}{and}{turn}|{go} to the {nth} {light}{with}{and}{turn}|"
    "at the {nth} {light}{with}, {turn}|at the {nth} {light} {turn}|{turn} at the {nth} {light}{with}|"
    "{turn} at the {nth} {light}{with}|take the {nth} {side}|take your {nth} {side}|{go} {blocks}{and}{turn}|"
    "{go} until you reach the {nth} {light}{with}{and}{turn}|when you get to the {nth} {light}, {turn}|"
    "{go} and {turn} at the {nth} {light}",
    "turn next": "{go} to the {light}{with}{and}{turn}|{turn} at the {light}{with}|at the {light}, {turn}|"
    "{go} to the end of the block{and}{turn}|{go} until you come to an intersection{and}{turn}",
    "turn at end": "{go} to the end of the {road}{and}{turn}|{turn} at the t-intersection|"
    "when the {road} ends, {turn}|at the t, {turn}|{go} to the three way intersection{and}{turn}",
    # Where to stop. `steps` is the number of links since the last junction.
    "stop": "stop|stop|stop|stop|come to a stop|you will stop|end",
    "by": "at|next to|in front of|just before|just past|right after|right before|by|beside",
    "stop at landmark": "{stop} {by} {thing}|{stop} {by} {thing} {where}|{stop} when {thing} is {where}|"
    "{go} until you reach {thing} {where}{and}stop|{go} until you are {by} {thing}, then stop",
    "stop in junction": "{stop} in the middle of the {nth} {light}{with}|{stop} at the {nth} {light}{with}|"
    "{go} to the {nth} {light}{with}{and}stop|{go} into the {nth} intersection and stop in the center",
    "stop before junction": "{stop} just before the {nth} {light}{with}|"
    "{stop} right before the {nth} {light}|"
    "{go} to the {nth} {light}{and}stop just before it|"
    "{go} almost to the {nth} {light}{and}{stop at landmark}",
    "stop at block end": "{go} to the end of the block{and}{stop at landmark}|{stop} at the last building "
    "{where}|{go} most of the way down the {road}{and}{stop at landmark}",
    "stop at once": "{stop} immediately|{stop} just after the {light}|{stop} right after that|"
    "immediately {stop at landmark}|{go} just a little{and}{stop at landmark}|{stop} at the first {noun}",
    "stop after steps": "take {steps}{and}stop|{go} {steps}{and}{stop at landmark}|{stop} after {steps}",
    "stop soon": "{go} a few steps{and}{stop at landmark}|{go} a short distance{and}{stop at landmark}|"
    "shortly after, {stop at landmark}|{go} a bit{and}{stop at landmark}",
    "stop partway": "{go} {share} down the {road}{and}{stop at landmark}|"
    "{stop} about {share} down the {road}|"
    "{stop} {share} to the next {light}{with}|about {share} down the {road}, {stop at landmark}",
    "third": "1/3 of the way|a third of the way|a quarter of the way|1/4 of the way",
    "half": "halfway|half way|1/2 way|midway",
    "two thirds": "2/3 of the way|3/4 of the way|three quarters of the way|more than halfway",
    "afterword": "{remark}|{remark}|if you reach {thing}, you have gone too far|stop here|"
    "if you get to the next {light} you've gone too far|look to your {either}|turn to face {thing} {where}|"
    "touchdown is on {thing}|the bear is sitting on top of {thing} {where}",
}

GRAMMAR = {name: phrases.split("|") for name, phrases in _PHRASES.items()}
