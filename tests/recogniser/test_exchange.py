"""Models to and from hmmlearn, which scores them independently."""

import copy
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError, extract_features, feature_corpus, from_hmmlearn, to_hmmlearn
from asrkit.corpus import load_corpus
from asrkit.language import Lexicon
from asrkit.recogniser import Settings, word_scores

hmm = pytest.importorskip("hmmlearn.hmm")

DIGITS = Path(asrkit.__file__).parent / "study/demo_data"


@pytest.fixture(scope="module")
def digits():
    return load_corpus(DIGITS / "train")[:100], load_corpus(DIGITS / "dev")[:20]


@pytest.fixture(scope="module", params=[True, False], ids=["silence", "none"])
def trained(request, digits):
    """A recogniser whose mixtures differ in size."""
    recogniser = asrkit.train(digits[0], states=5, mixtures=2, silence=request.param)
    model = recogniser.model.gmm
    [mixtures] = model.streams
    first, weights = np.maximum(mixtures.first - 1, 0), np.append(1, mixtures.weights[2:])
    smaller = replace(
        mixtures, first=first, weights=weights, means=mixtures.means[1:], variances=mixtures.variances[1:]
    )
    return replace(recogniser, model=replace(recogniser.model, gmm=replace(model, streams=(smaller,))))


def random_model(seed, states=4, kind="diag"):
    random = np.random.default_rng(seed)
    model = hmm.GMMHMM(states, 2, covariance_type=kind)
    stay = np.append(random.uniform(0.3, 0.9, states - 1), 1)
    model.startprob_, model.transmat_ = np.eye(states)[0], np.diag(stay) + np.diag(1 - stay[:-1], 1)
    model.weights_, model.means_ = random.dirichlet([2, 2], states), random.normal(size=(states, 2, 3))
    variances = random.uniform(0.5, 2, (states, 2, 3))
    full = variances[..., None] * np.eye(3)
    model.covars_ = {"diag": variances, "spherical": variances[..., 0], "full": full, "tied": full[:, 0]}[kind]
    model.n_features = 3
    return model


def assert_equal_scores(recogniser, models, frames):
    for viterbi in (False, True):
        theirs = {word: one.decode(frames)[0] if viterbi else one.score(frames) for word, one in models.items()}
        assert word_scores(recogniser, frames, viterbi=viterbi) == pytest.approx(theirs, rel=1e-6, abs=1e-3)


def test_exported_models_score_as_ours_do_and_come_back(trained, digits, tmp_path):
    models = pickle.loads(pickle.dumps(to_hmmlearn(trained)))
    assert len(set(trained.model.gmm.streams[0].sizes)) > 1
    assert all(isinstance(model, hmm.GMMHMM) for model in models.values())
    from_hmmlearn(models, trained).save(tmp_path / "model")
    returned = asrkit.load(tmp_path / "model")
    for frames in extract_features(digits[1][:2], trained).values():
        assert_equal_scores(trained, models, frames)
        assert_equal_scores(returned, models, frames)
    assert returned.decode(digits[1]) == trained.decode(digits[1])
    assert word_scores(trained, frames[:4])["one"] == models["one"].score(frames[:4]) == -np.inf


def test_silence_can_be_left_out(trained):
    assert {model.n_components for model in to_hmmlearn(trained, silence=False).values()} == {5}


@pytest.mark.parametrize("kind", ["diag", "spherical", "full", "tied"])
def test_imported_models_score_and_decide_as_hmmlearn_does(kind):
    models = {f"w{states}": random_model(states, states, kind) for states in (1, 3, 6)}
    recogniser = from_hmmlearn(models)
    random = np.random.default_rng(0)
    features = {f"u{frames}": random.normal(size=(frames, 3)).astype("f4") for frames in (1, 2, 5, 9, 40)}
    for frames in features.values() if kind == "diag" else [features["u9"]]:
        assert_equal_scores(recogniser, models, frames)
        assert_equal_scores(recogniser, to_hmmlearn(recogniser), frames)
    best = {name: max(models, key=lambda word: models[word].decode(frames)[0]) for name, frames in features.items()}
    assert recogniser.decode(feature_corpus(features)) == best and len(set(best.values())) > 1


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_unused_gaussians_and_self_loops_are_kept_out():
    model = random_model(0)
    model.weights_[1], model.transmat_[0, :2] = (0, 1), (0, 1)
    assert_equal_scores(from_hmmlearn({"a": model}), {"a": model}, np.ones((7, 3)))


