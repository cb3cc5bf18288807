import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import Condition, degrade, prepare
from asrkit.corpus import Audio

STAGES = [
    *("noise", "noise('car', level='active')", "noise('pink', band=(100, 900))", "pad(0.05)", "lowpass(2000)"),
    *("resample(11025)", "speed(0.9)", "channel(tilt=-3)", "telephone", "mulaw", "alaw", "gsm"),
    *("reverb(rt60=(0.1, 0.5))", "clip", "packet_loss(0.3, 2, conceal='repeat')", "gsm(0.01, 0.3)", "codec('g726')"),
    *("codec('g723.1')", "codec('mp3')", "codec('aac')", "speed((0.9, 1.1))", "pad((0, 0.1))", "noise(snr=(-10, 9))"),
]


def test_random_chains_keep_their_promises(signal):
    random = np.random.default_rng(0)
    for _ in range(150):
        chain = " | ".join(random.choice(STAGES, random.integers(1, 5)))
        samples = signal[: random.choice([0, 1, 5, 159, 800, 4001])] * random.choice([0, 1e-4, 1, 50])
        corpus = degrade((samples, int(random.choice([8000, 16000, 22050]))), chain)
        heard = corpus[0].load()
        assert heard.samples.dtype == np.float32 and np.isfinite(heard.samples).all(), chain
        assert heard.rate == corpus.rates()[0], chain
        assert heard.seconds == pytest.approx(corpus.durations()[0], abs=5e-4), chain
        assert heard.clean.seconds == pytest.approx(heard.seconds, abs=5e-4), chain
        assert heard.noise is None or heard.noise.shape == heard.samples.shape, chain
        assert np.array_equal(pickle.loads(pickle.dumps(corpus))[0].load().samples, heard.samples), chain


def test_padding_is_quiet_noise_and_the_clean_original_is_padded_alike(hear, signal):
    heard = hear("pad(0.5, floor=30)")
    assert np.array_equal(heard.samples[heard.unpadded], signal) and heard.span == (8000, 24000)
    assert 20 * np.log10(signal.std() / heard.samples[:8000].std()) == pytest.approx(30, abs=0.3)
    assert np.array_equal(heard.clean.samples, heard.samples)
    noisy = hear("noise | pad(0.5)")
    assert np.allclose(noisy.samples - noisy.noise, noisy.clean.samples, atol=1e-6)


@pytest.mark.parametrize(("chain", "hertz", "seconds"), [("resample(11025)", 440, 1), ("speed(1.25)", 550, 0.8)])
def test_resampling_keeps_pitch_and_speed_moves_it(hear, chain, hertz, seconds):
    heard = hear(chain)
    assert heard.seconds == seconds
    assert np.abs(np.fft.rfft(heard.samples)).argmax() / seconds == hertz


def test_the_floor_of_padding_holds_in_the_models_band(signal):
    for rate in 8000, 16000:
        heard = degrade(prepare((signal, 16000), "resample(44100)"), "pad(1, floor=30)", rate=rate)[0].load()
        assert heard.rate == 44100
        floor = heard.resampled(rate).samples[: rate - 500].std()
        assert 20 * np.log10(signal.std() / floor) == pytest.approx(30, abs=0.5)


def test_a_range_is_drawn_for_each_utterance_and_leaves_the_noise_as_it_is(signal):
    corpus = [(signal[:2000], 16000)] * 200
    ranged, fixed = ([each.load() for each in degrade(corpus, f"noise(snr={snr})")] for snr in ("(0, 20)", 0))
    snrs = [20 * np.log10(one.noise.std() / other.noise.std()) for one, other in zip(fixed, ranged, strict=True)]
    assert np.histogram(snrs, 4, (0, 20))[0] == pytest.approx([50] * 4, abs=18) and 0 <= min(snrs) < max(snrs) <= 20
    assert np.allclose(ranged[0].noise * 10 ** (snrs[0] / 20), fixed[0].noise, atol=1e-5)
    assert ranged[0].conditions == ("noise(snr=(0.0, 20.0))",)


def test_durations_are_known_when_a_range_decides_them(signal):
    corpus = degrade([(signal, 16000)] * 5, "noise | speed((0.5, 2))")
    assert [each.load().seconds for each in corpus] == pytest.approx(corpus.durations(), abs=1e-4)
    assert len(set(corpus.durations())) == 5


@dataclass(frozen=True)
class Louder(Condition):
    gain: float = 1.0

    def apply(self, audio, draw):
        return audio.with_samples(audio.samples * self.gain)


def test_a_users_condition_takes_a_range(hear, signal):
    gains = {hear("louder((2, 3))", id=name).samples.std() / signal.std() for name in "abc"}
    assert len(gains) == 3 and 2 < min(gains) < max(gains) < 3


def test_prepared_audio_counts_as_clean(signal):
    prepared = prepare((signal, 16000), "resample(8000) | pad")
    assert prepared[0].load().clean is None
    assert np.array_equal(degrade(prepared, "noise")[0].load().clean.samples, prepared[0].load().samples)


def test_the_fingerprint_follows_all_that_changes_the_samples(signal):
    corpora = [
        degrade((signal, 16000), chain, seed, role)
        for chain, seed, role in [("", 0, "test"), ("noise", 0, "test"), ("noise", 1, "test"), ("noise", 0, "train")]
    ]
    corpora += [degrade((signal, 16000), "noise(snr=11)"), prepare((signal, 16000), "noise")]
    assert len({corpus.fingerprint() for corpus in corpora}) == len(corpora)
    assert degrade((signal, 16000), "noise('white', 10)").fingerprint() == corpora[1].fingerprint()


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ("telefone", "did you mean 'telephone'"),
        ("noise(srn=3)", "did you mean 'snr'"),
        ("noise(snr='loud')", "snr='loud' is not valid"),
        ("noise(snr=[0, 10])", "only a study"),
        ("noise(band=(900, 100))", "band must be"),
        ("lowpass(3.4)", "cutoff is in Hz"),
        ("resample(8)", "sample rate must be"),
        ("pad(250)", "seconds must be"),
        ("speed(0)", "factor must be"),
        ("speed((0, 1))", "factor must be"),
        ("noise(snr=(20, 0))", "not a range"),
        ("noise(snr=(0, 10, 20))", "not a range"),
        ("noise(snr=(0, 'loud'))", "not a range"),
        ("bandpass((100, 900), (900, 3000))", "100 apart"),
        ("reverb", "either rt60"),
        ("reverb(rt60=600)", "rt60 must be"),
        ("clip(10)", "write 0.1"),
        ("packet_loss(5)", "write 0.05"),
        ("packet_loss(0.8, burst=2)", "Raise burst"),
        ("gsm(lost=5)", "lost must be"),
    ],
)
def test_mistakes_are_named(hear, chain, message):
    with pytest.raises(AsrkitError, match=message):
        hear(chain)


@dataclass(frozen=True)
class Misbehaving(Condition):
    how: str

    def apply(self, audio, draw):
        return {
            "shorter": Audio(audio.samples[::2], audio.rate),
            "array": audio.samples,
            "rate": audio.resampled(8000),
            "nan": audio.with_samples(audio.samples * np.nan),
        }[self.how]


def test_a_users_condition_is_vetted(hear):
    heard = hear("noise | misbehaving('shorter')")
    assert (heard.id, heard.clean, heard.noise) == ("u", None, None)
    for how, message in ("array", "must return an Audio"), ("rate", "override shape"), ("nan", "NaN"):
        with pytest.raises(AsrkitError, match=message):
            hear(Misbehaving(how))
