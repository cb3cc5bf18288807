import shutil
import subprocess

import numpy as np
import pytest

from asrkit import gsm
from asrkit.conditions import degrade
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.dsp.pcm import as_pcm16


def g711_levels(law):
    """The positive reconstruction levels of ITU-T G.711 on a 16-bit scale, and the step at each."""
    segment, step = np.divmod(np.arange(128), 16)
    if law == "mulaw":
        return 4 * (((2 * step + 33) << segment) - 33), 8 << segment
    return 8 * np.where(segment, (2 * step + 33) << np.maximum(segment - 1, 0), 2 * step + 1), 8 << np.maximum(
        segment, 1
    )


@pytest.mark.parametrize("law", ["mulaw", "alaw"])
def test_every_sample_goes_to_the_g711_level_around_it(hear, law):
    samples = np.arange(-32768, 32768).astype(np.int16)
    heard = np.round(hear(law, samples, 8000).samples * 32768).astype(int)
    levels, steps = g711_levels(law)
    assert np.array_equal(np.unique(np.abs(heard)), levels)
    inside = np.abs(samples.astype(int)) <= levels[-1]
    assert (np.abs(heard - samples) <= steps[np.searchsorted(levels, np.abs(heard))] / 2)[inside].all()


@pytest.mark.parametrize("codec", ["mulaw", "alaw", "gsm"])
def test_a_codec_works_at_8_khz_and_saturates(hear, codec):
    loud = 4 * np.sin(2 * np.pi * 200 * np.arange(16000) / 16000)
    heard = hear(codec, loud)
    assert (heard.rate, len(heard.samples)) == (8000, 8000)
    assert np.corrcoef(heard.samples, np.clip(loud[::2], -1, 1))[0, 1] > 0.9


def test_gsm_agrees_with_libgsm(hear, signal):
    if not shutil.which("toast"):
        pytest.skip("needs toast, from libgsm")
    frames = subprocess.run(["toast", "-l"], input=as_pcm16(signal).tobytes(), capture_output=True, check=True).stdout
    decoded = subprocess.run(["toast", "-ld"], input=frames, capture_output=True, check=True).stdout
    heard = hear("gsm", signal, 8000)
    assert gsm.pack(heard.gsm.parameters) == frames
    assert as_pcm16(heard.samples).tobytes() == decoded


def test_gsm_hands_on_its_frames_and_what_came_before(hear):
    before, heard = hear("pad(0.013) | noise | telephone"), hear("pad(0.013) | noise | telephone | gsm")
    assert np.array_equal(heard.uncoded, before.samples) and np.array_equal(heard.noise, before.noise)
    assert np.array_equal(heard.samples, gsm.decode(heard.gsm.parameters)[: len(before.samples)])
    assert (heard.span, heard.clean.rate) == (before.span, 16000)


def test_frames_are_dropped_once_the_samples_change(hear):
    assert hear("gsm | resample(8000) | gsm").gsm is not None
    heard = hear("gsm | noise")
    assert heard.gsm is None and heard.uncoded is None and isinstance(heard.origin, GsmOrigin)


def test_a_gsm_file_is_neither_decoded_nor_coded_again(signal, tmp_path, monkeypatch):
    parameters = gsm.encode(signal)
    (tmp_path / "call.gsm").write_bytes(gsm.pack(parameters))
    monkeypatch.setattr(gsm.GsmFrames, "samples", None)
    assert np.array_equal(degrade(tmp_path / "call.gsm", "gsm")[0].load().gsm.parameters, parameters)
