from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest
import pywt

from asrkit import AsrkitError
from asrkit.corpus import Audio
from asrkit.frontends import Concatenated, FeatureStage, Frontend, Mfcc, Subband, Subbands


def noise(count, rate=16000, seed=0):
    return Audio(0.1 * np.random.default_rng(seed).standard_normal(count), rate, "u")


def bands_of(audio, options):
    return Frontend.plan(f"subbands({options}, full=False) | logmel", audio.rate)(audio).streams


@pytest.mark.parametrize(
    ("rate", "options", "edges"),
    [
        (16000, "'dyadic'", [0, 1000, 2000, 4000, 8000]),
        (16000, "'equal'", [0, 2000, 4000, 6000, 8000]),
        (8000, "'dyadic'", [0, 500, 1000, 2000, 4000]),
        (8000, "'equal', levels=3, wavelet='sym12'", range(0, 4001, 500)),
        (16000, "'dyadic', levels=1, wavelet='haar'", [0, 4000, 8000]),
    ],
)
def test_a_tone_lands_in_its_band_and_is_not_mirrored(rate, options, edges):
    for index, (low, high) in enumerate(pairwise(edges)):
        hertz = low + 0.35 * (high - low)
        streams = bands_of(Audio(np.sin(2 * np.pi * hertz * np.arange(rate) / rate), rate), options)
        assert np.argmax([np.square(each.audio.samples).sum() for each in streams]) == index
        assert streams[index].layout.band == (low, high)
        assert np.abs(np.fft.rfft(streams[index].audio.samples)).argmax() == pytest.approx(hertz - low, abs=1)


@pytest.mark.parametrize("wavelet", ["db5", "coif2", "bior3.5"])
def test_bands_are_the_packet_nodes_of_pywavelets_in_frequency_order(wavelet):
    audio = noise(2048)
    for index in range(8):
        ours = Subband(3, index, wavelet).extract(audio).samples * (-1.0) ** (index * np.arange(256))
        distances = []
        for shift in range(8):  # Removing the delay at each level moves the grid that the next is decimated on.
            packet = pywt.WaveletPacket(audio.samples[shift:], wavelet, maxlevel=3)
            node = packet.get_level(3, "freq")[index].data
            distances += [np.abs(node[lag + 30 : lag + 200] - ours[30:200]).max() for lag in range(-2, 16)]
        assert min(distances) < 1e-5


@pytest.mark.parametrize("options", ["'dyadic'", "'equal', wavelet='db20'", "levels=4, wavelet='coif5'"])
def test_a_click_is_at_the_same_time_in_every_band(options):
    for stream in bands_of(Audio(1.0 * (np.arange(16000) == 8003), 16000), options):
        energy = np.square(stream.audio.samples)
        assert energy @ np.arange(len(energy)) / energy.sum() / stream.audio.rate == pytest.approx(0.5, abs=0.002)


def test_the_known_noise_is_split_as_the_samples_are():
    speech, added = noise(3001), noise(3001, seed=1)
    band = Subband(2, 3)
    mixed = band.extract(Audio(speech.samples + added.samples, 16000, noise=added.samples, span=(400, 2001)))
    np.testing.assert_allclose(mixed.samples - mixed.noise, band.extract(speech).samples, atol=1e-6)
    assert mixed.span == (100, 501)


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
@pytest.mark.parametrize("chain", ["subbands | mfcc | deltas", "subbands('equal', wavelet='db38') | mfcc(energy=True)"])
def test_any_length_or_silence_gives_finite_frames_that_line_up(rate, chain):
    frontend, whole = Frontend.plan(chain, rate), Frontend.plan("mfcc", rate)
    for count in [0, 1, 2, 9, 75, 81, *np.random.default_rng(rate).integers(100, 4000, 10)]:
        for audio in noise(count, rate), Audio(np.zeros(count), rate):
            features = frontend(audio)
            assert np.isfinite(features.values).all()
            assert all(abs(len(each.values) - len(whole(audio).values)) <= 1 for each in features.streams)


def test_the_full_stream_is_plain_mfcc_and_the_bands_have_fewer_cepstra_unless_told():
    audio = noise(4000)
    streams = Frontend.plan("subbands | mfcc", 16000)(audio).streams
    np.testing.assert_array_equal(streams[0].values, Frontend.plan("mfcc", 16000)(audio).values)
    assert [each.values.shape[1] for each in streams] == [13, 6, 6, 6, 6]
    assert Frontend.plan("subbands(full=False) | mfcc(cepstra=13)", 16000)(audio).values.shape[1] == 52


def test_the_floor_follows_its_formula_and_0_removes_it():
    audio = Audio(noise(8000).samples * np.geomspace(1, 1e-3, 8000), 16000)
    plain = Frontend.plan("subband(floor=0) | logmel", 16000)(audio).values
    floored = np.log(np.exp(plain) + np.exp(plain).mean(axis=0) / 100)
    for option, expected in ("floor=0", plain), ("floor=20", floored):
        features = Frontend.plan(f"subband({option}) | mfcc", 16000)(audio)
        np.testing.assert_allclose(features.values, expected @ features.layout.dct.matrix.T, atol=1e-3)


def test_a_users_stage_runs_on_each_band():
    @dataclass(frozen=True)
    class AppendRate(FeatureStage):
        def apply(self, features):
            return np.column_stack([features.values, np.full(len(features.values), features.audio.rate)])

    streams = Frontend.plan(Subbands() | Mfcc() | AppendRate(), 16000)(noise(800)).streams
    assert [each.values[0, -1] for each in streams] == [16000, 2000, 2000, 4000, 8000]


def test_concatenation_puts_all_statics_before_all_deltas():
    audio, split = noise(4000), Frontend.plan("subbands | mfcc | deltas", 16000)
    joined = Concatenated(split.source, split.streams)(audio)
    statics = Frontend.plan("subbands | mfcc", 16000)(audio).values
    assert not joined.streams and joined.values.shape[1] == 3 * statics.shape[1]
    np.testing.assert_array_equal(joined.values[:, : statics.shape[1]], statics)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ("subbands(levels=4) | mfcc", "8000 Hz audio cannot carry 4 levels.*at most 3 at 8 kHz"),
        ("subbands('equal', levels=60) | mfcc", "no more than the sample rate can carry"),
        ("subbands(levels=0) | mfcc", "levels must be 1 or more"),
        ("subbands(wavelet='db55') | mfcc", "unknown wavelet 'db55': did you mean 'db5'"),
        ("subbands(wavelet='morl') | mfcc", "unknown wavelet"),
        ("subbands(floor=-20) | mfcc", "subband: floor must be"),
        ("subbands | subbands | mfcc", "split already"),
        ("mfcc | subbands", "subband: it takes audio.*before mfcc"),
        ("subbands | mfcc(cepstra=13)", "8 filters cannot give 13 cepstra"),
        ("subbands", "makes no features"),
        ("subband(2, 4) | mfcc", "index must be 0 to 3"),
    ],
)
def test_a_wrong_chain_is_refused(chain, message):
    with pytest.raises(AsrkitError, match=message):
        Frontend.plan(chain, 8000)
