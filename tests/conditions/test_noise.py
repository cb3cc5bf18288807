from dataclasses import dataclass

import numpy as np
import pytest
import scipy.signal
import scipy.stats
import soundfile

from asrkit import AsrkitError
from asrkit.conditions import Condition, Noise, degrade, prepare
from asrkit.corpus import Utterance
from asrkit.runtime import parallel


def decibels(signal, noise):
    return 10 * np.log10(np.mean(np.square(signal, dtype=float)) / np.mean(np.square(noise, dtype=float)))


def spectrum(samples, rate=16000):
    """Decibels at each 10 Hz."""
    return 10 * np.log10(scipy.signal.welch(samples.astype(float), rate, nperseg=rate // 10, detrend=False)[1])


@pytest.fixture
def noise_file(tmp_path):
    def write(samples, rate=16000, name="noise.wav"):
        soundfile.write(tmp_path / name, samples, rate, "FLOAT")
        return str(tmp_path / name)

    return write


@pytest.fixture
def hiss():
    return np.random.default_rng(1).normal(0, 0.1, 80000)


@pytest.mark.parametrize("source", ["white", "pink", "car", "resonant", "file"])
def test_the_snr_is_exact_at_any_length_rate_and_band(hear, signal, noise_file, hiss, source):
    source = noise_file(hiss[:20000]) if source == "file" else source
    random = np.random.default_rng(0)
    for length, rate in zip([2, 37, 800, 9999, 16000], [16000, 8000, 11025, 16000, 44100], strict=True):
        for band in None, (300, 1700):
            snr, speech = random.uniform(-20, 40), signal[-length:]
            speech = speech - speech.mean()
            heard = degrade((speech, rate), Noise(source, snr, band=band), rate=44100)[0].load()
            assert decibels(speech, heard.samples - speech) == pytest.approx(snr, abs=1e-3)
            assert np.allclose(heard.noise, heard.samples - speech, atol=1e-6)
            assert np.array_equal(heard.clean.samples, speech)


def test_loud_noise_is_not_clipped(hear, signal):
    heard = hear("noise(snr=-20)")
    assert np.abs(heard.samples).max() > 3
    assert decibels(signal, heard.samples - signal) == pytest.approx(-20, abs=1e-3)


def test_padding_is_noisy_but_does_not_count(hear, signal):
    padded = prepare(Utterance.from_array("u", signal, 16000), "pad(2)")
    for heard in hear("pad(2) | noise(snr=5)"), degrade(padded, "noise(snr=5)")[0].load():
        assert decibels(signal, heard.samples[32000:-32000] - signal) == pytest.approx(5, abs=1e-3)
        assert decibels(signal, heard.samples[:32000]) == pytest.approx(5, abs=0.15)


def test_padding_does_not_count_after_resampling(hear, signal):
    assert decibels(signal, hear("pad(2) | resample(8000) | noise(snr=5)").noise[16000:-16000]) == pytest.approx(
        5, abs=0.02
    )


def test_earlier_noise_is_not_counted_as_speech(hear, signal):
    first, both = hear("noise(snr=0)"), hear("noise(snr=0) | noise('pink', snr=10)")
    assert decibels(signal, both.samples - first.samples) == pytest.approx(10, abs=1e-3)


def test_the_active_level_ignores_long_pauses(hear, signal):
    speech = np.tile(signal, 8)
    paused = np.concatenate([speech, np.zeros_like(speech)])
    assert decibels(speech, hear("noise(snr=10, level='active')", paused).noise) == pytest.approx(10, abs=0.25)
    assert decibels(speech, hear("noise(snr=10)", paused).noise) == pytest.approx(13.01, abs=0.01)


def test_noise_depends_on_the_id_seed_and_role_and_not_on_the_snr(hear):
    noise = hear("noise").noise
    assert np.array_equal(noise, hear("noise").noise)
    assert np.allclose(noise, 10 * hear("noise(snr=30)").noise, rtol=1e-5)
    for other in hear("noise", id="v"), hear("noise", seed=1), hear("noise", role="train"):
        assert abs(np.corrcoef(noise, other.noise)[0, 1]) < 0.05


def test_noise_depends_on_neither_order_nor_threads(signal, noise_file, hiss):
    utterances = [Utterance.from_array(f"u{n}", signal[n * 100 :], 16000) for n in range(12)]
    chain = Noise(noise_file(hiss)) | Noise("pink")
    alone = [degrade(each, chain)[0].load() for each in utterances]
    with parallel.using(3):
        together = list(parallel.each(Utterance.load, degrade(utterances[::-1], chain)))[::-1]
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(alone, together, strict=True))


def test_white_noise_is_gaussian_and_flat(hear):
    noise = hear("noise(snr=0)", np.resize([1.0, -1.0], 400_000)).noise
    assert scipy.stats.kstest(noise, "norm").statistic < 0.003
    assert abs(scipy.stats.kurtosis(noise)) < 0.03
    assert np.ptp(spectrum(noise)[2:-1]) < 2


def test_coloured_noises_have_their_spectra(hear):
    pink, car, resonant = (
        spectrum(hear(Noise(kind), np.resize([1.0, -1.0], 400_000)).noise) for kind in ("pink", "car", "resonant")
    )
    assert pink[45:55].mean() - pink[360:440].mean() == pytest.approx(9, abs=0.3)  # Three octaves.
    assert car[95:105].mean() - car[190:210].mean() == pytest.approx(12, abs=0.4)
    assert resonant.argmax() in range(52, 72)
    assert resonant[60:66].mean() > resonant[250:300].mean() + 20


@pytest.mark.parametrize("recorded", [False, True])
def test_a_band_holds_the_noise(hear, noise_file, hiss, recorded):
    levels = spectrum(hear(Noise(noise_file(hiss) if recorded else "white", band=(1300, 1700))).noise)
    assert max(levels[:115].max(), levels[185:].max()) < levels[140:160].mean() - 55


def test_training_and_test_hear_different_halves_of_a_file(hear, noise_file):
    time = np.arange(24000) / 16000
    path = noise_file(np.concatenate([np.sin(2 * np.pi * 1000 * time), np.sin(2 * np.pi * 3000 * time)]))
    for role, own, other in ("train", 100, 300), ("test", 300, 100):
        for number, length in enumerate([4000, 23999, 24000, 70000]):
            levels = spectrum(hear(Noise(path), np.resize([1.0, -1.0], length), id=f"u{number}", role=role).noise)
            assert levels[own] > levels[other] + 80


def test_a_folder_offers_all_its_files_at_the_rate_of_the_speech(hear, noise_file, tmp_path):
    for hertz, rate in (500, 48000), (2000, 22050):
        noise_file(np.sin(2 * np.pi * hertz * np.arange(3 * rate) / rate), rate, f"{hertz}.wav")
    assert {spectrum(hear(Noise(str(tmp_path)), id=f"u{n}").noise).argmax() for n in range(10)} == {50, 200}


def test_a_gap_in_a_recording_is_not_used(hear, signal, noise_file, hiss):
    path = noise_file(np.concatenate([hiss, np.zeros(79000), hiss[:1000] - hiss[:1000].mean()]))
    for number in range(10):
        heard = hear(Noise(path, 5), signal[:800], id=f"u{number}")
        assert decibels(signal[:800], heard.noise) == pytest.approx(5, abs=1e-3)
        assert heard.noise.std() > 0.5 * np.sqrt(np.mean(heard.noise**2))


def test_a_changed_file_is_read_again(signal, noise_file, hiss):
    corpora = [Utterance.from_array("u", signal, 16000)]
    before = degrade(corpora, Noise(noise_file(hiss)))
    samples, fingerprint = before[0].load().samples, before.fingerprint()
    after = degrade(corpora, Noise(noise_file(hiss[::-1][1:])))
    assert after.fingerprint() != fingerprint
    assert not np.allclose(after[0].load().samples, samples)


def test_silence_stays_silent(hear):
    assert not hear("noise", np.zeros(500)).samples.any()


def test_unusable_noise_is_refused_before_any_audio_is_loaded(signal, noise_file, hiss, tmp_path):
    (tmp_path / "none").mkdir()
    (tmp_path / "text.wav").write_text("not audio")
    for source, message in {
        noise_file(np.zeros(16000), name="zeros.wav"): "zeros.wav is silent",
        noise_file(np.full(16000, 0.25), name="offset.wav"): "offset.wav is silent",
        noise_file(np.pad(hiss[:1600], (0, len(hiss))), name="blip.wav"): "silent for all but 0.1 s",
        noise_file(hiss[:100], name="short.wav"): "Give at least 0.2 s",
        "none": "holds no audio files",
        "text.wav": "cannot read the audio file",
        "absent.wav": "cannot read the noise file .*absent.wav",
        "whte": "did you mean 'white'",
    }.items():
        with pytest.raises(AsrkitError, match=message):
            degrade((signal, 16000), Noise(source), folder=tmp_path)


def test_a_band_above_the_audio_is_refused(hear):
    with pytest.raises(AsrkitError, match="above the 4000 Hz"):
        hear("noise(band=(5000, 6000))", rate=8000)


@pytest.mark.parametrize("role", ["train", "test"])
@pytest.mark.parametrize("filler", ["zeros", "constant", "dither"])
@pytest.mark.parametrize("layout", ["n-", "n---", "--n", "n-n-n-"])
def test_every_utterance_gets_real_noise_throughout(hear, signal, noise_file, hiss, role, filler, layout):
    gap = {"zeros": np.zeros(12000), "constant": np.full(12000, 0.3), "dither": hiss[-12000:] / 500}[filler]
    path = noise_file(np.concatenate([hiss[:12000] + 0.05 if part == "n" else gap for part in layout]))
    for number in range(10):
        noise = hear(Noise(path, 10), signal[:4800], id=f"u{number}", role=role).noise
        assert decibels(signal[:4800], noise - noise.mean()) == pytest.approx(10, abs=0.03)
        assert noise.reshape(-1, 400).std(axis=1).min() > 0.5 * noise.std()


def test_the_halves_of_a_file_with_gaps_share_nothing(hear, noise_file):
    first, second = (np.sin(2 * np.pi * hertz * np.arange(8000) / 16000) for hertz in (1000, 3000))
    path = noise_file(np.concatenate([first, np.zeros(16000), first, second, np.zeros(9600), second, np.zeros(99200)]))
    for role, own, other in ("train", 100, 300), ("test", 300, 100):
        levels = spectrum(hear(Noise(path), role=role).noise)
        assert levels[own] > levels[other] + 80


@pytest.mark.parametrize("chain", ["noise(snr=10)", "noise(snr=10, level='active')", "pad | noise('pink', snr=10)"])
def test_an_offset_in_the_speech_changes_nothing_else(hear, signal, chain):
    assert np.allclose(hear(chain, signal + 0.1).samples - 0.1, hear(chain, signal).samples, atol=1e-4)


def test_the_first_channel_of_a_noise_or_a_response_is_used(hear, noise_file, hiss):
    for condition, first, second in ("noise", hiss, -hiss), ("channel", hiss[:400], np.roll(hiss[:400], 9)):
        mono, stereo = noise_file(first, name="one.wav"), noise_file(np.column_stack([first, second]), name="two.wav")
        assert np.array_equal(hear(f"{condition}({stereo!r})").samples, hear(f"{condition}({mono!r})").samples)


@pytest.mark.parametrize(("own", "options"), [(44100, {}), (48000, {"rate": 8000}), (16000, {"rate": 8000})])
def test_the_snr_holds_in_the_models_band(signal, own, options):
    corpus = degrade((signal, own), "pad | noise(snr=10)", **options)
    heard = corpus[0].load()
    assert heard.rate == corpus.rates()[0] == options.get("rate", 16000)
    assert decibels((heard.samples - heard.noise)[heard.unpadded], heard.noise[heard.unpadded]) == pytest.approx(
        10, abs=0.01
    )
    assert degrade((signal, own), "pad", **options)[0].load().rate == own


def test_a_users_condition_with_an_snr_gets_the_models_band(hear):
    @dataclass(frozen=True)
    class OwnNoise(Condition):
        snr: float = 10.0

        def apply(self, audio, draw):
            return audio.with_samples(np.full_like(audio.samples, audio.rate))

    assert set(hear(OwnNoise(), rate=44100).samples) == {16000}
