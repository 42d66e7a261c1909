"""The datasets that vlnviz reads."""

from collections.abc import Sequence

from vlnviz.datasets.continuous.dataset import R2RCE, RxRCE
from vlnviz.datasets.dataset import Answer, Dataset
from vlnviz.datasets.episode import Episode
from vlnviz.datasets.folder import DataFolder
from vlnviz.datasets.foreign import NO_SOON, owner_of
from vlnviz.datasets.ndh import NDH
from vlnviz.datasets.r2r import R2R
from vlnviz.datasets.r2r_back import R2RBack
from vlnviz.datasets.r4r import R4R
from vlnviz.datasets.reverie import Reverie
from vlnviz.datasets.rxr import RxR
from vlnviz.datasets.skills.dataset import IndoorSkills, SkillTests, StreetSkills
from vlnviz.datasets.streets import Map2Seq, Touchdown, TouchdownFromItsHeading
from vlnviz.metrics.names import Scores
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.world.kinds import WorldTraits, world_of_scan

DATASETS: dict[str, Dataset] = {
    dataset.name: dataset
    for dataset in (
        R2R(),
        RxR(),
        Reverie(),
        R4R(),
        R2RBack(),
        NDH(),
        R2RCE(),
        RxRCE(),
        Touchdown(),
        TouchdownFromItsHeading(),
        Map2Seq(),
        IndoorSkills(),
        StreetSkills(),
    )
}


def get_dataset(name: str) -> Dataset:
    if name.lower() == "soon":
        raise InputError(f"{NO_SOON} Choose from: {', '.join(DATASETS)}.")
    if name.lower() not in DATASETS:
        raise unknown_name("dataset", name, DATASETS)
    return DATASETS[name.lower()]


def continuous_twin(name: str) -> Dataset | None:
    """The dataset that has a graph dataset's instructions in Habitat, if there is one."""
    return next((it for it in DATASETS.values() if it.graph_twin == name.lower()), None)


def skill_tests_for(world: str) -> SkillTests:
    return next(it for it in DATASETS.values() if isinstance(it, SkillTests) and it.world == world)


def dataset_of(episode: Episode) -> Dataset:
    """The dataset whose rules score an episode. One of the user's own has a goal alone, as in R2R."""
    if episode.dataset in DATASETS and not episode.is_own:
        return DATASETS[episode.dataset]
    return DATASETS[world_of_scan(episode.scan).usual_dataset]


def world_of(episode: Episode) -> WorldTraits:
    return dataset_of(episode).world_traits


def dataset_in_r2rs_place(folder: DataFolder, split: str) -> Dataset:
    """R2R, unless the file that goes by its name is another's."""
    r2r = DATASETS["r2r"]
    file = r2r.splits(folder).get(r2r.split_named(folder, split))
    return DATASETS.get(owner_of(folder, file), r2r) if file else r2r


def score_path(
    folder: DataFolder, episode: Episode, path: Sequence[str], answer: Answer = None, convention: str = ""
) -> Scores:
    """Every metric of the episode's dataset. The first is its measure of success."""
    _check_goal(episode)
    dataset = dataset_of(episode)
    return dataset.score(folder, episode, path, answer, dataset.convention_named(convention))


def check_scorable(folder: DataFolder, episode: Episode) -> None:
    """Refuses an episode that could not be scored, before anything is walked or paid for."""
    _check_goal(episode)
    dataset_of(episode).check_scorable(folder, episode)


def _check_goal(episode: Episode) -> None:
    if not episode.has_goal:
        raise InputError(
            "Your own episode has no goal, so it cannot be scored. Give it one."
            if episode.is_own
            else f"Episode {episode.id} of {episode.split} has no goal, so it cannot be scored. "
            "For a test split, use the leaderboard."
        )
