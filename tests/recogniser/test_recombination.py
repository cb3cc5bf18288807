from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.corpus import Utterance, write_kaldi_directory
from asrkit.frontends import stream_weights
from asrkit.runtime.cache import Cache
from asrkit.training import Ladder
from tests.builders import LEXICONS, connected, naive_forward, naive_scores, spoken_rows

BANDS = "subbands | mfcc | deltas"
SMALL = {"mixtures": 2, "iterations": 6}
WHISTLE = "noise(snr=0, band=(1300, 1700))"


@pytest.fixture(scope="module")
def trained(digits):
    systems = {way: asrkit.train(digits.train, BANDS, recombine=way, **SMALL) for way in ("word", "frame", "features")}
    return systems | {"full": asrkit.train(digits.train, "mfcc | deltas", **SMALL)}


def errors(recogniser, corpus):
    return asrkit.score(corpus, recogniser.decode(corpus)).errors


@pytest.mark.parametrize("way", ["word", "frame"])
def test_bands_keep_clean_accuracy_and_survive_local_noise(trained, digits, way):
    assert errors(trained[way], digits.test) <= errors(trained["full"], digits.test) + 2
    noisy = degrade(digits.test, WHISTLE)
    weighted = errors(trained[way], noisy)
    assert weighted < 0.4 * errors(trained["full"], noisy)
    assert weighted < errors(trained[way].with_search(weights="equal"), noisy)


def test_a_words_score_is_the_weighted_sum_of_each_bands_own_best_path(trained, digits):
    recogniser = trained["word"].with_search(weights="wth", lm_weight=0)
    (utterance,) = degrade(digits.test[:1], "noise(snr=25)")
    features = recogniser.frontend(utterance.load())
    expected = dict.fromkeys(recogniser.words, 0.0)
    for band, stream, weight in zip(recogniser.bands, features.streams, stream_weights("wth", features), strict=True):
        model = band.model.gmm
        scores = naive_scores(model.streams[0], stream.values)
        for word in expected:
            rows = spoken_rows([word], band.lexicon, model.tying)
            expected[word] += weight * max(
                naive_forward(row, scores, model.hmm.self_loops, np.maximum)[1] for row in rows
            )
    found = recogniser.recognise([utterance], nbest=20)[utterance.id]
    assert {words[0]: score for words, score in found.nbest} == pytest.approx(expected, rel=1e-4)
    assert found.words == (max(expected, key=expected.get),) and 0.1 < found.confidences[0] <= 1


def test_each_band_of_word_recombination_is_the_recogniser_trained_on_it_alone(trained, digits):
    alone = asrkit.train(digits.train, "subband(3, 1) | mfcc | deltas", cache=Cache(None), **SMALL)
    ours = trained["word"].bands[2].model.gmm.streams[0]
    np.testing.assert_array_equal(ours.means, alone.model.gmm.streams[0].means)


def test_all_the_weight_on_the_full_band_is_the_full_band_system(trained, digits):
    noisy = degrade(digits.test, "noise(snr=15)")
    assert trained["frame"].with_search(weights=[1, 0, 0, 0, 0]).decode(noisy) == trained["full"].decode(noisy)


@pytest.mark.parametrize("way", ["word", "frame"])
def test_another_weighting_does_not_retrain(trained, digits, monkeypatch, way):
    monkeypatch.delattr(Ladder, "climb")
    noisy = degrade(digits.test[:20], WHISTLE)
    for weights in "wth", "oracle_snr", lambda streams: [each.layout.band == (0, 1000) for each in streams]:
        again = asrkit.train(digits.train, BANDS, recombine=way, weights=weights, **SMALL)
        assert again.decode(noisy) == trained[way].with_search(weights=weights).decode(noisy)
    assert again.decode(noisy) == trained[way].with_search(weights=[0, 1, 0, 0, 0]).decode(noisy)


@pytest.mark.parametrize("way", ["word", "frame", "features"])
def test_a_saved_model_decodes_aligns_and_adapts(trained, digits, tmp_path, way):
    trained[way].save(tmp_path / "model")
    loaded, speech = asrkit.load(tmp_path / "model"), digits.test[:20]
    assert loaded.decode(speech, jobs=2) == trained[way].decode(speech, jobs=1)
    assert errors(loaded.adapted(speech, "map"), speech) <= errors(loaded, speech) <= 3
    assert loaded.align(speech[:1])[speech[0].id].words[0].label == speech[0].words[0]


@pytest.mark.parametrize("way", ["word", "frame", "features"])
def test_tiny_and_silent_clips_give_finite_results(trained, caplog, way):
    clips = [Utterance.from_array(f"n{count}", np.zeros(count), 16000) for count in (1, 7, 16000)]
    found = trained[way].with_search(weights=[0] * 5).recognise(clips)
    assert [len(each.words) for each in found.values()] == [0, 0, 1]
    assert np.isfinite([*found["n16000"].confidences, *(each.score for each in found["n16000"].nbest)]).all()
    assert "2 of 3 utterances have no words" in caplog.text


