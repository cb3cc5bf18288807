"""Minibatches. Utterances are read in a random order, joined with gaps between them, and cut into equal chunks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.neural.augmentation import Augmentation
from asrkit.neural.examples import Shard
from asrkit.neural.inputs import GAP, Inputs

CHUNK = 64
"""The steps in a chunk."""
_PIECE = 2000  # Frames. A longer utterance is read in several pieces.
_UNADAPTED = 0.15  # The share of pieces that are heard without their speaker's transform, as in a first pass.
_POOLED = 16  # The minibatches whose chunks are shuffled together.


class Piece(NamedTuple):
    """Frames ``start:stop`` of a shard, which belong to the utterance ``id``."""

    shard: Shard
    start: int
    stop: int
    id: str

    @property
    def labels(self) -> np.ndarray:
        return self.shard.labels[self.start : self.stop]


class Batch(NamedTuple):
    steps: np.ndarray  # (chunks, steps, inputs)
    labels: np.ndarray  # (chunks, steps, frames in a step): states, or -1 throughout a step that lacks any


def pieces_of(shards: Sequence[Shard]) -> list[Piece]:
    """All that has labels."""
    pieces = []
    for shard in shards:
        for name, start, stop in zip(shard.ids, shard.starts[:-1].tolist(), shard.starts[1:].tolist(), strict=True):
            cuts = np.linspace(start, stop, -((start - stop) // _PIECE) + 1).astype(int).tolist()
            pieces += [Piece(shard, *span, name) for span in pairwise(cuts)]
    return [piece for piece in pieces if piece.labels.max() >= 0]


def batches(
    pieces: Sequence[Piece], inputs: Inputs, size: int, rng: np.random.Generator, augment: Augmentation | None = None
) -> Iterator[tuple[Batch, float]]:
    """One pass, in minibatches of ``size`` chunks. Each comes with the share of the pass that was done before it."""
    total, done, pooled = sum(piece.stop - piece.start for piece in pieces), 0, 0
    pool: list[tuple[np.ndarray, np.ndarray]] = []
    for index in rng.permutation(len(pieces)).tolist():
        piece = pieces[index]
        frames = piece.shard.frames(piece.start, piece.stop, adapted=rng.random() >= _UNADAPTED)
        pool.append(augment(frames, piece.labels, rng) if augment else (inputs.standardised(frames), piece.labels))
        pooled += len(frames)
        if pooled >= _POOLED * size * CHUNK * inputs.stride or done + pooled == total:
            cut = _cut(pool, inputs, size, rng)
            for number, (chunks, labels) in enumerate(cut):
                yield Batch(inputs.steps(chunks), labels), (done + pooled * number / len(cut)) / total
            pool, done, pooled = [], done + pooled, 0


def _cut(
    pool: list[tuple[np.ndarray, np.ndarray]], inputs: Inputs, size: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Chunks overlap a little, so that they fill whole minibatches."""
    stride = inputs.stride
    gap = np.zeros((GAP * stride, len(inputs.mean)), np.float32), np.full(GAP * stride, -1, np.int32)
    rows = [gap, *(row for each in pool for row in (tuple(map(inputs.whole_steps, each)), gap))]
    rows += [gap] * -((sum(len(row[1]) for row in rows) // stride - CHUNK - 2) // GAP)
    frames, labels = (np.concatenate(column) for column in zip(*rows, strict=True))
    frames, labels = frames.reshape(-1, stride, frames.shape[1]), labels.reshape(-1, stride)
    labels[(labels < 0).any(axis=1)] = -1
    count = -(-len(labels) // (CHUNK * size))
    starts = rng.permutation(np.linspace(0, len(labels) - CHUNK - 2, count * size).astype(int))
    spans = starts.reshape(count, size, 1) + np.arange(CHUNK + 2)
    return [(frames[span].reshape(size, -1, frames.shape[2]), labels[span[:, 1:-1]]) for span in spans]
