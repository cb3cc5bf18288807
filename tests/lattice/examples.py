"""Small lattices, and their paths one by one."""

import numpy as np

from asrkit.lattice import Lattice
from asrkit.lattice.paths import ARC


def every_path(lattice, node=0):
    """Each path's arc numbers."""
    if node == len(lattice.frames) - 1:
        return [[]]
    leaving = np.flatnonzero(lattice.arcs["source"] == node)
    return [[arc, *rest] for arc in leaving for rest in every_path(lattice, lattice.arcs["target"][arc])]


def lattice_of(sentences, lm_weight=1.0):
    """A path for each text, with its probability. Each word lasts ten frames."""
    words = sorted({word for text in sentences for word in text.split()})
    rows, frames = [], [0]
    for text, probability in sentences.items():
        source = 0
        for place, word in enumerate(text.split(), 1):
            target = -1 if place == len(text.split()) else len(frames)
            score = 0 if source else lm_weight * np.log(probability)
            rows.append((source, target, words.index(word), 10 * place, score, 0))
            frames += [10 * place] * (target > 0)
            source = target
    arcs = np.sort(np.array(rows, ARC), order="source")
    arcs["target"] %= len(frames) + 1
    return Lattice(arcs, np.array([*frames, arcs["end"].max()], np.int32), words, lm_weight, 0.0)


def random_lattice(seed, nodes=8, words="abcd"):
    """A sentence may have several paths here."""
    rng = np.random.default_rng(seed)
    pairs = [(a, b) for a in range(nodes) for b in range(a + 1, min(a + 4, nodes)) if b == a + 1 or rng.random() < 0.5]
    rows = [
        (a, b, word, 10 * b - rng.choice([0, 3]), round(3 * rng.normal(), 3), round(-rng.exponential(), 3))
        for a, b in pairs
        for word in rng.choice(len(words), rng.integers(1, 3), replace=False)
    ]
    return Lattice(np.array(rows, ARC), 10 * np.arange(nodes, dtype=np.int32), list(words), 2.0, -0.5)
