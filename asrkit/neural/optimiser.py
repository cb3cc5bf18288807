"""Adam, with the rows of each matrix's gradient G rotated onto the eigenvectors of the mean of GᵀG (one-sided SOAP).

A layer's inputs are correlated, which slows plain Adam. The rotation undoes that for two products a step.
"""

from collections.abc import Sequence

import numpy as np
import torch

_MOMENTUM, _SQUARES, _GRAM, _DECAY = 0.9, 0.98, 0.95, 0.1
_GRAM_EVERY, _ROTATE_EVERY = 4, 48  # Steps, after the first few.
_WIDEST = 1200  # Columns. A wider matrix is not rotated, as that would cost more than it saves.
_USUAL_COLUMNS = 300  # A wider matrix takes smaller steps.

Gradients = Sequence[torch.Tensor | None]
"""One for each parameter."""


class Optimiser:
    """For all the ``module``'s parameters that need gradients."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.parameters = [_Parameter(each) for each in module.parameters() if each.requires_grad]
        self._by_size = np.argsort([-each.values.numel() for each in self.parameters]).tolist()

    def state(self) -> list[dict[str, np.ndarray]]:
        return [{name: kept.cpu().numpy().copy() for name, kept in each.kept.items()} for each in self.parameters]

    def restore(self, state: list[dict[str, np.ndarray]]) -> None:
        for parameter, arrays in zip(self.parameters, state, strict=True):
            for name, values in arrays.items():
                parameter.kept[name].copy_(torch.tensor(values))

    @torch.no_grad()
    def step(self, gradients: Sequence[Gradients], rate: float, share: slice = slice(None)) -> None:
        """Move a ``share`` of the parameters against the sum of ``gradients``. Each share may have its own thread."""
        for index in self._by_size[share]:
            if terms := [term for each in gradients if (term := each[index]) is not None]:
                parameter = self.parameters[index]
                parameter.step(sum(terms[1:], terms[0]).reshape(parameter.shape), rate)

    def gradients(self, output: torch.Tensor, above: torch.Tensor | None = None) -> Gradients:
        """Those of a loss, given its gradient with respect to ``output``."""
        return torch.autograd.grad(output, [each.values for each in self.parameters], above, allow_unused=True)


class _Parameter:
    def __init__(self, values: torch.Tensor) -> None:
        self.values, self.shape = values, values.flatten(1).shape if values.ndim > 1 else (values.numel(), 1)
        self.kept = {"count": torch.zeros(()), **{name: values.new_zeros(self.shape) for name in ("mean", "square")}}
        if 1 < (columns := self.shape[1]) <= _WIDEST:
            self.kept |= {"gram": values.new_zeros(columns, columns), "basis": torch.eye(columns).to(values)}

    def step(self, gradient: torch.Tensor, rate: float) -> None:
        mean, square, basis = self.kept["mean"], self.kept["square"], self.kept.get("basis")
        count, columns = int(self.kept["count"].add_(1)), self.shape[1]
        if basis is not None:
            if count <= 16 or count % _GRAM_EVERY == 0:
                self.kept["gram"].addmm_(gradient.T, gradient, beta=_GRAM)
            gradient = gradient @ basis
        mean.lerp_(gradient, 1 - _MOMENTUM)
        square.mul_(_SQUARES).addcmul_(gradient, gradient, value=1 - _SQUARES)
        update = mean / square.sqrt().add_(1e-10)
        update = update if basis is None else update @ basis.T
        size = rate * min(_USUAL_COLUMNS / columns, 1) ** 0.5 * (1 - _SQUARES**count) ** 0.5 / (1 - _MOMENTUM**count)
        self.values.mul_(1 - rate * _DECAY * (columns > 1)).sub_(update.view(self.values.shape), alpha=size)
        if basis is not None and (count in (4, 8, 16, 28) or count % _ROTATE_EVERY == 0):
            self._rotate(basis)

    def _rotate(self, basis: torch.Tensor) -> None:
        gram = self.kept["gram"].cpu().nan_to_num(0, 0, 0)  # The trainer reports a divergence.
        gram /= gram.diagonal().max() + 1e-30
        gram.diagonal().add_(1e-6)  # Rows of zeros can keep the eigenvectors from converging.
        new = torch.linalg.eigh(gram).eigenvectors.to(basis)
        change = basis.T @ new
        self.kept["mean"].copy_(self.kept["mean"] @ change)
        self.kept["square"].copy_(self.kept["square"] @ change.square())
        basis.copy_(new)
