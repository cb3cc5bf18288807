import importlib.util
import logging
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.adaptation.stage import Guesser
from asrkit.chain import load_plugin
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.errors import AsrkitError
from asrkit.neural import Tdnn, examples, hybrid
from asrkit.neural.batches import Batch
from asrkit.runtime.cache import Cache
from asrkit.training import Ladder
from tests.builders import LEXICONS

QUICK = {"jobs": 1, "iterations": 3, "mixtures": 1}
PLUGIN = """
import torch
from asrkit.neural import Network

class Mine(Network):
    def module(self, inputs, states):
        return torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, states))
"""


def tiny(epochs=2, more=""):
    return f"tdnn(layers=2, width=48, epochs={epochs}, {more})"


def errors(recogniser, corpus):
    return asrkit.score(corpus, recogniser.decode(corpus, jobs=1)).error_rate


def same_weights(one, other):
    return all(np.array_equal(values, other.model.weights[name]) for name, values in one.model.weights.items())


@pytest.fixture(scope="module")
def words(digits):
    return asrkit.train(digits.train, acoustic=tiny(8), **QUICK)


@pytest.fixture(scope="module")
def adapted(digits):
    phones = {"units": "triphone", "lexicon": LEXICONS / "digits.dict"}
    return asrkit.train(digits.train, acoustic=tiny(8, "joint=0.25"), adapt="fmllr", **phones, **QUICK)


@pytest.mark.parametrize("name", ["words", "adapted"])
def test_a_network_learns_the_digits_and_its_file_decodes_alike(request, name, digits, tmp_path):
    recogniser = request.getfixturevalue(name)
    assert errors(recogniser, digits.test) < 0.2
    recogniser.save(tmp_path / "model")
    assert asrkit.load(tmp_path / "model").decode(digits.test, jobs=2) == recogniser.decode(digits.test, jobs=1)
    assert len(recogniser.align(digits.test[:5])) == 5


def test_the_history_has_both_criteria_and_a_held_out_loss_that_falls(words):
    assert [words.history[index]["stage"] for index in (0, -1)] == ["cross-entropy", "lattice-free MMI"]
    held = [step["held_out_loss"] for step in words.history if "held_out_loss" in step]
    assert held[-1] < held[0] - 0.3


def test_sequence_training_alone_learns_the_words(few, monkeypatch):
    monkeypatch.setattr("asrkit.neural.trainer._CROSS_ENTROPY", 0)
    options = QUICK | {"cache": Cache(None)}
    alone, frames = (asrkit.train(few, acoustic=tiny(8, f"sequence={share}"), **options) for share in (1, 0))
    assert errors(alone, few) < 0.2
    assert not same_weights(alone, frames)


def test_sequence_training_pushes_a_frame_s_own_state_past_a_margin(torch, monkeypatch):
    from asrkit.neural import running, sequence, trainer

    labels = np.arange(24, dtype=np.int32).repeat(2).reshape(1, 16, 3) % 4
    batch, denominator = Batch(np.zeros((1, 16, 5), np.float32), labels), sequence.Denominator([labels.ravel()], 4)
    learner = trainer.Trainer(running.Runner(Tdnn(layers=1, width=8), 5, 4, None), np.zeros(4, np.float32))
    seen = []
    monkeypatch.setattr(denominator, "gradient", lambda likelihoods, labels: seen.append(likelihoods) or likelihoods)
    learner._mmi_gradient(torch.zeros(1, 16, 4), batch, denominator)
    assert np.log(seen[0][0, 0]) / trainer.ACOUSTIC_SCALE == pytest.approx([-1 / 3, -1 / 6, 0, 0], abs=1e-5)


def test_the_network_hears_the_adapted_frames_and_is_scored_with_the_gaussians(adapted, digits):
    speaker = digits.test.subset(digits.test.by_speaker()[0])
    audio = [each.load() for each in speaker]
    joint = adapted.decoding().emissions(audio)[0]
    plain = replace(adapted, adapt=asrkit.Settings().adapt).decoding().emissions(audio)[0]
    assert np.array_equal(joint.frames[:, :40], plain.frames[:, :40])
    assert np.abs(joint.frames[:, 40:] - plain.frames[:, 40:]).mean() > 0.05
    alone, gaussians = replace(joint, gaussians=None).block(0, 30), joint.gaussians.block(0, 30)
    assert joint.block(0, 30) == pytest.approx(0.75 * alone + 0.25 * gaussians, abs=1e-3)


