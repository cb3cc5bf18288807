import base64
import html
import io
import re
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import asrkit.recogniser
from asrkit.alignment import Span
from asrkit.conditions import degrade
from asrkit.corpus import load_corpus
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.enhancement.output import output_audio
from asrkit.runtime.cache import Cache
from asrkit.study import inspect_study, run_study
from asrkit.study.inspection import scene
from asrkit.study.inspection.charts import noise_chart
from asrkit.study.inspection.examples import Pair, choose_examples
from asrkit.study.inspection.subject import Subject
from asrkit.study.inspection.words import Window, timed_words
from asrkit.training.ladder import Ladder
from tests.builders import DEMO
from tests.study.inspection.conftest import CONDITION, SYSTEM, WORD

NOISY = f"{CONDITION} snr=0"


def traced(inspected, system, condition):
    results = inspected.results
    subject = Subject.find(results.study, results.split, inspected.cache, inspected.id, None, None)
    return subject.trace(subject.hearing(system, condition))


def page(path, utterance, folder, **options):
    inspect_study(path, utterance, folder / "page.html", jobs=1, **options)
    return (folder / "page.html").read_text("utf-8")


def sounds(text):
    return [
        soundfile.read(io.BytesIO(base64.b64decode(each)))[0] for each in re.findall(r'audio/\w+;base64,([^"]+)', text)
    ]


def test_the_players_hold_the_studys_own_audio_before_and_after_the_enhancer(inspected, tmp_path):
    text = page(inspected.path, inspected.id, tmp_path, systems=SYSTEM, conditions=NOISY, cache=inspected.cache)
    noisy = degrade(inspected.folder / "test", "noise('white', snr=0)", rate=8000)
    audio = next(each for each in noisy if each.id == inspected.id).load()
    enhanced = output_audio(Frontend.plan("wiener | logmel", 8000), [audio])[0]
    for heard, expected in zip(sounds(text), (audio.clean, audio, enhanced), strict=True):
        np.testing.assert_allclose(heard * max(1, np.abs(expected.samples).max() / 0.999), expected.samples, atol=1e-4)


def test_the_features_are_those_of_decoding_with_the_speakers_statistics(inspected):
    (steps,) = traced(inspected, SYSTEM, "clean").streams
    test, chain = load_corpus(inspected.folder / "test"), "wiener | mfcc | cms | deltas"
    assert [step.stage.name for step in steps] == ["wiener", "logmel", "dct", "cms", "deltas"]
    expected = asrkit.extract_features(test, chain, train=inspected.folder / "train")[inspected.id]
    np.testing.assert_allclose(steps[-1].after.values, expected, atol=1e-4)
    assert np.abs(steps[-2].after.values.mean(axis=0)).max() > 0.5  # Alone, the utterance would have a mean of 0.


@pytest.mark.parametrize("system", [SYSTEM, "vpp", "bands", "vts"], ids=range(4))
def test_words_lie_where_they_were_spoken(inspected, system):
    found = traced(inspected, system, f"{CONDITION} snr=15")
    decoded = inspected.results.cells[system, f"{CONDITION} snr=15", "test"].hypotheses[0][inspected.id]
    assert [word.label for word in found.hypothesis] == decoded.split()
    assert [word.label for word in found.reference.words] == ["six", WORD, "four"]
    for words in [found.reference.words] + [found.hypothesis] * (len(found.hypothesis) == 3):
        middles = [(word.start + word.end) / 2 for word in words]
        assert np.searchsorted(inspected.times, middles).tolist() == [1, 2, 3]


@pytest.mark.parametrize("system", [SYSTEM, "vpp", "vts"], ids=range(3))
def test_a_noise_estimate_is_drawn_in_the_units_of_the_added_noise(inspected, system):
    (noise,) = traced(inspected, system, NOISY).noises
    assert abs(noise_chart(noise).error) < 2.5
    assert np.median(noise.estimate - traced(inspected, system, "clean").noises[0].estimate) > 15


def test_stream_weights_move_off_the_full_band_in_noise(inspected):
    clean, noisy = (traced(inspected, "bands", name).weights for name in ("clean", NOISY))
    assert len(clean) == 3 and noisy[0] / noisy.sum() < clean[0] / clean.sum()


