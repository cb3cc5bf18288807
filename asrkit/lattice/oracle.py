"""The fewest errors that any choice from a lattice could make."""

from collections.abc import Sequence

import numpy as np

from asrkit.corpus.consistency import fold
from asrkit.lattice.lattice import Lattice
from asrkit.lattice.paths import NO_WORD


def oracle_errors(lattice: Lattice, reference: str | Sequence[str]) -> int:
    """The least edit distance from ``reference`` to a path's words. Letter case does not count."""
    numbers: dict[str, int] = {}
    spoken = reference.split() if isinstance(reference, str) else reference
    said = np.array([numbers.setdefault(fold(word), len(numbers)) for word in spoken], np.int32)
    steps, node = np.arange(len(said) + 1, dtype=np.int32), -1
    waiting = {0: steps}  # Each node's distance to each prefix of the reference.
    for source, target, word in lattice.arcs[["source", "target", "word"]].tolist():
        if source != node:
            node, before = source, np.minimum.accumulate(waiting.pop(source) - steps) + steps
        after = before
        if word != NO_WORD:
            after = before + 1
            np.minimum(after[1:], before[:-1] + (said != numbers.get(fold(lattice.vocabulary[word]))), out=after[1:])
        waiting[target] = np.minimum(waiting.get(target, after), after)
    return int((waiting[len(lattice.frames) - 1] - steps).min()) + len(said)