def test_a_function_cannot_be_saved_and_leaves_no_file(trained, tmp_path):
    with pytest.raises(AsrkitError, match="a weights function cannot be saved"):
        trained["frame"].with_search(weights=lambda streams: [1] * 5).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_triphones_with_lda_and_fmllr_decode_connected_words_in_streams(digits):
    options = {"units": "triphone", "lexicon": LEXICONS / "digits.dict", "lm_weight": 14, "word_penalty": 0}
    recogniser = asrkit.train(connected(digits.train), BANDS, adapt="fmllr", **options, **SMALL)
    assert len(recogniser.model.projection.transforms) == len(recogniser.model.speaker_adaptive.streams) == 5
    speech = connected(digits.test)
    assert errors(recogniser, speech) <= 8
    noisy = degrade(speech, WHISTLE)
    assert errors(recogniser, noisy) < 0.6 * errors(recogniser.with_search(weights=[1, 0, 0, 0, 0]), noisy)


def test_a_compensator_in_each_band_shares_the_model_and_helps(trained, digits, monkeypatch):
    monkeypatch.delattr(Ladder, "climb")
    chain = "subbands | logmel | vts(components=16) | dct | deltas"
    noisy = degrade(digits.test[:40], "noise('pink', snr=10)")
    assert errors(asrkit.train(digits.train, chain, **SMALL), noisy) < errors(trained["frame"], noisy)


def test_word_recombination_adapts_each_band(trained, digits):
    adapting = replace(trained["word"], adapt=asrkit.Settings.from_options({"adapt": "fmllr"}).adapt)
    speaker = digits.test[:20]
    before, after = (
        [r.nbest[0].score for r in each.recognise(speaker).values()] for each in (trained["word"], adapting)
    )
    assert sum(after) > sum(before) and errors(adapting, speaker) <= 2


def test_word_recombination_takes_a_finite_grammar_and_refuses_a_loop(trained, digits, tmp_path):
    speech = connected(digits.test[:20], 2)[:2]
    words = " | ".join(trained["word"].words)
    (tmp_path / "pairs.jsgf").write_text(f"#JSGF V1.0;\ngrammar pairs;\npublic <s> = ({words}) [{words}];\n")
    found = trained["word"].with_language(grammar=tmp_path / "pairs.jsgf").recognise(speech, nbest=500)
    assert [(each.words, len(each.nbest)) for each in found.values()] == [(each.words, 110) for each in speech]
    with pytest.raises(AsrkitError, match='use recombine = "frame"'):
        trained["word"].decode(speech, grammar="loop")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recombine": "word", "grammar": "loop"}, "needs isolated words"),
        ({"recombine": "words"}, "did you mean 'word'"),
        ({"weights": "snr"}, "unknown weighting stage 'snr'.*estimated_snr"),
        ({"weights": [1, 1, 1, 1]}, "4 values for 5 streams"),
        ({"weights": [1, 1, 1, 1, -1]}, "cannot be negative"),
        ({"test_frontend": "mfcc | deltas"}, "Split both alike"),
    ],
)
def test_wrong_settings_are_refused_before_training(digits, monkeypatch, options, message):
    monkeypatch.delattr(Ladder, "climb")
    with pytest.raises(AsrkitError, match=message):
        asrkit.train(digits.train, BANDS, cache=Cache(None), **options)


def test_the_command_line_changes_weights_and_refuses_an_oracle_on_files(trained, digits, cli, tmp_path):
    trained["word"].save(tmp_path / "model")
    write_kaldi_directory(digits.test[:2], tmp_path / "test")
    assert len(cli("decode", tmp_path / "model", tmp_path / "test", "--set", "weights=wth").out.split()) == 4
    refused = cli("decode", tmp_path / "model", tmp_path / "test", "--set", "weights=oracle_snr")
    assert refused.status and "is unknown" in refused.err and not refused.out


def test_a_study_labels_the_oracle_and_takes_a_plugins_weights(digits, tmp_path):
    write_kaldi_directory(digits.train, tmp_path / "train")
    write_kaldi_directory(digits.test[:20], tmp_path / "test")
    (tmp_path / "mine.py").write_text(
        "from asrkit.frontends import Weighting\n"
        "class Lowest(Weighting):\n"
        "    def weigh(self, streams):\n"
        "        return [1, 0, 0, 0]\n"
    )
    study = """
        plugins = ["mine.py"]
        data = { train = "train", test = "test" }
        recogniser = { recombine = "word", weights = "oracle_snr", mixtures = 1, iterations = 5 }
        [systems]
        full = "mfcc | deltas"
        told = "subbands(full=False) | mfcc | deltas"
        own = { frontend = "subbands(full=False) | mfcc | deltas", weights = ["lowest", "fixed((1, 0, 0, 0))"] }
        [conditions]
        clean = ""
    """
    (tmp_path / "study.toml").write_text(study)
    with pytest.raises(AsrkitError, match="told: oracle weights need known noise"):
        asrkit.run_study(tmp_path / "study.toml")
    (tmp_path / "study.toml").write_text(study + f'whistle = "{WHISTLE}"')
    results = asrkit.run_study(tmp_path / "study.toml")
    assert [results.title(name).endswith("(oracle)") for name in results.systems] == [False, True, False, False]
    assert results.score("told", "whistle").errors < results.score("full", "whistle").errors
    assert results.score(results.systems[2]).errors == results.score(results.systems[3]).errors
