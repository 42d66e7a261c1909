"""Encoders that vlnviz does not list: a user's function, and any model of timm or open_clip.

Opening one imports code or downloads weights, so its name must come from whoever started the program.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.cache import content_key, digest, stamp
from vlnviz.storage.errors import InputError, unknown_name
from vlnviz.storage.user_code import blamed, definition_of
from vlnviz.storage.user_modules import is_target, listed_files, load_target, source_files
from vlnviz.vision.encoders import ENCODERS, Encoder
from vlnviz.vision.projection import Size, as_pixels
from vlnviz.world.views import HEIGHT, WIDTH

_OTHER_FORMS = "Or give timm:MODEL, open_clip:MODEL/WEIGHTS or module:function."
_LARGEST_SIDE = 2048
_ROUNDING = 0.02  # the relative error that half precision may make between two batches


@dataclass(frozen=True, kw_only=True)
class _Loaded(Encoder):
    """An encoder whose network is in memory already."""

    module: nn.Module = field(compare=False)
    identity: str  # a digest of all that is known to decide its features
    last_layer: nn.Linear | None = field(default=None, compare=False)
    defined_at: str = ""
    weighted: bool = False

    @property
    def stem(self) -> str:
        return re.sub(r"[^\w-]", "-", self.name)

    @property
    def source(self) -> str:
        return self.defined_at or self.name

    def network(self, folder: DataFolder) -> nn.Module:
        return self.module

    def classifier(self, folder: DataFolder) -> nn.Linear | None:
        return self.last_layer

    def fingerprint(self, folder: DataFolder) -> str:
        return content_key([self.name, repr(self.size), self.identity])


def open_encoder(given: str) -> Encoder:
    """The encoder that `--encoder` names."""
    library, _, model = given.partition(":")
    if library.lower() == "timm":
        return _timm_encoder(model)
    if library.lower() in ("open_clip", "open-clip"):
        return _open_clip_encoder(model)
    if is_target(given):
        return _function_encoder(given)
    if given.lower() not in ENCODERS:
        raise InputError(f"{unknown_name('encoder', given, ENCODERS)} {_OTHER_FORMS}")
    return ENCODERS[given.lower()]


def _trial_views(size: Size) -> Tensor:
    """Three fixed views that are unlike each other: noise, blocks of colour, and those with a box masked."""
    width, height = size
    draws = torch.Generator().manual_seed(0)
    noise = torch.rand(1, 3, height, width, generator=draws)
    blocks = nn.functional.interpolate(torch.rand(2, 3, 6, 8, generator=draws), (height, width))
    blocks[1, :, height // 4 :, : width // 2] = 0.5
    return torch.cat([noise, blocks])


class _Function(nn.Module):
    """Hands a user's function the views as bytes, and checks what it returns."""

    def __init__(self, who: str, function: Callable[..., Any]) -> None:
        super().__init__()
        self._who, self._place = who, definition_of(function)
        # Not as an attribute of its own: if it is a module, torch would move it to vlnviz's device.
        self._call: Callable[[Any], Any] = lambda images: function(images)
        self._width = 0

    def forward(self, images: Tensor) -> Tensor:
        with blamed(self._who, "it"):
            returned = self._call(as_pixels(images))
        try:
            plain = returned.detach().float().cpu() if isinstance(returned, Tensor) else returned
            features = torch.tensor(np.asarray(plain, np.float32))
        except (TypeError, ValueError, RuntimeError):
            features = torch.empty(())
        if not features.ndim:
            raise self._refusal(f"a {type(returned).__name__}", len(images))
        rows, *rest = features.shape
        if rows != len(images) or len(rest) != 1 or not rest[0] or self._width not in (0, rest[0]):
            raise self._refusal(f"the shape {tuple(features.shape)}", len(images))
        if not features.isfinite().all():
            raise self._refusal("NaN or infinity", len(images))
        self._width = rest[0]
        return features

    def _refusal(self, found: str, images: int) -> InputError:
        return InputError(
            f"{self._who}: {self._place} returned {found} for a batch of {images}. Return an array with a "
            f"row of numbers for each image, of the shape ({images}, {self._width or 'width'})."
        )


