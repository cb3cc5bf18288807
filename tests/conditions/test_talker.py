import pickle

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import degrade, prepare
from asrkit.corpus import Corpus, Utterance, write_kaldi_directory


def choir(speakers, rate=8000, loudness=0.01):
    """Speaker k hums at 200 k Hz, k times as loudly as the first, in utterances of a quarter and half a second."""
    hums = {k: loudness * k * np.sin(2 * np.pi * 200 * k * np.arange(rate // 2) / rate) for k in speakers}
    return Corpus(
        Utterance.from_array(f"s{k}-{n}", hum[: len(hum) // n], rate, "la", f"s{k}")
        for k, hum in hums.items()
        for n in (1, 2)
    )


def shares(audio):
    """Each speaker's share of the added power."""
    spectrum = np.abs(np.fft.rfft(audio.noise)) ** 2
    speaker = np.rint(np.fft.rfftfreq(len(audio.noise), 1 / audio.rate) / 200).astype(int)
    return {k: share for k, share in enumerate(np.bincount(speaker, spectrum / spectrum.sum())) if share > 0.05}


@pytest.mark.parametrize("count", [1, 3, 5])
def test_other_speakers_are_equally_loud_and_together_at_the_snr(count):
    for utterance in degrade(choir(range(1, 7)), f"talker({count}, snr=5)"):
        audio = utterance.load()
        assert int(utterance.speaker[1:]) not in shares(audio)
        assert list(shares(audio).values()) == pytest.approx([1 / count] * count, abs=0.03)
        assert 20 * np.log10(audio.clean.samples.std() / audio.noise.std()) == pytest.approx(5, abs=0.01)
        assert np.allclose(audio.samples - audio.noise, audio.clean.samples, atol=1e-6)


def test_a_range_of_counts_includes_both_ends():
    assert {len(shares(each.load())) for each in degrade(choir(range(1, 13)), "talker((1, 3))")} == {1, 2, 3}


def test_the_snr_holds_in_the_models_band():
    audio = degrade(choir([1, 2], 44100), "talker(snr=0)", rate=8000)[0].load()
    assert audio.rate == 8000 and audio.noise.std() == pytest.approx(audio.clean.samples.std(), rel=0.01)


def test_talkers_cover_padding_and_bring_none_of_their_own():
    noise = degrade(prepare(choir([1, 2]), "pad(1)"), "talker")[0].load().noise
    assert noise.reshape(-1, 400).std(axis=1).min() > 0.8 * noise.std()


def test_the_result_depends_on_neither_the_order_nor_the_part_nor_the_process():
    corpus = choir(range(1, 6))
    whole = degrade(corpus, "talker(2)")
    others = degrade(corpus[::-1], "talker(2)")[-1], degrade(corpus[:1], "talker(2)", among=corpus)[0]
    for other in *others, pickle.loads(pickle.dumps(whole[:1]))[0]:
        assert np.array_equal(other.load().samples, whole[0].load().samples)


def test_an_utterances_fingerprint_follows_the_speech_of_the_others():
    corpora = [[*choir([1]), *others] for others in (choir([2]), choir([2], loudness=0.02), choir([2, 3]), choir([2]))]
    prints = [degrade(corpus, "talker")[:1].audio_fingerprint() for corpus in corpora]
    assert len(set(prints)) == 3 and prints[0] == prints[3]


def test_a_named_corpus_is_halved_by_speaker_and_never_gives_the_own_speaker(tmp_path):
    write_kaldi_directory(choir([1, 2, 3, 4]), tmp_path / "others")
    for role, expected in ("train", {3}), ("test", {2, 4}):
        heard = [degrade(choir([1]), "talker(corpus='others')", seed, role, tmp_path)[0].load() for seed in range(10)]
        assert {k for audio in heard for k in shares(audio)} == expected


def test_silence_gets_no_talker_and_is_no_talker():
    corpus = degrade([*choir([1, 2]), *choir([3], loudness=0)], "talker")
    assert [set(shares(each.load())) for each in corpus[:4]] == [{2}, {2}, {1}, {1}]
    assert not corpus[4].load().samples.any()


@pytest.mark.parametrize(
    ("corpus", "chain", "message"),
    [
        (choir([1]), "talker", "Name a corpus"),
        (choir([1, 2, 3]), "talker((1, 3))", "has 2. Lower count"),
        ([(np.ones(800), 8000)] * 3, "talker", "names no speakers"),
        (
            [Utterance.from_array(name, np.ones(800), 8000, "", name[1:]) for name in ("aTheo", "btheo")],
            "talker",
            "has 0",
        ),
    ],
)
def test_too_few_speakers_are_refused_before_any_audio_is_heard(corpus, chain, message):
    for use in Corpus.fingerprint, lambda heard: heard[0].load():
        with pytest.raises(AsrkitError, match=message):
            use(degrade(corpus, chain))
