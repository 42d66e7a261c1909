"""From each published indoor agent's files to the agent. Sizes come from the tensors."""

from collections.abc import Mapping
from typing import Any

from vlnviz.agents.checkpoints.reading import Tensors, read_checkpoint, read_vocabulary
from vlnviz.agents.checkpoints.releases import Release
from vlnviz.agents.indoor.envdrop import EnvDrop, EnvDropConfig
from vlnviz.agents.indoor.fast import Fast, FastConfig
from vlnviz.agents.indoor.hamt import Hamt, HamtConfig
from vlnviz.agents.indoor.prevalent import Prevalent, PrevalentConfig
from vlnviz.agents.indoor.recbert import RecBert, RecBertConfig
from vlnviz.agents.interface import Traits
from vlnviz.agents.layers.recurrent import AttentiveDecoder
from vlnviz.agents.layers.tokens import BEGIN, END, PAD, UNKNOWN
from vlnviz.agents.layers.wordpiece import BERT_SPECIALS, SentencePieces

_UNUSED_IN_DECODER = tuple(f"decoder.{name}" for name in AttentiveDecoder.UNUSED)
_HEAD_WIDTH = 64  # no tensor tells the number of heads
_ANGLES = 128
_XLMR_POSITIONS = 514


def _traits(release: Release, tensors: Tensors, features: int, max_steps: int) -> Traits:
    return Traits(name=release.name, sees=release.encoder(features, tensors.place), max_steps=max_steps)


def _parts(release: Release, parts: Mapping[str, str]) -> Tensors:
    """The layout of R2R-EnvDrop and its heirs. `parts` gives the prefix that each part's names get."""
    checkpoint, tensors = read_checkpoint(release.checkpoints[0]), Tensors(release.checkpoints[0])
    for part, prefix in parts.items():
        tensors.add(checkpoint, part, "state_dict", prefix=prefix)
    return tensors


def _envdrop(release: Release, max_tokens: int) -> EnvDrop:
    tensors = _parts(release, {"encoder": "encoder.", "decoder": "decoder."})
    angles = tensors.size("decoder.embedding.0.weight", 1)
    config = EnvDropConfig(
        features=tensors.size("decoder.feat_att_layer.linear_in.weight", 0) - angles,
        angles=angles,
        words=tensors.size("encoder.embedding.weight", 1),
        hidden=tensors.size("decoder.lstm.weight_hh", 1),
        pose=tensors.size("decoder.embedding.0.weight", 0),
        max_tokens=max_tokens,
    )
    traits, rows = _traits(release, tensors, config.features, 35), tensors.size("encoder.embedding.weight", 0)
    vocabulary = read_vocabulary(release.vocabulary(), (PAD, UNKNOWN, END), rows, added=[BEGIN])
    return tensors.fill(lambda: EnvDrop(traits, config, vocabulary), _UNUSED_IN_DECODER)


def envdrop(release: Release) -> EnvDrop:
    return _envdrop(release, max_tokens=80)


def clipvil(release: Release) -> EnvDrop:
    return _envdrop(release, max_tokens=160)


def fast(release: Release) -> Fast:
    tensors = Tensors(release.checkpoints[0].parent)
    for path, part in zip(release.checkpoints, ("encoder", "decoder", "pm", "reranker"), strict=True):
        tensors.update(Tensors(path).add(read_checkpoint(path), prefix=f"{part}."))
    attentions = [f"decoder.{kind}_attention_layer." for kind in ("text", "visual", "action")]
    tensors.rename(
        {"reranker.net.": "reranker.", "decoder.positional_encoding.pe": "decoder.positions"}
        | {f"{layer}linear_in_h.": layer for layer in attentions}
    )
    config = FastConfig(
        features=tensors.size("decoder.visual_mlp.1.weight", 1) - _ANGLES,
        words=tensors.size("encoder.embedding.weight", 1),
        hidden=tensors.size("decoder.lstm.weight_hh", 1),
        visual=tensors.size("decoder.visual_mlp.1.weight", 0),
        max_tokens=tensors.size("decoder.positions", 1),
    )
    traits, rows = _traits(release, tensors, config.features, 40), tensors.size("encoder.embedding.weight", 0)
    vocabulary = read_vocabulary(release.vocabulary(), (PAD, UNKNOWN, END), rows)
    unused = [f"reranker.{norm}.{name}" for norm in (0, 2) for name in ("running_", "num_batches_tracked")]
    return tensors.fill(lambda: Fast(traits, config, vocabulary), unused)


