import io
import logging

import numpy as np
import pytest
import scipy.signal
import soundfile

from asrkit import AsrkitError, Settings, gsm
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.dsp import lpc
from asrkit.dsp.stft import Framing
from asrkit.frontends import Frontend, nmse
from asrkit.gsm import ratios
from asrkit.gsm.frames import LARGEST
from tests.caps import capped

KINDS = ["lar", "residual", "sum", "concatenation"]
EVERY_SET = ["gsm_cepstra"] + [
    f"gsm_cepstra('{kind}', scale='{scale}')" for kind in KINDS for scale in ("mel", "linear")
]


@pytest.fixture(scope="module")
def speech():
    """Two seconds of synthetic vowels: pulses and breath through formants that jump every 200 ms."""
    random, parts = np.random.default_rng(0), []
    for _ in range(10):
        source = (np.arange(1600) % random.integers(50, 90) == 0) + 0.03 * random.standard_normal(1600)
        poles = 0.95 * np.exp(2j * np.pi * random.uniform([300, 1000, 2300], [800, 2000, 3200]) / 8000)
        vowel = scipy.signal.lfilter([1], np.poly([*poles, *poles.conj(), 0.8]), source - source.mean())
        parts.append(vowel / np.abs(vowel).max() * random.uniform(0.05, 0.7))
    return Audio(np.concatenate(parts), 8000, "vowels")


@pytest.fixture(scope="module")
def frames(speech):
    return gsm.pack(gsm.encode(speech.samples))


@pytest.fixture
def saved(tmp_path):
    def save(data, name="call.gsm", **times):
        (tmp_path / name).write_bytes(data)
        return Utterance.from_file("call", tmp_path / name, **times)

    return save


def extract(chain, audio):
    audio = audio.load() if isinstance(audio, Utterance) else audio
    return Frontend.plan(chain, audio.rate)(audio).values


def wav49(samples):
    soundfile.write(stream := io.BytesIO(), np.rint(samples * 32768).astype(np.int16), 8000, "GSM610", format="WAV")
    return stream.getvalue()


def heard(utterance, condition):
    return degrade(Corpus([utterance]), condition)[0].load()


@pytest.mark.parametrize("chain", EVERY_SET)
def test_files_the_condition_and_pcm_give_the_same_features(chain, speech, frames, saved):
    expected = extract(chain, speech)
    assert expected.shape == (200, 13)
    for audio in saved(frames), saved(wav49(speech.samples), "call.wav"), heard(Utterance("a", speech), "gsm"):
        np.testing.assert_array_equal(extract(chain, audio), expected)


def test_a_gsm_file_is_neither_decoded_nor_encoded(speech, frames, saved, monkeypatch):
    utterances = [saved(frames), saved(frames, start=0.5, end=1), saved(wav49(speech.samples), "call.wav")]
    monkeypatch.setattr("asrkit.gsm.codec.soundfile", None)
    assert [len(extract("gsm_cepstra | cms | deltas", each)) for each in utterances] == [200, 50, 200]


def test_pcm_is_encoded_once(speech, monkeypatch):
    encode, calls = gsm.encode, []
    monkeypatch.setattr(gsm, "encode", lambda samples: calls.append(1) or encode(samples))
    extract("gsm_cepstra('sum')", speech)
    extract("gsm_cepstra('sum')", heard(Utterance("a", speech), "gsm | gsm"))
    assert len(calls) == 2


def test_wideband_pcm_is_resampled_first(speech):
    wide = speech.resampled(16000)
    np.testing.assert_array_equal(extract("gsm_cepstra", wide), extract("gsm_cepstra", wide.resampled(8000)))


@pytest.mark.parametrize("name", ["call.gsm", "call.wav"])
@pytest.mark.parametrize(("start", "end"), [(0, 0.5), (0.73, 1.31), (1.5, 2)])
def test_a_segment_has_the_features_of_its_part_of_the_file(name, start, end, speech, frames, saved):
    data = frames if name.endswith("gsm") else wav49(speech.samples)
    whole, part = (
        extract("gsm_cepstra", saved(data, name)),
        extract("gsm_cepstra", saved(data, name, start=start, end=end)),
    )
    np.testing.assert_allclose(part[1:-1], whole[round(100 * start) + 1 : round(100 * end) - 1], atol=2e-3)


