"""Stages that take short utterances many at a time. A call costs as much as a word's frames, and holds the GIL."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage

_BATCH = 100_000  # Values. So few stay in a processor's cache.


@dataclass(frozen=True)
class BatchedStage(FeatureStage, abstract=True):
    """Define :meth:`apply_joined`, without BLAS: its rounding would depend on an utterance's place in the batch."""

    def apply_joined(self, values: np.ndarray, starts: list[int], layout: Layout) -> tuple[np.ndarray, list[int]]:
        """The new values and starts of utterances that lie end to end. The last of the ``starts`` is the total."""
        raise NotImplementedError

    def apply(self, features: Features) -> np.ndarray:
        return self.apply_joined(features.values, [0, len(features.values)], features.layout)[0]

    def apply_speaker(self, utterances: list[Features]) -> list[np.ndarray]:
        if len(utterances) == 1 or type(self).apply is not BatchedStage.apply:
            return list(map(self.apply, utterances))
        results = []
        for batch in _batches([features.values for features in utterances]):
            joined = np.concatenate(batch) if len(batch) > 1 else batch[0]
            values, starts = self.apply_joined(joined, [0, *accumulate(map(len, batch))], utterances[0].layout)
            results += [values[start:stop] for start, stop in pairwise(starts)]
        return results


def _batches(arrays: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    batch: list[np.ndarray] = []
    size = 0
    for array in arrays:
        if batch and (size + array.size > _BATCH or array.shape[1:] != batch[0].shape[1:]):
            yield batch
            batch, size = [], 0
        batch.append(array)
        size += array.size
    if batch:
        yield batch
