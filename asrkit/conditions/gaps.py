"""The parts of a noise recording that hold noise. Clips often end in silence, or are joined with silence between."""

import numpy as np

QUIET = 1e-4
"""Of a recording's power: what lies under this is silence, and scaling it up would not give that noise."""

_FRAME, _GAP_INSIDE, _GAP_AT_END = 0.01, 0.5, 0.05  # Seconds. Shorter pauses, as between ticks, belong to the noise.


def sounding(samples: np.ndarray, rate: int) -> np.ndarray:
    """Where each stretch between gaps starts and stops, as (stretches, 2). A constant is as silent as zeros are."""
    size = round(_FRAME * rate)
    count = len(samples) // size
    variances = samples[: count * size].reshape(count, size).var(axis=1)
    quiet = variances < QUIET * variances.mean()
    runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    shortest = np.where((runs[:, 0] == 0) | (runs[:, 1] == count), _GAP_AT_END, _GAP_INSIDE)
    gaps = runs[runs[:, 1] - runs[:, 0] >= np.round(shortest / _FRAME)].ravel()
    edges = np.concatenate([[0], np.where(gaps == count, len(samples), gaps * size), [len(samples)]]).reshape(-1, 2)
    return edges[edges[:, 1] > edges[:, 0]]
