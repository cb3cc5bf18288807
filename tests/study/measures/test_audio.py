import numpy as np
import pystoi
import pytest

from asrkit.chain.probe import probe_signal
from asrkit.corpus import Audio
from asrkit.study.measures.audio import SI_SDR_LIMIT, Pesq, SiSdr, Stoi
from asrkit.study.measures.measure import find_delay


def pair(rate=8000, seconds=2.0, gain=1):
    speech, noise = probe_signal(rate, seconds)
    return Audio(speech, rate), Audio(speech + gain * noise, rate)


def test_si_sdr_ignores_scale_and_offset_and_is_finite():
    times = np.arange(8000) / 8000
    clean, other = np.sin(2 * np.pi * 100 * times), np.sin(2 * np.pi * 300 * times)
    outputs = 0.3 * (clean + 0.1 * other) + 0.2, clean, 0 * clean
    values = [SiSdr().apply(Audio(clean, 8000), Audio(output, 8000)) for output in outputs]
    assert values == pytest.approx([20, SI_SDR_LIMIT, -SI_SDR_LIMIT], abs=1e-3)


@pytest.mark.filterwarnings("ignore:Not enough STFT frames")
def test_stoi_accepts_exactly_what_pystoi_can_measure():
    cleans = [pair(seconds=seconds)[0] for seconds in np.arange(0.3, 1.3, 0.02)]
    measurable = [pystoi.stoi(each.samples, each.samples, 8000) > 0.5 for each in cleans]
    assert list(map(Stoi().accepts, cleans)) == measurable and len(set(measurable)) == 2
    assert not Stoi().accepts(pair(seconds=0.01)[0])


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("measure", [Stoi, SiSdr, Pesq])
def test_more_noise_is_worse_and_silence_is_worst(measure, rate):
    if measure is Pesq:
        pytest.importorskip("pesq")
    clean = pair(rate)[0]
    outputs = [pair(rate, gain=gain)[1] for gain in (0, 0.05, 2)] + [Audio(0 * clean.samples, rate)]
    assert measure().accepts(clean)
    assert (np.diff([measure().apply(clean, output) for output in outputs]) < 0).all()


def test_pesq_leaves_out_what_its_code_cannot_take():
    pytest.importorskip("pesq")
    assert not any(Pesq().accepts(pair(seconds=seconds)[0]) for seconds in (0.1, 25))


@pytest.mark.parametrize("lag", [0, 37, -120])
def test_a_delay_is_found_in_noise(lag):
    clean, noisy = pair(gain=5)
    assert find_delay([(clean.samples, np.roll(noisy.samples, lag))], 800) == lag
