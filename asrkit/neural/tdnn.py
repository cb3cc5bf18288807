"""A factored time-delay network. A block adds relu(W [z(t - d), z(t), z(t + d)]) to x, where z = P norm(x)."""

import torch
from torch import nn
from torch.nn import functional

_DROPOUT = 0.5  # In training, each unit of z is scaled by up to this much either way, alike throughout a chunk.


class TimeDelayNetwork(nn.Module):
    """From (batch, steps, inputs) to (batch, steps, states)."""

    def __init__(self, inputs: int, states: int, layers: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(_Block(width, 1 + 3 * index // (layers + 1)) for index in range(layers)))
        self.norm, self.last = nn.LayerNorm(width), nn.Linear(width, states)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.last(self.norm(self.blocks(self.first(steps).relu())))


class _Block(nn.Module):
    def __init__(self, width: int, delay: int) -> None:
        super().__init__()
        self.delay = delay
        self.project, self.taps = nn.Linear(width, width // 2, bias=False), nn.Linear(3 * (width // 2), width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        z = self.project(functional.layer_norm(x, x.shape[-1:]))
        if self.training:
            z = z * torch.empty(len(z), 1, z.shape[2]).uniform_(1 - _DROPOUT, 1 + _DROPOUT).to(z)
        padded = functional.pad(z, (0, 0, self.delay, self.delay))
        return x + self.taps(torch.cat([padded[:, : z.shape[1]], z, padded[:, 2 * self.delay :]], dim=2)).relu()
