"""adapt = "vts", from training to decoding."""

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError, Settings
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance
from tests.awkward import awkward_audio
from tests.builders import LEXICONS
from tests.training.known import gaussians

LEXICON = LEXICONS / "digits.dict"
SMALL = {"mixtures": 2, "iterations": 6, "jobs": 1}
NOISE = "noise('white', snr=5)"


def errors(recogniser, corpus, condition=""):
    return asrkit.score(corpus, recogniser.decode(degrade(corpus, condition), jobs=1)).errors


@pytest.fixture(scope="module")
def words(digits):
    return asrkit.train(digits.train, adapt="vts", **SMALL)


@pytest.mark.parametrize("units", ["word", "monophone", "triphone"])
def test_it_halves_the_errors_of_mean_subtraction_in_noise(digits, units):
    options = SMALL | ({} if units == "word" else {"units": units, "lexicon": LEXICON})
    cms, vts = (asrkit.train(digits.train, adapt=adapt, **options) for adapt in ("", "vts"))
    assert errors(vts, digits.test, NOISE) <= errors(cms, digits.test, NOISE) / 2


def test_it_follows_a_channel_and_a_level_and_survives_saving(digits, words, tmp_path):
    words.save(tmp_path / "model")
    quiet = Corpus(
        Utterance.from_array(each.id, each.load().samples / 30, 16000, each.words, each.speaker)
        for each in degrade(digits.test, "channel(tilt=-4)")
    )
    assert errors(asrkit.load(tmp_path / "model"), quiet) <= errors(words, digits.test) + 3


def test_training_speakers_levels_do_not_widen_the_model(digits, words):
    speakers = sorted({each.speaker for each in digits.train})
    uneven = Corpus(
        Utterance.from_array(
            each.id, each.load().samples / 10 ** (speakers.index(each.speaker) % 2), 16000, each.words, each.speaker
        )
        for each in digits.train
    )
    even, found = (gaussians(each).variances[:, 0] for each in (words, asrkit.train(uneven, adapt="vts", **SMALL)))
    assert np.median(found) == pytest.approx(np.median(even), rel=0.15)


def test_noisy_copies_refine_both_models_and_fmllr_works_against_them(digits):
    recogniser = asrkit.train(digits.train, adapt="vts | fmllr", train_on=["", "noise('pink', snr=10)"], **SMALL)
    for stage in "noise-adaptive", "noise- and speaker-adaptive":
        scores = [entry["log_likelihood"] for entry in recogniser.history if entry["stage"] == stage]
        assert len(scores) > 1 and (np.diff(scores) > 0).all()
    assert errors(recogniser, digits.test, NOISE) <= len(digits.test) / 5


def test_talkers_count_as_noise(digits, words):
    recogniser = asrkit.train(digits.train, adapt="vts", train_on=["", "talker(3, snr=10)"], **SMALL)
    ladder, refining = recogniser.history[: len(words.history)], recogniser.history[len(words.history) :]
    assert ladder == words.history and {entry["stage"] for entry in refining} == {"noise-adaptive"}


def test_noisy_audio_alone_and_further_columns_can_be_trained_on(digits):
    options = {"frontend": "mfcc | pitch | deltas", "train_on": "noise('pink', snr=20)", **SMALL}
    recogniser = asrkit.train(digits.train, adapt="vts", **options)
    assert errors(recogniser, digits.test, NOISE) <= len(digits.test) / 3


def test_awkward_audio_is_decoded_alone_or_as_one_speaker(digits, words):
    clips = awkward_audio(digits.test[0].load().samples)
    for speaker in "", "all":
        corpus = Corpus(Utterance(audio.id, audio, None, speaker) for audio in clips)
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            found = words.decode(corpus, jobs=1)
        assert found["clean"] == digits.test[0].words[0] and found["gated"] and found["clipped"] and not found["empty"]


def test_the_default_front_end_loses_its_mean_subtraction():
    settings = Settings.from_options({"adapt": "vts | fmllr"})
    assert "cms" not in str(settings.chain) and "cms" in str(settings.changed({"adapt": ""}).chain)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frontend": "mfcc | cms | deltas"}, r'cannot follow cms.*"mfcc \| deltas"'),
        ({"frontend": "mfcc(energy=True) | deltas"}, "cannot follow energy"),
        ({"frontend": "logmel | deltas"}, "plain mel cepstra"),
        ({"frontend": "subbands | mfcc | deltas"}, "one stream"),
        ({"adapt": "fmllr | vts"}, r'first, as in adapt = "vts \| fmllr"'),
        ({"lda": True}, "lda"),
        ({"adapt": "vts(phase=-1)"}, "phase"),
    ],
)
def test_what_breaks_its_model_is_refused(options, message):
    with pytest.raises(AsrkitError, match=message):
        Settings.from_options({"adapt": "vts", **options}).check(16000)
