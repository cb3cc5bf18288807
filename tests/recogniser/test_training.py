from dataclasses import dataclass, replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance
from asrkit.frontends import Deltas, FeatureStage, Mfcc
from asrkit.runtime.cache import Cache
from asrkit.training import blocks
from tests.builders import LEXICONS, connected

LEXICON = LEXICONS / "digits.dict"


def error_rate(recogniser, corpus):
    return asrkit.score(corpus, recogniser.decode(corpus)).error_rate


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "viterbi", "silence": False, "states": 6, "mixtures": 2},
        {"adapt": "fmllr"},
        {"lexicon": LEXICON},
        {"lexicon": LEXICON, "units": "triphone", "lda": False},
        {"lexicon": LEXICON, "units": "triphone", "adapt": "fmllr"},
    ],
    ids=lambda options: " ".join(options) or "default",
)
def test_each_kind_of_model_recognises_unseen_voices_and_survives_saving(digits, options, tmp_path):
    recogniser = asrkit.train(digits.train, **options)
    assert error_rate(recogniser, digits.test) < 0.1
    recogniser.save(tmp_path / "model")
    assert asrkit.load(tmp_path / "model").decode(digits.test) == recogniser.decode(digits.test)


def test_given_sizes_are_kept_and_baum_welch_raises_the_likelihood(digits):
    recogniser = asrkit.train(digits.train, states=5, mixtures=1, iterations=8, silence=False)
    assert (recogniser.summary()["states"], recogniser.summary()["gaussians"]) == (50, 50)
    assert (np.diff([entry["log_likelihood"] for entry in recogniser.history[:-1]]) > -1e-2).all()


def test_connected_transcripts_give_a_word_loop_with_tuned_weights(digits):
    test = connected(digits.test)
    assert error_rate(asrkit.train(connected(digits.train)), test) < 0.15


def test_threads_and_frames_on_disk_change_nothing(digits, monkeypatch):
    def means(jobs):
        options = {"lexicon": LEXICON, "units": "triphone", "adapt": "fmllr", "iterations": 5}
        return (
            asrkit.train(digits.train, cache=Cache(None), jobs=jobs, **options).model.speaker_adaptive.streams[0].means
        )

    expected = means(1)
    monkeypatch.setattr(blocks, "IN_MEMORY_SECONDS", 0)
    assert np.array_equal(means(3), expected)


@dataclass(frozen=True)
class WithConstant(FeatureStage):
    value: float = 7.0

    def apply(self, features):
        return np.pad(features.values, ((0, 0), (0, 1)), constant_values=self.value)


@pytest.mark.parametrize(
    "options", [{}, {"lexicon": LEXICON, "units": "triphone", "adapt": "fmllr"}], ids=["word", "all"]
)
class TestNeverNaN:
    def test_a_constant_feature(self, digits, options):
        assert error_rate(asrkit.train(digits.train, Mfcc() | WithConstant() | Deltas(), **options), digits.test) < 0.2

    def test_digital_silence(self, options):
        corpus = [Utterance.from_array(f"u{n}", np.zeros(16000), 16000, ["one", "two"][n % 2], "s") for n in range(8)]
        recogniser = asrkit.train(corpus, **options)
        assert np.isfinite([entry["log_likelihood"] for entry in recogniser.history]).all()
        assert set(recogniser.decode(corpus).values()) <= {"one", "two"}

    def test_one_example_of_each_word(self, digits, options):
        corpus = list({each.words: each for each in digits.train}.values())
        assert error_rate(asrkit.train(corpus, **options), corpus) == 0


def test_short_utterances_are_left_out_and_named_and_too_many_are_an_error(digits, caplog):
    short = [Utterance.from_array(f"short{n}", np.zeros(100 * n), 16000, "seven") for n in range(3)]
    assert asrkit.train([*digits.train, *short]).model.left_out == ["short0", "short1", "short2"]
    assert f"3 of {len(digits.train) + 3} training utterances were left out" in caplog.text
    with pytest.raises(AsrkitError, match=r"too short .* use fewer states"):
        asrkit.train(digits.train, states=90)


def test_a_few_words_that_the_lexicon_lacks_are_listed_and_many_are_an_error(digits, caplog):
    def renamed(count):
        return Corpus(replace(each, words=("nought",)) if n < count else each for n, each in enumerate(digits.train))

    assert error_rate(asrkit.train(renamed(2), lexicon=LEXICON), digits.test) < 0.1
    assert "nought (2)" in caplog.text
    with pytest.raises(AsrkitError, match=r"lacks 1 words.*nought \(40\)"):
        asrkit.train(renamed(40), lexicon=LEXICON)


def test_transcripts_in_another_letter_case_than_the_lexicon_work(digits):
    upper = Corpus(replace(each, words=(each.words[0].upper(),)) for each in digits.train)
    assert error_rate(asrkit.train(upper, lexicon=LEXICON, grammar=LEXICONS / "digits.jsgf"), digits.test) < 0.15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mixturs": 3}, "did you mean 'mixtures'"),
        ({"units": "tri"}, "monophone, triphone, word"),
        ({"units": "triphone"}, "need a lexicon"),
        ({"states": 0}, "from 1 to 100"),
        ({"lm": "absent.arpa"}, "is not a file"),
        ({"frontend": Mfcc() | WithConstant(), "test_frontend": "mfc"}, "did you mean 'mfcc'"),
    ],
)
def test_bad_settings_are_named(digits, options, message):
    with pytest.raises(AsrkitError, match=message):
        asrkit.train(digits.train, **options)


def test_dev_audio_that_is_in_the_training_set_is_refused(digits):
    with pytest.raises(AsrkitError, match=digits.train[0].id):
        asrkit.train(digits.train, dev=digits.train[:3])


@pytest.mark.parametrize(("options", "most"), [({}, 0.12), ({"units": "triphone", "adapt": "fmllr"}, 0.07)])
def test_an4(real_data, options, most):
    an4 = real_data / "an4" / "etc"
    recogniser = asrkit.train(an4 / "an4_train.fileids", lexicon=an4 / "an4.dic", lm=an4 / "an4.lm", **options)
    assert error_rate(recogniser, an4 / "an4_test.fileids") < most
