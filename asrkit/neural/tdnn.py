"""A factored time-delay network. A block adds relu(W [z(t - 1), z(t), z(t + 1)] + b) to x, where z = P norm(x).

The middle blocks take one step for every two, so they hear twice as far for half the cost.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from asrkit.neural.running import Divisible

_OUTER = 2  # The blocks at each end that take every step.
_DROPOUT = 0.5  # In training, each unit of z is scaled by up to this much either way, alike throughout a chunk.


class TimeDelayNetwork(Divisible):
    """From (batch, steps, inputs) to (batch, steps, states)."""

    def __init__(self, inputs: int, states: int, layers: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        outer = min((layers + 1) // 2, _OUTER), min(layers // 2, _OUTER)
        self.early, self.late, self.middle = (
            _Blocks(_Block(width) for _ in range(count)) for count in (*outer, layers - sum(outer))
        )
        narrow = [nn.Linear(width, width // 2, bias=False)] if states > 2 * width else []
        self.last = nn.Sequential(nn.LayerNorm(width), *narrow, nn.Linear(width // 2 if narrow else width, states))

    def forward(self, steps: torch.Tensor, random: torch.Generator | None = None) -> torch.Tensor:
        x = self.early(self.first(steps).relu().transpose(0, 1).contiguous(), random)
        if self.middle:
            pairs = (torch.cat([x, x[-1:]]) if len(x) % 2 else x).unflatten(0, (-1, 2))
            slow = pairs.mean(dim=1)
            x = (pairs + (self.middle(slow, random) - slow)[:, None]).flatten(0, 1)[: len(x)]
        return self.last(self.late(x, random).transpose(0, 1))


class _Blocks(nn.ModuleList):
    def forward(self, x: torch.Tensor, random: torch.Generator | None) -> torch.Tensor:
        for block in self:
            x = block(x, random)
        return x


class _Block(nn.Module):
    """Works on (steps, batch, width), in which a delay is an offset in memory and so needs no copy."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.taps = nn.Linear(width, width // 2, bias=False), nn.Linear(3 * (width // 2), width)

    def forward(self, x: torch.Tensor, random: torch.Generator | None) -> torch.Tensor:
        z = self.project(functional.layer_norm(x, x.shape[-1:]))
        if self.training:
            z = z * torch.empty(z.shape[1:]).uniform_(1 - _DROPOUT, 1 + _DROPOUT, generator=random).to(z)
        weight, bias = self.taps.weight.to(z.dtype), self.taps.bias.to(z.dtype)
        return x + Taps.apply(z.flatten(0, 1), weight, bias, z.shape[1]).view(x.shape)


class Taps(torch.autograd.Function):
    """Row i of the result is relu(W [z(i - lag), z(i), z(i + lag)] + b), with zeros past either end of z."""

    @staticmethod
    def forward(context: Any, z: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, lag: int) -> torch.Tensor:
        before, now, after = weight.chunk(3, dim=1)
        y = torch.addmm(bias, z, now.T)
        y[lag:].addmm_(z[:-lag], before.T)
        y[:-lag].addmm_(z[lag:], after.T)
        context.lag = lag
        context.save_for_backward(z, weight, y.relu_())
        return y

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, None]:
        (z, weight, y), lag = context.saved_tensors, context.lag
        before, now, after = weight.chunk(3, dim=1)
        dy = torch.ops.aten.threshold_backward(gradient, y, 0)
        dz = dy @ now
        dz[:-lag].addmm_(dy[lag:], before)
        dz[lag:].addmm_(dy[:-lag], after)
        return dz, torch.cat([dy[lag:].T @ z[:-lag], dy.T @ z, dy[:-lag].T @ z[lag:]], dim=1), dy.sum(dim=0), None
