"""The published agents: which files each needs, and where its authors put them.

Listing them needs no torch. No file is ever downloaded.
"""

from dataclasses import dataclass
from typing import NamedTuple

from vlnviz.datasets.dataset import WorldKind

DIAGNOSE_VLN = "https://github.com/VegB/Diagnose_VLN"
PRE_TRAINED = "a pre-training checkpoint, not a fine-tuned agent"


class File(NamedTuple):
    name: str  # a checkpoint's may hold a *
    original: str  # its place in a clone of Diagnose_VLN or of its own repository, if it has one
    source: str = DIAGNOSE_VLN  # where its authors publish it


@dataclass(frozen=True, kw_only=True)
class Published:
    name: str
    title: str
    world: WorldKind = "indoor"
    sees: str  # in the paper; a checkpoint of another width may say otherwise
    also_sees: tuple[str, ...] = ()  # the features of its authors' other checkpoints
    may_see: tuple[str, ...] = ("resnet152-imagenet", "vit-b16", "clip-vit-b32")  # for any other width
    loader: str  # "module:function", from a `Release` to the agent
    checkpoints: tuple[File, ...]  # all are needed; they go in checkpoints/<name>/
    vocabularies: tuple[File, ...]  # the checkpoint needs one of them; they go in vocab/


_BERT = File("bert.txt", "r2r/model/Recurrent-VLN-BERT/data/vocab.txt")
_BEST = "best_val_unseen"
_BEST_TC = "ckpt_model_TC_best.pth.tar"
_TOUCHDOWN = "touchdown/model/VLN-Transformer/touchdown"
_FAST_DRIVE = "https://drive.google.com/drive/folders/1WDi2-SwjadehFo6DMwJNJwBkJh-elzqg"
_FAST_SNAPSHOT = (
    "r2r/model/FAST/experiments/smna/snapshots/follower_cg_pm_*_1900_val_unseen-success_rate=0.478"
)
_DUET = "https://www.dropbox.com/sh/u3lhng7t2gq36td/AABAIdFnJxhhCg2ItpAhMtUBa"
_SCALEVLN = "https://huggingface.co/datasets/OpenGVLab/ScaleVLN"
_DUETS = (
    *(
        (name, title, sees, File(_BEST, f"datasets/{place}/{_BEST}", f"{_DUET} ({place})"))
        for name, title, sees, place in (
            ("duet", "DUET", "vit-b16", "R2R/trained_models"),
            ("duet-reverie", "DUET for REVERIE", "vit-b16-objects", "REVERIE/trained_models"),
        )
    ),
    *(
        (
            name,
            "ScaleVLN",
            f"clip-{vit}",
            File(f"duet_{vit}_ft_{_BEST}", "", f"{_SCALEVLN} (r2r_trained_models.zip)"),
        )
        for name, vit in (("scalevln", "vit-h14"), ("scalevln-b16", "vit-b16"))
    ),
    (
        "scalevln-reverie",
        "ScaleVLN for REVERIE",
        "clip-vit-h14-objects",
        File("model_step_40000.pt", "", f"{_SCALEVLN} (rvr_data.zip; {PRE_TRAINED})"),
    ),
    (
        "srdf",
        "SRDF",
        "internvit-6b",
        File("model_step_170000.pt", "", f"https://huggingface.co/datasets/ZunWang/SRDF ({PRE_TRAINED})"),
    ),
)

