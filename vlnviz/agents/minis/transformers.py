"""The indoor Transformer minis."""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from vlnviz.agents.indoor.hamt import Hamt
from vlnviz.agents.indoor.prevalent import Prevalent, PrevalentConfig, reverse
from vlnviz.agents.indoor.recbert import RecBert, RecBertConfig
from vlnviz.agents.indoor.transformer import TransformerAgent
from vlnviz.agents.interface import Decision, Observation, State
from vlnviz.agents.layers.recurrent import Decoded, dot
from vlnviz.agents.layers.sight import action_rows, candidate_angles, onto_views, pick
from vlnviz.agents.minis.aids import Aids, Survey
from vlnviz.agents.minis.name_matching import NameMatching
from vlnviz.agents.network import RecallsMove, without
from vlnviz.world.views import RING


class Aided(TransformerAgent):
    mini = True
    word_embedding_name = "aids.vectors"

    def build(self, config: Any) -> None:
        super().build(config)
        state = getattr(config, "hidden", config.width)  # progress is guessed from the decoder, if any
        self.aids = Aids(len(self.vocabulary), config.features, config.width, state, config.dropout)

    def embed(self, ids: Tensor, real: Tensor) -> tuple[Tensor, State]:
        added, sought = self.aids.read(ids, real)
        return self.dropout(self.embeddings(ids, added)), {"real": real, "sought": sought}

    def panorama(self, observation: Observation) -> tuple[Tensor, Tensor]:
        """The 12 columns of views, to save work."""
        images, angles = super().panorama(observation)
        return images.unflatten(1, (3, RING)).mean(1), angles[:, RING : 2 * RING]


class RecBertMini(RecBert, Aided):
    def build(self, config: RecBertConfig) -> None:
        super().build(config)
        self.recall = nn.Linear(config.width, config.width)

    def decide(self, state: State, observation: Observation) -> Decision:
        images = self.aids.candidates(observation)
        fused = self.fuse(state, observation, images)
        logits = fused.logits + self.aids.matches(images, state["sought"], fused.on_words[:, None])
        decision = self.act(state | {"rows": fused.candidates}, observation, fused._replace(logits=logits))
        return replace(decision, progress=self.aids.progress(fused.state)[:, 0])

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        return without(state, "rows") | {"state": state["state"] + self.recall(pick(state["rows"], action))}


class PrevalentMiniConfig(PrevalentConfig, frozen=True):
    survey: int = 64


class PrevalentMini(NameMatching, Prevalent, Aided, RecallsMove):
    def build(self, config: PrevalentMiniConfig) -> None:  # type: ignore[override]
        super().build(config)
        row = config.features + config.angles
        self.recall = nn.Linear(row, config.pose)
        self.survey = Survey(row, config.survey, config.pose, config.hidden)

    def read(self, ids: Tensor, real: Tensor) -> State:
        state = super().read(ids, real)
        last_move = state["text"].new_zeros(len(ids), self.recall.in_features)
        return state | {"sought": reverse(state["sought"], real), "last_move": last_move}

    def decode(self, state: State, observation: Observation) -> tuple[Decoded, Decision]:
        images = self.aids.candidates(observation)
        rows = action_rows(images, observation, self.config.angles)
        options = self.survey.options(rows)
        pose = self.decoder.pose(observation) + self.recall(state["last_move"]).tanh()
        pose = pose + self.survey.overview(options, observation.moves.allowed)
        step = self.decoder(state | {"rows": rows}, observation, pose)
        attended = step.state["attended"]
        logits = dot(rows, step.query) + self.survey.scores(options, self.dropout(attended))
        logits = logits + self.aids.matches(images, state["sought"], step.on_words[:, None])
        return step, Decision(logits, step.state, progress=self.aids.progress(attended)[:, 0])

    def looks(self, on_words: Tensor, scores: Tensor) -> Tensor:
        """A column's three views share its attention."""
        return super().looks(on_words, scores).tile(3) / 3


class HamtMini(Hamt, Aided):
    """Its candidates already hold their surroundings, so the present has no rows for views."""

    def decide(self, state: State, observation: Observation) -> Decision:
        images, angles = self.aids.candidates(observation), candidate_angles(observation, self.config.angles)
        fused = self.cross(state, images, angles, observation.moves.allowed, images.shape[1])
        on_words = fused.on_words[-1].softmax(3).mean(1)
        logits = fused.logits + self.aids.matches(images, state["sought"], on_words)
        decision = self.act(state | {"rows": images}, observation, fused._replace(logits=logits))
        return replace(decision, progress=self.aids.progress(fused.actions[:, -1])[:, 0])

    def on_views(self, on_rows: Tensor, observation: Observation) -> Tensor:
        return onto_views(on_rows[..., : observation.moves.stop], observation)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        """Remembers where it went."""
        return self.remember(without(state, "rows"), observation, action, pick(state["rows"], action))
