"""Splitting, hashing, comparing and writing corpora."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance, check_disjoint, load_corpus, write_kaldi_directory
from asrkit.runtime import parallel


def spoken_by(speakers):
    return Corpus(Utterance.from_array(f"u{n}", np.zeros(8), 8000, "a", name) for n, name in enumerate(speakers))


@pytest.mark.parametrize(("speakers", "held"), [(list("abcde") * 4, 4), ([f"s{n}" for n in range(30)] * 2, 6)])
def test_whole_speakers_are_held_out(speakers, held):
    rest, dev = spoken_by(speakers).hold_out()
    assert (len(rest), len(dev)) == (len(speakers) - held, held)
    assert not {each.speaker for each in rest} & {each.speaker for each in dev}


@pytest.mark.parametrize(("count", "held"), [(1, 0), (2, 1), (9, 1), (40, 4)])
def test_with_few_speakers_every_tenth_utterance_is_held_out(count, held):
    assert [len(part) for part in spoken_by("a" * count).hold_out()] == [count - held, held]


def test_a_missing_transcript_is_named(wav, tmp_path):
    wav("a.wav")
    with pytest.raises(AsrkitError, match="no transcript: a"):
        load_corpus(tmp_path).transcripts()


def test_fingerprints_follow_contents_and_not_paths(wav, put, tmp_path):
    def fingerprints(folder="data"):
        corpus = load_corpus(tmp_path / folder)
        return corpus.audio_fingerprint(), corpus.fingerprint()

    wav("data/a.wav"), put("data/wav.scp", "a a.wav\n"), put("data/text", "a one\n")
    first = fingerprints()
    shutil.copytree(tmp_path / "data", tmp_path / "moved")
    assert fingerprints("moved") == first
    put("data/text", "a two\n")
    assert fingerprints()[0] == first[0] and fingerprints()[1] != first[1]
    seen = {first[0]}
    for change in (
        lambda: wav("data/a.wav"),
        lambda: put("data/utt2spk", "a ann"),
        lambda: put("data/segments", "a a 0 .1"),
    ):
        change()
        seen.add(fingerprints()[0])
    assert len(seen) == 4


def test_hashing_in_parallel_gives_the_same_fingerprint(wav, tmp_path, monkeypatch):
    for name in "abc":
        wav(f"{name}.wav")
    expected = load_corpus(tmp_path).fingerprint()
    monkeypatch.setattr(parallel, "chunks", lambda *arguments, **options: [range(1), range(1, 3)])
    assert load_corpus(tmp_path).fingerprint() == expected


def test_shared_audio_is_found_under_any_name_or_format(wav, tmp_path):
    samples = wav("train/a.wav")
    wav("train/b.wav"), wav("other.flac")
    shutil.copy(tmp_path / "train/a.wav", tmp_path / "copy.wav")
    soundfile.write(tmp_path / "packed.flac", (samples * 32768).astype(np.int16), 8000)
    train = load_corpus(tmp_path / "train")
    check_disjoint(train, load_corpus(tmp_path / "other.flac"))
    for test in tmp_path / "copy.wav", tmp_path / "packed.flac", (samples, 8000):
        with pytest.raises(AsrkitError, match=r"1 utterance\(s\) .* \(as a\)"):
            check_disjoint(train, load_corpus(test))


def test_segments_are_shared_only_if_they_overlap(wav, tmp_path):
    wav("a.wav", 1)
    random = np.random.default_rng(0)

    def corpus(spans):
        return Corpus(Utterance.from_file(f"u{a}-{b}", tmp_path / "a.wav", start=a / 20, end=b / 20) for a, b in spans)

    for _ in range(100):
        train, test = ([(a, a + random.integers(1, 5)) for a in random.integers(16, size=n)] for n in (3, 1))
        if any(a < d and c < b for a, b in train for c, d in test):
            with pytest.raises(AsrkitError, match="also in"):
                check_disjoint(corpus(train), corpus(test))
        else:
            check_disjoint(corpus(train), corpus(test))


def test_a_written_directory_reads_back(wav, put, tmp_path):
    samples = wav("my call.wav", 1, channels=2)
    table = put("list.csv", "id,audio,start,end,channel,text\nb,my call.wav,0.5,,B,x y\na,my call.wav,0,0.5,,\n")
    corpus = load_corpus([table, Utterance.from_array("../up", samples[:, 0], 16000, "z", "ann lee")])
    write_kaldi_directory(corpus, tmp_path / "out")
    written = load_corpus(tmp_path / "out")
    assert written.transcripts() == corpus.transcripts()
    assert [each.speaker for each in written] == ["ann_lee", "a", "b"]
    for ours, theirs in zip(written, sorted(corpus, key=lambda each: each.id), strict=True):
        assert np.array_equal(ours.load().samples, theirs.load().samples)
    assert [path.name for path in (tmp_path / "out").rglob("*.wav")] == ["1.wav"]


def test_ids_that_differ_only_in_case_get_different_files(tmp_path):
    first = Utterance.from_array("a", np.zeros(8), 8000)
    write_kaldi_directory([first, replace(first, id="A")], tmp_path / "out")
    assert len({path.name.lower() for path in (tmp_path / "out" / "wav").iterdir()}) == 2
