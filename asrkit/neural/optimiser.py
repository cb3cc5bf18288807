"""Muon for the hidden matrices, which steps along the nearest orthogonal matrix to the momentum, and Adam for the rest.

PyTorch's own Muon always works in bfloat16, which most processors can only emulate.
"""

from collections import defaultdict

import numpy as np
import torch

from asrkit.neural.running import fast_precision

_MOMENTUM, _SQUARES, _DECAY = 0.9, 0.98, 0.1
_QUINTIC = 3.4445, -4.7750, 2.0315  # Five rounds of it take each singular value to about 1.


class Optimiser:
    """A matrix with a row for each of ``states`` is taken to be the output layer."""

    def __init__(self, module: torch.nn.Module, states: int) -> None:
        self.parameters = [each for each in module.parameters() if each.requires_grad]
        groups: dict[torch.Size, list[torch.Tensor]] = defaultdict(list)
        self._others = []
        for each in self.parameters:
            hidden = each.ndim > 1 and len(each) != states and min(each.flatten(1).shape) >= 8
            (groups[each.shape] if hidden else self._others).append(each)
        self._groups = list(groups.values())
        self._momenta = [torch.zeros_like(torch.stack(group).flatten(2)) for group in self._groups]
        self._means, self._squares = ([torch.zeros_like(each) for each in self._others] for _ in range(2))
        self._count = torch.zeros(())

    def state(self) -> list[np.ndarray]:
        return [each.cpu().numpy().copy() for each in self._tensors()]

    def restore(self, state: list[np.ndarray]) -> None:
        for tensor, values in zip(self._tensors(), state, strict=True):
            tensor.copy_(torch.tensor(values))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move against the gradients, and clear them. Both methods are scaled to steps of about the same size."""
        count = float(self._count.add_(1))
        for group, momentum in zip(self._groups, self._momenta, strict=True):
            gradients = torch.stack(list(map(_gradient, group))).flatten(2)
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp_(momentum, _MOMENTUM))
            for each, update in zip(group, updates, strict=True):
                each.mul_(1 - rate * _DECAY).add_(
                    update.reshape(each.shape), alpha=-rate * 0.2 * max(update.shape) ** 0.5
                )
        for each, mean, square in zip(self._others, self._means, self._squares, strict=True):
            gradient = _gradient(each)
            mean.lerp_(gradient, 1 - _MOMENTUM)
            square.mul_(_SQUARES).addcmul_(gradient, gradient, value=1 - _SQUARES)
            size = rate * (1 - _SQUARES**count) ** 0.5 / (1 - _MOMENTUM**count)
            each.mul_(1 - rate * _DECAY * (each.ndim > 1)).addcdiv_(mean, square.sqrt().add_(1e-8), value=-size)
        for each in self.parameters:
            each.grad = None

    def _tensors(self) -> list[torch.Tensor]:
        return [*self._momenta, *self._means, *self._squares, self._count]


def _gradient(parameter: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(parameter) if parameter.grad is None else parameter.grad


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """Newton-Schulz iteration on (count, rows, columns)."""
    tall, (a, b, c) = matrices.shape[1] > matrices.shape[2], _QUINTIC
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.mT.contiguous() if tall else x
    with fast_precision():
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x