def test_a_shortlist_keeps_the_joint_scores_of_the_states_that_the_network_favours(adapted, digits):
    joint = adapted.decoding().emissions([digits.test[0].load()])[0]
    exact, alone, quick = (each.block(3, 40) for each in (joint, replace(joint, gaussians=None), joint.shortlisted(12)))
    favoured = alone > alone.max(axis=1, keepdims=True) - 6
    assert quick[favoured] == pytest.approx(exact[favoured], abs=1e-3)
    assert 0.1 < np.isclose(quick, exact, atol=1e-3).mean() < 0.9
    assert np.median(np.abs(quick - exact)) < 10


def test_the_network_makes_the_first_passes_and_an_early_one_may_be_short(adapted, digits):
    class Noting(Guesser):
        def roughly(self, utterances, frames=np.inf):
            asked.append((type(utterances[0]), frames))
            return [np.zeros(len(each), np.int32) for each in utterances]

    asked, speaker = [], digits.test.subset(digits.test.by_speaker()[0])
    adapted.pipeline.emissions([each.load() for each in speaker], Noting())
    assert [kind for kind, _ in asked] == [hybrid.NetworkEmissions] * 2
    assert asked[0][1] < asked[1][1]


def test_a_long_recording_scores_in_windows_as_it_would_whole(words, monkeypatch):
    frames = np.random.default_rng(0).normal(size=(1000, 40)).astype(np.float32)
    whole = hybrid.NetworkEmissions(words.model, frames).block(0, 1000)
    monkeypatch.setattr(hybrid, "_WINDOW", 32)
    emissions, states = hybrid.NetworkEmissions(words.model, frames).loaded(), np.array([5, 0, 9], np.int32)
    assert emissions.block(0, 2000) == pytest.approx(whole, abs=0.3)
    assert emissions.block(95, 400, states) == pytest.approx(whole[95:400, states], abs=0.3)
    assert len(emissions.windows) <= 3


def test_audio_of_any_length_or_rate_decodes(words, digits):
    audio = digits.test[0].load()
    odd = {"short": Audio(audio.samples[:40], audio.rate), "fast": audio.resampled(44100)}
    found = words.decode(Corpus(Utterance(name, each) for name, each in odd.items()))
    assert found == {"short": "", "fast": words.decode(Corpus([Utterance("own", audio)]))["own"]}


def test_the_seed_alone_decides_the_model_and_the_program_s_random_numbers_go_on(few, torch, monkeypatch):
    monkeypatch.setattr("asrkit.neural.epochs._batch_size", lambda chunks: 24)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    options = QUICK | {"acoustic": tiny(), "cache": Cache(None)}
    runs = {"seed": 0, "jobs": 2}, {"seed": 0, "jobs": 1}, {"seed": 1, "jobs": 2}
    first, again, other = (asrkit.train(few, **options | run) for run in runs)
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_a_killed_training_resumes_to_the_same_model(few, tmp_path, monkeypatch, caplog):
    from asrkit.neural.epochs import Epochs

    options, epoch, begun = QUICK | {"acoustic": tiny(4), "train_on": "noise(snr=(5, 20))"}, Epochs._epoch, []
    whole = asrkit.train(few, cache=Cache(None), **options)

    def dying(self, number, joined):
        begun.append(number)
        if begun == [0, 1, 2]:
            raise KeyboardInterrupt
        epoch(self, number, joined)

    monkeypatch.setattr(Epochs, "_epoch", dying)
    with pytest.raises(KeyboardInterrupt):
        asrkit.train(few, cache=Cache(tmp_path), **options)
    with caplog.at_level(logging.INFO, "asrkit"):
        resumed = asrkit.train(few, cache=Cache(tmp_path), **options)
    assert begun == [0, 1, 2, 2, 3]
    assert "resuming after epoch 2" in caplog.text
    assert same_weights(resumed, whole)
    assert resumed.history == whole.history


@pytest.mark.parametrize(("augment", "draws"), [(True, 2), (False, 1)])
def test_noise_is_drawn_again_unless_augmentation_is_off(few, monkeypatch, augment, draws):
    from asrkit.neural import epochs

    heard, stream = set(), epochs.batches

    def watched(pieces, inputs, size, rng, distortion=None):
        if len(pieces) > len(few) / 2:
            assert bool(distortion) == augment
            heard.add(pieces[0].shard.frames(0, 9).tobytes())
        return stream(pieces, inputs, size, rng, distortion)

    monkeypatch.setattr(epochs, "batches", watched)
    asrkit.train(few, acoustic=tiny(3, f"augment={augment}"), train_on="noise", **QUICK)
    assert len(heard) == draws


