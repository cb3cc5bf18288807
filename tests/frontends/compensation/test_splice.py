import numpy as np
import pytest
import soundfile

from asrkit.chain import parse
from asrkit.conditions import degrade
from asrkit.errors import AsrkitError
from asrkit.frontends import FeatureStage, Frontend, fit_frontend
from tests.builders import naive_components

WHITE, CAR = "noise('white', snr=10)", "noise('car', snr=0)"
MFCC = Frontend.plan("mfcc", 16000)


def fitted(options, corpus, copies=()):
    return fit_frontend(Frontend.plan(f"mfcc | splice(components=8, {options})", 16000), corpus, copies)


def frames(frontend, corpus):
    return np.concatenate([frontend(each.load()).values for each in corpus])


def test_it_follows_its_equations(digits):
    corpus = digits.train[:40]
    frontend, noisy = fitted(f"conditions={WHITE!r}, smooth=False", corpus), degrade(corpus, WHITE, role="train")
    x, y = frames(MFCC, corpus), frames(MFCC, noisy)
    scores = naive_components(frontend.streams[0][-1].learned[1]["noisy"], y)
    posteriors = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    corrections = posteriors.T @ (x - y) / posteriors.sum(axis=0)[:, None]
    np.testing.assert_allclose(frames(frontend, noisy), y + posteriors @ corrections, atol=0.02)


def test_each_utterance_gets_the_corrections_of_its_own_environment(digits):
    frontend, test = fitted(f"conditions={(WHITE, CAR)}", digits.train), digits.test[:10]
    clean = frames(MFCC, test)
    np.testing.assert_array_equal(frames(frontend, test), clean)
    for condition in WHITE, CAR:
        after, before = (np.square(frames(each, degrade(test, condition)) - clean).mean() for each in (frontend, MFCC))
        assert after < 0.75 * before


def test_it_learns_from_the_degraded_training_copies(digits):
    corpus, test = digits.train[:40], degrade(digits.test[:2], CAR)
    from_copies = fitted("", corpus, [corpus, degrade(corpus, CAR, role="train")])
    assert len(from_copies.streams[0][-1].learned) == 2
    np.testing.assert_array_equal(frames(from_copies, test), frames(fitted(f"conditions={CAR!r}", corpus), test))


def test_after_an_enhancer_it_maps_the_enhanced_speech_to_the_clean(digits):
    corpus = digits.train[:40]
    plan = Frontend.plan(f"logmmse | mfcc | splice({WHITE!r}, components=1)", 16000)
    enhanced = frames(Frontend.plan("logmmse | mfcc", 16000), degrade(corpus, WHITE, role="train"))
    clean, noisy = fit_frontend(plan, corpus).streams[0][-1].learned
    np.testing.assert_allclose(noisy["corrections"][0], (frames(MFCC, corpus) - enhanced).mean(axis=0), atol=0.01)
    assert not clean["corrections"].any()


def test_its_noise_files_are_found_beside_the_study(tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 16000)
    (stage,) = parse("splice(\"noise('hum.wav')\")", FeatureStage, tmp_path)
    assert stage.files() == [tmp_path / "hum.wav"]


def test_a_wrong_condition_is_refused_before_any_work():
    with pytest.raises(AsrkitError, match="did you mean 'noise'"):
        Frontend.plan("mfcc | splice('nois')", 16000)
