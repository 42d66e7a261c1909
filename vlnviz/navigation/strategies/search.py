"""FAST's search (Ke et al. 2019), for many episodes at once.

At each step, every episode takes the best move that it has not yet tried, wherever in its tree that lies.
Each viewpoint reached so is a possible ending. At last the agent ranks the endings and walks to the best.

A trace's steps are the expansions, and then the chosen ending once more if the agent had to go back to it. An
action is a `Step.choice`, and is the stop wherever the search leaves the branch. Forced choices that agree
with the search change nothing. One that differs is tried next, and the search may then go back on it, unless
it was given as a number: that starts the search afresh from there.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from vlnviz.agents.interface import Decision, Endings, Observation, Searching, State
from vlnviz.navigation.driver import Outcome, Strategy
from vlnviz.navigation.forcing import Forced, Offer
from vlnviz.navigation.recording import record_steps
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.stepping import allowed_logits, observe
from vlnviz.navigation.strategies.nodes import moves_then_stop, outcome_along, viewpoints
from vlnviz.navigation.strategies.search_tree import Branch, Expansion, ExploredPath, Tree
from vlnviz.navigation.trace import Step
from vlnviz.world.moves import Poses


class _Group(NamedTuple):
    """Branches of one length. They are expanded together, since an observation has one step number."""

    rows: list[int]
    branches: list[Branch]
    poses: Poses
    observation: Observation


class SearchStrategy(Strategy[int]):
    must_end_with_stop = True
    can_run_out = False

    def __init__(self, batch: Batch) -> None:
        assert isinstance(batch.agent, Searching)
        self._batch = batch
        self._agent = batch.agent
        self._world = batch.world
        self._first_state = batch.agent.begin(batch.instructions)
        start = batch.world.start(batch.episodes)
        starts = zip(start.node.tolist(), start.facing.tolist(), strict=True)
        self.trees = [Tree(Branch((node,), facing)) for node, facing in starts]
        self.rows = list(range(len(self.trees)))
        self.likely_steps = batch.max_steps

    def observe(self) -> None:
        by_length: dict[int, dict[int, Branch]] = defaultdict(dict)
        for row in self.rows:
            branch = self.trees[row].next
            assert branch is not None
            by_length[len(branch.trail)][row] = branch
        self._groups = [self._observe_group(list(it), list(it.values())) for it in by_length.values()]

    def decide(self) -> list[int]:
        self._decisions = [self._expand(group) for group in self._groups]
        return [self.trees[row].preferred_action() for row in self.rows]

    def offers(self) -> list[Offer[int]]:
        expansions = [self.trees[row].expansions[-1] for row in self.rows]
        return [
            moves_then_stop(
                self._world, it.node, it.branch.facing, [move.trail[-1] for move in it.moves], it.stop
            )
            for it in expansions
        ]

    def describe(self, actions: list[int]) -> list[Step]:
        action_of = dict(zip(self.rows, actions, strict=True))
        steps = {}
        for group, (decision, logits) in zip(self._groups, self._decisions, strict=True):
            taken = [action_of[row] for row in group.rows]
            shares = [self._batch.shares[row] for row in group.rows]
            recorded = record_steps(
                self._world, group.poses.node, group.observation, decision, logits, taken, shares
            )
            for row, step in zip(group.rows, recorded, strict=True):
                steps[row] = replace(step, scores={"search": self._priorities(self.trees[row].frontier)})
        return [steps[row] for row in self.rows]

    def move(self, actions: list[int], forced: Mapping[int, Forced[int]]) -> None:
        for row, action in zip(self.rows, actions, strict=True):
            tree, made = self.trees[row], forced.get(row)
            if not (made and (made.differs or made.halts)):
                tree.go_on()
            elif made.is_number or made.halts:
                tree.overrule(action)
            else:
                tree.try_first(action)
        self.rows = [row for row in self.rows if self.trees[row].next is not None]
        del self._groups, self._decisions  # so that two steps' panoramas are never held at once

    def finish(self, row: int, steps: list[Step]) -> Outcome:
        tree = self.trees[row]
        path = ExploredPath(tree.expansions[0].pose)
        for earlier, expansion in pairwise(tree.expansions):
            parent = expansion.branch.trail[-2]
            if steps:
                backtrack = viewpoints(self._world, path.way(earlier.node, parent)[1:])
                steps[expansion.index] = replace(steps[expansion.index], backtrack=backtrack)
            path.explore(parent, expansion.pose)

        last, best = tree.expansions[-1], self._best_ending(tree)
        path.go_to(best.node)
        if steps and best is not last:
            backtrack = viewpoints(self._world, path.way(last.node, best.node)[1:-1])
            ending = replace(steps[best.index], forced=False, preferred=None, can_be_forced=False)
            steps.append(replace(ending, choice=best.stop, backtrack=backtrack, scores={}))

        for index, (step, following) in enumerate(pairwise(steps)):
            if step.chosen.viewpoint is None:  # it left the branch
                steps[index] = replace(step, jump=(*following.backtrack, following.viewpoint))
        return outcome_along(self._world, path.poses, steps)

    def endings(self, tree: Tree) -> Endings:
        """What the agent is told of the places where it could stop."""
        table = [
            (len(it.ending.trail), it.ending.logits, it.ending.log_probabilities, it.progress)
            for it in tree.endings
        ]
        return Endings(*torch.tensor(table, device=self._world.device).T)

    def _observe_group(self, rows: list[int], branches: list[Branch]) -> _Group:
        trails = torch.tensor([branch.trail for branch in branches], device=self._world.device)
        poses = Poses(trails, trails.new_tensor([branch.facing for branch in branches]))
        plans = [self._batch.jobs[row].plan for row in rows]
        observation = observe(self._agent, self._world, self._batch.views, poses, plans, trails.shape[1] - 1)
        return _Group(rows, branches, poses, observation)

    def _resume(self, group: _Group) -> tuple[State, State]:
        """The part of the state that `begin` made and no step has changed, and the rest."""
        saved = [(branch.state, branch.row) for branch in group.branches if branch.state]
        names = saved[0][0] if saved else ()
        changed = {name: torch.stack([state[name][row] for state, row in saved]) for name in names}
        index = torch.tensor(group.rows, device=self._world.device)
        fixed = {
            name: it.index_select(0, index) for name, it in self._first_state.items() if name not in names
        }
        return fixed, changed

    def _expand(self, group: _Group) -> tuple[Decision, Tensor]:
        """Grows each of the group's trees by one decision. Gives that decision, and its allowed logits."""
        agent, observation, moves = self._agent, group.observation, group.observation.moves
        fixed, changed = self._resume(group)
        decision = agent.decide(fixed | changed, observation)
        logits = allowed_logits(agent, decision, observation)
        states = []
        for move in range(moves.stop):
            state = agent.after(decision.state, observation, torch.full_like(group.poses.facing, move))
            states.append({name: tensor for name, tensor in state.items() if tensor is not fixed.get(name)})

        # A forced move may be one that is not allowed. It then costs nothing.
        gains = torch.stack([logits, logits.log_softmax(1)], dim=2).nan_to_num(neginf=0.0).tolist()
        ordered, order = logits.sort(dim=1, descending=True, stable=True)
        best = order.masked_fill(ordered == -torch.inf, -1)[:, : agent.branching].tolist()
        progress = [0.0] * len(group.rows) if decision.progress is None else decision.progress.tolist()
        nodes, facings = moves.node.tolist(), moves.facing.tolist()
        headings, elevations = observation.heading.tolist(), observation.elevation.tolist()
        for at, (row, branch) in enumerate(zip(group.rows, group.branches, strict=True)):
            tree = self.trees[row]
            index = len(tree.expansions)
            sums = [(branch.logits + logit, branch.log_probabilities + log) for logit, log in gains[at]]
            onward = [
                Branch((*branch.trail, node), facing, *sums[move], move, index, states[move], at)
                for move, (node, facing) in enumerate(zip(nodes[at], facings[at], strict=True))
                if node >= 0
            ]
            pose = (branch.trail[-1], headings[at], elevations[at])
            ending = Branch(branch.trail, branch.facing, *sums[-1])
            expansion = Expansion(index, branch, pose, onward, ending, progress[at])
            tree.grow(expansion, [action for action in best[at] if action >= 0])
        return decision, logits

    def _best_ending(self, tree: Tree) -> Expansion:
        if len(tree.endings) < 2:
            return (tree.endings or tree.expansions)[0]
        return tree.endings[int(self._agent.rank(self.endings(tree)).argmax())]

    def _priorities(self, frontier: Sequence[Branch]) -> dict[str | None, float]:
        """The softmax of the summed logits by which the search chooses where to go on."""
        priorities: dict[str | None, float] = defaultdict(float)
        shares = torch.tensor([branch.logits for branch in frontier]).softmax(0).tolist()
        for branch, share in zip(frontier, shares, strict=True):
            priorities[self._world.place(branch.trail[-1])[1]] += share
        return dict(priorities)
