"""PLP, PNCC and GFCC against their papers' equations, written out frame by frame, and against Kaldi."""

import shutil
import subprocess

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
import soundfile

from asrkit.chain.probe import probe_signal
from asrkit.corpus import Audio
from asrkit.frontends import Frontend

RATES = pytest.mark.parametrize("rate", [8000, 16000])


def speech(rate):
    """Synthetic syllables in noise."""
    return sum(probe_signal(rate, 1.5, 3.0))


def run(chain, samples, rate):
    return Frontend.plan(chain, rate)(Audio(samples, rate))


def powers(chain, samples, rate):
    return np.exp(run(chain, samples, rate).values.astype(float))


def naive_plp(bands, centres, order):
    """The normal equations are solved outright, and the cepstra come from the model's log spectrum."""
    w = (2 * np.pi * centres) ** 2
    loudness = np.cbrt(bands * (w + 56.8e6) * w**2 / ((w + 6.3e6) ** 2 * (w + 0.38e9)))
    spectrum = np.r_[loudness[0], loudness, loudness[-1], loudness[::-1]]
    r = np.fft.ifft(spectrum).real[: order + 1]
    a = np.r_[1, scipy.linalg.solve_toeplitz(r[:-1], -r[1:])]
    return np.fft.irfft(np.log(a @ r / np.abs(np.fft.rfft(a, 4096)) ** 2))[:13]


@RATES
@pytest.mark.parametrize("order", [5, 12])
def test_plp_equals_the_papers_equations(rate, order):
    bands = run("logmel(low=100, bank='bark')", speech(rate), rate)
    expected = [naive_plp(frame, bands.layout.bank.centres, order) for frame in np.exp(bands.values.astype(float))]
    np.testing.assert_allclose(run(f"plp(order={order}, lifter=0)", speech(rate), rate).values, expected, atol=2e-3)


@RATES
@pytest.mark.skipif(not shutil.which("compute-plp-feats"), reason="Kaldi's compute-plp-feats is not on the PATH")
def test_plp_on_mel_filters_equals_kaldis(rate, tmp_path):
    soundfile.write(tmp_path / "a.wav", speech(rate), rate, "PCM_16")
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    options = f"--sample-frequency={rate} --dither=0 --snip-edges=false --window-type=hamming --use-energy=false"
    line = ["compute-plp-feats", *options.split(), "scp:wav.scp", "ark,t:-"]
    text = subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    expected = np.array(text.split()[2:-1], float).reshape(-1, 13)
    expected[:, 0] -= np.log(32768) * 2 / 3  # Kaldi's samples are whole numbers.
    chain = f"plp(bank='mel', low=20, high={rate / 2})"
    np.testing.assert_allclose(run(chain, soundfile.read(tmp_path / "a.wav")[0], rate).values, expected, atol=5e-3)


def test_rasta_plp_ignores_a_channel_that_plp_hears():
    clear = speech(16000)
    tilted = scipy.signal.lfilter([0.5, -0.25], 1, clear)
    plain, rasta = (
        np.abs(run(chain, clear, 16000).values - run(chain, tilted, 16000).values).mean()
        for chain in ("plp", "plp(rasta=True)")
    )
    assert rasta < plain / 10


def test_plp_weights_a_sub_band_by_its_true_frequencies():
    band = "subband(level=1, index=1, floor=0) | "
    bands = run(band + "logmel(low=100, bank='bark')", speech(16000), 16000)
    expected = naive_plp(np.exp(bands.values[20].astype(float)), bands.layout.bank.centres + 4000, 12)
    np.testing.assert_allclose(
        run(band + "plp(lifter=0, cepstra=13)", speech(16000), 16000).values[20], expected, 0, 2e-3
    )


def asymmetric(rows):
    out = [0.9 * rows[0]]
    for row in rows[1:]:
        out.append(np.where(row >= out[-1], 0.999 * out[-1] + 0.001 * row, 0.5 * out[-1] + 0.5 * row))
    return np.array(out)


def naive_pncc(p):
    q = np.array([p[max(m - 2, 0) : m + 3].mean(axis=0) for m in range(len(p))])
    envelope = asymmetric(q)
    q0 = np.maximum(q - envelope, 0)
    floor, masked, peak = asymmetric(q0), [], np.zeros(p.shape[1])
    for row in q0:
        masked.append(np.where(row >= 0.85 * peak, row, 0.2 * peak))
        peak = np.maximum(0.85 * peak, row)
    ratio = np.where(q >= 2 * envelope, np.maximum(masked, floor), floor) / q
    t = p * np.column_stack([ratio[:, max(n - 4, 0) : n + 5].mean(axis=1) for n in range(p.shape[1])])
    return scipy.fft.dct((t / t.mean()) ** (1 / 15), norm="ortho")[:, :13]


@RATES
def test_pncc_equals_the_papers_equations(rate):
    expected = naive_pncc(powers("logmel(filters=40, low=200, bank='gammatone')", speech(rate), rate))
    np.testing.assert_allclose(run("pncc", speech(rate), rate).values, expected, atol=1e-4)


def test_pncc_takes_out_steady_noise():
    clean, noise = probe_signal(16000, 1.5, 3.0)
    before, after = (
        run(chain, clean + noise, 16000).values.mean(axis=1) for chain in ("logmel", "logmel | medium_time")
    )
    quiet, loud = np.array_split(np.argsort(before), 5)[::4]
    assert (before - after)[quiet].mean() > (before - after)[loud].mean() + 1.5


@RATES
def test_gfcc_is_the_cosine_transform_of_the_magnitudes_cube_roots(rate):
    power = powers("logmel(filters=64, low=50, bank='gammatone')", speech(rate), rate)
    expected = scipy.fft.dct(np.cbrt(np.sqrt(power / power.mean())), norm="ortho")[:, :13]
    np.testing.assert_allclose(run("gfcc", speech(rate), rate).values, expected, atol=1e-4)


def test_gfcc_agrees_with_gammatone_filters_in_time():
    """The paper's route: filter, rectify, and average over each frame."""
    samples = speech(16000)
    ours = run("gfcc(preemphasis=0)", samples, 16000)
    filters = [scipy.signal.gammatone(centre, "fir", numtaps=1024, fs=16000)[0] for centre in ours.layout.bank.centres]
    waves = np.abs(
        [scipy.signal.fftconvolve(samples, taps)[np.abs(taps).argmax() :][: len(samples)] for taps in filters]
    )
    window = np.hamming(400)[None] ** 2
    magnitudes = scipy.signal.fftconvolve(waves, window, "same")[:, 80::160].T
    expected = scipy.fft.dct(np.cbrt(magnitudes), norm="ortho")[:, :13]
    assert min(np.corrcoef(ours.values[:, n], expected[:, n])[0, 1] for n in range(13)) > 0.9


@pytest.mark.parametrize("chain", ["pncc", "gfcc"])
def test_root_cepstra_ignore_the_recording_level(chain):
    np.testing.assert_allclose(*(run(chain, gain * speech(16000), 16000).values for gain in (1, 8)), atol=5e-3)


def test_the_level_is_the_speakers_or_the_utterances():
    pair = [Audio(gain * speech(16000), 16000) for gain in (1, 8)]
    for scope, ratio in ("speaker", 64 ** (1 / 15)), ("utterance", 1):
        soft, loud = Frontend.plan(f"logmel | root_dct(scope='{scope}')", 16000).apply_speaker(pair)
        np.testing.assert_allclose(loud.values[:, 0], ratio * soft.values[:, 0], 1e-2)
