"""One minibatch's update: cross-entropy against each frame's state, with or without lattice-free MMI."""

import math

import numpy as np
import torch

from asrkit.errors import AsrkitError
from asrkit.neural.batches import Batch
from asrkit.neural.optimiser import Optimiser
from asrkit.neural.running import Runner, device
from asrkit.neural.sequence import Denominator

ACOUSTIC_SCALE = 1 / 7
"""What a frame's score counts for beside the log probabilities of the states' bigram."""
_CROSS_ENTROPY = 0.2  # Its weight beside MMI, which alone overfits.
_FLOOR = -15.0  # The least scaled score, under the best state's.


class Trainer:
    """Trains ``runner``'s module. ``offsets`` are subtracted from the log posteriors to give scores."""

    def __init__(self, runner: Runner, offsets: np.ndarray) -> None:
        self.runner, self.optimiser = runner, Optimiser(runner.module)
        runner.stage.require(bool(self.optimiser.parameters), "its module has no parameters to train")
        self._offsets = torch.tensor(offsets, device=device())

    def update(self, batch: Batch, rate: float, denominator: Denominator | None) -> np.ndarray:
        """Take a step. The result is as :meth:`measure`'s."""
        self.runner.module.train()
        logits = self.runner.logits(batch.steps)
        with torch.no_grad():
            log_posteriors = logits.log_softmax(dim=2, dtype=torch.float32)
            totals, stride = self._totals(log_posteriors, batch), batch.labels.shape[2]
            mmi = self._mmi_gradient(log_posteriors, batch, denominator) if denominator else None
            labels = torch.from_numpy(batch.labels).long().to(device())
            gradient = log_posteriors.exp_()
            gradient.scatter_add_(2, labels.clamp(min=0), torch.full(labels.shape, -1 / stride, device=device()))
            if mmi is not None:
                gradient.mul_(_CROSS_ENTROPY).sub_(mmi, alpha=1 / stride)
            gradient.mul_((labels[:, :, :1] >= 0) / labels[:, :, 0].numel())
        logits.backward(gradient.to(logits.dtype))
        self.optimiser.step(rate)
        return totals

    def measure(self, batch: Batch) -> np.ndarray:
        """The summed cross-entropy of the labelled frames, and their number."""
        self.runner.module.eval()
        with torch.no_grad():
            return self._totals(self.runner.logits(batch.steps).log_softmax(dim=2, dtype=torch.float32), batch)

    def _totals(self, log_posteriors: torch.Tensor, batch: Batch) -> np.ndarray:
        labels = torch.from_numpy(batch.labels).long().to(device())
        loss = -float((log_posteriors.gather(2, labels.clamp(min=0)) * (labels >= 0)).sum())
        count = int((batch.labels >= 0).sum())
        if not loss <= 20 * math.log(self.runner.states + 1) * count:
            raise diverged(self.runner)
        return np.array([loss, count])

    def _mmi_gradient(self, log_posteriors: torch.Tensor, batch: Batch, denominator: Denominator) -> torch.Tensor:
        scores = log_posteriors - self._offsets
        scores.sub_(scores.amax(dim=2, keepdim=True)).mul_(ACOUSTIC_SCALE).clamp_(min=_FLOOR).exp_()
        return torch.from_numpy(denominator.gradient(scores.cpu().numpy(), batch.labels)).to(device())


def diverged(runner: Runner) -> AsrkitError:
    name, rate = runner.stage.name, runner.stage.learning_rate
    return AsrkitError(f"{name}: the training diverged. Try smaller steps, such as {name}(learning_rate={rate / 4:g})")
