import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import asrkit
from asrkit.corpus import Audio
from asrkit.frontends import Features, Frontend, Layout

RATE = 16000
# Quiet for the first half, and then a tone of 6 kHz.
AUDIO = Audio(np.sin(2 * np.pi * 6000 / RATE * np.arange(RATE)) * (np.arange(RATE) > RATE / 2) / 4, RATE, "<b>u</b>")


def pixels(text):
    return np.array(Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', text)[1]))).convert("RGB"), int)


def test_audio_is_drawn_with_time_to_the_right_and_frequency_upward():
    text = Features(AUDIO.samples, Layout("audio", RATE), AUDIO)._repr_html_()
    darkness = 765 - pixels(text).sum(axis=2)
    rows, columns = darkness.shape
    assert darkness[:, 3 * columns // 4].argmax() == pytest.approx(rows / 4, abs=1.5)
    assert not darkness[:, : columns // 3].any()
    assert "8 kHz" in text and "1.00 s" in text and "<b>" not in text


@pytest.mark.parametrize(("chain", "rows"), [("logmel", 23), ("mfcc | cms | deltas", 39)])
def test_features_have_a_pixel_for_each_value(chain, rows):
    assert pixels(Frontend.plan(chain, RATE)(AUDIO)._repr_html_()).shape == (rows, 100, 3)


def test_signs_have_their_colours_and_a_picture_of_any_length_stays_small():
    values = np.ones((360_000, 2), np.float32) * np.float32([-1, 1000])
    image = pixels(Features(values, Layout("other", RATE), AUDIO)._repr_html_())
    assert image.shape == (2, 900, 3)
    assert image[0, 0, 0] > image[0, 0, 2] and image[1, 0, 0] < image[1, 0, 2]
    for domain, empty in ("other", values[:0]), ("audio", values[:0, 0]):
        assert pixels(Features(empty, Layout(domain, RATE), AUDIO)._repr_html_()).min() == 255


def test_a_score_shows_its_worst_utterances_as_text():
    text = asrkit.score({"<u>": "a <b> c", "fine": "a"}, {"<u>": "a x c d", "fine": "a"})._repr_html_()
    assert "WER 50.00%" in text and "&lt;b&gt;<br>x" in text and "—<br>d" in text
    assert "<u>" not in text and "fine" not in text
