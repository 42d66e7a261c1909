"""`--encoder` with a user's function, and with a library's model by name."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from tests.photo_world import CPU, SCAN, look, write_photos, write_skybox
from tests.test_manual import blocks
from vlnviz.datasets.folder import DataFolder
from vlnviz.storage.errors import InputError
from vlnviz.vision.encoders import get_encoder
from vlnviz.vision.features.files import open_features
from vlnviz.vision.own_encoders import open_encoder
from vlnviz.vision.photo_views import PhotoViews
from vlnviz.vision.projection import as_cube, as_pixels, project_views
from vlnviz.vision.skybox import find_skybox, read_faces

COUNTING = """\
import numpy as np
images_seen = 0

def encode(images):
    global images_seen
    images_seen += len(images)
    return images.mean(axis=(1, 2))

encode.size = (8, 6)
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.setenv("VLNVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("my_encoder", None)


@pytest.fixture
def features(cli, tiny_data):
    write_photos(tiny_data)
    return lambda *more: cli("features", "--data", tiny_data, "--encoder", "my_encoder:encode", *more)


def test_the_manuals_function_writes_a_feature_file(cli, tiny_data):
    Path("my_encoder.py").write_text(*blocks("vision.md", "python"))
    write_photos(tiny_data)
    write_skybox(tiny_data, "e", lambda rays: np.broadcast_to([255, 102, 0], rays.shape))
    (line,) = blocks("vision.md", "sh")
    done = cli(*shlex.split(line.replace("DIR", tiny_data.as_posix()))[1:])
    assert done.code == 0 and done.err.index("needs 24.6 kB of disk") < done.err.index("Wrote 9")
    rows = open_features(Path("quarters.hdf5"), 12).read(SCAN, "e")
    assert np.allclose(rows, [1, 0.4, 0] * 4, atol=0.01)  # red first


def test_a_setting_encodes_only_the_views_that_it_changes(features):
    def encoded(*more):
        before = getattr(sys.modules.get("my_encoder"), "images_seen", 0)
        assert features("--out", "files", *more).code == 0
        return sys.modules["my_encoder"].images_seen - before - 5  # those of its trial

    Path("my_encoder.py").write_text(COUNTING)
    counts = [encoded(), encoded("--setting", "mask-foreground"), encoded(), encoded("--fresh")]
    assert counts == [9 * 36, 2, 0, 9 * 36]
    assert Path("files/my_encoder-encode_foreground_m1.00_0.tsv").exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return images.nothing", "raised AttributeError at {file}, line 4"),
        ("return images", "{file}, line 3, returned the shape (3, 6, 8, 3) for a batch of 3"),
        ("return images.mean(axis=(1, 2, 3))", "{file}, line 3, returned the shape (3,)"),
        ("return images.mean(axis=(1, 2))[:1]", "returned the shape (1, 3)"),
        ("return np.ones((len(images), len(images)))", "of the shape (2, 3)"),
        ("pass", "{file}, line 3, returned a NoneType"),
        ("return {'features': images}", "returned a dict"),
        ("return torch.full((len(images), 2), torch.nan)", "returned NaN"),
        ("return np.random.default_rng().random((len(images), 99))", "Call eval()"),
        ("return images.mean(axis=(1, 2)) - images.mean()", "Call eval()"),
        ("return images.mean(axis=(1, 2)) * [1][len(images) // 9]", "raised IndexError at {file}, line 4"),
        ("return (", "raised SyntaxError"),
    ],
)
def test_a_faulty_function_is_named_by_its_line(features, body, cause):
    file = Path("my_encoder.py").absolute()
    file.write_text(f"import numpy as np, torch\n\ndef encode(images):\n    {body}\nencode.size = (8, 6)\n")
    done = features("--out", "a.tsv")
    assert done.code == 2 and cause.format(file=file) in done.err and not Path("a.tsv").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("vit", "Or give timm:MODEL"),
        ("timm:resnet19.a1_in1k", "Did you mean 'resnet18.a1_in1k'"),
        ("timm:resnet18.none", "could not be loaded"),
        ("open_clip:ViT-B-32", "ViT-B-32/openai"),
        ("math:pi", "is no function"),
    ],
)
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        open_encoder(name)


def test_a_name_that_a_link_or_an_agent_gives_imports_nothing():
    Path("my_encoder.py").write_text(COUNTING)
    with pytest.raises(InputError, match="Unknown encoder"):
        get_encoder("my_encoder:encode")
    assert "my_encoder" not in sys.modules


def test_a_torch_module_is_a_function_too_and_keeps_its_precision(tiny_data, monkeypatch):
    Path("my_encoder.py").write_text(
        "import torch\n"
        "class Mean(torch.nn.Module):\n"
        "    size = (8, 6)\n"
        "    def forward(self, images):\n"
        "        return torch.tensor(images).float().mean((1, 2)) @ torch.eye(3)\n"
        "encode = Mean()\n"
    )
    folder, encoder = write_photos(tiny_data), open_encoder("my_encoder:encode")
    monkeypatch.setenv("VLNVIZ_PRECISION", "16")
    rows = look(PhotoViews(folder, encoder, CPU))
    assert "my_encoder.py, line 4" in encoder.source and not torch.equal(rows, rows.half().float())


