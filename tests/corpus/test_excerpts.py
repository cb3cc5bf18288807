import numpy as np
import pytest
import soundfile

from asrkit.corpus import Utterance, saving
from asrkit.corpus.audio.recording import Recording
from asrkit.corpus.excerpts import windows


@pytest.mark.parametrize(("rate", "seconds"), [(8000, 240.003), (11025, 133.3), (16000, 40.5)])
def test_windows_end_in_pauses_and_hold_every_sample_once(rate, seconds, tmp_path):
    times = np.arange(round(rate * (seconds + 1))) / rate
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).uniform(-1, 1, len(times)) * (times % 7 > 0.5), rate)
    in_file = Utterance.from_file("a", tmp_path / "a.wav", start=1)
    for whole in in_file, Utterance("a", in_file.load()):
        found = windows(whole)
        assert all(15 <= part.shape()[1] <= 30.02 for part, _ in found)
        assert all(0.1 < (1 + start) % 7 < 0.4 for _, start in found[1:])
        joined = np.concatenate([part.load().samples for part, _ in found])
        np.testing.assert_array_equal(joined, whole.load().samples)


def test_a_long_silence_is_in_no_window_but_soft_sound_is():
    levels = np.repeat([1e-4, 1, 1e-4, 0.003, 1], [8000 * each for each in (5, 20, 60, 10, 10)])
    found = windows(Utterance.from_array("a", levels * np.random.default_rng(0).normal(size=len(levels)), 8000))
    spans = [(start, start + part.shape()[1]) for part, start in found]
    np.testing.assert_allclose(spans, [(4.5, 25.5), (84.5, 105)], atol=0.2)


def test_a_long_recording_is_saved_in_blocks_as_it_would_be_whole(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", np.linspace(0, 2, 2500) * np.sin(np.arange(2500)), 8000, "FLOAT")
    assert saving.save_recording(Recording(str(tmp_path / "a.wav")), tmp_path / "whole.wav") == "scaled"
    monkeypatch.setattr(saving, "_BLOCK", 1000)
    assert saving.save_recording(Recording(str(tmp_path / "a.wav")), tmp_path / "blocks.wav") == "scaled"
    assert (tmp_path / "blocks.wav").read_bytes() == (tmp_path / "whole.wav").read_bytes()
    assert soundfile.info(tmp_path / "blocks.wav").frames == 2500
