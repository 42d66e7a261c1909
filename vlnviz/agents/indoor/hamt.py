"""HAMT (Chen et al. 2021): a Transformer over the text, every earlier panorama and the present one."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vlnviz.agents.indoor.transformer import TransformerAgent, TransformerConfig
from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.bert import CrossLayer, Memory, Stack
from vlnviz.agents.layers.sight import candidate_angles, onto_views, panorama_rows, pick
from vlnviz.agents.network import without
from vlnviz.world.views import VIEWS

_EPSILON = 1e-12  # of the norms outside the Transformer layers, whatever the text model
_VIEW, _MOVE, _STOP = range(3)


class HamtConfig(TransformerConfig, frozen=True):
    features: int = 512
    angles: int = 4
    max_tokens: int = 250
    text_layers: int = 9
    cross_layers: int = 4
    panorama_layers: int = 2
    history: int = 100  # the most steps that it can number
    text_looks: bool = False  # the R2R agent's text attends to the views; the RxR agent's does not


class _Sight(nn.Module):
    def __init__(self, config: HamtConfig) -> None:
        super().__init__()
        self.img_linear = nn.Linear(config.features, config.width)
        self.ang_linear = nn.Linear(config.angles, config.width)
        self.img_layer_norm, self.ang_layer_norm = (nn.LayerNorm(config.width, _EPSILON) for _ in range(2))

    def forward(self, images: Tensor, angles: Tensor) -> Tensor:
        return self.img_layer_norm(self.img_linear(images)) + self.ang_layer_norm(self.ang_linear(angles))


class _Present(_Sight):
    def __init__(self, config: HamtConfig) -> None:
        super().__init__(config)
        self.nav_type_embedding = nn.Embedding(3, config.width)
        self.layer_norm = nn.LayerNorm(config.width, _EPSILON)


class _History(_Sight):
    def __init__(self, config: HamtConfig) -> None:
        super().__init__(config)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, config.width))
        self.position_embeddings = nn.Embedding(config.history, config.width)
        self.type_embedding = nn.Embedding(1, config.width)
        self.layer_norm = nn.LayerNorm(config.width, _EPSILON)
        self.pano = _Sight(config)
        self.pano_encoder = Stack(config.panorama_layers, config.sizes)

    def first(self) -> Tensor:
        return self.layer_norm(self.cls_token + self.type_embedding.weight)

    def token(self, image: Tensor, angles: Tensor, panorama: tuple[Tensor, Tensor], step: int) -> Tensor:
        around = self.pano_encoder(self.pano(*panorama), None).mean(1)
        # A walk that is made to outlast the table keeps its last number.
        place = self.position_embeddings.weight[min(step, self.position_embeddings.num_embeddings - 1)]
        return self.layer_norm(self(image, angles) + place + self.type_embedding.weight + around)


class Fused(NamedTuple):
    logits: Tensor
    images: Tensor  # [episode, action, feature]
    actions: Tensor  # [episode, action, width]
    on_words: list[Tensor]  # each layer's scores, [episode, head, action, token]
    on_rows: list[Tensor]  # each layer's scores, [episode, head, action, actions + views + history]


class Hamt(TransformerAgent):
    architecture = "hamt"
    config_type = HamtConfig
    config: HamtConfig

    def __init__(self, traits: Traits, config: HamtConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary)
        self.layers = Stack(config.text_layers, config.sizes)
        self.x_layers = nn.ModuleList(CrossLayer(config.sizes) for _ in range(config.cross_layers))
        self.img_embeddings, self.hist_embeddings = _Present(config), _History(config)
        self.next_action = nn.Sequential(
            nn.Linear(config.width, config.width),
            nn.ReLU(),
            nn.LayerNorm(config.width, _EPSILON),
            nn.Dropout(config.dropout),
            nn.Linear(config.width, 1),
        )

    @property
    def _cross_layers(self) -> list[CrossLayer]:
        return [layer for layer in self.x_layers if isinstance(layer, CrossLayer)]

    def begin(self, instructions: Sequence[Instruction]) -> State:
        rows, state = self.embed(instructions)
        text, layers = self.layers(rows, state["real"]), self._cross_layers
        state["history"] = self.hist_embeddings.first().expand(len(rows), -1, -1)
        if self.config.text_looks:
            return state | {"text": text}
        # Each layer's text comes from the first layer's, as in the reference, and never changes.
        for index, layer in enumerate(layers):
            read = layers[index - 1].language(text, state["real"]) if index else text
            state[f"keys{index}"], state[f"values{index}"], _ = layer.visual_attention.memory(read, None)
        return state

    def _panorama(self, observation: Observation) -> tuple[Tensor, Tensor]:
        return panorama_rows(observation, self.config.angles, columns=self.config.mini)

    def _rows(self, state: State, observation: Observation, images: Tensor) -> tuple[Tensor, Tensor]:
        """The actions, the views and the history, and which are real. Their order makes no difference."""
        moves, present = observation.moves, self.img_embeddings
        angles = candidate_angles(observation, self.config.angles)
        kinds, real = [_MOVE] * moves.stop + [_STOP], [moves.allowed]
        if not self.config.mini:  # the small agent's candidates already hold their surroundings
            views, view_angles = self._panorama(observation)
            images, angles = torch.cat([images, views], dim=1), torch.cat([angles, view_angles], dim=1)
            shown = nn.functional.one_hot(moves.facing, VIEWS) * moves.allowed[:, :-1, None]
            kinds, real = kinds + [_VIEW] * VIEWS, [*real, shown.sum(1) == 0]
        types = present.nav_type_embedding.weight[kinds] + self.embeddings.token_type_embeddings.weight[1]
        rows = torch.cat([present.layer_norm(present(images, angles) + types), state["history"]], dim=1)
        return rows, torch.cat([*real, moves.allowed.new_ones(state["history"].shape[:2])], dim=1)

    def fuse(self, state: State, observation: Observation) -> Fused:
        images = self.candidate_views(observation)
        rows, real = self._rows(state, observation, images)
        text, actions, on_words, on_rows = state.get("text"), images.shape[1], [], []
        for index, layer in enumerate(self._cross_layers):
            if text is None:
                memory = Memory(state[f"keys{index}"], state[f"values{index}"], state["real"])
            else:
                memory = layer.visual_attention.memory(text, state["real"])
                text = layer.language(layer.cross(text, rows, real).rows, state["real"])
            rows, word_scores = layer.visual_attention(rows, memory)
            rows, row_scores = layer.vision(rows, real, actions if layer is self.x_layers[-1] else None)
            on_words.append(word_scores[:, :, :actions])
            on_rows.append(row_scores[:, :, :actions])
        logits = self.next_action(rows if text is None else rows * text[:, :1])[..., 0]
        if self.aids:
            logits = logits + self.aids.matches(images, state["sought"], on_words[-1].softmax(3).mean(1))
        return Fused(logits, images, rows, on_words, on_rows)

    def attention(self, fused: Fused, observation: Observation, action: Tensor) -> tuple[Tensor, Tensor]:
        """Where an action's token looks, on words and on views. History and stop are left out."""
        on_words, on_rows = (
            torch.stack([pick(scores.transpose(1, 2), action) for scores in layers], dim=1).softmax(3)
            for layers in (fused.on_words, fused.on_rows)
        )
        stop = observation.moves.stop
        on_views = onto_views(on_rows[..., :stop], observation)
        return on_words, on_views if self.config.mini else on_views + on_rows[..., stop + 1 :][..., :VIEWS]

    def decide(self, state: State, observation: Observation) -> Decision:
        fused, progress = self.fuse(state, observation), None
        if self.aids:
            progress = self.aids.progress(fused.actions[:, -1])[:, 0]
            state = state | {"images": fused.images}
        if self.training:
            return Decision(fused.logits, state, progress=progress)
        best = fused.logits.masked_fill(~observation.moves.allowed, -torch.inf).argmax(1)
        return Decision(fused.logits, state, *self.attention(fused, observation, best), progress)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        # The published agent remembers the view that it faced before it turned; the small one, where it went.
        image = pick(state["images"], action) if self.aids else pick(observation.views, observation.facing)
        angles = pick(candidate_angles(observation, self.config.angles), action)
        token = self.hist_embeddings.token(image, angles, self._panorama(observation), observation.step)
        return without(state, "images") | {"history": torch.cat([state["history"], token[:, None]], dim=1)}
