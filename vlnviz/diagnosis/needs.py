"""What the parts of a diagnosis need, and why an agent cannot give it."""

from collections.abc import Sequence

from vlnviz.ablations.registry import get_setting
from vlnviz.ablations.setting import NO_BOXES
from vlnviz.agents.availability import why_unavailable
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.catalogue import get_dataset, skill_tests_for
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.sample import Sample
from vlnviz.diagnosis.answering import PARTS
from vlnviz.diagnosis.evidence import OBJECTS, PATHS, SKILLS, WORDS, Lack
from vlnviz.storage.errors import InputError
from vlnviz.studies.provenance import Condition, Data, describe_episodes
from vlnviz.studies.request import Request
from vlnviz.studies.run import Run
from vlnviz.studies.store import Store

NEEDS = tuple(dict.fromkeys(need for part in PARTS for need in (part.needs, part.control) if need))
SETTINGS = tuple(need for need in NEEDS if need not in (PATHS, SKILLS, WORDS, OBJECTS))

_NEEDS_STEPPING = "This needs an agent that vlnviz steps through itself: give it as a function or a class."
_NEEDS_FILE = (
    "This needs a rerun. Give the agent as a function or a --command. Or run it on what `vlnviz ablate` "
    "writes, and store the results under one name with `vlnviz score --save-as`."
)
_TOO_COSTLY = (
    "They take thousands of walks, and the agent is costly. A causal map in Walkthrough shows them for one "
    "episode."
)
_NEVER_LOOKS = "The agent never reads a view. This needs one that does."


def skill_data(folder: DataFolder, data: Data) -> Data:
    """The skill tests that go with some episodes. A sample gets as many episodes of each skill as it has."""
    if why := _why_no_skills(data):
        raise InputError(why)
    tests = skill_tests_for(data.world)
    split = data.split if data.split in tests.splits(folder) else ""
    limit = data.episodes * len(tests.skills) if data.sample else 0
    return describe_episodes(folder, Sample(limit).episodes(folder, tests.name, split))


def _why_no_skills(data: Data) -> str:
    dataset = get_dataset(data.dataset)
    return f"They are made for the graph, and {dataset.title} has none." if dataset.graph_twin else ""


def seeds_of(condition: Condition, agent: AgentSpec, asked: int | None) -> int:
    """How many seeds a setting gets if it is random.

    Word settings get as many as in a study. Those of views and moves take several times as long, and get one.
    """
    if asked:
        return asked
    return Request().seeds if condition.ablation().edits_words and not agent.costly else 1


def lacks_elsewhere(data: Data) -> dict[str, Lack]:
    """What an agent that ran outside vlnviz lacks, but for the result files that are stored."""
    lacks = {WORDS: _NEEDS_STEPPING, OBJECTS: _NEEDS_STEPPING, SKILLS: _why_no_skills(data) or _NEEDS_FILE}
    for setting in SETTINGS:
        unlock = _NEEDS_FILE if Condition.named(setting).ablation().edits_words else _NEEDS_STEPPING
        lacks[setting] = _why_unsuited(setting, data) or unlock
    return {need: Lack(why) for need, why in lacks.items()}


def obstacles(
    store: Store, agent: AgentSpec, data: Data, needs: Sequence[str], vanilla: Run | None = None
) -> dict[str, str]:
    """Why an agent that can be rerun cannot meet each of `needs`. Those that it can are not listed."""
    found = {need: _why_unsuited(need, data) for need in needs if need in SETTINGS}
    found |= {
        need: _why_unable(store.folder, agent, data, need, vanilla) for need in needs if not found.get(need)
    }
    if untried := [need for need in needs if need in SETTINGS and not found[need]]:
        from vlnviz.studies.planning import obstacles_to  # it loads torch

        tried = obstacles_to(store.runner, agent, data, [Condition.named(it) for it in untried])
        found |= {condition.setting: why for condition, why in tried.items()}
    return {need: why for need, why in found.items() if why}


def is_unseen(need: str, vanilla: Run | None) -> bool:
    """Whether it edits views, and the agent gets those on request and has asked for none."""
    edits_views = need == OBJECTS or (need in SETTINGS and Condition.named(need).ablation().edits_views)
    return edits_views and vanilla is not None and vanilla.about.looked is False


def _why_unable(folder: DataFolder, agent: AgentSpec, data: Data, need: str, vanilla: Run | None) -> str:
    if why := why_unavailable(folder, agent):
        return why
    if is_unseen(need, vanilla):
        return _NEVER_LOOKS
    if need == OBJECTS and not (dataset := get_dataset(data.dataset)).world_traits.has_boxes:
        return f"It does not apply to {dataset.title}: {NO_BOXES}."
    if need in (WORDS, OBJECTS) and not agent.can_walk:
        return _NEEDS_STEPPING
    if need in (WORDS, OBJECTS) and agent.costly:
        return _TOO_COSTLY
    if need == SKILLS:
        try:
            skill_data(folder, data)
        except InputError as error:
            return str(error)
    return ""


def _why_unsuited(setting: str, data: Data) -> str:
    """Why a setting means nothing on a dataset, whichever the agent."""
    kind, dataset = get_setting(setting), get_dataset(data.dataset)
    if kind.suits(dataset):
        return ""
    return (
        f"It does not apply to {dataset.title}: {kind.why_not(dataset.world) or 'there is nothing to edit'}."
    )
