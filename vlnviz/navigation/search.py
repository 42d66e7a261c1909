"""FAST's search (Ke et al. 2019), for many episodes at once.

Each round, every episode takes the best move that it has not yet tried, wherever in its tree that lies. Each
viewpoint reached so is also a possible ending. At last the agent ranks the endings and walks to the best.

A trace's steps are the expansions, and then the chosen ending once more if the agent had to go back to it. A
step's choice is the stop wherever the search left the branch. Forced choices that agree with the search
change nothing; one that differs starts it afresh from there.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import torch

from vlnviz.agents.interface import Endings, Searching, State
from vlnviz.navigation.branches import Branch, Expansion, Tree, Walk
from vlnviz.navigation.progress import report
from vlnviz.navigation.recording import record_steps
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.trace import Trace
from vlnviz.navigation.walkers import allowed_logits, observe
from vlnviz.world.moves import Pose


class Search:
    def __init__(self, batch: Batch) -> None:
        assert isinstance(batch.agent, Searching)
        self._batch, self._agent, self._world, briefings = batch, batch.agent, batch.world, batch.briefings
        self._read = batch.agent.begin([briefing.instruction for briefing in briefings])
        start = batch.world.start([briefing.job.episode for briefing in briefings])
        starts = zip(start.node.tolist(), start.facing.tolist(), briefings, strict=True)
        self.trees = [Tree(Branch((node,), facing), briefing.job.forced) for node, facing, briefing in starts]

    def run(self, limit: int) -> None:
        while waiting := {row: tree.next for row, tree in enumerate(self.trees) if tree.next}:
            report(len(self.trees[next(iter(waiting))].expansions) / limit)
            # An observation has one step number, so branches of one length go together.
            groups: dict[int, dict[int, Branch]] = defaultdict(dict)
            for row, branch in waiting.items():
                groups[len(branch.trail)][row] = branch
            for group in groups.values():
                self._expand(list(group), list(group.values()), limit)

    def _resume(self, rows: list[int], branches: list[Branch]) -> tuple[State, State]:
        """The part of the state that `begin` made and no step has changed, and the rest."""
        saved = [(branch.state, branch.row) for branch in branches if branch.state]
        names = saved[0][0] if saved else ()
        changed = {name: torch.stack([state[name][row] for state, row in saved]) for name in names}
        index = torch.tensor(rows, device=self._world.device)
        fixed = {name: read.index_select(0, index) for name, read in self._read.items() if name not in names}
        return fixed, changed

    def _expand(self, rows: list[int], branches: list[Branch], limit: int) -> None:
        agent, world = self._agent, self._world
        trails = torch.tensor([branch.trail for branch in branches], device=world.device)
        pose = Pose(trails, trails.new_tensor([branch.facing for branch in branches]))
        plans = [self._batch.briefings[row].plan for row in rows]
        observation = observe(agent, world, self._batch.views, pose, plans, trails.shape[1] - 1)
        fixed, changed = self._resume(rows, branches)
        decision = agent.decide(fixed | changed, observation)
        logits, moves = allowed_logits(agent, decision, observation), observation.moves
        states = []
        for move in range(moves.stop):
            state = agent.after(decision.state, observation, torch.full_like(pose.facing, move))
            states.append({name: tensor for name, tensor in state.items() if tensor is not fixed.get(name)})

        shares = [self._batch.shares[row] for row in rows if self._batch.shares]
        steps = shares and record_steps(
            world, pose.node, observation, decision, logits, logits.argmax(1), shares
        )
        # A forced move may be one that is not allowed. It then costs nothing.
        gains = torch.stack([logits, logits.log_softmax(1)], dim=2).nan_to_num(neginf=0.0).tolist()
        ordered, order = logits.sort(dim=1, descending=True, stable=True)
        best = order.masked_fill(ordered == -torch.inf, -1)[:, : agent.branching].tolist()
        progress = [0.0] * len(rows) if decision.progress is None else decision.progress.tolist()
        nodes, facings = moves.node.tolist(), moves.facing.tolist()
        headings, elevations = observation.heading.tolist(), observation.elevation.tolist()
        for at, (row, branch) in enumerate(zip(rows, branches, strict=True)):
            tree = self.trees[row]
            sums = [(branch.logits + logit, branch.log_probabilities + log) for logit, log in gains[at]]
            onward = [
                Branch(
                    (*branch.trail, node), facing, *sums[move], move, len(tree.expansions), states[move], at
                )
                for move, (node, facing) in enumerate(zip(nodes[at], facings[at], strict=True))
                if node >= 0
            ]
            stand = (branch.trail[-1], headings[at], elevations[at])
            ending = Branch(branch.trail, branch.facing, *sums[-1])
            expansion = Expansion(branch, stand, onward, ending, progress[at], steps[at] if steps else None)
            tree.grow(expansion, [action for action in best[at] if action >= 0], limit)

    def endings(self, tree: Tree) -> Endings:
        table = [
            (len(e.ending.trail), e.ending.logits, e.ending.log_probabilities, e.progress)
            for e in tree.endings
        ]
        return Endings(*torch.tensor(table, device=self._world.device).T)

    def _best_ending(self, tree: Tree) -> Expansion:
        if len(tree.endings) < 2:
            return (tree.endings or tree.expansions)[0]
        return tree.endings[int(self._agent.rank(self.endings(tree)).argmax())]

    def _priorities(self, frontier: Sequence[Branch]) -> dict[str | None, float]:
        """The softmax of the summed logits by which the search chooses where to go on."""
        shares: dict[str | None, float] = defaultdict(float)
        for branch, share in zip(
            frontier, torch.tensor([it.logits for it in frontier]).softmax(0), strict=True
        ):
            shares[self._world.place(branch.trail[-1])[1]] += float(share)
        return dict(shares)

    def trace(self, row: int) -> Trace:
        tree, steps = self.trees[row], []
        walk, last = Walk(tree.expansions[0].stand), tree.expansions[0]

        def name(nodes: Sequence[int]) -> tuple[str, ...]:
            return tuple(self._world.place(node)[1] for node in nodes)

        for index, expansion in enumerate(tree.expansions):
            parent = expansion.branch.trail[-2:][0]
            if expansion.step:
                backtrack = name(walk.way(last.stand[0], parent)[1:])
                scores = {"search": self._priorities(expansion.frontier)}
                steps.append(
                    replace(expansion.step, choice=tree.choice(index), backtrack=backtrack, scores=scores)
                )
            if index:
                walk.explore(parent, expansion.stand)
            last = expansion
        best = self._best_ending(tree)
        walk.go_to(best.stand[0])
        if best.step and best is not last:
            backtrack = name(walk.way(last.stand[0], best.stand[0])[1:-1])
            steps.append(replace(best.step, choice=len(best.moves), backtrack=backtrack))
        for index, (step, following) in enumerate(pairwise(steps)):
            if step.chosen.viewpoint is None:  # it left the branch
                steps[index] = replace(step, jump=(*following.backtrack, following.viewpoint))
        return self._batch.trace(row, walk.stands, steps)


@torch.inference_mode()
def walk_searching(batch: Batch) -> list[Trace]:
    search = Search(batch)
    search.run(batch.max_steps)
    return [search.trace(row) for row in range(len(batch.briefings))]
