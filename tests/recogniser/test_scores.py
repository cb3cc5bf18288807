"""States, posteriors, users' own scores and new words."""

from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.hmm import Emissions
from asrkit.language import Lexicon, read_lexicon
from tests.builders import LEXICONS, connected


@pytest.fixture(scope="module")
def recogniser(digits):
    return asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict", adapt="fmllr", grammar="loop")


@pytest.fixture(scope="module")
def speech(digits):
    return connected(digits.test[:20])


def test_a_models_own_scores_decode_and_align_as_its_audio_does(recogniser, speech):
    scores = recogniser.state_scores(speech)
    assert recogniser.decode_scores(scores) == recogniser.decode(speech)
    ours, theirs = recogniser.align_scores(scores, speech.transcripts()), recogniser.align(speech)
    for name, timing in theirs.items():
        np.testing.assert_allclose(
            [span[1:] for span in ours[name].words], [span[1:] for span in timing.words], atol=0.1
        )


def test_scores_that_name_the_states_give_their_words_and_times(recogniser, speech):
    name, states = speech[0].id, recogniser.frame_labels(speech)[speech[0].id].states
    matrix = np.where(np.arange(recogniser.hmm.states) == states[:, None], 0, -50)

    class Own(Emissions):
        def __len__(self):
            return len(matrix)

        def block(self, start, stop, states=None):
            return matrix[start:stop]

    for scores in matrix, Own():
        assert recogniser.decode_scores({"a": scores}) == {"a": " ".join(speech[0].words)}
    timing = recogniser.align_scores({"a": matrix}, {"a": " ".join(speech[0].words)})["a"]
    assert timing.phones == recogniser.align(speech)[name].phones


@pytest.mark.parametrize(("matrix", "message"), [(np.zeros((9, 2)), "shape"), ("text", "shape"), (None, "NaN")])
def test_wrong_scores_are_refused(recogniser, matrix, message):
    matrix = np.full((9, recogniser.hmm.states), np.nan) if matrix is None else matrix
    with pytest.raises(AsrkitError, match=f"mine: .*{message}"):
        recogniser.decode_scores({"mine": matrix})


def test_frame_labels_agree_with_the_times_and_posteriors_sum_to_one(recogniser, speech):
    labels, timing = recogniser.frame_labels(speech)[speech[0].id], recogniser.align(speech)[speech[0].id]
    for phone, start, end in timing.phones:
        assert set(labels.phones[round(100 * start) : round(100 * end)]) == {phone}
    assert labels.phones[0] == ""
    posteriors = labels.posteriors.toarray()
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-3)
    assert (posteriors.argmax(axis=1) == labels.states).mean() > 0.95
    assert ((posteriors > 0.05) & (posteriors < 0.95)).any()
    unlabelled = recogniser.frame_labels([replace(each, words=None) for each in speech])[speech[0].id]
    assert (unlabelled.states == labels.states).mean() > 0.95


def test_a_model_learns_a_word_that_it_never_met(digits, tmp_path):
    whole, path = read_lexicon(LEXICONS / "digits.dict"), tmp_path / "lexicon"
    path.write_text(
        "".join(f"{w} {' '.join(p)}\n" for w in whole.words if w != "nine" for p in whole.pronunciations(w))
    )
    known = asrkit.train([each for each in digits.train if each.words != ("nine",)], lexicon=path, mmi=0)
    nines = [each for each in digits.test if each.words == ("nine",)]
    assert "nine" not in known.decode(nines).values()
    known.with_lexicon(Lexicon.from_entries([("nine", "N AY1 N")])).save(tmp_path / "model")
    learned = asrkit.load(tmp_path / "model")
    assert list(learned.decode(nines).values()).count("nine") >= 3
    assert asrkit.score(digits.test, learned.decode(digits.test)).error_rate < 0.1
    with pytest.raises(AsrkitError, match="no phones ZH"):
        known.with_lexicon(Lexicon.from_entries([("genre", "ZH")]))
