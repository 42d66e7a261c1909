"""Makes one run: says what it will depend on, walks its episodes and scores them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import torch
from msgspec.structs import replace

from vlnviz.ablations.effect import edited_episodes
from vlnviz.ablations.inputs import AblatedEpisodes, ablate_episodes
from vlnviz.ablations.misses import missed_words
from vlnviz.ablations.setting import Setting
from vlnviz.ablations.text import TEXT_METHOD, EditedText
from vlnviz.agents.interface import Agent
from vlnviz.agents.spec import AgentSpec
from vlnviz.datasets.folder import DataFolder
from vlnviz.navigation.checks import caveats, count_cut, cut_note
from vlnviz.navigation.rollout import Job
from vlnviz.navigation.runner import BATCH_SIZE, Runner
from vlnviz.storage.memo import kept
from vlnviz.storage.process import without_collections
from vlnviz.studies.provenance import Data, Provenance, episodes_of
from vlnviz.studies.rows import EDITED, RAN_OUT, TALLY, UNANSWERED, score_rows, walks_in
from vlnviz.studies.run import Task
from vlnviz.studies.runs import fingerprints
from vlnviz.studies.runs.command import run_command
from vlnviz.vision.opening import ON_REQUEST, method_version
from vlnviz.vision.surroundings import noting_looks

Say = Callable[[str], None]

_STEERED = f"{TALLY}a move was forced"


class Produced(NamedTuple):
    about: Provenance
    rows: pa.Table


def describe(runner: Runner, task: Task) -> Provenance:
    """What a run will depend on, but for its setting's edits, which are known once it is made."""
    folder, data, ablation = runner.folder, task.data, task.condition.ablation(task.seed)
    tagger_notes = [runner.tagger.note] if ablation.needs_tagger else []
    missed = _missed_words(folder, data, task.condition.kind)
    about = Provenance(
        data=data,
        agent=task.agent.name,
        condition=task.condition,
        seed=task.seed,
        weights=task.agent.version,
        graphs=fingerprints.graphs_fingerprint(folder, data),
        goals=fingerprints.goals_fingerprint(folder, data),
        tagger=runner.tagger.fingerprint if ablation.needs_tagger else "",
        text_method=TEXT_METHOD,
        was_held=task.agent.is_held,
        notes=(*folder.notes, *data.notes, *tagger_notes, *missed),
    )
    if features := task.agent.features:
        return replace(
            about,
            encoder=features.sees,
            features=features.fingerprint,
            scenes=fingerprints.scenes_fingerprint(folder, data) if ablation.needs_boxes else "",
            imagery=fingerprints.imagery_fingerprint(folder, data, features.sees),
            sees=features.description,
        )
    if not task.agent.can_walk:
        return about
    agent = runner.load(task.agent)
    views, sees = runner.views(agent), agent.traits.sees or ""
    reads_scenes = ablation.needs_boxes or (views and views.reads_scenes)
    return replace(
        about,
        encoder=sees,
        features=getattr(views, "fingerprint", ""),
        scenes=fingerprints.scenes_fingerprint(folder, data) if reads_scenes else "",
        imagery=fingerprints.imagery_fingerprint(folder, data, sees),
        method=method_version(sees, ablation.setting),
        architecture=getattr(agent, "architecture", ""),
        stand_in=agent.traits.stand_in,
        sees=views.description if views else "",
        notes=(*folder.notes, *data.notes, *caveats(agent, data.dataset), *tagger_notes, *missed),
    )


@kept(64)  # it reads the whole split, and is the same for every agent and seed
def _missed_words(folder: DataFolder, data: Data, setting: Setting) -> list[str]:
    return missed_words([setting], episodes_of(folder, data))


def produce(
    runner: Runner, agent: AgentSpec, about: Provenance, vanilla: pa.Table | None, say: Say
) -> Produced:
    """Makes the run that `describe` described. Episodes that it leaves unedited take `vanilla`'s paths."""
    folder, tagger, condition = runner.folder, runner.tagger, about.condition
    episodes = condition.covered(episodes_of(folder, about.data))
    ablated = ablate_episodes(folder, tagger, episodes, condition.ablation(about.seed))
    about = replace(about, edits=fingerprints.edits_fingerprint(folder, ablated))
    if condition.kind.is_own:
        first_seed = (
            ablate_episodes(folder, tagger, episodes, condition.ablation()) if about.seed else ablated
        )
        about = replace(about, setting_code=fingerprints.edits_fingerprint(folder, first_seed))
    if agent.command:
        about, rows = run_command(folder, tagger, agent, about, say)
    else:
        about, rows = _walk(runner, agent, about, ablated, vanilla)
    is_edited = dict(zip((it.id for it in episodes), edited_episodes(folder, ablated), strict=True))
    edited = [is_edited[episode_id] for episode_id in rows["episode"].to_pylist()]
    if EDITED in rows.column_names:  # the walk has marked where a move was forced
        edited = [it or forced for it, forced in zip(edited, rows[EDITED].to_pylist(), strict=True)]
        rows = rows.drop_columns(EDITED)
    return Produced(about, rows.append_column(EDITED, pa.array(edited)))


