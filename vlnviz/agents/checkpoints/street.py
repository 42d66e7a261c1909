"""From the published street agents' files to the agents. Sizes come from the tensors."""

from vlnviz.agents.checkpoints.reading import Tensors, read_checkpoint, read_vocabulary
from vlnviz.agents.checkpoints.releases import Release
from vlnviz.agents.interface import Traits
from vlnviz.agents.layers.bert import BertSizes
from vlnviz.agents.layers.tokens import END, PAD, UNKNOWN
from vlnviz.agents.layers.wordpiece import BERT_SPECIALS
from vlnviz.agents.street.pilots import StreetLstmConfig
from vlnviz.agents.street.rconcat import START, RConcat
from vlnviz.agents.street.vlntrans import SLOTS, VlnTransConfig, VlnTransformer
from vlnviz.world.street import MAX_ACTIONS

_LSTM_TENSORS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_TEXAR_LAYER = {
    "self_attns.{}.Q_dense.": "attention.self.query.",
    "self_attns.{}.K_dense.": "attention.self.key.",
    "self_attns.{}.V_dense.": "attention.self.value.",
    "self_attns.{}.O_dense.": "attention.output.dense.",
    "poswise_layer_norm.{}.": "attention.output.LayerNorm.",
    "poswise_networks.{}._layers.0.": "intermediate.dense.",
    "poswise_networks.{}._layers.2.": "output.dense.",
    "output_layer_norm.{}.": "output.LayerNorm.",
}


def _traits(release: Release) -> Traits:
    return Traits(name=release.name, world="street", sees=release.published.sees, max_steps=MAX_ACTIONS)


def _parts(release: Release, prefixes: dict[str, str]) -> Tensors:
    checkpoint, tensors = read_checkpoint(release.checkpoints[0]), Tensors(release.checkpoints[0])
    for part, prefix in prefixes.items():
        tensors.add(checkpoint, f"{part}_state_dict", prefix=prefix)
    return tensors


def rconcat(release: Release) -> RConcat:
    tensors = _parts(release, {"instr_encoder": "", "model": "pilot."})
    tensors.rename(
        {"pilot.Conv.": "pilot.eyes.", "pilot.policy.": "policy."}
        | {f"rnn.cell_0.{name}": f"reader.{name}_l0" for name in _LSTM_TENSORS}
        | {f"pilot.rnn.{name}_l0": f"pilot.rnn.{name}" for name in _LSTM_TENSORS}
    )
    rows, words = (tensors.size("embedding.weight", axis) for axis in (0, 1))
    config = StreetLstmConfig(words=words, hidden=tensors.size("reader.weight_hh_l0", 1))
    vocabulary = read_vocabulary(release.vocabulary(), (PAD, START, END, UNKNOWN), rows)
    return tensors.fill(lambda: RConcat(_traits(release), config, vocabulary))


def _rename_stack(tensors: Tensors, theirs: str, ours: str, heads: int) -> tuple[BertSizes, int]:
    """Gives one of Texar's encoders BERT's names. No tensor tells the number of heads."""
    layers = tensors.layers(f"{theirs}self_attns.")
    tensors.rename(
        {
            theirs + old.format(layer): f"{ours}.{layer}.{new}"
            for layer in range(layers)
            for old, new in _TEXAR_LAYER.items()
        }
    )
    inner, width = (tensors.size(f"{ours}.0.intermediate.dense.weight", axis) for axis in (0, 1))
    if width % heads:
        raise tensors.misfit(f"a width of {width} cannot have {heads} heads")
    return BertSizes(width, heads, inner), layers


def vlntrans(release: Release) -> VlnTransformer:
    parts = {"instr_encoder": "text.", "text_linear": "narrow.", "pano_encoder": "eyes.", "model": ""}
    tensors = _parts(release, parts)
    tensors.rename(
        {
            "text.word_embedder._embedding": "embeddings.word_embeddings.weight",
            "text.segment_embedder._embedding": "embeddings.token_type_embeddings.weight",
            "text.position_embedder._embedding": "embeddings.position_embeddings.weight",
            "text.encoder.input_normalizer.": "embeddings.LayerNorm.",
            "_encoder.segment_embedder._embedding": "segments.weight",
            "_encoder.position_embedder._embedding": "positions.weight",
            "_encoder.encoder.input_normalizer.": "norm.",
            "_logits_layer.": "policy.",
        }
    )
    config = VlnTransConfig(
        *_rename_stack(tensors, "text.encoder.", "reader", heads=12),
        tensors.size("embeddings.position_embeddings.weight", 0),
        *_rename_stack(tensors, "_encoder.encoder.", "fusion", heads=8),
        max(SLOTS, tensors.size("positions.weight", 0)),
    )
    rows = tensors.size("embeddings.word_embeddings.weight", 0)
    vocabulary = read_vocabulary(release.vocabulary(), (*BERT_SPECIALS, "."), rows)
    unused = ("text.pooler.", "_encoder.pooler.")
    return tensors.fill(lambda: VlnTransformer(_traits(release), config, vocabulary), unused)