def test_a_page_that_was_drawn_before_loads_no_recogniser(inspected, tmp_path, monkeypatch):
    options = {"systems": ["vpp"], "conditions": [CONDITION], "cache": inspected.cache}
    first = page(inspected.path, inspected.id, tmp_path, **options)
    assert first.count('<div class="scene"') == 2
    monkeypatch.setattr(asrkit.recogniser, "train", None)
    assert page(inspected.path, inspected.id, tmp_path, **options) == first


def test_without_the_studys_cache_the_same_words_are_decoded(inspected, tmp_path):
    options = {"systems": SYSTEM, "conditions": NOISY}
    pages = [
        page(inspected.path, inspected.id, tmp_path, cache=each, **options) for each in (inspected.cache, Cache(None))
    ]
    assert pages[0] == pages[1]


def test_a_long_utterance_is_shown_in_part(inspected, tmp_path, monkeypatch):
    monkeypatch.setattr(scene, "LONGEST", 0.25)
    start = float(inspected.times[1:3].mean()) - 0.125
    text = page(
        inspected.path, inspected.id, tmp_path, systems="vpp", conditions="clean", start=start, cache=inspected.cache
    )
    whole = soundfile.read(inspected.folder / "test/long.wav")[0]
    np.testing.assert_allclose(sounds(text)[0], whole[round(8000 * start) : round(8000 * (start + 0.25))], atol=1e-4)
    assert set(re.findall(r' s">([^<]+)</span>', text)) == {html.escape(WORD)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"utterance": "<u>&amp"}, "did you mean '<u>&amp;'"),
        ({"systems": "vp"}, "did you mean 'vpp'"),
        ({"conditions": "loud"}, "unknown condition"),
        ({"seed": 3}, "no seed 3"),
        ({"test": "far"}, "unknown test set"),
        ({"start": -1}, "from 0 up"),
        ({"start": 60, "systems": "vpp"}, "cannot be shown from 60 s"),
    ],
)
def test_mistakes_are_named(inspected, tmp_path, options, message):
    with pytest.raises(AsrkitError, match=message):
        inspect_study(
            inspected.path, **{"utterance": inspected.id} | options, out=tmp_path / "p", cache=inspected.cache
        )
    assert not list(tmp_path.iterdir())


