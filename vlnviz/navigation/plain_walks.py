"""A batch of a plain agent's episodes. A costly one walks several at once, and keeps each that ends."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from threading import Event

from vlnviz.ablations.visual import ViewPlan
from vlnviz.agents.choice import Choice
from vlnviz.agents.plain import PlainAgent
from vlnviz.agents.situation import Situation
from vlnviz.agents.spending import OverBudget, ServerFault, allowance, keep, recall
from vlnviz.navigation import progress
from vlnviz.navigation.rollout import Batch
from vlnviz.navigation.stepwise import Spots, Stroll
from vlnviz.navigation.trace import Trace
from vlnviz.storage.cache import content_key

_FAULTS_IN_A_ROW = 8  # after so many, the server is taken to be down


def walk_plainly(batch: Batch) -> list[Trace]:
    agent = batch.agent
    assert isinstance(agent, PlainAgent)
    spots: dict[ViewPlan, Spots] = defaultdict(dict)
    strolls = [Stroll(batch, row, spots[it.plan]) for row, it in enumerate(batch.briefings)]
    if agent.traits.costly:
        return _at_once(agent, strolls)
    traces = []
    for done, stroll in enumerate(strolls):
        progress.report(done / len(strolls))
        traces.append(stroll.walk(agent.for_an_episode()))
    return traces


def _key(agent: PlainAgent, stroll: Stroll) -> str:
    """Of all that the agent is given, so that a mask which changes nothing costs nothing."""
    briefing, start = stroll.briefing, stroll.around()
    given = (briefing.instruction.text, briefing.instruction.seed, briefing.job.forced, stroll.limit)
    return content_key([agent.fingerprint, repr(given), briefing.plan.key, start.key])


def _walk_paying(agent: PlainAgent, stroll: Stroll, ended: Event) -> Trace:
    key = "" if agent.counts_its_calls else _key(agent, stroll)
    if key and (earlier := recall(key, list[Choice])):
        allowance().count(reused=len(earlier))
        return stroll.walk(lambda situation: earlier[situation.step])
    act = agent.for_an_episode()

    def paid(situation: Situation) -> object:
        if ended.is_set():
            raise OverBudget
        allowance().count(calls=bool(key))
        return act(situation)

    trace = stroll.walk(paid)
    if key:
        keep(key, stroll.choices)
    return trace


def _at_once(agent: PlainAgent, strolls: list[Stroll]) -> list[Trace]:
    faults: list[ServerFault] = []
    in_a_row, unpaid, ended = 0, 0, Event()
    with ThreadPoolExecutor(allowance().concurrency) as threads:
        walks = {threads.submit(copy_context().run, _walk_paying, agent, it, ended): it for it in strolls}
        try:
            for done, walk in enumerate(as_completed(walks), start=1):
                try:
                    walk.result()
                    in_a_row = 0
                except OverBudget:
                    unpaid += walks[walk].limit * agent.calls_a_step
                except ServerFault as fault:
                    faults.append(fault)
                    if (in_a_row := in_a_row + 1) == _FAULTS_IN_A_ROW:
                        break
                progress.report(done / len(strolls))
        finally:
            ended.set()
            threads.shutdown(cancel_futures=True)
    if faults:
        raise ServerFault(
            f"{faults[0]} That ended {len(faults):,} of {len(strolls):,} episodes, which are not scored. "
            "The answers so far are kept: run it again to go on."
        )
    if unpaid:
        raise OverBudget(agent.traits.name, unpaid)
    return [walk.result() for walk in walks]
