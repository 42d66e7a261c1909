"""Image encoders by name, and where their weights lie. Listing them needs no torch."""

from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key, digest, stamp
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.world.views import HEIGHT, WIDTH

if TYPE_CHECKING:
    from torch import nn

WEIGHTS = Path(__file__).parent / "weights"

_NETWORKS = "vlnviz.vision.networks"
_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")


class ObjectFeatures(NamedTuple):
    """A published file with features of REVERIE's objects."""

    file: str
    most: int  # that an agent gets at one viewpoint
    width: int = 768


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """`build` names a function from the weights' path to a module, which maps RGB views from 0 to 1,
    [view, 3, height, width], to features, [view, width]. It does its own preprocessing."""

    name: str
    title: str  # for users; it says so if the encoder is a stand-in
    width: int
    size: tuple[int, int] = (WIDTH, HEIGHT)  # of the views that it wants projected
    build: str = ""  # "module:function"; empty where features come from a file alone
    version: int = 1  # raise it when the code changes what the same weights give
    weighted: bool = True  # if not, `build` is given None
    shipped: Path | None = None
    for_demo: bool = False
    may_halve: bool = True  # whether it may run in half precision
    head: str = ""  # the layer in its weights that turns features into logits
    hub: tuple[str, str] | None = None  # a Hugging Face repository and a file in it
    published: str = ""  # the name of its published feature file, without the suffix
    objects: ObjectFeatures | None = None  # for agents that also see each object

    @property
    def stem(self) -> str:
        return self.published or self.name

    @property
    def source(self) -> str:
        """What a message blames for its features."""
        return self.name

    def network(self, folder: DataFolder) -> "nn.Module":
        return resolve_name(self.build)(self.weights(folder))

    def classifier(self, folder: DataFolder) -> "nn.Linear | None":
        """The layer that gives the logits which some feature files hold after the features."""
        return resolve_name(f"{_NETWORKS}:classifier")(self.weights(folder), self.head) if self.head else None

    def own_weights(self, folder: DataFolder) -> Path | None:
        """The user's, which take the place of the hub's."""
        return next(filter(None, (folder.find("encoders", self.name + suffix) for suffix in _SUFFIXES)), None)

    def lacks_weights(self, folder: DataFolder) -> str:
        """Why it cannot encode photos, and the fix. Empty if it can."""
        if not self.build:
            return f"{self.name} features come from a feature file alone."
        if not self.weighted or self.shipped or self.hub or self.own_weights(folder):
            return ""
        return f"To encode photos with {self.name}, put its converted weights at {self._place(folder)}."

    def needs_download(self, folder: DataFolder) -> bool:
        from huggingface_hub import try_to_load_from_cache

        if not self.hub or self.own_weights(folder):
            return False
        return not isinstance(try_to_load_from_cache(*self.hub), str)

    def weights(self, folder: DataFolder) -> Path | None:
        """Downloads them the first time, if they come from the hub."""
        if problem := self.lacks_weights(folder):
            raise InputError(problem)
        if not self.weighted:
            return None
        found = self.shipped or self.own_weights(folder)
        return found or (self.hub and self._download(folder, *self.hub))

    def fingerprint(self, folder: DataFolder) -> str:
        """Changes whenever the features would."""
        weights = self.weights(folder)
        recipe = repr((self.name, self.version, self.size))
        return content_key([recipe, digest(stamp(weights)) if weights else ""])

    def _place(self, folder: DataFolder) -> Path:
        return folder.place("encoders", f"{self.name}{_SUFFIXES[0]}")

    def _download(self, folder: DataFolder, repository: str, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(repository, file, local_files_only=not self.needs_download(folder)))
        except Exception as error:  # the hub's client raises several unrelated kinds
            raise InputError(
                f"The weights of {self.name} could not be downloaded ({type(error).__name__}). "
                f"Save {file} of huggingface.co/{repository} as {self._place(folder)}."
            ) from error