def _function_encoder(target: str) -> Encoder:
    """It is known as a user's agent is: by its source and `files`, and by what it does in a trial."""
    who = f"Encoder {target}"
    function = load_target(who, target)
    if not callable(function) or isinstance(function, type):
        raise InputError(f"{who}: is no function. Give one that takes an array of images.")
    size, module = _size_of(who, function), _Function(who, function)
    views = _trial_views(size)
    with torch.no_grad():
        features, again = module(views), module(views[1:].flip(0)).flip(0)
    if (again - features[1:]).norm() > _ROUNDING * features[1:].norm():
        raise InputError(
            f"{who}: {definition_of(function)} gave one image two sets of features, and that noise would "
            "pass for a setting's effect. Call eval() on the model, and leave out random crops."
        )
    files = [*source_files(target.partition(":")[0]), *listed_files(who, function)]
    with blamed(who, "reading its files"):
        digests = [digest(stamp(file)) for file in files]
    return _Loaded(
        name=target,
        title=f"the function {target}",
        width=features.shape[1],
        size=size,
        build=target,
        may_halve=False,
        module=module,
        identity=content_key([*digests, features.numpy().tobytes()]),
        defined_at=definition_of(function),
    )


def _size_of(who: str, function: object) -> Size:
    match getattr(function, "size", (WIDTH, HEIGHT)):
        case (int(width), int(height)) if min(width, height) > 0 and max(width, height) <= _LARGEST_SIDE:
            return width, height
    raise InputError(f"{who}: its `size` is no (width, height). Give two numbers from 1 to {_LARGEST_SIDE}.")


class _Prepared(nn.Module):
    """A library's model behind that library's own preprocessing, which takes PIL images."""

    def __init__(self, prepare: Callable[[Image.Image], Tensor], model: nn.Module) -> None:
        super().__init__()
        self._prepare, self.model = prepare, model

    def forward(self, images: Tensor) -> Tensor:
        prepared = torch.stack([self._prepare(Image.fromarray(image)) for image in as_pixels(images)])
        return self.model(prepared.to(images.device))


def _model_encoder(name: str, module: _Prepared, recipe: object, last_layer: object = None) -> Encoder:
    """It is known by its weights and the `recipe` of its preprocessing."""
    with torch.no_grad():
        width = module.eval()(_trial_views((WIDTH, HEIGHT))[:1]).shape[1]
    weights = content_key(tensor.numpy().tobytes() for tensor in module.state_dict().values())
    return _Loaded(
        name=name,
        title=name,
        width=width,
        build=name,
        module=module,
        identity=content_key([weights, repr(recipe)]),
        last_layer=last_layer if isinstance(last_layer, nn.Linear) else None,
    )


def _not_loaded(name: str, error: Exception) -> InputError:
    return InputError(
        f"Encoder {name}: its weights could not be loaded ({type(error).__name__}: {str(error)[:160]}). "
        "Check its name and the network, or load the model in a function of your own."
    )


def _timm_encoder(model_name: str) -> Encoder:
    import timm

    name = f"timm:{model_name}"
    if not timm.is_model(model_name.partition(".")[0]):
        raise unknown_name("timm model", model_name, timm.list_pretrained())
    try:
        model = timm.create_model(model_name, pretrained=True)
    except Exception as error:  # the hub's client raises several unrelated kinds
        raise _not_loaded(name, error) from error
    recipe, last_layer = timm.data.resolve_model_data_config(model), model.get_classifier()
    model.reset_classifier(0)
    return _model_encoder(name, _Prepared(timm.data.create_transform(**recipe), model), recipe, last_layer)


def _open_clip_encoder(given: str) -> Encoder:
    import open_clip

    model_name, _, weights = given.partition("/")
    known = {f"{model}/{tag}".lower(): (model, tag) for model, tag in open_clip.list_pretrained()}
    if given.lower() not in known:  # open_clip would go on with random weights
        of_model = [f"{model_name}/{tag}" for tag in open_clip.list_pretrained_tags_by_model(model_name)]
        raise unknown_name("open_clip MODEL/WEIGHTS", given, of_model or map("/".join, known.values()))
    model_name, weights = known[given.lower()]
    name = f"open_clip:{model_name}/{weights}"
    # Weights that were trained with QuickGELU load without it too, and silently give other features.
    is_quick = open_clip.get_pretrained_cfg(model_name, weights).get("quick_gelu", False)
    try:
        model, _, prepare = open_clip.create_model_and_transforms(
            model_name, weights, force_quick_gelu=is_quick
        )
    except Exception as error:
        raise _not_loaded(name, error) from error
    return _model_encoder(name, _Prepared(prepare, _ImageTower(model.visual)), model.visual.preprocess_cfg)


class _ImageTower(nn.Module):
    """CoCa's tower gives its tokens too."""

    def __init__(self, tower: nn.Module) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, images: Tensor) -> Tensor:
        features = self.tower(images)
        return features[0] if isinstance(features, tuple) else features
