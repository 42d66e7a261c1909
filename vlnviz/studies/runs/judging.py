"""Whether a stored run is still true, by all that can be known without running its agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING

from vlnviz.ablations.effect import edited_episodes
from vlnviz.ablations.inputs import ablate_episodes
from vlnviz.ablations.text import TEXT_METHOD
from vlnviz.agents.availability import runs_here
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.storage.memo import kept
from vlnviz.studies.provenance import REVISION, Condition, Data, Provenance, episodes_of, is_at_hand
from vlnviz.studies.run import Run
from vlnviz.studies.runs import fingerprints
from vlnviz.text.taggers import Tagger
from vlnviz.text.words import contractions

if TYPE_CHECKING:
    from vlnviz.navigation.runner import Runner


@dataclass
class Judge:
    """Compares what runs were made from with what is at hand. It serves one request, and then goes."""

    folder: DataFolder
    tagger: Tagger
    open_runner: Callable[[], "Runner"]  # it needs torch, which judging mostly does not
    _edits: dict[tuple[Data, Condition, int], str] = field(default_factory=dict)

    @cached_property
    def runner(self) -> "Runner":
        return self.open_runner()

    def judged(self, run: Run, agents: Mapping[str, AgentSpec], with_data: bool) -> Run:
        """The run, marked if it is outdated or unchecked. `with_data` also compares what it read."""
        about, agent = run.about, agents.get(run.about.agent)
        if agent and (agent.missing or not agent.can_rerun):
            agent = None
        why = "" if run.is_shipped else _why_superseded(about, agent)
        if not why and with_data and is_at_hand(self.folder, about.data):
            why = self._why_data_differ(about)
            # A shipped run stays true of the views that its table names, whichever the user has.
            if not (why or run.is_shipped):
                why = self._why_views_differ(about, agent) or self._why_setting_differs(about)
        is_unchecked = bool(about.weights) and not (run.is_shipped or (agent and agent.is_pinned))
        if why or is_unchecked:
            run = replace(run, outdated=why, is_unchecked=is_unchecked)
        return self.knowing_edits(run) if with_data and not why else run

    def knowing_edits(self, run: Run) -> Run:
        """The run, able to tell which episodes were edited even if its file does not say."""
        return replace(run, find_edited=partial(_edited_ids, self.folder, self.tagger, run.about))

    def has_same_inputs(self, about: Provenance, agent: AgentSpec) -> bool:
        """Whether a new run of this agent would read all that this one did."""
        if _why_superseded(about, agent) or about.tagger not in ("", self.tagger.fingerprint):
            return False
        if self._why_data_differ(about) or self._why_views_differ(about, agent):
            return False
        if about.condition.kind.is_label:
            return False
        # A run that recorded no edits is known by its setting's name, if that is one of vlnviz's.
        return not (about.edits or about.setting_code) or about.edits == self.edits(about)

    def lacks_fingerprints(self, about: Provenance) -> bool:
        """Whether the run is of an older format, which did not record all that it read."""
        goals = fingerprints.goals_fingerprint(self.folder, about.data)
        imagery = fingerprints.imagery_fingerprint(self.folder, about.data, about.encoder)
        return bool(goals and not about.goals) or bool(imagery and not about.imagery)

    def edits(self, about: Provenance) -> str:
        """The fingerprint of what the run's setting yields now."""
        key = (about.data, about.condition, about.seed)
        if key not in self._edits:
            episodes = about.condition.covered(episodes_of(self.folder, about.data))
            ablated = ablate_episodes(
                self.folder, self.tagger, episodes, about.condition.ablation(about.seed)
            )
            self._edits[key] = fingerprints.edits_fingerprint(self.folder, ablated)
        return self._edits[key]

    def _why_data_differ(self, about: Provenance) -> str:
        folder, data = self.folder, about.data
        if _differs(about.graphs, lambda: fingerprints.graphs_fingerprint(folder, data)):
            return "the graphs have changed"
        if _differs(about.goals, lambda: fingerprints.goals_fingerprint(folder, data)):
            return "the episodes' goals have changed"
        if _differs(about.imagery, lambda: fingerprints.imagery_fingerprint(folder, data, about.encoder)):
            return "the panoramas have changed"
        if _splits_contractions(about) and any(
            contractions(it.instruction) for it in episodes_of(folder, data)
        ):
            return "pieces of contractions counted as words then"
        return ""

    def _why_views_differ(self, about: Provenance, agent: AgentSpec | None) -> str:
        if _have_scenes_changed(self.folder, about):
            return "the captions or boxes have changed"
        if (
            agent
            and runs_here(self.folder, agent)
            and _differs(about.features, lambda: self._features(agent))
        ):
            return "the features have changed"
        return ""

    def _why_setting_differs(self, about: Provenance) -> str:
        is_comparable = about.condition.kind.is_own and about.tagger in ("", self.tagger.fingerprint)
        if is_comparable and _differs(about.edits, lambda: self.edits(about)):
            return f"the setting {about.condition.kind.label} has changed"
        return ""

    def _features(self, agent: AgentSpec) -> str:
        if agent.command:
            return agent.features.fingerprint if agent.features else ""
        return getattr(self.runner.views(self.runner.load(agent)), "fingerprint", "")


@kept(256)
def _edited_ids(folder: DataFolder, tagger: Tagger, about: Provenance) -> list[str] | None:
    """Edits a run's episodes again, if that is sure to give what its agent was given."""
    condition = about.condition
    if condition.kind.is_label or not is_at_hand(folder, about.data):
        return None
    ablation = condition.ablation(about.seed)
    if ablation.edits_moves:  # only the walk showed where a move was forced
        return None
    if ablation.needs_tagger and about.tagger != tagger.fingerprint:
        return None
    if ablation.edits_views and (about.result_file or _have_scenes_changed(folder, about)):
        return None
    episodes = condition.covered(episodes_of(folder, about.data))
    is_edited = edited_episodes(folder, ablate_episodes(folder, tagger, episodes, ablation))
    return [episode.id for episode in compress(episodes, is_edited)]


def _have_scenes_changed(folder: DataFolder, about: Provenance) -> bool:
    return _differs(about.scenes, lambda: fingerprints.scenes_fingerprint(folder, about.data))


def _why_superseded(about: Provenance, agent: AgentSpec | None) -> str:
    if about.revision != REVISION:
        return "vlnviz now computes it otherwise"
    if about.is_of_earlier_method:
        return "objects were masked by an earlier method, which left most object words in the captions"
    if agent and agent.is_pinned and about.was_held:
        return "it was made by a program's own copy of the agent"
    if agent and not agent.is_held and about.weights not in ("", agent.version):
        return "the agent's weights, code or prompt have changed"
    return ""


def _splits_contractions(about: Provenance) -> bool:
    """Whether the run chose its words by the earlier method. A user's result files stay as they are."""
    setting = about.condition.kind
    is_touched = setting.needs_tagger or (setting.is_control and setting.word_class)
    return bool(about.weights and about.text_method < TEXT_METHOD and is_touched)


def _differs(recorded: str, present: Callable[[], str]) -> bool:
    """Whether something that a run read is now otherwise, or can no longer be read."""
    try:
        return bool(recorded) and recorded != present()
    except InputError:
        return True