@pytest.fixture
def textured(tiny_data):
    write_skybox(tiny_data, "e", lambda rays: 128 + 99 * np.sin(20 * rays + 9 * rays[..., ::-1]), side=256)
    return DataFolder(tiny_data)


def two_views(folder, encoder):
    return torch.tensor(PhotoViews(folder, encoder, CPU).some_views(SCAN, "e", [3, 20]))


def error(ours, wanted):
    return float((ours - wanted).norm() / wanted.norm())


def downloaded(folder, name):
    encoder = get_encoder(name)
    try:
        encoder.weights(folder)
    except InputError:
        pytest.skip(f"offline, and {encoder.hub[0]} is not in Hugging Face's cache")
    return encoder


def test_a_timm_model_by_name_agrees_with_the_listed_one_and_has_its_logits(textured):
    listed, named = downloaded(textured, "resnet18"), open_encoder("timm:resnet18.a1_in1k")
    ours, wanted = two_views(textured, named), two_views(textured, listed)
    assert error(ours, wanted) < 0.05 < error(ours, wanted.flip(0))
    with torch.no_grad():
        logits = [it.classifier(textured)(ours) for it in (listed, named)]
    assert logits[0].shape == (2, 1000) and torch.allclose(*logits)


def test_clip_with_its_real_weights_agrees_with_open_clip_by_name(textured):
    """By name, it is open_clip's own model and preprocessing, on the pictures of the same views."""
    listed, named = downloaded(textured, "clip-vit-b32-rgb"), open_encoder("open_clip:ViT-B-32/openai")
    assert "QuickGELU" in repr(named.module)
    photos = PhotoViews(textured, listed, CPU)
    ours, wanted = torch.tensor(photos.some_views(SCAN, "e", [3, 20])), two_views(textured, named)
    assert wanted.shape == (2, 512) and error(ours, wanted) < 0.05 < error(ours, wanted.flip(0))
    # PIL rounds the resized view to bytes. On the same input, the networks agree.
    prepared = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        assert error(photos.network[2](prepared), named.module.model(prepared)) < 1e-5


def test_vit_b16_with_googles_weights_agrees_with_transformers_behind_hamts_preprocessing(textured):
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file, save_file
    from torchvision import transforms
    from transformers import ViTForImageClassification

    try:
        stored = load_file(hf_hub_download("google/vit-base-patch16-224", "model.safetensors"))
        model = ViTForImageClassification.from_pretrained("google/vit-base-patch16-224").eval()
    except OSError:
        pytest.skip("offline, and google/vit-base-patch16-224 is not in Hugging Face's cache")
    (weights := textured.root / "encoders" / "vit-b16.safetensors").parent.mkdir()
    save_file(under_timms_names(stored), weights)
    bicubic = transforms.Resize(248, transforms.InterpolationMode.BICUBIC)
    steps = [bicubic, transforms.CenterCrop(224), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
    skybox = find_skybox(textured, SCAN, "e")
    shown = project_views(as_cube(read_faces(skybox.files, 256), CPU), skybox.rotation, [3, 20], (640, 480))
    prepared = torch.stack([transforms.Compose(steps)(Image.fromarray(it)) for it in as_pixels(shown)])
    folder, encoder = DataFolder(textured.root), get_encoder("vit-b16")
    with torch.no_grad():
        wanted, ours = model.vit(prepared).last_hidden_state[:, 0], two_views(folder, encoder)
        assert error(ours, wanted) < 0.02 < error(ours, wanted.flip(0))
        assert error(encoder.classifier(folder)(ours), model.classifier(wanted)) < 0.02
    weights.unlink()


def under_timms_names(stored):
    renamed = {
        "vit.embeddings.cls_token": "cls_token",
        "vit.embeddings.position_embeddings": "pos_embed",
        "vit.embeddings.patch_embeddings.projection": "patch_embed.proj",
        "vit.encoder.layer": "blocks",
        "vit.layernorm": "norm",
        "layernorm_before": "norm1",
        "layernorm_after": "norm2",
        "attention.output.dense": "attn.proj",
        "intermediate.dense": "mlp.fc1",
        "output.dense": "mlp.fc2",
        "attention.attention.query": "attn.qkv",
        "classifier": "head",
    }
    tensors = {}
    for name, tensor in stored.items():
        if ".query." in name:
            tensor = torch.cat([stored[name.replace("query", part)] for part in ("query", "key", "value")])
        for old, new in renamed.items():
            name = name.replace(old, new)
        tensors[name] = tensor
    return tensors
