"""Dividing a row of timed words at its pauses."""

from collections.abc import Iterator

import numpy as np

_LONGEST_SECONDS = 15.0


def phrases(starts: np.ndarray, ends: np.ndarray, pause: float, longest: float = _LONGEST_SECONDS) -> Iterator[range]:
    """Runs of words that hold no ``pause`` seconds of silence. One over ``longest`` is divided at its best pause.

    >>> list(phrases(np.array([0, 1, 4, 5.2]), np.array([1, 2, 5, 9]), pause=1, longest=4))
    [range(0, 2), range(2, 3), range(3, 4)]
    """
    gaps = starts[1:] - ends[:-1]
    cuts = [0, *(np.flatnonzero(gaps >= pause) + 1).tolist(), len(starts)]
    pending = list(map(range, cuts, cuts[1:], strict=False))[::-1] if len(starts) else []
    while pending:
        run = pending.pop()
        start, end = starts[run[0]], ends[run[-1]]
        if len(run) == 1 or end - start <= longest:
            yield run
        else:
            place = (ends[run[0] : run[-1]] - start) / (end - start)
            cut = run[1] + int(np.argmax((gaps[run[0] : run[-1]] + 0.01) * np.sqrt(place * (1 - place))))
            pending += [range(cut, run.stop), range(run.start, cut)]