def test_plain_cepstra_are_the_inverse_transforms_of_the_log_spectra(speech):
    coded = gsm.GsmFrames(gsm.encode(speech.samples))
    cepstra = []
    for reflection in ratios.to_reflection(ratios.dequantise(coded.parameters)):
        polynomial = np.ones(1)
        for k in reflection:
            polynomial = np.append(polynomial, 0) + k * np.append(0, polynomial[::-1])
        cepstra.append(np.fft.irfft(-2 * np.log(np.abs(np.fft.rfft(polynomial, 8192))))[:13])
    expected = [
        np.interp(np.arange(200) * 10 + 5, np.arange(100) * 20 + 10, column) for column in np.transpose(cepstra)
    ]
    np.testing.assert_allclose(extract("gsm_cepstra('lar', scale='linear')", speech).T, expected, atol=1e-3)

    frame = coded.excitation()[8000 - 60 : 8000 + 140]
    spectrum = np.fft.rfft((frame - frame.mean()) * Framing(8000).taper, 256)
    found = extract("gsm_cepstra('residual', scale='linear')", speech)[100]
    np.testing.assert_allclose(found, np.fft.irfft(2 * np.log(np.abs(spectrum)))[:13], atol=0.01)


@pytest.mark.parametrize("options", ["", "scale='linear'", "quantised=False", "scale='linear', quantised=False"])
def test_sum_and_concatenation_are_made_of_the_two_streams(options, speech):
    lar, residual, total = (extract(f"gsm_cepstra('{kind}', {options})", speech) for kind in KINDS[:3])
    np.testing.assert_allclose(total, lar + residual, atol=1e-4)
    for cutoff in range(14):
        joined = extract(f"gsm_cepstra('concatenation', cutoff={cutoff}, {options})", speech)
        np.testing.assert_array_equal(joined, np.hstack([lar[:, :cutoff], residual[:, cutoff:]]))
    with_energy = extract(f"gsm_cepstra('concatenation', energy=True, {options})", speech)
    np.testing.assert_array_equal(with_energy, np.hstack([total[:, :1], lar[:, 1:8], residual[:, 8:]]))


def test_the_ratios_carry_no_level(speech):
    quiet = speech.with_samples(speech.samples / 4)
    chain = "gsm_cepstra('lar', quantised=False)"
    np.testing.assert_allclose(extract(chain, quiet), extract(chain, speech), atol=1e-3)
    chain = "gsm_cepstra('lar', quantised=False, energy=True)"
    np.testing.assert_allclose((extract(chain, speech) - extract(chain, quiet))[:, 0], 23**0.5 * np.log(16), atol=0.01)


@pytest.mark.parametrize("options", ["", "filters=15, low=300, high=3400, preemphasis=0.5, length=0.032, shift=0.015"])
def test_log_mel_energies_are_those_of_the_waveform(options, speech):
    wanted = extract(f"logmel({options})", speech)
    for quantised, decibels in (False, 1), (True, 2.5):
        error = 4.34 * (extract(f"gsm_logmel(quantised={quantised}, {options})", speech) - wanted)
        assert np.median(np.abs(error)) < decibels


