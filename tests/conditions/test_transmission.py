import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, lfilter

from asrkit import AsrkitError, gsm
from asrkit.conditions import degrade
from asrkit.conditions.losses import lost_packets
from asrkit.corpus import Utterance, load_corpus, write_kaldi_directory
from asrkit.gsm.damage import SILENCE, with_substitutes

CODECS = ["opus", "g722", "g726", "g723.1", "mp3", "aac"]


def vowel(rate):
    """A second of pulses of rising pitch through one resonance."""
    time = np.arange(rate) / rate
    pulses = np.diff(np.floor(100 * time + 30 * time**2), prepend=0)
    sound = lfilter([1, -1], [1, -2 * np.exp(-400 / rate) * np.cos(4000 / rate), np.exp(-800 / rate)], pulses)
    return (0.4 * sound / np.abs(sound).max()).astype(np.float32)


def snr(audio):
    clean = audio.clean.resampled(audio.rate).samples
    return 20 * np.log10(clean.std() / (audio.samples - clean).std())


@pytest.mark.parametrize(
    ("kind", "rate"),
    [*((kind, 16000) for kind in CODECS), ("opus", 8000), ("opus", 48000), ("mp3", 44100), ("aac", 8000)],
)
def test_a_codec_changes_the_samples_but_not_their_time(hear, kind, rate):
    heard = hear(f"codec('{kind}')", vowel(rate), rate)
    assert heard.rate == (8000 if kind in ("g726", "g723.1") else rate) and heard.seconds == 1
    lag = correlate(heard.samples, heard.clean.resampled(heard.rate).samples).argmax() - (heard.rate - 1)
    assert abs(lag) <= (heard.rate // 8000 if kind == "opus" else 0)
    assert 3 < snr(heard) < 60 and heard.samples[-heard.rate // 50 :].std() > 0.5 * heard.samples.std()


@pytest.mark.parametrize(("kind", "low", "high"), [("opus", 6, 64), ("g726", 16, 40), ("mp3", 8, 64), ("aac", 8, 64)])
def test_more_bits_give_less_distortion(hear, kind, low, high):
    worse, better = (snr(hear(f"codec('{kind}', kbps={kbps})", vowel(16000))) for kbps in (low, high))
    assert better > worse + 3


@pytest.mark.parametrize("kind", CODECS)
def test_a_codec_takes_silence_short_clips_and_overload(hear, kind):
    for samples in np.zeros(0), np.zeros(8000), vowel(16000)[:800], 50 * vowel(16000):
        heard = hear(f"codec('{kind}')", samples)
        assert np.isfinite(heard.samples).all() and heard.seconds == len(samples) / 16000


@pytest.mark.parametrize(
    ("chain", "rate", "message"),
    [
        ("codec('opus')", 44100, r"resample\(48000\)"),
        ("codec('g722')", 8000, r"resample\(16000\)"),
        ("codec('mp3', 20)", 16000, "8, 16, 24"),
        ("codec('mp3', 128)", 8000, "56, 64$"),
        ("codec('aac', 8)", 44100, "22.05 to"),
        ("codec('g723.1', 5.3)", 8000, "must be 6.3"),
        ("codec('g726', (16, 32))", 8000, "fixed bit rates"),
    ],
)
def test_what_a_codec_cannot_take_is_refused_without_coding(chain, rate, message):
    with pytest.raises(AsrkitError, match=message):
        degrade((np.zeros(10), rate), chain).rates()


@pytest.mark.parametrize(("burst", "run"), [(None, 1 / 0.8), (1, 1), (4, 4)])
def test_losses_have_their_share_and_length_of_run(burst, run):
    lost = lost_packets(100_000, 0.2, burst, np.random.default_rng(0))
    assert lost.mean() == pytest.approx(0.2, abs=0.01)
    assert lost.sum() / (lost[1:] & ~lost[:-1]).sum() == pytest.approx(run, rel=0.05)


def test_lost_packets_are_silent_or_repeat_and_fade(hear, signal):
    silent, repeated = (hear(f"packet_loss(0.4, 3, conceal='{how}')").samples for how in ("silence", "repeat"))
    expected, substitute = [], np.zeros(320)
    for sent, arrived in zip(signal.reshape(-1, 320), silent.reshape(-1, 320), strict=True):
        assert np.array_equal(arrived, sent) or not arrived.any()
        expected.append(sent if arrived.any() else substitute)
        substitute = sent if arrived.any() else substitute / 2
    assert np.allclose(repeated, np.concatenate(expected)) and 0.1 < np.mean(silent == 0) < 0.7
    noisy = hear("noise | packet_loss(0.4)")
    assert np.allclose(noisy.samples - noisy.noise, signal * (noisy.samples != 0), atol=1e-6)


def test_a_plugin_named_packet_loss_takes_the_place_of_ours(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from asrkit.conditions import Condition\n"
        "class PacketLoss(Condition):\n"
        "    def apply(self, audio, draw):\n"
        "        return audio.with_samples(audio.samples * 0 + 0.25)\n"
    )
    soundfile.write(tmp_path / "a.wav", vowel(8000), 8000)
    arguments = [tmp_path / "a.wav", tmp_path / "out", "--condition", "packet_loss", "--plugin", tmp_path / "mine.py"]
    subprocess.run([sys.executable, "-m", "asrkit", "corrupt", *arguments], check=True)
    assert set(load_corpus(tmp_path / "out")[0].load().samples) == {0.25}


@pytest.mark.parametrize("gain", [1e-3, 1, 50])
def test_clipping_flattens_its_share_of_the_samples_at_any_loudness(hear, signal, gain):
    heard = hear("pad | clip(0.2)", gain * signal)
    speech = heard.samples[heard.unpadded]
    changed = speech != heard.clean.samples[heard.unpadded]
    assert changed.mean() == pytest.approx(0.2, abs=0.001) and set(np.abs(speech[changed])) == {speech.max()}


def test_after_clipping_the_noise_is_what_was_added_to_the_clipped_speech(hear, signal):
    heard = hear("noise(snr=0) | clip(0.5)")
    assert np.allclose(heard.samples - heard.noise, signal.clip(heard.samples.min(), heard.samples.max()), atol=1e-6)


def test_gsm_bit_errors_reach_every_bit_and_the_samples_are_those_of_the_damaged_frames(hear):
    sent, received = (hear(chain, np.tile(vowel(8000), 10), 8000) for chain in ("gsm", "gsm(bit_errors=0.05)"))
    one, other = (np.frombuffer(gsm.pack(each.gsm.parameters), np.uint8) for each in (sent, received))
    flipped = np.unpackbits(one ^ other).reshape(-1, 264)[:, 4:]
    assert flipped.mean() == pytest.approx(0.05, abs=0.003) and flipped.any(axis=0).all()
    assert np.array_equal(received.samples, gsm.decode(received.gsm.parameters))
    assert np.array_equal(received.uncoded, sent.uncoded)


def test_lost_gsm_frames_are_repeated_then_muted_then_silent():
    sent = gsm.encode(vowel(8000))[:9]
    sent[1, 11::17] = 10, 7, 4, 0
    received = with_substitutes(sent, np.array([1, 0, 1, 1, 1, 1, 1, 1, 0], bool), np.random.default_rng(0))
    assert np.array_equal(received[[0, 6, 7]], [SILENCE] * 3) and np.array_equal(received[[1, 2, 8]], sent[[1, 1, 8]])
    assert received[3:6, 11::17].tolist() == [[6, 3, 0, 0], [2, 0, 0, 0], [0, 0, 0, 0]]
    assert (received[3:6, :8] == sent[1, :8]).all() and (received[3:6, 10::17] != sent[1, 10::17]).any()
    assert gsm.pack(SILENCE[None]).hex() == "daa7aaa51a" + "502038e46db91b" * 4


def test_a_gsm_file_is_damaged_without_being_coded_again_and_is_written_damaged(tmp_path):
    sent = gsm.encode(np.tile(vowel(8000), 4))
    (tmp_path / "call.gsm").write_bytes(gsm.pack(sent))
    corpus = degrade(tmp_path / "call.gsm", "gsm(lost=0.2)")
    received = corpus[0].load().gsm.parameters
    assert 0.7 < (received == sent).all(axis=1).mean() < 0.9
    write_kaldi_directory(corpus, tmp_path / "out")
    assert np.array_equal(load_corpus(tmp_path / "out")[0].load().gsm.parameters, received)
    late = degrade(Utterance.from_file("u", tmp_path / "call.gsm", start=3.01), "gsm(lost=1e-9)")[0].load()
    assert snr(late) > 30
