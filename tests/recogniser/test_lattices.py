"""Times, confidences, lattices and rescoring, from audio to files."""

from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Utterance, write_kaldi_directory
from asrkit.hmm import GaussianEmissions
from asrkit.language import estimate_ngrams, write_arpa
from asrkit.lattice import minimum_risk, oracle_errors
from asrkit.lattice.calibration import Calibration
from tests.builders import LEXICONS, connected, joined


@pytest.fixture(scope="module")
def folder(digits, tmp_path_factory):
    folder, words = tmp_path_factory.mktemp("lattices"), sorted({each.words[0] for each in digits.train})
    write_arpa(folder / "flat.lm", estimate_ngrams([words], 1, words))
    write_arpa(folder / "own.lm", estimate_ngrams([each.words for each in connected(digits.test)] * 20, 3, words))
    write_arpa(folder / "french.lm", estimate_ngrams([["un", "deux"]], 1))
    asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict").save(folder / "model")
    write_kaldi_directory(connected(digits.test)[:4], folder / "test")
    return folder


@pytest.fixture(scope="module")
def recogniser(folder):
    return asrkit.load(folder / "model")


@pytest.fixture(scope="module")
def noisy(digits):
    return degrade(connected(digits.test), "noise('white', snr=12)")


def test_recognised_words_have_the_times_of_their_forced_alignment(recogniser, digits):
    speech = connected(digits.test)
    found = recogniser.with_language(grammar="loop").recognise(speech)
    aligned = recogniser.align([replace(each, words=found[each.id].words) for each in speech], min_fit=0)
    gaps = [
        abs(own[side] - forced[side])
        for name, timing in aligned.items()
        for own, forced in zip(found[name].timing.words, timing.words, strict=True)
        for side in (1, 2)
    ]
    assert np.mean(np.array(gaps) < 0.015) > 0.9


def test_an_isolated_word_gets_a_full_list_whose_length_changes_no_confidence(recogniser, digits):
    short, full = (recogniser.recognise(digits.test[:10], nbest=count) for count in (1, 5))
    assert [len(each.nbest) for each in full.values()] == [5] * 10
    assert [each.confidences for each in short.values()] == [pytest.approx(each.confidences) for each in full.values()]


def test_an_n_gram_model_gets_minimum_risk_words_unless_told_otherwise(recogniser, folder, noisy):
    ngram = recogniser.with_language(lm=folder / "flat.lm").with_search(lm_weight=300, word_penalty=700)
    found = ngram.recognise(noisy, lattices=True)
    safest, best = (
        {name: " ".join(read(each.lattice)) for name, each in found.items()}
        for read in (minimum_risk, lambda each: each.best())
    )
    assert ngram.decode(noisy) == {name: " ".join(each.words) for name, each in found.items()} == safest != best
    assert ngram.with_search(mbr=False).decode(noisy) == best
    assert sum(oracle_errors(found[each.id].lattice, each.words) for each in noisy) < asrkit.score(noisy, best).errors
    assert not recogniser.reader.mbr and not recogniser.with_language(grammar="loop").reader.mbr


def test_a_better_second_model_corrects_words_and_is_saved(recogniser, folder, noisy, tmp_path):
    plain = recogniser.with_language(lm=folder / "flat.lm")
    plain.with_language(rescore=folder / "own.lm").save(tmp_path / "model")
    rescored = asrkit.load(tmp_path / "model")
    assert asrkit.score(noisy, rescored.decode(noisy)).errors < asrkit.score(noisy, plain.decode(noisy)).errors
    assert rescored.decode(noisy, lm=folder / "flat.lm") == plain.decode(noisy)


def test_dev_speech_calibrates_the_confidences_of_isolated_words(digits):
    dev = degrade(digits.test, "noise('white', snr=3)")
    tuned = asrkit.train(digits.train, dev=dev, iterations=4)

    def surprise(recogniser):
        found = recogniser.recognise(dev, nbest=0)
        return -sum(np.log(abs((found[u.id].words != u.words) - found[u.id].confidences[0])) for u in dev)

    assert surprise(tuned) < surprise(replace(tuned, calibration=Calibration()))
    assert (tuned.lm_weight, tuned.word_penalty) == (14, 0)


