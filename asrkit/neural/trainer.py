"""One minibatch's update: cross-entropy against each frame's state, with or without lattice-free MMI.

PyTorch's own threads gain little on products so small. So on a processor, each of asrkit's threads takes whole parts of
the minibatch. The parts do not depend on the number of threads, and so neither does the model.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from asrkit.errors import AsrkitError
from asrkit.neural.batches import Batch
from asrkit.neural.optimiser import Gradients, Optimiser
from asrkit.neural.running import Divisible, Runner, device, threads
from asrkit.neural.sequence import LANES, Denominator
from asrkit.runtime import parallel
from asrkit.runtime.threads import each

ACOUSTIC_SCALE = 1 / 7
"""What a frame's score counts for beside the log probabilities of the states' bigram."""
_CROSS_ENTROPY = 0.2  # Its weight beside MMI, which alone overfits.
_MARGIN = 0.5  # In MMI, each frame's own state loses so much, which boosts the paths with errors.
_FLOOR = -15.0  # The least scaled score, under the best state's.
_NEGLIGIBLE = -40.0  # A log posterior. Far smaller ones would give denormal gradients, which are slow.


class Trainer:
    """Trains ``runner``'s module. ``offsets`` are subtracted from the log posteriors to give scores."""

    def __init__(self, runner: Runner, offsets: np.ndarray) -> None:
        self.runner, self.optimiser = runner, Optimiser(runner.module)
        runner.stage.require(bool(self.optimiser.parameters), "its module has no parameters to train")
        self._offsets = torch.tensor(offsets, device=device())
        self._divides = isinstance(runner.module, Divisible) and device().type == "cpu"

    def update(self, batch: Batch, rate: float, denominator: Denominator | None) -> np.ndarray:
        """Take a step. The result is as :meth:`measure`'s."""
        self.runner.module.train()
        learn = partial(self._gradients, denominator, 1 / batch.labels[:, :, 0].size)
        parts = self._parts(batch)
        seeds = torch.randint(2**62, [len(parts)]).tolist()
        totals, gradients = zip(*self._map(learn, list(zip(parts, seeds, strict=True))), strict=True)
        jobs = parallel.jobs() if self._divides else 1
        self._map(partial(self.optimiser.step, gradients, rate), [slice(first, None, jobs) for first in range(jobs)])
        return np.sum(totals, axis=0)

    def measure(self, batch: Batch) -> np.ndarray:
        """The summed cross-entropy of the labelled frames, and their number."""

        @torch.no_grad()
        def totals(part: Batch) -> np.ndarray:
            return self._totals(self.runner.logits(part.steps).log_softmax(dim=2, dtype=torch.float32), part)

        self.runner.module.eval()
        return np.sum(self._map(totals, self._parts(batch)), axis=0)

    def _parts(self, batch: Batch) -> list[Batch]:
        size = LANES if self._divides else len(batch.steps)
        return [Batch(*(rows[first : first + size] for rows in batch)) for first in range(0, len(batch.steps), size)]

    def _map[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if not self._divides:
            return list(map(function, items))
        return list(each(threads(1)(function), items, parallel.jobs()))

    def _gradients(
        self, denominator: Denominator | None, weight: float, part: tuple[Batch, int]
    ) -> tuple[np.ndarray, Gradients]:
        batch, seed = part
        logits = self.runner.logits(batch.steps, *[torch.Generator().manual_seed(seed)] * self._divides)
        with torch.no_grad():
            log_posteriors = logits.log_softmax(dim=2, dtype=torch.float32)
            totals, stride = self._totals(log_posteriors, batch), batch.labels.shape[2]
            mmi = self._mmi_gradient(log_posteriors, batch, denominator) if denominator else None
            labels = torch.from_numpy(batch.labels).long().to(device())
            gradient = log_posteriors.clamp_(min=_NEGLIGIBLE).exp_()
            gradient.scatter_add_(2, labels.clamp(min=0), torch.full(labels.shape, -1 / stride, device=device()))
            if mmi is not None:
                gradient.mul_(_CROSS_ENTROPY).sub_(mmi, alpha=1 / stride)
            gradient.mul_((labels[:, :, :1] >= 0) * weight)
        return totals, self.optimiser.gradients(logits, gradient.to(logits.dtype))

    def _totals(self, log_posteriors: torch.Tensor, batch: Batch) -> np.ndarray:
        labels = torch.from_numpy(batch.labels).long().to(device())
        loss = -float((log_posteriors.gather(2, labels.clamp(min=0)) * (labels >= 0)).sum())
        count = int((batch.labels >= 0).sum())
        if not loss <= 20 * math.log(self.runner.states + 1) * count:
            raise diverged(self.runner)
        return np.array([loss, count])

    def _mmi_gradient(self, log_posteriors: torch.Tensor, batch: Batch, denominator: Denominator) -> torch.Tensor:
        scores, labels = log_posteriors - self._offsets, torch.from_numpy(batch.labels).long().to(device())
        scores.scatter_add_(2, labels.clamp(min=0), torch.full(labels.shape, -_MARGIN / labels.shape[2]).to(scores))
        scores.sub_(scores.amax(dim=2, keepdim=True)).mul_(ACOUSTIC_SCALE).clamp_(min=_FLOOR).exp_()
        return torch.from_numpy(denominator.gradient(scores.cpu().numpy(), batch.labels)).to(device())


def diverged(runner: Runner) -> AsrkitError:
    name, rate = runner.stage.name, runner.stage.learning_rate
    return AsrkitError(f"{name}: the training diverged. Try smaller steps, such as {name}(learning_rate={rate / 4:g})")
