from dataclasses import replace

import numpy as np
import pytest

from asrkit.adaptation.fmllr import Fmllr
from asrkit.alignment.exact import ExactTranscripts
from asrkit.chain import Chain
from asrkit.hmm import Pronunciations
from asrkit.hmm.fillers import force
from tests.builders import connected


def test_the_quick_way_gives_the_paths_of_the_full_one_or_none(recogniser, digits):
    corpus = connected(digits.train, 5)[:20]
    emissions = recogniser.pipeline.emissions([each.load() for each in corpus], None)
    texts = [each.words for each in corpus]
    texts[0], texts[1], texts[2], texts[3] = texts[0][1:], texts[5], ("eleven", *texts[2][1:]), texts[3] * 30
    found = ExactTranscripts(texts, Pronunciations(recogniser.lexicon, recogniser.hmm)).paths(emissions)
    assert len(found) >= 6
    assert min(found) > 3
    for index, path in found.items():
        full = force(emissions[index], texts[index], recogniser.lexicon)
        np.testing.assert_array_equal(path.words, full.words)
        for name in "phones", "states", "fitting":  # A filler may also take silence.
            np.testing.assert_array_equal(*(getattr(each, name)[full.words >= 0] for each in (path, full)))
        assert path.fit == pytest.approx(full.fit)
    np.testing.assert_array_equal(path.posteriors().weight, full.posteriors().weight)


def test_exact_transcripts_are_adapted_to_once_and_a_wrong_one_starts_again(recogniser, digits, monkeypatch):
    passes, adapt = [], Fmllr.adapt
    monkeypatch.setattr(Fmllr, "adapt", lambda self, *rest: passes.append(self.passes) or adapt(self, *rest))
    adapting = replace(recogniser, adapt=Chain((Fmllr(passes=3),)))
    speaker = [replace(each, speaker="one") for each in connected(digits.train, 5)[:8]]
    adapting.align(speaker)
    assert passes == [1]
    assert len(adapting.align([*speaker, replace(speaker[0], id="wrong", words=speaker[1].words)])) == len(speaker)
    assert passes == [1, 1, 3]