def _walk(
    runner: Runner, agent: AgentSpec, about: Provenance, ablated: AblatedEpisodes, vanilla: pa.Table | None
) -> Produced:
    """Walks a run here, and adds to its provenance what only walking shows."""
    walker = runner.load(agent)
    known = None if vanilla is None else _walked_already(ablated, vanilla)
    with noting_looks() as has_looked:
        rows = walk_and_score(runner, walker, ablated, known=known)
    # A costly agent's kept choices are replayed without it, so its not looking proves nothing.
    if about.encoder == ON_REQUEST and (has_looked.is_set() or not agent.costly):
        about = replace(about, looked=has_looked.is_set())
    found = *caveats(walker, about.data.dataset), *_cut_notes(runner, walker, about.data)
    notes = dict.fromkeys((*about.notes, *found))  # such as sampled replies
    return Produced(replace(about, notes=tuple(notes)).stamped(runner.device.type), rows)


@kept(8)  # it reads the whole split, and is the same for every setting and seed
def _cut_notes(runner: Runner, agent: Agent, data: Data) -> list[str]:
    episodes = episodes_of(runner.folder, data)
    cut = count_cut(agent, (EditedText(episode.instruction, {}) for episode in episodes))
    return [cut_note(agent, cut, len(episodes))] if cut else []


def walk_and_score(
    runner: Runner,
    agent: Agent,
    ablated: AblatedEpisodes,
    batch_size: int = 0,
    known: pa.Table | None = None,
) -> pa.Table:
    """A run's rows. The episodes that have a row in `known` are not walked."""
    ablation, episodes = ablated.ablation, ablated.episodes
    walks = {} if known is None else walks_in(known)
    ran_out, unanswered = _column_by_id(known, RAN_OUT), _column_by_id(known, UNANSWERED)
    rest = [at for at, episode in enumerate(episodes) if episode.id not in walks]
    jobs, inputs = [Job(episodes[at], ablation) for at in rest], [ablated.inputs[at] for at in rest]
    batch_size = batch_size or getattr(agent, "study_batch", 0) or BATCH_SIZE
    with _repeatably(agent):
        traces = runner.rollouts(agent, jobs, keep_steps=False, batch_size=batch_size, inputs=inputs)
        walks |= {trace.episode.id: (list(trace.path), trace.chosen_object) for trace in traces}
        ran_out |= {trace.episode.id: trace.ran_out for trace in traces}
        unanswered |= {trace.episode.id: trace.unanswered for trace in traces}
        others = {RAN_OUT: pa.array([ran_out.get(episode.id) for episode in episodes], pa.bool_())}
        if agent.traits.costly or any(unanswered.values()):
            others[UNANSWERED] = [float(unanswered.get(episode.id, False)) for episode in episodes]
        if ablation.edits_moves:
            steered = {trace.episode.id for trace in traces if trace.steered_at}
            others[EDITED] = [episode.id in steered for episode in episodes]
            if len(ablation.settings) > 1:  # the others' edits will count as well
                others[_STEERED] = [float(episode.id in steered) for episode in episodes]
        paths, answers = zip(*(walks[episode.id] for episode in episodes), strict=True)
        return score_rows(runner.folder, episodes, paths, ablation.setting.tally, answers, others=others)


def _column_by_id(rows: pa.Table | None, name: str) -> dict[str, float]:
    if rows is None or name not in rows.column_names:
        return {}
    return dict(zip(rows["episode"].to_pylist(), rows[name].to_pylist(), strict=True))


def _walked_already(ablated: AblatedEpisodes, vanilla: pa.Table) -> pa.Table | None:
    """Vanilla's rows of the episodes whose input the ablation leaves as it is."""
    ablation = ablated.ablation
    if ablation.edits_views or ablation.edits_moves or ablation.mask_style == "literal":
        return None
    given = zip(ablated.episodes, ablated.inputs, strict=True)
    unedited = [episode.id for episode, it in given if it.text.text == episode.instruction]
    return vanilla.filter(pc.is_in(vanilla["episode"], pa.array(unedited, pa.string())))


@contextmanager
def _repeatably(agent: Agent) -> Iterator[None]:
    """Walks on one thread, since threads change the order of sums, and so now and then a close decision."""
    with ExitStack() as restore:
        if not agent.traits.costly:
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
            restore.enter_context(without_collections())
        yield
