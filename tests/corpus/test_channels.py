"""Audio with several channels."""

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from asrkit import AsrkitError
from asrkit.corpus import Audio, Utterance, load_corpus

RATE = 8000


def talker(pitch, seed):
    """Synthetic syllables: harmonics of a wandering pitch, rising and falling in level."""
    random, times = np.random.default_rng(seed), np.arange(2 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.15 * np.sin(5 * times + seed))) / RATE
    voice = sum(np.sin(k * phase + random.uniform(0, 6)) / k for k in range(1, 15))
    return (0.1 * voice * np.sin(9 * times + seed) ** 2).astype(np.float32)


ANN, BOB = talker(210, 1), talker(120, 2)
HISS = np.random.default_rng(0).normal(0, 0.003, (2, len(ANN))).astype(np.float32)
ROOM = np.random.default_rng(0).normal(0, 0.05, (2, 800)) * np.exp(-np.arange(800) / 200)
ROOM[0, 3] = ROOM[1, 9] = 1
FIRST, SECOND = ANN * (np.arange(len(ANN)) < RATE), BOB * (np.arange(len(ANN)) >= RATE)


@pytest.fixture(params=["file", "array"])
def heard(request, tmp_path):
    def load(channels, channel=None):
        samples = np.transpose(channels).astype(np.float32)
        if request.param == "array":
            return Utterance.from_array("u", samples, RATE, channel=channel).load().samples
        soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
        return Utterance.from_file("u", tmp_path / "a.wav", channel=channel).load().samples

    return load


@pytest.mark.parametrize("channels", [[ANN, ANN], [ANN, 0.3 * ANN], ANN + HISS, [0 * ANN, ANN], HISS])
def test_ordinary_stereo_is_averaged(heard, channels):
    assert np.allclose(heard(channels), np.mean(channels, axis=0), atol=1e-6)


@pytest.mark.parametrize(
    ("channels", "chosen"),
    [
        ([ANN, -0.97 * ANN], 0),
        ([ANN, -ANN] + 3 * HISS, 0),
        ([ANN, np.roll(ANN, 8)], 0),
        (fftconvolve(ANN[None], ROOM, axes=1), 0),
        ([HISS[0], ANN], 1),
    ],
)
def test_channels_that_would_spoil_each_other_give_one(heard, channels, chosen):
    assert np.allclose(heard(channels), channels[chosen], atol=1e-6)


@pytest.mark.parametrize(
    "channels",
    [[ANN, BOB], [ANN, BOB / 10], [FIRST, SECOND], [FIRST + SECOND / 6, SECOND + FIRST / 6], [ANN, ANN, BOB]],
)
def test_different_talkers_need_a_choice(heard, channels):
    with pytest.raises(AsrkitError, match="different speech on its"):
        heard(channels)
    assert np.array_equal(heard(channels, 1), channels[1])
    assert np.allclose(heard(channels, -1), np.mean(channels, axis=0), atol=1e-6)


def test_a_segment_is_judged_by_its_whole_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[FIRST, SECOND], RATE)
    with pytest.raises(AsrkitError, match="different speech"):
        Utterance.from_file("u", tmp_path / "a.wav", end=0.5).load()
    with pytest.raises(AsrkitError, match="different speech"):
        Audio(np.array([FIRST, SECOND]), RATE)


def test_kaldi_reads_the_first_channel_unless_told_otherwise(put, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[ANN, BOB], RATE, "FLOAT")
    soundfile.write(tmp_path / "inverted.wav", np.c_[ANN, -ANN], RATE, "FLOAT")
    lines = "a a.wav\nb sox a.wav -c 1 -t wav - |\nc sox inverted.wav -c 1 -t wav - |\n"
    first, mixed, inverted = (each.load().samples for each in load_corpus(put("wav.scp", lines)))
    assert np.array_equal(first, ANN) and np.array_equal(mixed, (ANN + BOB) / 2) and np.array_equal(inverted, ANN)


@pytest.mark.parametrize("corpus", ["calls", "calls/a.wav", "calls/{speaker}.wav", "list.csv", "kaldi"])
def test_a_path_chooses_the_channel_in_any_form(put, tmp_path, corpus):
    put("calls/a.txt", "hello"), put("list.csv", "audio\ncalls/a.wav\n"), put("kaldi/wav.scp", "a ../calls/a.wav\n")
    soundfile.write(tmp_path / "calls" / "a.wav", np.c_[ANN, BOB], RATE, "FLOAT")
    for suffix, expected in ("#1", BOB), ("#mix", (ANN + BOB) / 2):
        assert np.array_equal(load_corpus(tmp_path / f"{corpus}{suffix}")[0].load().samples, expected)