def test_a_large_task_adapts_as_well_from_rough_first_passes_on_a_sample(digits, monkeypatch):
    adapting = asrkit.train(digits.train, lexicon=LEXICONS / "digits.dict", adapt="fmllr", iterations=4)
    speaker = [replace(each, speaker="one") for each in digits.test]
    full, margins, shortlisted = adapting.decode(speaker), [], GaussianEmissions.shortlisted
    monkeypatch.setattr("asrkit.recogniser.recogniser._LARGE_NETWORK", 0)
    monkeypatch.setattr("asrkit.recogniser.recogniser._SMALL_NETWORK", 0)
    monkeypatch.setattr("asrkit.adaptation.fmllr._EARLY_FRAMES", sum(each.shape()[1] for each in speaker) * 50)
    monkeypatch.setattr(GaussianEmissions, "shortlisted", lambda *both: margins.append(both[1]) or shortlisted(*both))
    assert asrkit.score(full, adapting.decode(speaker)).errors <= 1
    assert margins == pytest.approx([190 / 36] * (3 * len(speaker) // 2) + [190 / 9] * len(speaker))


def test_an_utterance_with_no_path_has_no_words_and_no_lattice(recogniser):
    found = recogniser.recognise([Utterance.from_array("blip", np.zeros(80), 16000)], lattices=True)["blip"]
    assert (found.words, found.timing.words, found.lattice) == ((), [], None)


def test_the_command_writes_ctm_and_lattices_beside_its_words(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    line = ["decode", "model", "test", "--lm", "flat.lm", "--rescore", "own.lm"]
    words = cli(*line, "--ctm", "out.ctm", "--lattices", "lattices").out
    rows = [row.split() for row in (folder / "out.ctm").read_text().splitlines()]
    assert words == cli(*line).out
    assert [row[4] for row in rows] == [word for row in sorted(words.splitlines()) for word in row.split()[1:]]
    assert all(0.3 < float(row[5]) < 0.99 for row in rows)
    assert len(list((folder / "lattices").glob("*.lat"))) == 4
    assert cli(*line, "--ctm", "out.ctm").status == 0
    for wrong, message in [
        (["--lattices", "lattices"], "already exists"),
        (["--ctm", "french.lm"], "exists and is not a CTM file"),
        (["--ctm", "same", "--out", "same"], "a path of their own"),
        (["--rescore", "french.lm"], "has none of the recogniser's words"),
        (["--rescore", "absent.lm"], "is not a file"),
    ]:
        assert message in cli(*line, *wrong).err


def test_a_long_recording_has_one_lattice_of_its_windows_words_and_times(recogniser, digits, monkeypatch):
    monkeypatch.setattr("asrkit.recogniser.windows.WHOLE_SECONDS", 40)
    speech = joined(digits.test).load()
    samples = np.r_[np.zeros(5 * speech.rate), np.resize(speech.samples, 45 * speech.rate)]
    long, loop = [Utterance.from_array("long", samples, speech.rate)], recogniser.with_language(grammar="loop")
    found = loop.recognise(long, nbest=3, lattices=True)["long"]
    lattice = found.lattice
    arcs = lattice.arcs[lattice.best_arcs()]
    arcs = arcs[arcs["word"] >= 0]
    assert lattice.best() == found.words == tuple(loop.decode(long)["long"].split())
    assert [each.score for each in lattice.nbest(3)] == pytest.approx([each.score for each in found.nbest])
    assert (lattice.frames[0], lattice.frames[-1]) == (0, pytest.approx(5000, abs=3))
    times = np.stack([lattice.frames[arcs["source"]], arcs["end"]], axis=1) / 100
    assert np.median(np.abs(times - [span[1:] for span in found.timing.words])) < 1e-6