_TABLE = [
    Published(
        name="envdrop",
        title="EnvDrop",
        sees="resnet152-imagenet",
        loader="vlnviz.agents.checkpoints.indoor:envdrop",
        checkpoints=(
            File(
                _BEST,
                f"r2r/model/R2R-EnvDrop/snap/imagenet_agent_bt/state_dict/{_BEST}",
                "https://diagnose-vln.s3.amazonaws.com/checkpoint/r2r_ckpt.zip",
            ),
        ),
        vocabularies=(File("envdrop.txt", "r2r/model/R2R-EnvDrop/tasks/R2R/data/train_vocab.txt"),),
    ),
    Published(
        name="clipvil",
        title="CLIP-ViL",
        sees="clip-vit-b32",
        loader="vlnviz.agents.checkpoints.indoor:clipvil",
        checkpoints=(
            File(
                _BEST,
                f"rxr/model/CLIP-ViL-VLN/snap/rxr_vit/agent_rxr_en_clip_vit_maxinput160_ml04/state_dict/{_BEST}",
                "https://nlp.cs.unc.edu/data/vln_clip/models/",
            ),
        ),
        vocabularies=(
            File(
                "clipvil.txt",
                "rxr/data/vocab/train_vocab.txt",
                "the authors' RxR data, probably https://nlp.cs.unc.edu/data/vln_clip/RxR.zip",
            ),
        ),
    ),
    Published(
        name="fast",
        title="FAST",
        sees="resnet152-imagenet",
        loader="vlnviz.agents.checkpoints.indoor:fast",
        checkpoints=(
            *(File(f"*_{part}", f"{_FAST_SNAPSHOT}_{part}", _FAST_DRIVE) for part in ("enc", "dec", "pm")),
            File(
                "candidates_ranker*",
                "r2r/model/FAST/candidates/released/candidates_ranker_28D_0.6321",
                _FAST_DRIVE,
            ),
        ),
        vocabularies=(File("fast.txt", "r2r/model/FAST/data/train_vocab.txt"),),
    ),
    Published(
        name="prevalent",
        title="PREVALENT",
        sees="resnet152-imagenet",
        loader="vlnviz.agents.checkpoints.indoor:prevalent",
        checkpoints=(
            File(
                _BEST,
                f"r2r/model/PREVALENT_R2R/snap/cvpr_agent/state_dict/{_BEST}",
                "the authors' fine-tuning run (cvpr_agent); they publish only its starting point, "
                "https://drive.google.com/file/d/12NZmDGgcoptj6tYK68ceuZnImCbRWqzB/view",
            ),
        ),
        vocabularies=(_BERT,),
    ),
    Published(
        name="recbert",
        title="VLN⟳BERT",
        sees="resnet152-places365",
        loader="vlnviz.agents.checkpoints.indoor:recbert",
        checkpoints=(
            File(
                _BEST,
                f"r2r/model/Recurrent-VLN-BERT/snap/VLNBERT-train-OriginalR2R/state_dict/{_BEST}",
                "https://zenodo.org/record/4437864/files/snap.zip (VLNBERT-train-OriginalR2R)",
            ),
        ),
        vocabularies=(_BERT,),
    ),
    Published(
        name="hamt",
        title="HAMT",
        sees="clip-vit-b32",
        also_sees=("clip-vit-b32-hamt", "vit-b16", "vit-b16-e2e"),
        loader="vlnviz.agents.checkpoints.indoor:hamt",
        checkpoints=(
            File(
                _BEST,
                f"rxr/model/VLN-HAMT/datasets/RxR/trained_models/vitbase.clip-finetune/{_BEST}",
                "https://www.dropbox.com/sh/3a5j03u286px604/AABNp887W7_Fhgv13gUt4wzda "
                "(RxR/trained_models/vitbase.clip-finetune)",
            ),
        ),
        vocabularies=(
            _BERT,
            File("xlmr.json", "", "https://huggingface.co/FacebookAI/xlm-roberta-base (tokenizer.json)"),
        ),
    ),
    *(
        Published(
            name=name,
            title=title,
            sees=sees,
            may_see=tuple(features for _, _, features, _ in _DUETS),
            loader="vlnviz.agents.checkpoints.duet:duet",
            checkpoints=(file,),
            vocabularies=(_BERT,),
        )
        for name, title, sees, file in _DUETS
    ),
    *(
        Published(
            name=name,
            title=title,
            world="street",
            sees="resnet18-maps",
            loader=f"vlnviz.agents.checkpoints.street:{name}",
            checkpoints=(
                File(
                    _BEST_TC,
                    f"{_TOUCHDOWN}/checkpoints/{name}/vanilla/{_BEST_TC}",
                    f"https://vln-transformer-ckpt.s3-us-west-1.amazonaws.com/{name}/vanilla.tar.gz",
                ),
            ),
            vocabularies=(File(f"{name}.txt", f"{_TOUCHDOWN}/datasets/touchdown/vocab/{vocabulary}"),),
        )
        for name, title, vocabulary in (
            ("rconcat", "RCONCAT", "nobert_vocab.txt"),
            ("vlntrans", "VLN-Transformer", "vlntrans_vocab.txt"),
        )
    ),
]
PUBLISHED = {published.name: published for published in _TABLE}