def test_the_default_set_follows_its_equation(speech):
    speech = speech.with_samples(np.tile(speech.samples, 2))
    coded, bank = gsm.GsmFrames(gsm.encode(speech.samples)), Frontend.plan("logmel", 8000).layout.bank
    polynomials = lpc.from_reflection(ratios.to_reflection(ratios.dequantise(coded.parameters)))
    log_envelopes = -2 * np.log(np.abs(np.fft.rfft(polynomials.astype(float), 256)))
    emphasis = np.abs(np.fft.rfft([1, -0.97], 256) / np.fft.rfft([1, -ratios.PREEMPHASIS], 256)) ** 2
    found = extract("gsm_logmel", speech)
    for t in 7, 100, 255, 256, 391:
        frame = coded.excitation()[80 * t - 60 : 80 * t + 140]
        residual = np.abs(np.fft.rfft((frame - frame.mean()) * np.hamming(200), 256)) ** 2
        envelope = np.exp([np.interp(10 * t + 5, np.arange(200) * 20 + 10, each) for each in log_envelopes.T])
        r, w = np.log(residual @ bank.matrix / bank.matrix.sum(axis=0)), np.interp(bank.centres, (1000, 2400), (1, 0))
        expected = np.log((residual * envelope * emphasis) @ bank.matrix) - (1 - w) * (r - r.mean())
        np.testing.assert_allclose(found[t], expected, atol=0.01)


def test_on_real_speech_the_default_is_nearer_the_original_than_the_decoded_waveform_is(real_data):
    paths = sorted((real_data / "an4").rglob("*.flac"))[::150]
    corpus = Corpus(Utterance.from_file(path.stem, path) for path in paths)
    bitstream, decoded = (
        nmse(corpus, f"{chain} | cms('utterance')", "mfcc | cms('utterance')", condition="gsm").mean()
        for chain in ("gsm_cepstra", "mfcc")
    )
    assert bitstream < decoded < 0.3


def test_only_sets_in_which_noise_adds_can_be_compensated():
    mfcc = Frontend.plan("mfcc", 8000).layout
    assert Frontend.plan("gsm_cepstra", 16000).layout == Frontend.plan("gsm_cepstra('sum')", 8000).layout == mfcc
    assert (
        Frontend.plan("gsm_logmel | vts | dct", 8000).for_training().streams
        == Frontend.plan("gsm_cepstra", 8000).streams
    )
    Settings.from_options({"frontend": "gsm_cepstra | deltas", "adapt": "vts"}).check(8000)
    for options in "'lar'", "'residual'", "'concatenation'", "'sum', scale='linear'":
        with pytest.raises(AsrkitError, match="vts"):
            Settings.from_options({"frontend": f"gsm_cepstra({options}) | deltas", "adapt": "vts"}).check(8000)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ("gsm_cepstra('qlar')", "one of"),
        ("gsm_cepstra(cutoff=8)", "needs kind='concatenation'"),
        ("gsm_cepstra('concatenation', cutoff=14)", "0 to 13"),
        ("gsm_cepstra('concatenation', cutoff=-1)", "0 to 13"),
        ("gsm_cepstra(scale='linear')", "another kind"),
        ("gsm_cepstra('lar', scale='linear', filters=20)", "filters needs scale='mel'"),
        ("gsm_cepstra('lar', scale='linear', cepstra=1000)", "too short"),
        ("gsm_cepstra('lar', cepstra=24)", "23 filters"),
        ("gsm_cepstra(high=7000)", "4000"),
        ("mfcc | gsm_cepstra", "takes audio"),
    ],
)
def test_wrong_options_are_refused_before_any_work(chain, message):
    with pytest.raises(AsrkitError, match=message):
        Frontend.plan(chain, 16000)


def test_a_wideband_model_is_not_fed_gsm_features():
    with pytest.raises(AsrkitError, match="16000 Hz"):
        Frontend.plan("gsm_cepstra", 16000, Frontend.plan("mfcc", 16000))


@pytest.mark.parametrize("kind", KINDS)
def test_unquantised_sets_are_refused_for_gsm_files(kind, speech, frames, saved):
    chain = f"gsm_cepstra('{kind}', quantised=False)"
    np.testing.assert_array_equal(extract(chain, heard(Utterance("a", speech), "gsm")), extract(chain, speech))
    for audio in saved(frames), saved(wav49(speech.samples), "call.wav"), heard(saved(frames), "gsm"):
        with pytest.raises(AsrkitError, match="call is from a GSM file"):
            extract(chain, audio)


