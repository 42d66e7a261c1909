"""From the numbered nodes of a batched world to the viewpoints that the driver deals in."""

from collections.abc import Sequence

from vlnviz.navigation.driver import Outcome
from vlnviz.navigation.forcing import Offer, Option
from vlnviz.navigation.trace import Step
from vlnviz.world.moves import Poses, World

NodePose = tuple[int, float, float]  # a node, a heading and an elevation


def node_poses(world: World, poses: Poses) -> list[NodePose]:
    headings, elevations = world.angles(poses)
    return list(zip(poses.node.tolist(), headings.tolist(), elevations.tolist(), strict=True))


def viewpoints(world: World, nodes: Sequence[int]) -> tuple[str, ...]:
    return tuple([world.place(node)[1] for node in nodes])


def moves_then_stop(world: World, here: int, facing: int, nodes: Sequence[int], stop: int) -> Offer[int]:
    """The options of an agent that can only go to the next `nodes`, whose padding is left out."""
    names = world.action_names or ("",) * len(nodes)
    moves = [Option(move, world.place(node)[1], names[move]) for move, node in enumerate(nodes) if node >= 0]
    return Offer(world.place(here)[1], facing, [*moves, Option(stop, None)])


def outcome_along(
    world: World, poses: Sequence[NodePose], steps: Sequence[Step], chosen_object: str | None = None
) -> Outcome:
    nodes, headings, elevations = zip(*poses, strict=True)
    angles = tuple(zip(headings, elevations, strict=True))
    return Outcome(viewpoints(world, nodes), angles, steps, chosen_object)
