"""What a user's stage does is measured, whatever it declares."""

from dataclasses import dataclass

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.frontends import FeatureStage, Frontend, fit_frontend
from tests.builders import connected

CHANGES = {
    "same": lambda values: values,
    "scaled": lambda values: 2 * values,
    "halved": lambda values: values[::2],
    "thirds": lambda values: values[: len(values) // 3 * 3 : 3],
    "doubled": lambda values: np.repeat(values, 2, axis=0),
    "trimmed": lambda values: values[4:-4],
    "loud": lambda values: values[values[:, 0] > (values[:, 0].max() + values[:, 0].min()) / 2],
    "no_c0": lambda values: values[:, 1:],
    "first": lambda values: values[:, :10],
    "statics": lambda values: values[:, :13],
    "extra": lambda values: np.hstack([values, values[:, :1]]),
}


@dataclass(frozen=True)
class Changed(FeatureStage):
    how: str = "same"

    def apply(self, features):
        return CHANGES[self.how](features.values)


@dataclass(frozen=True)
class Learner(Changed):
    def fit(self, data):
        return data.frames().mean(axis=0)

    def apply(self, features):
        return CHANGES[self.how](features.values - self.learned)


@dataclass(frozen=True)
class ById(Changed):
    def apply(self, features):
        self.require("probe" not in features.audio.id, "no such utterance")
        return super().apply(features)


@dataclass(frozen=True)
class Hopping(FeatureStage):
    takes = ("audio",)
    gives = "other"
    hop: int = 320

    def apply(self, features):
        frames = np.lib.stride_tricks.sliding_window_view(features.values, 512)[:: self.hop]
        return np.log(np.abs(np.fft.rfft(frames))[:, :128].reshape(-1, 16, 8).mean(axis=2) + 1e-3)


def layout(chain, rate=16000):
    return Frontend.plan(chain, rate).layout


@pytest.mark.parametrize("how", ["same", "scaled", "trimmed", "loud"])
def test_a_stage_keeps_the_layout_that_it_does_not_change(how):
    assert layout(f"mfcc | deltas | changed('{how}')") == layout("mfcc | deltas")


def test_a_stage_that_changes_nothing_gives_the_same_model(digits):
    train, test = digits.train, asrkit.conditions.degrade(digits.test[:20], "noise('white', snr=10)")
    plain, mine = (
        asrkit.train(train, chain, adapt="vts", iterations=3, states=5).recognise(test, nbest=2)
        for chain in ("mfcc | deltas", "mfcc | deltas | changed")
    )
    assert plain == mine


@pytest.mark.parametrize(
    ("chain", "domain", "orders", "has_dct"),
    [
        ("mfcc | changed('extra') | deltas", "cepstral", 3, True),
        ("mfcc | deltas | changed('statics')", "cepstral", 1, True),
        ("mfcc | changed('first')", "cepstral", 1, False),
        ("mfcc | changed('no_c0')", "other", 1, False),
        ("mfcc | deltas | changed('extra')", "cepstral", 1, False),
        ("mfcc | deltas | changed('no_c0')", "other", 1, False),
        ("logmel | changed('no_c0')", "other", 1, False),
    ],
)
def test_another_width_keeps_only_what_holds(chain, domain, orders, has_dct):
    found = layout(chain)
    assert (found.domain, found.orders, found.dct is not None) == (domain, orders, has_dct)


@pytest.mark.parametrize(("how", "shift"), [("halved", 0.02), ("thirds", 0.03), ("doubled", 0.005)])
def test_dropping_or_repeating_frames_changes_the_shift(how, shift):
    assert layout(f"mfcc | cms | changed('{how}') | deltas").shift == pytest.approx(shift)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("hop", [80, 128, 160, 200, 256, 320, 441, 512])
def test_a_stage_on_audio_has_its_own_shift(rate, hop):
    assert layout(f"hopping({hop})", rate).shift == pytest.approx(hop / rate, rel=0.003)


@pytest.mark.parametrize("stage", ["learner", "by_id"])
def test_stages_that_need_real_data_are_measured_once_fitted(digits, stage):
    fitted = fit_frontend(Frontend.plan(f"mfcc | deltas | {stage}('halved')", 16000), digits.train)
    assert (fitted.layout.shift, fitted.layout.orders) == (0.02, 3)


def test_adaptation_refuses_columns_that_a_fitted_stage_has_changed(digits):
    with pytest.raises(AsrkitError, match="plain mel cepstra"):
        asrkit.train(digits.train, "mfcc | deltas | learner('no_c0')", adapt="vts")


def test_words_are_timed_at_the_true_frame_rate_after_loading(digits, tmp_path):
    asrkit.train(digits.train, "hopping | cms | deltas", iterations=3).save(tmp_path / "model")
    for timing in asrkit.load(tmp_path / "model").align(connected(digits.test)[:4]).values():
        assert 0.7 * timing.seconds < timing.words[-1].end <= timing.seconds
