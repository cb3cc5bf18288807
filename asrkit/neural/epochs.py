"""A network's passes over its examples, with a checkpoint after each."""

import logging
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.neural.augmentation import Augmentation
from asrkit.neural.batches import CHUNK, batches, pieces_of
from asrkit.neural.examples import Examples
from asrkit.neural.inputs import Inputs
from asrkit.neural.running import seeded
from asrkit.neural.sequence import Denominator
from asrkit.neural.trainer import Trainer, diverged
from asrkit.runtime import archive, progress
from asrkit.runtime.threads import stop_if_abandoned

_log = logging.getLogger(__name__)

_WARM_UP = 0.03  # The share of the training in which the learning rate rises. It then falls to zero.
_JOINING = 0.2  # The share of the epochs, at the end, in which the held-out utterances are trained on too.
_HEARINGS = 2  # The epochs that hear one draw of the conditions, as a draw can cost a quarter of an epoch.
_MEASURED = 60_000  # The most held-out frames that give the loss.


@dataclass(eq=False)
class Epochs:
    """``held`` names the utterances that are held out. Each epoch depends only on ``seed`` and the state before it."""

    trainer: Trainer
    examples: Examples
    inputs: Inputs
    augment: Augmentation | None
    held: Container[str]
    count: int
    sequence: float  # The share of them, at the end, that use MMI.
    seed: int
    checkpoint: Path | None
    history: list[dict[str, Any]] = field(default_factory=list)
    unheard: dict[str, np.ndarray] | None = None
    """The weights from before the held-out utterances joined."""

    def run(self) -> None:
        """Train to the end, from the checkpoint if there is one."""
        runner, joining = self.trainer.runner, self.count - max(round(_JOINING * self.count), self.count > 1)
        self._resume()
        for epoch in range(len(self.history), self.count):
            if self.augment:
                self.examples.draw(epoch // _HEARINGS)
            with seeded(self.seed, epoch):
                self._epoch(epoch, joined=epoch >= joining)
            weights = runner.weights()
            if not all(np.isfinite(each).all() for each in weights.values()):
                raise diverged(runner)
            if epoch + 1 == joining:
                self.unheard = weights
            self._save(weights)

    def _epoch(self, epoch: int, joined: bool) -> None:
        stage, rng = self.trainer.runner.stage, np.random.default_rng([self.seed, epoch])
        pieces = pieces_of(self.examples.shards)
        heard = [piece for piece in pieces if joined or piece.id not in self.held]
        chunks = sum(len(piece.labels) for piece in pieces) / (CHUNK * self.inputs.stride)
        size = _batch_size(self.count * chunks)
        name, totals, sequence = f"{stage.name}, epoch {epoch + 1} of {self.count}", np.zeros(2), False
        stream = batches(heard, self.inputs, size, rng, self.augment)
        for batch, share in progress.track(stream, name, int(chunks / size) + 1):
            stop_if_abandoned()
            done = (epoch + share) / self.count
            rate = stage.learning_rate * min(0.05 + done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            sequence = done >= 1 - self.sequence
            totals += self.trainer.update(batch, rate, self._denominator if sequence else None)
        loss = float(totals[0] / max(totals[1], 1))
        record = {"stage": "lattice-free MMI" if sequence else "cross-entropy", "log_likelihood": -loss}
        message = f"{name}, {record['stage']}: loss {loss:.3f} per frame"
        if not joined and (held := [piece for piece in pieces if piece.id in self.held]):
            held = held[:: 1 + sum(len(piece.labels) for piece in held) // _MEASURED]
            stream = batches(held, self.inputs, size, np.random.default_rng(0))
            summed, frames = np.sum([self.trainer.measure(batch) for batch, _ in stream], axis=0)
            record["held_out_loss"] = float(summed / max(frames, 1))
            message += f", held out {record['held_out_loss']:.3f}"
        self.history.append(record)
        _log.info("%s", message)

    @cached_property
    def _denominator(self) -> Denominator:
        return Denominator(
            (each for speaker in self.examples.labels[0] for each in speaker), self.trainer.runner.states
        )

    def _resume(self) -> None:
        if not self.checkpoint:
            return
        try:
            weights, state, self.history, self.unheard = archive.load(self.checkpoint, "checkpoint")
        except AsrkitError:  # There is none, or it is damaged.
            return
        self.trainer.runner.restore(weights)
        self.trainer.optimiser.restore(state)
        _log.info("%s: resuming after epoch %d", self.trainer.runner.stage.name, len(self.history))

    def _save(self, weights: dict[str, np.ndarray]) -> None:
        if self.checkpoint:
            with suppress(OSError, AsrkitError):  # The cache says so itself if it cannot be written.
                self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
                state = weights, self.trainer.optimiser.state(), self.history, self.unheard
                archive.save(self.checkpoint, "checkpoint", state)


def _batch_size(chunks: float) -> int:
    """For so many chunks in all the epochs. A longer training has both more updates and larger ones."""
    return int(np.clip(2 ** np.round(np.log2(np.sqrt(chunks) / 10)), 4, 64))
