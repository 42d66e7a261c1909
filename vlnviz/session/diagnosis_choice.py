"""What a selection asks of the Diagnosis page: whose diagnosis, and which of its numbers."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from vlnviz.agents.answers import again_if_changed
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.sample import Sample
from vlnviz.datasets.skills.dataset import SkillTests
from vlnviz.diagnosis.attachments import diagnoses_dir
from vlnviz.diagnosis.measure import Case, Measure
from vlnviz.diagnosis.request import Diagnosed, DiagnosisRequest, diagnose, stored_diagnosis
from vlnviz.diagnosis.result import Diagnosis, Finding
from vlnviz.navigation.runner import Runner
from vlnviz.session.explorer import Explorer
from vlnviz.session.offers import found_splits
from vlnviz.session.selection import Selection
from vlnviz.storage.cache import stamp
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.background import Status
from vlnviz.studies.provenance import Data
from vlnviz.studies.runs.findings import Progress
from vlnviz.studies.store import Store


@kept(8)
def _stored(runner: Runner, request: DiagnosisRequest, _state: object) -> Diagnosed:
    """Every click on the page asks for it again."""
    return stored_diagnosis(Store.of(runner), request)


def run_diagnosis(runner: Runner, request: DiagnosisRequest, status: Status, progress: Progress) -> None:
    """The work of a `StudyProcess` that completes a diagnosis."""
    say = status.remarks.append
    again_if_changed(partial(diagnose, Store.of(runner), request, say=say, progress=progress), say)


@dataclass(frozen=True)
class DiagnosisChoice:
    given: Explorer

    @cached_property
    def view(self) -> Explorer:
        """Skill tests are a part of the diagnosis of the split that they are generated from."""
        view, chosen = self.given, self.given.chosen
        if not isinstance(view.dataset, SkillTests):
            return view
        splits = found_splits(view.folder)
        source = next(it.name for it in view.dataset.sources if chosen.split in splits.get(it.name, ()))
        return view.showing(chosen.changed(dataset=source, split=chosen.split, against=chosen.against))

    @property
    def against(self) -> str:
        chosen = self.view.chosen
        return "" if chosen.against == chosen.agent else chosen.against

    @property
    def agents(self) -> list[AgentSpec]:
        """The agent, and any other. A link can only name those at hand."""
        names = list(filter(None, [self.view.chosen.agent, self.against]))
        for name in names:
            if name not in self.view.agent_names:
                raise InputError(f"The agent “{name[:80]}” is not at hand. Choose another.")
        return [self.view.agents[name] for name in names]

    @property
    def alone(self) -> "DiagnosisChoice":
        return DiagnosisChoice(self.view.showing(self.view.chosen.changed(against="")))

    def _request(self, agent: AgentSpec | str, against: AgentSpec | str | None = None) -> DiagnosisRequest:
        chosen = self.view.chosen
        return DiagnosisRequest(
            agent=agent, against=against, dataset=chosen.dataset, split=chosen.split, cluster=chosen.cluster
        )

    def stored(self) -> Diagnosed:
        """It runs nothing. Raises `NothingStored`."""
        agents = self.agents
        runs = [run for agent in agents for run in self.view.store.find(agent=agent.name)]
        files = [*{run.file for run in runs}, *diagnoses_dir().glob("*.gz")]
        state = frozenset(map(stamp, files)), tuple(agent.stamps for agent in agents)
        return _stored(self.view.runner, self._request(*agents), state)

    def to_run(self, shown: Data | None) -> DiagnosisRequest:
        """What completes the diagnosis of the episodes that are `shown`, in a form for another process."""
        request = self._request(*(agent.source or agent.name for agent in self.agents))
        return (
            replace(request, sample=Sample(ids=tuple(key for _, key in shown.sample))) if shown else request
        )

    def settled(self) -> Selection:
        """All that decides the diagnosis, and nothing else."""
        chosen = self.view.chosen
        return Selection(
            chosen.dataset, chosen.split, agent=chosen.agent, against=self.against, cluster=chosen.cluster
        )

    def finding_in(self, diagnosis: Diagnosis) -> Finding | None:
        """The one whose figure has the chosen number, or else the first."""
        number, findings = self.view.chosen.number, [*diagnosis.findings, *diagnosis.further]
        own = (it for it in findings if it.measure.key == number)
        beside = (it for it in findings if number in it.related)
        return next(own, None) or next(beside, None) or next(iter(findings), None)

    def measure_in(self, diagnosis: Diagnosis) -> Measure:
        """The number whose episodes are listed: the chosen one, or else the first that is shown."""
        chosen = self.view.chosen
        asked = (answer for answer in diagnosis.answers if answer.key == chosen.question)
        shown = [measure for answer in asked for section in answer.sections for measure in section.measures]
        shown += [finding.measure for finding in diagnosis.findings]
        return diagnosis.measures.get(chosen.number) or next(iter(shown), diagnosis.success)

    def opening(self, case: Case, step: int) -> Selection:
        """A case as Walkthrough shows it. What this page shows stays chosen."""
        where = {"dataset": case.dataset, "split": case.split, "episode": case.episode}
        chosen = self.view.chosen.changed(**where, versus="", cause="", against=self.against)
        return chosen.under(case.ablation).changed(step=step)