def test_must_finish_keeps_the_paths_that_end_in_the_last_state():
    model, frames = random_model(0), np.random.default_rng(0).normal(size=(6, 3))
    total, posteriors = model.score_samples(frames)
    recogniser = from_hmmlearn({"a": model}, must_finish=True)
    assert word_scores(recogniser, frames)["a"] == pytest.approx(total + np.log(posteriors[-1, -1]), abs=1e-3)


@pytest.mark.parametrize("kind", ["diag", "spherical"])
def test_models_that_hmmlearn_trained_decode_audio(digits, kind):
    train, test = digits
    chain, models = "mfcc | cms(scope='utterance')", {}
    features = extract_features(train, chain)
    for word in ("one", "six"):
        takes = [features[each.id] for each in train if each.words == (word,)]
        model = models[word] = hmm.GaussianHMM(3, kind, n_iter=3, init_params="c")
        model.startprob_, model.transmat_ = np.eye(3)[0], np.array([[0.8, 0.2, 0], [0, 0.8, 0.2], [0, 0, 1]])
        model.means_ = np.mean([[part.mean(axis=0) for part in np.array_split(take, 3)] for take in takes], axis=0)
        model.fit(np.concatenate(takes), list(map(len, takes)))
    recogniser = from_hmmlearn(models, chain)
    assert_equal_scores(recogniser, models, takes[0])
    known = test.with_utterances(each for each in test if each.words[0] in models)
    assert asrkit.score(known, recogniser.decode(known)).errors == 0
    with pytest.raises(AsrkitError, match="cms: it learns from training audio"):
        from_hmmlearn(models, "mfcc | cms")


@pytest.mark.parametrize(
    ("kind", "field", "place", "value", "message"),
    [
        ("diag", "transmat_", (0, 2), 0.1, "skips from state 0 to 2"),
        ("diag", "transmat_", (2, 1), 0.1, "goes back from state 2 to 1"),
        ("diag", "transmat_", 1, [0, 1, 0, 0], "never leaves state 1"),
        ("diag", "startprob_", slice(2), 0.5, "can start in state 1"),
        ("diag", "means_", 2, np.nan, "has NaN or no Gaussians in state 2"),
        ("diag", "covars_", (3, 0, 0), 0, "has a weight or variance of 0 or less in state 3"),
        ("full", "covars_", (0, 0, 0, 1), 0.1, "has full covariances"),
    ],
)
def test_what_we_cannot_represent_is_refused_by_name(kind, field, place, value, message):
    model = random_model(0, kind=kind)
    getattr(model, field)[place] = value
    with pytest.raises(AsrkitError, match=f"the model of 'b' {message}"):
        from_hmmlearn({"a": random_model(1), "b": model})


def test_faulty_sets_of_models_are_refused(trained):
    ours = to_hmmlearn(trained)
    for models, message in [
        ({"a": hmm.GMMHMM()}, "'a' is not a trained"),
        ({"a b": random_model(0)}, "no spaces"),
        ({"a": random_model(0), "one": ours["one"]}, "different features: a has 3, one has 39"),
    ]:
        with pytest.raises(AsrkitError, match=message):
            from_hmmlearn(models)
    if ours["one"].silence_states_:
        changed = copy.deepcopy(ours["one"])
        changed.means_[0] += 1
        with pytest.raises(AsrkitError, match="silence states differ"):
            from_hmmlearn(ours | {"one": changed})


def test_what_hmmlearn_cannot_represent_is_refused_by_name(monkeypatch):
    recogniser = from_hmmlearn({"a": random_model(0, 1), "b": random_model(1, 1)})
    model = recogniser.model.gmm
    streams = replace(recogniser.model, gmm=replace(model, streams=model.streams * 2))
    for changes, message in [
        ({"adapt": Settings.from_options({"adapt": "fmllr"}).adapt}, "with adapt"),
        ({"model": streams}, "several streams"),
        ({"lexicon": Lexicon.from_entries([("a", "X Y"), ("b", "Y")])}, "'a' is made of phones"),
    ]:
        with pytest.raises(AsrkitError, match=message):
            to_hmmlearn(replace(recogniser, **changes))
    monkeypatch.setitem(sys.modules, "asrkit.recogniser.finite_hmm", None)
    with pytest.raises(AsrkitError, match="pip install hmmlearn"):
        to_hmmlearn(recogniser)