def test_front_ends_and_conditions_share_the_gaussians_and_their_labels(few, tmp_path, monkeypatch):
    options = QUICK | {"acoustic": tiny(1), "cache": Cache(tmp_path)}
    first = asrkit.train(few, **options)
    monkeypatch.delattr(Ladder, "climb")
    monkeypatch.delattr(examples._Aligner, "_states")
    second = asrkit.train(few, "plp | cmvn", train_on=["", "noise"], **options)
    assert np.array_equal(first.model.offsets, second.model.offsets)
    assert len(second.model.inputs.mean) == 13


def test_monophones_train_on_a_condition_that_changes_the_timing(few):
    phones = {"lexicon": LEXICONS / "digits.dict", "train_on": "speed(0.7)"}
    recogniser = asrkit.train(few, acoustic=tiny(10, "augment=False"), **phones, **QUICK)
    assert errors(recogniser, asrkit.conditions.degrade(few, "speed(0.7)")) < 0.2


def test_stored_features_train_a_network(few):
    speakers = {each.id: each.speaker for each in few}
    corpus = asrkit.feature_corpus(asrkit.extract_features(few, "mfcc | cms | deltas"), few.transcripts(), speakers)
    assert errors(asrkit.train(corpus, "precomputed", acoustic=tiny(10), **QUICK), corpus) < 0.2


def test_a_study_compares_networks_with_gaussians_and_keeps_its_results(study, monkeypatch):
    systems = (
        f'[systems]\ngmm = {{}}\nnetwork = {{ acoustic = "{tiny(40)}" }}\nmine = {{ acoustic = "mine(epochs=40)" }}'
    )
    path = study(systems, top='plugins = ["mine.py"]')
    (path.parent / "mine.py").write_text(PLUGIN)
    first = asrkit.run_study(path, jobs=1)
    monkeypatch.delattr(examples.Examples, "__init__")
    again = asrkit.run_study(path, jobs=1)
    before, after = ({name: each.score(name).errors for name in each.systems} for each in (first, again))
    assert before == after and max(before.values()) < 10, before


def test_a_user_s_module_trains_and_is_refused_once_it_has_changed(few, tmp_path):
    load_plugin(tmp_path / "mine.py", PLUGIN)
    asrkit.train(few, acoustic="mine(epochs=20)", **QUICK).save(tmp_path / "model")
    assert errors(asrkit.load(tmp_path / "model"), few) < 0.2
    for old, new, message in ("ReLU", "Tanh", "behaves differently"), ("32", "33", "not the one that was trained"):
        load_plugin(tmp_path / "mine.py", PLUGIN.replace(old, new))
        with pytest.raises(AsrkitError, match=message):
            asrkit.load(tmp_path / "model").decode(few)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("32, states", "32, 3", "must give a tensor of shape"),
        ("(inputs, 32", "(7, 32", "mine failed on an input of shape"),
        ("return torch", "torch", "must return a torch.nn.Module"),
        ("def module", "def other", "mine: define the method module"),
    ],
)
def test_a_faulty_module_is_named(few, tmp_path, old, new, message):
    load_plugin(tmp_path / "mine.py", PLUGIN.replace(old, new))
    with pytest.raises(AsrkitError, match=message):
        asrkit.train(few, acoustic="mine", **QUICK)


def test_a_loss_that_diverges_is_an_error(few):
    with pytest.raises(AsrkitError, match=r"diverged.*learning_rate=2\.5"):
        asrkit.train(few, acoustic=tiny(2, "learning_rate=10"), **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"acoustic": "tdn"}, "tdnn"),
        ({"acoustic": "tdnn | gmm"}, "one kind of model"),
        ({"acoustic": "tdnn(epochs=0)"}, "epochs must be"),
        ({"acoustic": "tdnn", "adapt": "vts"}, "vts changes Gaussians"),
        ({"acoustic": "tdnn", "frontend": "subbands | mfcc", "recombine": "word"}, "hears all streams"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(AsrkitError, match=message):
        asrkit.Settings.from_options(options)


def test_without_pytorch_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(AsrkitError, match="pip install"):
        asrkit.Settings.from_options({"acoustic": "tdnn"})


def test_choosing_a_model_does_not_import_pytorch():
    code = "import asrkit, sys; asrkit.Settings.from_options({'acoustic': 'tdnn'}); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
