"""PREVALENT (Hao et al. 2020): a Transformer rereads the text with each panorama, for EnvDrop's decoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vlnviz.agents.indoor.small import Survey
from vlnviz.agents.indoor.transformer import TransformerAgent, TransformerConfig
from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.bert import CrossLayer, Stack
from vlnviz.agents.layers.recurrent import AttentiveDecoder, dot, run_lstm
from vlnviz.agents.layers.sight import candidate_angles, panorama_rows, pick, spread_columns
from vlnviz.agents.network import without


class PrevalentConfig(TransformerConfig, frozen=True):
    text_layers: int = 9
    cross_layers: int = 4
    reader: int = 1024  # in each direction of the LSTM over the Transformer's output
    hidden: int = 1024
    pose: int = 64
    survey: int = 0  # the width of a small agent's `Survey`, if it has one


def _reverse(rows: Tensor, real: Tensor) -> Tensor:
    """Reverses the real tokens of [episode, token, ...] and leaves the padding on the right."""
    position = torch.arange(real.shape[1], device=real.device)
    return pick(rows, torch.where(real, real.sum(1, keepdim=True) - 1 - position, position))


class Prevalent(TransformerAgent):
    architecture = "prevalent"
    config_type = PrevalentConfig
    config: PrevalentConfig

    def __init__(self, traits: Traits, config: PrevalentConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary, state=config.hidden)
        context, row = 2 * config.reader, config.features + config.angles
        self.lalayer = Stack(config.text_layers, config.sizes)
        self.addlayer = nn.ModuleList(CrossLayer(config.sizes) for _ in range(config.cross_layers))
        self.visn_fc = nn.Linear(row, config.width)
        self.visn_layer_norm = nn.LayerNorm(config.width, config.epsilon)
        self.lstm = nn.LSTM(config.width, config.reader, batch_first=True, bidirectional=True)
        self.encoder_lstm2decoder_ht = nn.Linear(context, config.hidden)
        self.encoder_lstm2decoder_ct = nn.Linear(context, config.hidden)
        self.decoder = AttentiveDecoder(
            config.features, config.angles, config.pose, config.hidden, context, config.dropout
        )
        self.recall = nn.Linear(row, config.pose) if config.mini else None
        self.survey = Survey(row, config.survey, config.pose, config.hidden) if config.survey else None

    def begin(self, instructions: Sequence[Instruction]) -> State:
        rows, state = self.embed(instructions)
        # Reversed once, here, for the LSTM: the cross layers take no notice of order.
        state["text"] = _reverse(self.lalayer(rows, state["real"]), state["real"])
        if self.recall:
            state["sought"] = _reverse(state["sought"], state["real"])
            state["last_move"] = rows.new_zeros(len(rows), self.recall.in_features)
        return state

    def _reread(self, text: Tensor, real: Tensor, observation: Observation) -> tuple[Tensor, list[Tensor]]:
        """The text in the light of the panorama, and each layer's scores: [episode, head, token, view]."""
        panorama = panorama_rows(observation, self.config.angles, columns=self.config.mini)
        views, scores = self.visn_layer_norm(self.visn_fc(torch.cat(panorama, dim=2))), []
        for layer in self.addlayer:
            assert isinstance(layer, CrossLayer)
            crossed = layer.cross(text, views, None)
            if layer is not self.addlayer[-1]:
                views = layer.vision(layer.cross(views, text, real).rows, None).rows
            text = layer.language(crossed.rows, real)
            scores.append(crossed.scores)
        return text, scores

    def decide(self, state: State, observation: Observation) -> Decision:
        real = state["real"]
        text, scores = self._reread(state["text"], real, observation)
        context, hidden, cell = run_lstm(self.lstm, text, real)
        if "attended" in state:
            attended, cell = state["attended"], state["cell"]
        else:
            attended, cell = self.encoder_lstm2decoder_ht(hidden).tanh(), self.encoder_lstm2decoder_ct(cell)
        pose = self.decoder.pose(observation)
        if self.recall:
            pose = pose + self.recall(state["last_move"]).tanh()
        images = self.candidate_views(observation)
        rows = torch.cat([images, candidate_angles(observation, self.config.angles)], dim=2)
        if self.survey:
            options = self.survey.options(rows)
            pose = pose + self.survey.overview(options, observation.moves.allowed)
        step = self.decoder(observation, pose, attended, cell, context, real)
        logits, progress = dot(rows, step.query), None
        state = state | {"attended": step.attended, "cell": step.cell}
        if self.survey:
            logits = logits + self.survey.scores(options, self.dropout(step.attended))
        if self.aids:
            logits = logits + self.aids.matches(images, state["sought"], step.word_attention[:, None])
            progress = self.aids.progress(step.attended)[:, 0]
            state["rows"] = rows
        if self.training:
            return Decision(logits, state, progress=progress)
        # In the cross layers, where the words that the decoder attends to look. Then the decoder's own.
        looks = [(step.word_attention[:, None, None] @ scored.softmax(3))[:, :, 0] for scored in scores]
        own = step.view_attention[:, None].expand(-1, self.config.heads, -1)
        on_views = torch.stack([*map(spread_columns, looks), own], dim=1)
        on_words = _reverse(step.word_attention, real)[:, None, None].expand(*on_views.shape[:3], -1)
        return Decision(logits, state, on_words, on_views, progress)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        if not self.recall:
            return state
        return without(state, "rows") | {"last_move": pick(state["rows"], action)}
