"""Reading the files that an agent's authors published. Nothing in them is ever run."""

import pickle
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from vlnviz.agents.network import load_tensors
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import read_text
from vlnviz.storage.pickles import load_plain

Built = TypeVar("Built", bound=nn.Module)


def read_checkpoint(path: Path) -> Any:
    """What `torch.save` wrote, if that is tensors and plain values alone."""
    try:
        return load_plain(path)
    except Exception as error:  # a damaged pickle fails in any way at all
        wanted = re.search(r"GLOBAL ([\w.]+)", str(error))
        if isinstance(error, pickle.UnpicklingError) and wanted:
            raise InputError(
                f"{path}: wants to run code ({wanted[1]}), so it was not loaded. "
                "Save it again with tensors and plain values alone."
            ) from error
        cause = error.strerror if isinstance(error, OSError) else "damaged, cut short or in another format"
        raise InputError(
            f"{path}: not a readable PyTorch checkpoint ({cause}). Download it again, and unpack any archive."
        ) from error


class Tensors(dict[str, Tensor]):
    """The tensors of a checkpoint by their names in our module. `place` is the file, for messages."""

    def __init__(self, place: object) -> None:
        super().__init__()
        self.place = place

    def add(self, checkpoint: Any, *keys: str, prefix: str = "") -> "Tensors":
        """Adds the state dictionary at `checkpoint[key][key]…`, less any DataParallel prefix."""
        for key in keys:
            if not isinstance(checkpoint, Mapping) or key not in checkpoint:
                held = ", ".join(map(str, list(checkpoint)[:4])) if isinstance(checkpoint, Mapping) else ""
                raise self.misfit(
                    f"has no part {key!r}, only {held[:120]}" if held else f"has no part {key!r}"
                )
            checkpoint = checkpoint[key]
        if not isinstance(checkpoint, Mapping) or not all(map(torch.is_tensor, checkpoint.values())):
            raise self.misfit("holds something else in place of a state dictionary")
        self.update({prefix + str(key).removeprefix("module."): value for key, value in checkpoint.items()})
        return self

    def rename(self, prefixes: Mapping[str, str]) -> None:
        """Replaces, in each name, the first of `prefixes` that starts it."""
        for key, tensor in [(key, self.pop(key)) for key in list(self)]:
            theirs = next((prefix for prefix in prefixes if key.startswith(prefix)), "")
            self[prefixes.get(theirs, "") + key.removeprefix(theirs)] = tensor

    def misfit(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}. Is it another agent's file?")

    def size(self, name: str, axis: int) -> int:
        if name not in self or self[name].dim() <= axis or not self[name].numel():
            raise self.misfit(f"the tensor {name} is missing or misshapen")
        return self[name].shape[axis]

    def layers(self, prefix: str) -> int:
        """How many numbered layers there are under `prefix`, which ends in a full stop."""
        return max(1, len({key.removeprefix(prefix).split(".")[0] for key in self if key.startswith(prefix)}))

    def fill(self, build: Callable[[], Built], unused: Iterable[str] = ()) -> Built:
        """The module that `build` makes, holding these tensors. Names that start as in `unused` may go."""
        with _NoInitialisation():
            module = build()
        unused = tuple(unused)
        load_tensors(module, {key: self[key] for key in self if not key.startswith(unused)}, self.place)
        return module


class _NoInitialisation(TorchFunctionMode):
    """Leaves new parameters untouched: drawing a hundred million random numbers takes seconds."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == nn.init.__name__:
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def read_vocabulary(path: Path, specials: Sequence[str], rows: int, added: Sequence[str] = ()) -> list[str]:
    """A file's lines, then `added`. They must hold `specials` and match a checkpoint's `rows` embeddings."""
    words = [line.strip(" \t") for line in read_text(path).rstrip("\n").split("\n")]
    if len(words) + len(added) != rows:  # otherwise a blank line is a token, and holds its row
        words = list(filter(None, words))
    if lacking := [word for word in specials if word not in words]:
        raise InputError(f"{path}: has no line {lacking[0]}. Use the vocabulary that came with the agent.")
    if len(words) + len(added) != rows:
        raise InputError(
            f"{path}: has {len(words):,} words, and the checkpoint was trained with {rows - len(added):,}. "
            "Use the vocabulary that came with it."
        )
    return [*words, *added]