@pytest.mark.parametrize("condition", ["noise", "pad(0.1)", "resample(16000)", "telephone"])
def test_a_changed_gsm_file_is_coded_again_only_on_request(condition, frames, saved):
    with pytest.raises(AsrkitError, match="changed after GSM decoding"):
        extract("gsm_cepstra", heard(saved(frames), condition))
    assert len(extract("gsm_cepstra", heard(saved(frames), f"{condition} | gsm"))) >= 200


def test_gsm_in_a_container_that_hides_its_frames_is_not_coded_again(speech, tmp_path):
    soundfile.write(tmp_path / "call.aiff", speech.samples, 8000, "GSM610")
    with pytest.raises(AsrkitError, match="frames are lost"):
        extract("gsm_cepstra", Utterance.from_file("call", tmp_path / "call.aiff"))


def test_a_truncated_last_frame_is_left_out_with_a_warning(frames, saved, caplog):
    with caplog.at_level(logging.WARNING):
        found = extract("gsm_cepstra", saved(frames[:-5]))
    assert "cut short" in caplog.text
    np.testing.assert_array_equal(found, extract("gsm_cepstra", saved(frames[:-33], "whole.gsm")))


def test_a_wrong_signature_is_refused_with_the_frames_number(frames, saved):
    with pytest.raises(AsrkitError, match=r"call\.gsm: frame 4 lacks the signature"):
        extract("gsm_cepstra", saved(frames[:99] + b"\x5a" + frames[100:]))


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (b"", "call.gsm", "empty"),
        (bytes(range(14)) * 33, "call.gsm", "half rate"),
        (bytes(range(14)), "call.gsm", "half rate"),
        (bytes(range(14)) * 33, "call.hr", "half rate"),
        (b"\xc0" * 31 * 33, "call.gsm", "EFR"),
    ],
    ids=range(5),
)
def test_empty_files_and_other_codecs_are_refused_by_name(data, name, message, saved):
    with pytest.raises(AsrkitError, match=message):
        extract("gsm_cepstra", saved(data, name))


@pytest.mark.parametrize("length", [0, 1, 39, 40, 159, 161])
@pytest.mark.parametrize("quantised", [True, False])
def test_silent_and_very_short_audio_gives_as_many_frames_as_mfcc(length, quantised):
    audio = Audio(np.zeros(length), 8000)
    for options in "'weighted'", "'sum'", "'sum', scale='linear'":
        values = extract(f"gsm_cepstra({options}, quantised={quantised})", audio)
        assert values.shape == extract("mfcc", audio).shape
        assert np.isfinite(values).all()


def test_the_most_extreme_filters_give_finite_features():
    parameters = np.tile(LARGEST, (256, 1))
    parameters[:, :8] *= (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.uint16)
    for chain in EVERY_SET:
        assert np.isfinite(extract(chain, Audio.from_origin(GsmOrigin(gsm.GsmFrames(parameters)), gsm.RATE))).all()


def test_damaged_files_give_finite_features_or_our_own_error(speech, frames, saved):
    random, outcomes = np.random.default_rng(0), []
    originals = {"gsm": frames[:660], "wav": wav49(speech.samples[:3200])}
    extract("gsm_cepstra", speech)  # To compile.
    with capped(50):
        for trial in range(400):
            suffix = random.choice(list(originals))
            data = np.frombuffer(originals[suffix], np.uint8).copy()
            count = random.choice([1, 5, len(data)])
            first = 60 if suffix == "wav" and count > 5 else 0
            data[random.integers(first, random.choice([80, len(data)]), count)] = random.integers(0, 256, count)
            if suffix == "gsm" and random.random() < 0.8:
                data[::33] = data[::33] & 15 | 0xD0
            data = data[: random.integers(len(data))] if random.random() < 0.3 else data
            try:
                utterance = saved(data.tobytes(), f"{trial}.{suffix}", start=random.choice([0, random.uniform(0, 0.5)]))
                values = extract(random.choice(EVERY_SET), utterance)
            except AsrkitError:
                outcomes.append(False)
            else:
                assert values.shape[1] == 13
                assert np.isfinite(values).all()
                outcomes.append(True)
    assert 150 < sum(outcomes) < 380
