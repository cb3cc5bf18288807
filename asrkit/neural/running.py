"""Running a module: its device, precision, threads and random numbers."""

import functools
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch

from asrkit.chain.plugins import blamed
from asrkit.chain.probe import Probe, flattened
from asrkit.errors import AsrkitError
from asrkit.pretrained.running import inference

_random = threading.RLock()  # PyTorch has one generator for all threads.


@functools.cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


@functools.cache
def _has_bfloat16() -> bool:
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def fast_precision() -> AbstractContextManager[Any]:
    """Products in bfloat16 where the hardware has it, as it is far slower than float32 where it is emulated."""
    return torch.autocast(device().type if _has_bfloat16() else "cpu", torch.bfloat16, enabled=_has_bfloat16())


@contextmanager
def threads(count: int) -> Iterator[None]:
    """PyTorch works on so many threads in this block."""
    if (before := torch.get_num_threads()) != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if before != count:
            torch.set_num_threads(before)


@contextmanager
def seeded(*seeds: int) -> Iterator[None]:
    """PyTorch's random numbers depend on ``seeds`` alone in this block, and the program's own go on after it."""
    with _random, torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(int(np.random.SeedSequence(seeds).generate_state(1)[0]))
        yield


class Divisible(torch.nn.Module):
    """A module that several threads may train at once, each on a part of a minibatch.

    So it keeps no statistics of its input, and takes any random numbers from the generator that it is given.
    """

    def forward(self, steps: torch.Tensor, random: torch.Generator | None = None) -> torch.Tensor:
        raise NotImplementedError


class Runner:
    """A stage's module on the device, with ``weights`` or else with new ones drawn from ``seed``."""

    def __init__(
        self, stage: Any, inputs: int, states: int, weights: dict[str, np.ndarray] | None, seed: int = 0
    ) -> None:
        self.stage, self.inputs, self.states = stage, inputs, states
        with seeded(seed), blamed(stage, "making its module"):
            self.module = stage.module(inputs, states)
        stage.require(isinstance(self.module, torch.nn.Module), "module must return a torch.nn.Module")
        self.module.to(device()).eval()
        if weights is not None:
            self.restore(weights)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.module.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        try:
            self.module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        except RuntimeError as error:
            raise AsrkitError(
                f"the module of {self.stage.name} is not the one that was trained. Restore its code, or train again. "
                + " ".join(str(error).split())[:300]
            ) from None

    def logits(self, steps: np.ndarray, *random: torch.Generator) -> torch.Tensor:
        """(batch, steps, states), for (batch, steps, inputs). Only a :class:`Divisible` takes ``random``."""
        with fast_precision():
            return self._forward(steps, *random)

    def log_posteriors(self, steps: np.ndarray) -> np.ndarray:
        """(steps, states), for (steps, inputs). One thread does it, as utterances are decoded side by side."""
        with inference():
            return self.logits(steps[None])[0].float().log_softmax(dim=1).cpu().numpy()

    def probe(self) -> Probe:
        """What the module does to a fixed input."""
        return Probe(response=flattened(self.response()))

    def response(self) -> list[np.ndarray]:
        steps = np.random.RandomState(0).standard_normal((1, 32, self.inputs)).astype(np.float32)
        with inference():
            return [self._forward(steps).float().cpu().numpy()]

    def _forward(self, steps: np.ndarray, *random: torch.Generator) -> torch.Tensor:
        work, wanted = f"an input of shape {steps.shape}", (*steps.shape[:2], self.states)
        try:
            with blamed(self.stage, work):
                logits = self.module(torch.from_numpy(steps).to(device()), *random)
        except RuntimeError as error:
            raise AsrkitError(f"the stage {self.stage.name} failed on {work}: {error}") from error
        found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else f"a {type(logits).__name__}"
        self.stage.require(found == wanted, f"its module must give a tensor of shape {wanted}, and gave {found}")
        return logits