def test_the_command_replaces_only_its_own_page(inspected, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ASRKIT_CACHE", str(inspected.cache.folder))
    command = "inspect", inspected.path, "--utterance", inspected.id, "--system", "vpp", "--condition", "clean", "--out"
    assert [cli(*command, tmp_path / "page.html").status for _ in range(2)] == [0, 0]
    for other in inspected.folder / "out/report.html", inspected.path:
        before = other.read_bytes()
        assert cli(*command, other).status == 1
        assert other.read_bytes() == before


def test_a_pretrained_system_an_oracle_and_folds_are_shown(study, tmp_path):
    (tmp_path / "own.py").write_text("def hear(samples, rate):\n    return 'Hello, there.'")
    tables = """
        [systems]
        ideal = "ideal_mask | mfcc | cms | deltas"
        own = { frontend = "logmmse", pretrained = "own.py:hear" }
        [conditions]
        white = "noise('white', snr=5)"
    """
    path, name = study(tables, data='[data]\ntrain = "train"\nfolds = 2'), load_corpus(tmp_path / "train")[0].id
    text = page(path, name, tmp_path)
    assert "ideal (oracle)" in text and "at the reference&#39;s times" in text
    assert re.findall(r' s">([^<]+)</span>', text)[-2:] == ["hello", "there"]
    assert len(sounds(text)) == 4


def test_errors_are_marked_on_words_that_normalisation_joins_and_labels_do_not_collide():
    said = [Span(word, number / 20, (number + 1) / 20) for number, word in enumerate(["Twenty", "five", "red", "cars"])]
    score = asrkit.score({"u": "Twenty five red cars"}, {"u": "25 cars too"}, normalise="english")
    heard = [Span("25", 0, 0.1), Span("cars", 0.15, 0.2), Span("too", 0.2, 0.3)]
    above, below = timed_words(score.utterances[0], score.normalisation, said, heard, Window(0, 10))
    assert [word.edit for word in above][:2] == ["C", "C"] and below[0].edit == "C"
    assert sum(word.edit != "C" for word in above + below) >= score.errors == 2
    assert len({word.lane for word in above}) == 4


def test_the_examples_are_the_largest_differences_in_both_directions(inspected):
    hypotheses = {
        "mine": {"a": "x x x x", "b": "x y y y", "c": "x x x x", "d": "x x x y", "e": "x x x x"},
        "rival": {"a": "x x y y", "b": "x x x x", "c": "x x x y", "d": "x x x x", "e": "x x x x"},
    }
    scores = {name: asrkit.score(dict.fromkeys(own, "x x x x"), own) for name, own in hypotheses.items()}
    results = SimpleNamespace(
        split=SimpleNamespace(whole=SimpleNamespace(tests={"t": inspected.results.split.whole.train[:5]})),
        study=inspected.results.study,
        conditions=["clean"],
        score=lambda name, *_, **__: scores[name],
    )
    chosen = choose_examples(results, [Pair("mine", "rival", "t")])
    assert [(each.id, each.lead) for each in chosen] == [("b", -3), ("a", 2), ("d", -1)]
    assert choose_examples(results, [Pair("mine", "mine", "t")]) == []


def test_a_report_without_a_cache_has_its_examples_and_trains_nothing_again(study, tmp_path, monkeypatch):
    climbs, climb = [], Ladder.climb
    monkeypatch.setattr(Ladder, "climb", lambda *given: climbs.append(1) or climb(*given))
    tables = '[systems]\nplain = "mfcc"\nmine = "wiener | mfcc"\n[conditions]\nwhite = "noise(snr=10)"'
    results = run_study(study(tables), tmp_path / "out", cache=Cache(None), jobs=1)
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert (len(climbs), results.cache.folder) == (1, None)
    assert report.count('<div class="scene"') == 3 and report.count("data:audio/mpeg") == 9


@pytest.mark.parametrize(
    ("system", "shown"),
    [
        ('"spectrum | spectral_subtraction | logmel | floor | dct | vtln | deltas"', "spectral_subtraction: typically"),
        ('{ frontend = "subbands(levels=1) | mfcc | deltas", recombine = "word" }', "% of the weight"),
        ('{ frontend = "wiener | subbands(levels=1) | mfcc | deltas", recombine = "features" }', "2 to 4 kHz"),
        ('{ frontend = "gsm_cepstra | deltas", adapt = "fmllr" }', "adapt = fmllr"),
        ('{ acoustic = "tdnn(layers=1, width=16, epochs=1)", adapt = "fmllr" }', "acoustic = tdnn"),
    ],
)
def test_other_kinds_of_system_are_shown_with_their_word_times(study, tmp_path, system, shown):
    if "tdnn" in system:
        pytest.importorskip("torch", reason="needs the extra neural")
    path = study(f'[systems]\nown = {system}\n[conditions]\nwhite = "noise(snr=20) | speed(1.1)"')
    text = page(path, load_corpus(tmp_path / "test")[0].id, tmp_path)
    assert shown in text and len(re.findall(r' s">([^<]+)</span>', text)) == 2


def test_a_corpus_of_features_is_shown_without_audio(study, tmp_path):
    for name in "train", "test":
        corpus = load_corpus(tmp_path / name)
        asrkit.write_features(asrkit.extract_features(corpus, "mfcc"), tmp_path / f"{name}_features", corpus=corpus)
    data = '[data]\ntrain = "train_features"\ntest = "test_features"'
    text = page(study('[systems]\nown = "precomputed | deltas"', data=data), corpus[0].id, tmp_path)
    assert (sounds(text), text.count("<img"), len(re.findall(r' s">([^<]+)</span>', text))) == ([], 2, 2)


def test_a_bandwidth_extender_is_heard(study, tmp_path):
    data = f"[data]\ntrain = '{DEMO / 'dev'}'\ntest = 'test'\n[recogniser]\niterations = 2\nmixtures = 1\nrate = 16000"
    systems = '[systems]\nown = { frontend = "mfcc | deltas", test_frontend = "bwe | deltas" }\n'
    path = study(f"{data}\n{systems}", data="")
    given, extended = sounds(page(path, load_corpus(tmp_path / "test")[0].id, tmp_path))
    assert len(extended) == 2 * len(given)
