"""An episode's recorded steps, with the field names of a result file, and the same as stored bytes."""

from collections.abc import Mapping
from io import BytesIO
from typing import Annotated, Any

import msgspec
import numpy as np

from vlnviz.datasets.episode import MAX_CHARACTERS

ATTENTIONS = ("word_attention", "view_attention")

_DECIMALS = 6  # of the numbers in a result file
_ARRAY = 1  # MessagePack's code for an array

Odds = dict[str, float]
"""By viewpoint, by a street action's name, or by `STOP`."""
_Tokens = Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_CHARACTERS)]


class RecordedStep(msgspec.Struct, frozen=True, eq=False, omit_defaults=True):
    """One decision. The trajectory tells its `choice`, its `jump` and its pose, where it leaves them out."""

    viewpoint: str
    probabilities: Odds | None = None  # a move that is left out was not allowed; or the stop's alone
    choice: str | None = None
    word_attention: Any = None  # once checked, an array [layer, head, token]
    view_attention: Any = None  # likewise, [layer, head, 36]
    heading: float | None = None
    elevation: float | None = None
    jump: tuple[str, ...] | None = None
    backtrack: tuple[str, ...] | None = None
    scores: dict[str, Odds] = {}
    global_weight: float | None = None
    letters: dict[str, str] = {}
    forced: bool = False
    preferred: str | None = None


class Layer(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields of an `AttentionLayer`."""

    name: str
    one_head: bool = False
    owner: str = ""


class Recording(msgspec.Struct, frozen=True, eq=False, omit_defaults=True):
    steps: tuple[RecordedStep, ...]
    tokens: _Tokens | None = None  # the words or word pieces that the agent read
    word_layers: tuple[Layer | str, ...] = ()
    view_layers: tuple[Layer | str, ...] = ()
    ran_out: bool | None = None  # of steps; None if the file does not say
    unanswered: bool = False


def result_fields(recording: Recording) -> dict[str, Any]:
    """What a result holds of its steps. They are JSON at once, which takes a quarter of lists' memory."""
    fields = msgspec.to_builtins(msgspec.structs.replace(recording, steps=()))
    return fields | {"steps": msgspec.Raw(msgspec.json.encode(recording.steps, enc_hook=_as_lists))}


def _as_lists(attention: np.ndarray) -> Any:
    return attention.astype(float).round(_DECIMALS).tolist()


def rounded_odds(odds: Mapping[str, float]) -> Odds:
    """Keeps digits and not decimals, since even unlikely moves are listed by their odds."""
    return {name: float(f"{probability:.9g}") for name, probability in odds.items()}


def with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    """Turns a JSON object's attention into arrays as it is parsed. Lists take eight times the memory."""
    for name in ATTENTIONS:
        if isinstance(fields.get(name), list):
            try:
                fields[name] = np.array(fields[name], np.float32)
            except (ValueError, TypeError, OverflowError):
                continue  # it is refused later, where its episode and its step are known
    return fields


def pack(recording: Recording) -> bytes:
    return msgspec.msgpack.encode(recording, enc_hook=_packed_array)


def unpack(packed: bytes) -> Recording:
    return msgspec.msgpack.decode(packed, type=Recording, ext_hook=_unpacked_array)


def _packed_array(attention: np.ndarray) -> msgspec.msgpack.Ext:
    np.save(saved := BytesIO(), attention)
    return msgspec.msgpack.Ext(_ARRAY, saved.getvalue())


def _unpacked_array(code: int, saved: memoryview) -> np.ndarray:
    return np.load(BytesIO(saved))
