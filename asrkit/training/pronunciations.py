"""How the training speakers say their words: how often they use each pronunciation, and how often they pause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from asrkit.hmm import SILENCE, Hmm
from asrkit.hmm.graph import PAUSE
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
    spoken: Counter[tuple[str, str]] = Counter()
    for words, positions, phones in _aligned_phones(blocks, paths, hmm):
        for position, run in groupby(zip(positions, phones, strict=True), itemgetter(0)):
            if position != PAUSE:
                spoken[words[position], " ".join(hmm.phones[phone - 1] for _, phone in run if phone != SILENCE)] += 1
    counts: dict[str, Counter[str]] = {}
    for ((_, said), count), word in zip(spoken.items(), lexicon.find(word for word, _ in spoken), strict=True):
        if variants[word] > 1:
            counts.setdefault(lexicon.words[word], Counter())[said] += count
    return {word: dict(own) for word, own in counts.items()}


def pause_odds(blocks: Sequence[Block], paths: Sequence[np.ndarray], hmm: Hmm) -> float:
    """The word boundaries with a pause over those without, after adding one to each. It is at most 1."""
    pauses = joins = 1
    for words, positions, _ in _aligned_phones(blocks, paths, hmm):
        found = positions[1:-1].count(PAUSE)
        pauses, joins = pauses + found, joins + max(len(words) - 1, 0) - found
    return min(pauses / joins, 1.0)


def _aligned_phones(
    blocks: Sequence[Block], paths: Sequence[np.ndarray], hmm: Hmm
) -> Iterator[tuple[tuple[str, ...], list[int], list[int]]]:
    """For each utterance that has a path: its words; each phone's position among them, or PAUSE; and the phones."""
    for block, path in zip(blocks, paths, strict=True):
        assert block.graphs
        for (start, stop), words in zip(pairwise(block.starts.tolist()), block.transcripts, strict=True):
            if stop > start and path[start] >= 0:
                nodes = np.unique(path[start:stop] // hmm.tying.roots.shape[1])  # A path only ever climbs.
                yield words, block.graphs.word[nodes].tolist(), block.graphs.contexts[nodes, PHONE].tolist()
