"""Audio that two corpora share."""

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.corpus import Utterance, check_disjoint, load_corpus


def is_shared(first, second):
    verdicts = set()
    for train, test in (first, second), (second, first):
        try:
            check_disjoint(load_corpus(train), load_corpus(test))
            verdicts.add(False)
        except AsrkitError as error:
            assert "also in" in str(error)
            verdicts.add(True)
    (verdict,) = verdicts
    return verdict


@pytest.fixture
def saved(tmp_path):
    def save(name, samples, start=0.0, end=None, channel=None, **options):
        soundfile.write(tmp_path / name, samples, 8000, **options)
        return Utterance.from_file(name, tmp_path / name, start=start, end=end, channel=channel)

    return save


SAMPLES, OTHER = np.random.default_rng(0).integers(-8000, 8000, (2, 32000), np.int16)


@pytest.mark.parametrize("length", [20, 32000])
def test_a_copy_in_any_lossless_coding(saved, length):
    original = saved("a.flac", SAMPLES[:length], compression_level=0.0)
    assert is_shared(original, saved("b.flac", SAMPLES[:length], compression_level=1.0))
    assert is_shared(original, saved("c.aiff", SAMPLES[:length], subtype="PCM_24"))
    assert is_shared(original, Utterance.from_array("d", SAMPLES[:length], 8000))
    assert not is_shared(original, saved("e.flac", OTHER[:length]))


def test_cuts_of_a_copy(saved):
    segment = saved("a.flac", SAMPLES, 1, 2.5)
    assert is_shared(segment, saved("inside.wav", SAMPLES[9001:13000]))
    assert is_shared(segment, saved("padded.wav", np.r_[OTHER[:333], SAMPLES[8000:20000]]))
    assert is_shared(segment, saved("overlapping.wav", SAMPLES, 2.2, 4))
    assert not is_shared(segment, saved("next.wav", SAMPLES, 2.5, 4))
    assert not is_shared(segment, saved("before.wav", SAMPLES[:8000]))


def test_a_lossy_file_and_its_decoding(saved):
    lossy = saved("a.ogg", SAMPLES)
    assert is_shared(lossy, saved("b.wav", lossy.load().samples, subtype="FLOAT"))


def test_channels(saved):
    both = np.c_[SAMPLES, OTHER]
    assert is_shared(saved("a.wav", both), saved("b.wav", both, channel=1))
    assert is_shared(saved("a.wav", both), saved("c.wav", OTHER))
    assert not is_shared(saved("a.wav", both, channel=0), saved("b.wav", both, channel=1))


def test_silence_and_a_common_prompt_are_not_shared_audio(saved):
    lead = np.r_[np.zeros(16000, np.int16), SAMPLES[:2000]]
    assert not is_shared(saved("a.wav", np.r_[lead, OTHER[:8000]]), saved("b.wav", np.r_[lead, OTHER[8000:16000]]))
