"""VLN⟳BERT (Hong et al. 2021), the OSCAR variant: one BERT token is the state, and its attention acts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vlnviz.agents.indoor.transformer import TransformerAgent, TransformerConfig
from vlnviz.agents.interface import Decision, Instruction, Observation, State, Traits
from vlnviz.agents.layers.bert import Memory, Stack
from vlnviz.agents.layers.recurrent import blend
from vlnviz.agents.layers.sight import angle_features, candidate_angles, onto_views, pick
from vlnviz.agents.network import without


class RecBertConfig(TransformerConfig, frozen=True):
    layers: int = 12


class RecBert(TransformerAgent):
    architecture = "recbert"
    config_type = RecBertConfig
    config: RecBertConfig

    def __init__(self, traits: Traits, config: RecBertConfig, vocabulary: Sequence[str]) -> None:
        super().__init__(traits, config, vocabulary)
        width, epsilon = config.width, config.epsilon
        self.layers = Stack(config.layers, config.sizes)
        self.pooler = nn.Linear(width, width)
        self.action_state_project = nn.Sequential(nn.Linear(width + config.angles, width), nn.Tanh())
        self.action_LayerNorm = nn.LayerNorm(width, epsilon)
        self.img_projection = nn.Linear(config.features + config.angles, width)
        self.cand_LayerNorm = nn.LayerNorm(width, epsilon)
        self.vis_lang_LayerNorm = nn.LayerNorm(width, epsilon)
        self.state_proj = nn.Linear(2 * width, width)
        self.state_LayerNorm = nn.LayerNorm(width, epsilon)
        self.recall = nn.Linear(width, width) if config.mini else None

    def begin(self, instructions: Sequence[Instruction]) -> State:
        rows, state = self.embed(instructions)
        rows = self.layers(rows, state["real"])
        text = self.dropout(rows[:, 1:])
        state = {name: tensor[:, 1:] for name, tensor in state.items()} | {"state": rows[:, 0], "text": text}
        # The text never changes, so neither do its keys and values.
        for index, layer in enumerate(self.layers):
            state[f"keys{index}"], state[f"values{index}"], _ = layer.attention.memory(text, None)
        return state

    def _fuse(self, state: State, rows: Tensor, allowed: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The state's last row, and its scores in each layer: [episode, head, text + 1 + action]."""
        real = torch.cat([state["real"], nn.functional.pad(allowed, (1, 0), value=True)], dim=1)
        scores = []
        for index, layer in enumerate(self.layers):
            own = layer.attention.memory(rows, None)
            keys = torch.cat([state[f"keys{index}"], own.keys], dim=2)
            values = torch.cat([state[f"values{index}"], own.values], dim=2)
            queries = rows[:, :1] if layer is self.layers[-1] else rows
            rows, scored = layer.attend(queries, Memory(keys, values, real))
            scores.append(scored[:, :, 0])
        return rows[:, 0], scores

    def decide(self, state: State, observation: Observation) -> Decision:
        angles, allowed, tokens = self.config.angles, observation.moves.allowed, state["real"].shape[1]
        pose = angle_features(observation.heading, observation.elevation, angles)
        posed = self.action_LayerNorm(self.action_state_project(torch.cat([state["state"], pose], dim=1)))
        images = self.candidate_views(observation)
        candidates = torch.cat([images, candidate_angles(observation, angles)], dim=2)
        candidates = self.cand_LayerNorm(self.img_projection(candidates))
        fused, scores = self._fuse(state, torch.cat([posed[:, None], candidates], dim=1), allowed)

        readout = scores[-1].mean(1)
        on_words, logits, progress = readout[:, :tokens].softmax(1), readout[:, tokens + 1 :], None
        if self.aids:
            logits = logits + self.aids.matches(images, state["sought"], on_words[:, None])
            progress = self.aids.progress(fused)[:, 0]
            state = state | {"candidates": candidates}
        matched = self.vis_lang_LayerNorm(
            blend(state["text"], on_words) * blend(candidates, logits.softmax(1))
        )
        following = self.state_proj(self.dropout(torch.cat([self.pooler(fused).tanh(), matched], dim=1)))
        state = state | {"state": self.state_LayerNorm(following)}
        if self.training:
            return Decision(logits, state, progress=progress)
        # One more layer, alike in all heads, shows the readout: the attention that the agent acts on.
        readout = torch.cat([readout[:, : tokens + 1], logits], dim=1)
        layered = torch.stack([*scores, readout[:, None].expand_as(scores[0])], dim=1)
        word_attention = nn.functional.pad(layered[..., :tokens].softmax(3), (1, 0))
        view_attention = onto_views(layered[..., tokens + 1 :].softmax(3)[..., :-1], observation)
        return Decision(logits, state, word_attention, view_attention, progress)

    def after(self, state: State, observation: Observation, action: Tensor) -> State:
        if not self.recall:
            return state
        return without(state, "candidates") | {
            "state": state["state"] + self.recall(pick(state["candidates"], action))
        }
