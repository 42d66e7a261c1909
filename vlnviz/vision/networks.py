"""The ResNets, ViT and CLIP, each behind the preprocessing that its weights were made with."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vlnviz.storage.errors import InputError
from vlnviz.storage.pickles import load_plain
from vlnviz.world.views import HEIGHT, WIDTH

_SIDE = 224
_CAFFE_MEAN = (103.1, 115.9, 123.2)  # blue, green and red, from 0 to 255
_CLIP_CONFIGURATION = "ViT-B-32-quickgelu"
"""OpenAI's weights load into plain ViT-B-32 too, and silently give other features."""


def _resampling(length: int, resized: int, start: int, mode: str) -> Tensor:
    """The matrix, [length, 224], that resizes one axis with antialiasing and crops it from `start`."""
    identity = torch.eye(length)[None, None]
    weights = nn.functional.interpolate(identity, (length, resized), mode=mode, antialias=True)
    return weights[0, 0, :, start : start + _SIDE].contiguous()


class CentreCrop(nn.Module):
    """Resizes views to a height and keeps their middle 224×224, by matrices, which every device can do."""

    def __init__(self, height: int, mode: str) -> None:
        super().__init__()
        for name, length in (("rows", HEIGHT), ("columns", WIDTH)):
            resized = length * height // HEIGHT
            self.register_buffer(name, _resampling(length, resized, round((resized - _SIDE) / 2), mode))

    def forward(self, images: Tensor) -> Tensor:
        return (self.get_buffer("rows").T @ images @ self.get_buffer("columns")).clamp(0, 1)


class Normalise(nn.Module):
    def __init__(self, mean: Any, deviation: Any) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).view(-1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        normalised = (images - self.get_buffer("mean")) / self.get_buffer("deviation")
        return normalised.contiguous(memory_format=torch.channels_last)  # convolutions are quicker so


class BlueFirst(nn.Module):
    """The channel order in which the simulator hands over its views."""

    def forward(self, images: Tensor) -> Tensor:
        return images.flip(1)


def _read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        is_safetensors = path.suffix.lower() == ".safetensors"
        stored: Any = load_file(path) if is_safetensors else load_plain(path)
        named = stored.get("state_dict", stored).items()
        return {name.removeprefix("module."): tensor.float() for name, tensor in named}
    except Exception as error:  # a damaged pickle raises almost anything
        raise InputError(
            f"{path}: holds no plain set of named tensors ({type(error).__name__}). "
            "Copy it again, or save the model's state_dict() with safetensors."
        ) from error


def _fill(
    network: nn.Module, tensors: dict[str, Tensor], path: Path, what: str, prefix: str = ""
) -> nn.Module:
    """Gives a network the `tensors` of a file. There may be more, such as a classifier or a text tower."""
    stored = {name.removeprefix(prefix): tensor for name, tensor in tensors.items()}
    wanted = {name: empty for name, empty in network.state_dict().items() if "num_batches" not in name}
    if wrong := [name for name in wanted if name not in stored or stored[name].shape != wanted[name].shape]:
        raise InputError(
            f"{path}: {len(wrong)} of {len(wanted)} tensors are missing or of the wrong shape, such as "
            f"{prefix}{wrong[0]}. Give weights of {what}."
        )
    network.load_state_dict({name: stored[name] for name in wanted}, assign=True)
    return network


def classifier(weights: Path, name: str) -> nn.Linear | None:
    """The last layer, if the weights have it."""
    stored = _read_tensors(weights)
    if f"{name}.weight" not in stored or f"{name}.bias" not in stored:
        return None
    classes, width = stored[f"{name}.weight"].shape[:2]
    layer = nn.Linear(width, classes)
    _fill(layer, stored, weights, "a classifier", f"{name}.")
    return layer


def load_resnet(name: str, weights: Path) -> Any:
    import timm

    with torch.device("meta"):  # skips drawing random weights
        network = timm.create_model(name, num_classes=0)
    what = f"{name.partition('.')[0]}, under torchvision's tensor names"
    _fill(network, _read_tensors(weights), weights, what)
    return network.to(memory_format=torch.channels_last)


def _timm_resnet(name: str, weights: Path) -> nn.Module:
    network = load_resnet(name, weights)
    recipe = network.pretrained_cfg
    crop = CentreCrop(math.floor(_SIDE / recipe["crop_pct"]), recipe["interpolation"])
    return nn.Sequential(crop, Normalise(recipe["mean"], recipe["std"]), network)


def resnet18(weights: Path) -> nn.Module:
    return _timm_resnet("resnet18.a1_in1k", weights)


def resnet152(weights: Path) -> nn.Module:
    return _timm_resnet("resnet152.tv_in1k", weights)


def caffe_resnet152(weights: Path) -> nn.Module:
    """As the simulator's script runs it: the whole view, as BGR, from 0 to 255 less the mean.

    Caffe's ResNet also strides in a stage's first 1×1 convolution, where PyTorch's strides in the 3×3, and
    pools without padding. The tensors fit either way, so only the features would show a mistake here.
    """
    network = load_resnet("resnet152.tv_in1k", weights)
    network.maxpool = nn.MaxPool2d(3, 2, ceil_mode=True)
    for stage in (network.layer2, network.layer3, network.layer4):
        stage[0].conv1.stride, stage[0].conv2.stride = (2, 2), (1, 1)
    return nn.Sequential(BlueFirst(), Normalise([mean / 255 for mean in _CAFFE_MEAN], [1 / 255]), network)


def vit_b16(weights: Path) -> nn.Module:
    """As HAMT's script runs it, whose features DUET reads too: the class token after the last norm.

    The script turns the simulator's views into RGB, and preprocesses as timm did in April 2021. Today's timm
    means other weights by `vit_base_patch16_224`, and calls these `orig_in21k_ft_in1k`.
    """
    import timm

    with torch.device("meta"):
        network = timm.create_model("vit_base_patch16_224", num_classes=0)
    return nn.Sequential(
        CentreCrop(math.floor(_SIDE / 0.9), "bicubic"),
        Normalise([0.5], [0.5]),
        _fill(network, _read_tensors(weights), weights, "ViT-B/16, under timm's tensor names"),
    )


def clip_vit_b32_rgb(weights: Path) -> nn.Module:
    import open_clip

    # Not by `create_model`, which would log that the weights are random before they are filled.
    tower = open_clip.CLIP(**open_clip.get_model_config(_CLIP_CONFIGURATION)).visual
    return nn.Sequential(
        CentreCrop(_SIDE, "bicubic"),
        Normalise(open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD),
        _fill(tower, _read_tensors(weights), weights, "OpenAI's CLIP ViT-B/32", "visual."),
    )


def clip_vit_b32(weights: Path) -> nn.Module:
    """The scripts that made the published features pass the simulator's blue-first views to CLIP as RGB."""
    return nn.Sequential(BlueFirst(), clip_vit_b32_rgb(weights))
