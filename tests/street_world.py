"""A made-up city in Touchdown's formats: 4×4 junctions, with panoramas 10 m apart and five links to a block.

The panorama "Px_y" stands x links east and y links north of the south-west corner. "Edge" hangs off that
corner's west side, on the border of the map. Every photo's middle looks north.
"""

import json
import math

SIDE, BLOCK = 16, 5
STEPS = {0: (0, 1), 90: (1, 0), 180: (0, -1), 270: (-1, 0)}
SPOTS = [(x, y) for x in range(SIDE) for y in range(SIDE) if x % BLOCK == 0 or y % BLOCK == 0]


def name(x, y):
    return f"P{x}_{y}"


def way(*corners):
    """The panoramas along straight stretches between corners."""
    (x, y), path = corners[0], [name(*corners[0])]
    for to_x, to_y in corners[1:]:
        while (x, y) != (to_x, to_y):
            x, y = x + (to_x > x) - (to_x < x), y + (to_y > y) - (to_y < y)
            path.append(name(x, y))
    return path


ROUTES = [
    (way((5, 2), (5, 5), (8, 5)), 0, "Go to the light and turn right. Stop after three steps."),
    (way((2, 5), (10, 5), (10, 7)), 90, "Head past a bank. At the second light turn left. Stop soon."),
    (way((10, 4), (10, 0), (6, 0)), 180.6, "Go with traffic, turn right at the end and stop by the hydrant"),
]
LONG_ROUTE = (
    way((0, 1), (0, 15), (15, 15), (15, 0), (3, 0)),
    0,
    "Set off with the traffic, keeping the long row of plane trees on your right. Go straight through two "
    "intersections: the first has a pharmacy on its corner, and the second a bakery with a striped awning. "
    "At the third intersection, where the street ends, turn right. You will pass a playground, a bus shelter "
    "and some newspaper boxes. Keep going through two more lights, and do not mind the scaffolding or the "
    "delivery trucks that stand in the bicycle lane. At the end of the street turn right again. Now there is "
    "a river on your left, and there are warehouses on your right. Follow them for three blocks, until you "
    "cannot go on, and turn right once more. Cross two intersections, take two more steps, and stop when a "
    "yellow hydrant is on your left.",
)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_routes(path, routes, key="route_id"):
    records = [
        {key: number, "route_panoids": panoids, "start_heading": heading, "navigation_text": text}
        for number, (panoids, heading, text) in enumerate(routes, start=1)
    ]
    return write_lines(path, map(json.dumps, records))


def write_street_folder(root):
    degrees = 10 / 111_195
    places = {name(x, y): (x, y) for x, y in SPOTS} | {"Edge": (-1, 0)}
    at = {spot: panoid for panoid, spot in places.items()}
    nodes = [
        f"{panoid},0,{40 + y * degrees:.8f},{-74 + x * degrees / math.cos(math.radians(40)):.8f}"
        for panoid, (x, y) in places.items()
    ]
    links = [
        f"{panoid},{heading},{at[x + east, y + north]}"
        for panoid, (x, y) in places.items()
        for heading, (east, north) in STEPS.items()
        if (x + east, y + north) in at
    ]
    write_lines(root / "touchdown" / "graph" / "nodes.txt", nodes)
    write_lines(root / "touchdown" / "graph" / "links.txt", links)
    write_routes(root / "touchdown" / "data" / "dev.json", ROUTES)
    write_routes(root / "map2seq" / "unseen_dev.json", ROUTES[:2], key="id")
    return root
