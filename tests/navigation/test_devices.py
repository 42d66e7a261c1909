"""On pretended devices."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from vlnviz.navigation import devices
from vlnviz.navigation.runner import Runner


@pytest.mark.parametrize(("has_cuda", "chosen"), [(False, "cpu"), (True, "cuda")])
def test_auto_never_means_mps(monkeypatch, has_cuda, chosen):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert [devices.choose_device(name).type for name in ("auto", "mps")] == [chosen, "mps"]


class Mps(str):
    """The CPU to torch, and MPS to whoever asks for its type."""

    type = "mps"


@pytest.mark.parametrize(("device", "is_alone"), [(Mps("cpu"), True), (torch.device("cpu"), False)])
def test_no_other_thread_gets_in_while_an_agent_works_on_mps(tiny_data, monkeypatch, device, is_alone):
    runner, kept_out = Runner(tiny_data, device="cpu"), []
    runner.device, agent = device, runner.agent("envdrop-mini")

    def is_locked():
        return not devices._MPS.acquire(blocking=False) or bool(devices._MPS.release())

    def decide(*arguments, real=agent.decide):
        with ThreadPoolExecutor(1) as other:
            kept_out.append(other.submit(is_locked).result())
        return real(*arguments)

    monkeypatch.setattr(agent, "decide", decide)
    runner.rollout(agent, runner.episodes("r2r", "val_unseen")[0])
    assert set(kept_out) == {is_alone} and not is_locked()
