"""Choosing where tensors live."""

import torch

from vlnviz.storage.errors import InputError, unknown_name

DEVICES = ("auto", "cpu", "cuda", "mps")


def available_devices() -> list[str]:
    """The best comes first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, is_there in present.items() if is_there]


def choose_device(name: str) -> torch.device:
    name, available = name.lower(), available_devices()
    if name not in DEVICES:
        raise unknown_name("device", name, DEVICES)
    if name != "auto" and name not in available:
        raise InputError(f"This machine's torch has no {name} device. Choose --device {available[0]}.")
    return torch.device(available[0] if name == "auto" else name)
