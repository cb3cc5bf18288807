"""How often the training speakers use each pronunciation of a word."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from asrkit.hmm import SILENCE, Hmm
from asrkit.hmm.tying import PHONE
from asrkit.language import Lexicon
from asrkit.training.blocks import Block


def count_pronunciations(
    blocks: Sequence[Block], paths: Sequence[np.ndarray], hmm: Hmm, lexicon: Lexicon
) -> dict[str, dict[str, int]]:
    """For each word with several pronunciations, how many of the best ``paths`` through it take each."""
    variants = np.append(np.bincount(lexicon.entry_word), 0)
    if variants.max() < 2:
        return {}
    spoken: Counter[tuple[str, tuple[int, ...]]] = Counter()
    for block, path in zip(blocks, paths, strict=True):
        assert block.graphs
        for (start, stop), words in zip(pairwise(block.starts.tolist()), block.transcripts, strict=True):
            if stop > start and path[start] >= 0:
                nodes = np.unique(path[start:stop] // hmm.tying.roots.shape[1])  # A path only ever climbs.
                nodes = nodes[block.graphs.contexts[nodes, PHONE] != SILENCE]
                said = zip(block.graphs.word[nodes].tolist(), block.graphs.contexts[nodes, PHONE].tolist(), strict=True)
                for position, run in groupby(said, itemgetter(0)):
                    spoken[words[position], tuple(phone for _, phone in run)] += 1
    counts: dict[str, dict[str, int]] = {}
    for ((_, sequence), count), word in zip(spoken.items(), lexicon.find(word for word, _ in spoken), strict=True):
        if variants[word] > 1:
            own, name = counts.setdefault(lexicon.words[word], {}), " ".join(hmm.phones[at - 1] for at in sequence)
            own[name] = own.get(name, 0) + count
    return counts
