"""Agents with weights, and the one file that holds such an agent whole."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

import msgspec
from safetensors.torch import load_file, save
from torch import Tensor, nn

from vlnviz.agents.header import ARCHITECTURES, FORMAT_VERSION, HEADER_KEY, read_header
from vlnviz.agents.interface import Agent, Instruction, State, Traits
from vlnviz.agents.layers.tokens import Token, pad_tokens
from vlnviz.storage.errors import InputError
from vlnviz.storage.files import conform, write_bytes
from vlnviz.text.words import Span


class Network(Agent):
    """One architecture at any size. Subclasses keep this signature, so that a file can rebuild them."""

    architecture: ClassVar[str]
    config_type: ClassVar[type[msgspec.Struct]]

    def __init__(self, traits: Traits, config: Any, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.traits, self.config, self.vocabulary = traits, config, tuple(vocabulary)

    @property
    def word_embedding(self) -> nn.Embedding:
        """One vector for each word of the vocabulary. Caption views are embedded with it too."""
        raise NotImplementedError


class TokenNetwork(Network):
    """Takes its ids and its attention's spans from the same `tokens`, so the two cannot disagree."""

    def tokens(self, instruction: Instruction) -> list[Token]:
        raise NotImplementedError

    def token_spans(self, instruction: Instruction) -> list[Span | None]:
        return [token.span for token in self.tokens(instruction)]

    def padded_tokens(self, instructions: Sequence[Instruction]) -> tuple[Tensor, Tensor]:
        return pad_tokens([self.tokens(instruction) for instruction in instructions], self.device)


def without(state: State, name: str) -> State:
    """Drops what `decide` left for `after` alone, so that it is not carried from step to step."""
    return {key: tensor for key, tensor in state.items() if key != name}


def save_agent(agent: Network, path: Path, training: Mapping[str, object]) -> None:
    """`training` records how the weights were made."""
    header = {
        "version": FORMAT_VERSION,
        "architecture": agent.architecture,
        "traits": asdict(agent.traits),
        "config": msgspec.to_builtins(agent.config),
        "vocabulary": agent.vocabulary,
        "training": training,
    }
    tensors = {name: tensor.cpu().contiguous() for name, tensor in agent.state_dict().items()}
    write_bytes(path, save(tensors, metadata={HEADER_KEY: json.dumps(header)}))


def read_agent(path: Path) -> Network:
    header = read_header(path)
    architecture: type[Network] = resolve_name(ARCHITECTURES[header.architecture])
    traits, config = (
        conform(header.traits, Traits, path),
        conform(header.config, architecture.config_type, path),
    )
    agent = architecture(traits, config, header.vocabulary)
    load_tensors(agent, load_file(path), path)
    return agent


def load_tensors(module: nn.Module, tensors: Mapping[str, Tensor], place: object) -> None:
    """Loads exactly the tensors that `module` has, or names those that differ."""
    wanted = module.state_dict()
    problems = {
        "missing": [name for name in wanted if name not in tensors],
        "unexpected": [name for name in tensors if name not in wanted],
        "of the wrong shape": [
            f"{name} ({list(tensors[name].shape)}, not {list(tensor.shape)})"
            for name, tensor in wanted.items()
            if name in tensors and tensors[name].shape != tensor.shape
        ],
    }
    if listed := [
        f"{len(names)} {kind}: {', '.join(names[:3])}{', …' * (len(names) > 3)}"
        for kind, names in problems.items()
        if names
    ]:
        raise InputError(
            f"{place}: its tensors do not fit ({'; '.join(listed)}). Is it another agent's file?"
        )
    module.load_state_dict({name: tensors[name].to(like) for name, like in wanted.items()}, assign=True)