_CLIP = ("timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors")
_VIT = Encoder(name="vit-b16", title="ViT-B/16", width=768, published="pth_vit_base_patch16_224_imagenet")
_HUGE = Encoder(
    name="clip-vit-h14", title="CLIP ViT-H/14", width=1024, published="clip_vit-h14_mp3d_original"
)
_LISTED = (
    Encoder(
        name="resnet152-imagenet",
        title="Caffe ResNet-152 (ImageNet)",
        width=2048,
        build=f"{_NETWORKS}:caffe_resnet152",
        head="fc",
        published="ResNet-152-imagenet",
    ),
    Encoder(
        name="resnet152-places365",
        title="Caffe ResNet-152 (Places365)",
        width=2048,
        build=f"{_NETWORKS}:caffe_resnet152",
        head="fc",
        published="ResNet-152-places365",
    ),
    Encoder(
        name="clip-vit-b32",
        title="CLIP ViT-B/32 (BGR input)",
        width=512,
        build=f"{_NETWORKS}:clip_vit_b32",
        hub=_CLIP,
        published="CLIP-ViT-B-32-views",
    ),
    Encoder(
        name="clip-vit-b32-rgb",
        title="CLIP ViT-B/32 (RGB input)",
        width=512,
        build=f"{_NETWORKS}:clip_vit_b32_rgb",
        hub=_CLIP,
    ),
    replace(
        _VIT,
        build=f"{_NETWORKS}:vit_b16",
        head="head",
        hub=("timm/vit_base_patch16_224.orig_in21k_ft_in1k", "model.safetensors"),
    ),
    replace(
        _VIT,
        name="vit-b16-objects",
        objects=ObjectFeatures("obj.avg.top3.min80_vit_base_patch16_224_imagenet.hdf5", 20),
    ),
    Encoder(name="clip-vit-b16", title="CLIP ViT-B/16", width=512, published="clip_vit-b16_mp3d_original"),
    _HUGE,
    replace(_HUGE, name="clip-vit-h14-objects", objects=ObjectFeatures("obj_gtmax_timm_imagenet_vitb16", 50)),
    Encoder(name="internvit-6b", title="InternViT-6B", width=3200, published="internvit_6b_fov60_mp3d"),
    Encoder(
        name="vit-b16-e2e",
        title="ViT-B/16, tuned on R2R with HAMT",
        width=768,
        published="pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k",
    ),
    Encoder(
        name="clip-vit-b32-hamt",
        title="CLIP ViT-B/32 (HAMT's)",
        width=512,
        published="pth_vit_base_patch32_224_clip",
    ),
    Encoder(
        name="resnet152",
        title="ResNet-152 (PyTorch weights)",
        width=2048,
        build=f"{_NETWORKS}:resnet152",
        head="fc",
        hub=("timm/resnet152.tv_in1k", "model.safetensors"),
    ),
    Encoder(
        name="resnet18",
        title="ResNet-18 (PyTorch weights)",
        width=512,
        build=f"{_NETWORKS}:resnet18",
        head="fc",
        hub=("timm/resnet18.a1_in1k", "model.safetensors"),
    ),
    # The demo's encoders are too small to gain from half, and its shipped runs are in full precision.
    Encoder(
        name="demo-cnn",
        title="a small CNN trained on generated houses (a stand-in)",
        width=74,
        size=(96, 72),
        for_demo=True,
        may_halve=False,
        build="vlnviz.vision.demo_cnn:demo_cnn",
        shipped=WEIGHTS / "demo-cnn.safetensors",
    ),
    Encoder(
        name="demo-colour",
        title="a colour summary with no learned weights (a stand-in)",
        width=45,
        size=(96, 72),
        for_demo=True,
        may_halve=False,
        build="vlnviz.vision.demo_cnn:demo_colour",
        weighted=False,
    ),
)
ENCODERS = {encoder.name: encoder for encoder in _LISTED}


def get_encoder(name: str) -> Encoder:
    """One that is listed. This imports nothing, so a checkpoint or a URL may give the name."""
    if name.lower() not in ENCODERS:
        raise unknown_name("encoder", name, ENCODERS)
    return ENCODERS[name.lower()]