def bert_sizes(tensors: Tensors, stack: str) -> dict[str, Any]:
    width = tensors.size("embeddings.word_embeddings.weight", 1)
    if width % _HEAD_WIDTH:
        raise tensors.misfit(f"its width, {width}, does not split into heads of {_HEAD_WIDTH}")
    return {
        "width": width,
        "heads": width // _HEAD_WIDTH,
        "inner": tensors.size(f"{stack}.0.intermediate.dense.weight", 0),
        "positions": tensors.size("embeddings.position_embeddings.weight", 0),
    }


def bert_vocabulary(release: Release, tensors: Tensors) -> list[str]:
    rows = tensors.size("embeddings.word_embeddings.weight", 0)
    return read_vocabulary(release.vocabulary(), BERT_SPECIALS, rows)


def prevalent(release: Release) -> Prevalent:
    tensors = _parts(release, {"encoder": "", "decoder": "decoder."})
    tensors.rename({"bert.vision_encoder.": "", "bert.": ""})
    angles = tensors.size("decoder.embedding.0.weight", 1)
    config = PrevalentConfig(
        **bert_sizes(tensors, "lalayer"),
        features=tensors.size("visn_fc.weight", 1) - angles,
        angles=angles,
        text_layers=tensors.layers("lalayer."),
        cross_layers=tensors.layers("addlayer."),
        reader=tensors.size("lstm.weight_hh_l0", 1),
        hidden=tensors.size("decoder.lstm.weight_hh", 1),
        pose=tensors.size("decoder.embedding.0.weight", 0),
    )
    traits, vocabulary = _traits(release, tensors, config.features, 35), bert_vocabulary(release, tensors)
    unused = ("pooler.", "encoder2decoder_ht.", "encoder2decoder_ct.", *_UNUSED_IN_DECODER)
    return tensors.fill(lambda: Prevalent(traits, config, vocabulary), unused)


def recbert(release: Release) -> RecBert:
    tensors = _parts(release, {"vln_bert": ""})
    bert = {"encoder.layer.": "layers.", "pooler.dense.": "pooler.", "": ""}
    tensors.rename({f"vln_bert.bert.{theirs}": ours for theirs, ours in bert.items()} | {"vln_bert.": ""})
    sizes = bert_sizes(tensors, "layers")
    angles = tensors.size("action_state_project.0.weight", 1) - sizes["width"]
    features = tensors.size("img_projection.weight", 1) - angles
    config = RecBertConfig(**sizes, features=features, angles=angles, layers=tensors.layers("layers."))
    traits, vocabulary = _traits(release, tensors, features, 15), bert_vocabulary(release, tensors)
    return tensors.fill(lambda: RecBert(traits, config, vocabulary))


def hamt(release: Release) -> Hamt:
    """The tensors tell the three published settings apart: XLM-R by its positions, R2R by its features."""
    tensors = _parts(release, {"vln_bert": ""})
    history = "hist_embeddings.pano"
    names = {
        "encoder.layer.": "layers.",
        "encoder.x_layers.": "x_layers.",
        f"{history}_encoder.layer.": f"{history}_encoder.",
        f"{history}_": f"{history}.",
        "next_action.net.": "next_action.",
        "": "",
    }
    tensors.rename({f"vln_bert.{theirs}": ours for theirs, ours in names.items()})
    sizes, features = bert_sizes(tensors, "layers"), tensors.size("img_embeddings.img_linear.weight", 1)
    xlmr, r2r = sizes["positions"] == _XLMR_POSITIONS, features == 768
    config = HamtConfig(
        **sizes,
        features=features,
        angles=tensors.size("img_embeddings.ang_linear.weight", 1),
        epsilon=1e-5 if xlmr else 1e-12,
        max_tokens=60 if r2r else 250,
        text_layers=tensors.layers("layers."),
        cross_layers=tensors.layers("x_layers."),
        panorama_layers=tensors.layers(f"{history}_encoder."),
        history=tensors.size("hist_embeddings.position_embeddings.weight", 0),
        text_looks=r2r,
    )
    traits = _traits(release, tensors, features, 15 if r2r else 20)
    pieces = SentencePieces(release.vocabulary(1)) if xlmr else None
    vocabulary = pieces.vocabulary if pieces else bert_vocabulary(release, tensors)
    agent = tensors.fill(lambda: Hamt(traits, config, vocabulary))
    agent.tokenizer = pieces or agent.tokenizer
    return agent
