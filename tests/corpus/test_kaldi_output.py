"""What we write, against the rules of Kaldi's validate_data_dir.sh and the WAV that Kaldi reads."""

import io
import shutil
import subprocess
import wave

import numpy as np
import pytest

from asrkit import score
from asrkit.corpus import Utterance, load_corpus, read_features, write_features, write_kaldi_directory


def table(path):
    rows = [line.split(" ", 1) for line in path.read_text("utf-8").splitlines()]
    assert [row[0] for row in rows] == sorted({row[0] for row in rows}, key=str.encode)
    return dict(rows)


def validate(folder, index):
    speakers = table(folder / "utt2spk")
    assert list(speakers.values()) == sorted(speakers.values())
    listed = [(name, speaker) for speaker, names in table(folder / "spk2utt").items() for name in names.split()]
    assert listed == list(speakers.items())
    assert list(table(folder / "text")) == list(table(folder / index)) == list(speakers)
    return speakers


@pytest.mark.parametrize(
    ("speakers", "written"),
    [
        (["ann", "ann", "bob"], ["u0", "u1", "u2"]),
        (["zoe", "zoe", "bob"], ["u0", "u1", "u2"]),
        (["zoe", "bob", "zoe"], ["bob-u1", "zoe-u0", "zoe-u2"]),
        (["a", "a-b", "a"], ["1-a-u0", "1-a-u2", "2-a-b-u1"]),
    ],
)
def test_names_are_in_kaldis_order_and_read_back_as_they_were(tmp_path, speakers, written):
    corpus = load_corpus(
        Utterance.from_array(f"u{n}", np.full(80, n / 8), 8000, f"w{n}", s) for n, s in enumerate(speakers)
    )
    write_kaldi_directory(corpus, tmp_path / "audio")
    write_features({each.id: np.ones((3, 2)) for each in corpus}, tmp_path / "features", "kaldi", corpus=corpus)
    for folder, index in ("audio", "wav.scp"), ("features", "feats.scp"):
        names = validate(tmp_path / folder, index)
        assert list(names) == written and len(set(names.values())) == 2
    assert load_corpus(tmp_path / "features").transcripts() == corpus.transcripts()
    assert sorted(read_features(tmp_path / "features")) == ["u0", "u1", "u2"]
    again = [(each.id, each.speaker, each.words, each.load().samples[0]) for each in load_corpus(tmp_path / "audio")]
    assert again == [(f"u{n}", speaker, (f"w{n}",), n / 8) for n, speaker in enumerate(speakers)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {}),
        ("it's | a.flac", {}),
        ("a.wav", {"subtype": "PCM_24"}),
        ("a.wav", {"channels": 2}),
        ("a.wav", {"subtype": "GSM610"}),
        ("a.gsm", {"format": "RAW", "subtype": "GSM610"}),
        ("a.sph", {"format": "NIST", "subtype": "ALAW"}),
        ("a.mp3", {}),
        ("a.opus", {"format": "OGG", "subtype": "OPUS"}),
    ],
)
def test_every_recording_reaches_kaldi_as_16_bit_wav_of_known_length(wav, tmp_path, name, options):
    wav(name, 1, **options)
    channel = 0 if "channels" in options else None
    cuts = [
        Utterance.from_file(f"u{n}", tmp_path / name, "a", "ann", *times, channel)
        for n, times in enumerate([(0, 0.5), (0.5, None)])
    ]
    write_kaldi_directory(cuts, out := tmp_path / "out")
    validate(out, "segments")
    assert table(out / "segments")["u1"].split()[1:] == ["0.5", "1.0"]
    for before, after in zip(cuts, load_corpus(out), strict=True):
        assert np.allclose(before.load().samples, after.load().samples, atol=2**-15)
        assert (before.load().gsm is None) == (after.load().gsm is None)
    (entry,) = table(out / "wav.scp").values()
    if entry.endswith("|") and not shutil.which("sox"):
        pytest.skip("needs sox")
    source = io.BytesIO(subprocess.check_output(entry[:-1], shell=True)) if entry.endswith("|") else entry
    with wave.open(source) as file:
        assert (file.getsampwidth(), file.getnchannels()) == (2, 1) and 8000 <= file.getnframes() <= 8320
        assert np.allclose(np.frombuffer(file.readframes(4000), "<i2") / 32768, cuts[0].load().samples, atol=2**-15)


def test_the_names_of_recordings_and_channels_are_kept(wav, put, tmp_path):
    wav("in/call.wav", 1, channels=2)
    put("in/wav.scp", "left sox call.wav -t wav - remix 1 |\nright sox call.wav -t wav - remix 2 |\n")
    put("in/segments", "a left 0 0.5\nb right 0.25 -1\n")
    for folder, expected in ("plain", [("left", ""), ("right", "")]), ("sides", [("call", "A"), ("call", "B")]):
        write_kaldi_directory(tmp_path / "in", tmp_path / folder)
        for corpus in "in", folder:
            assert [
                (each.source.recording_id, each.source.channel_name) for each in load_corpus(tmp_path / corpus)
            ] == expected
        put("in/reco2file_and_channel", "left call A\nright call B\n")


def test_a_directory_whose_ids_were_changed_scores_against_either_naming(tmp_path):
    said = {"a": "one", "b": "two", "c": "six"}
    corpus = [
        Utterance.from_array(k, np.zeros(800), 8000, said[k], speaker) for k, speaker in zip(said, "xyx", strict=True)
    ]
    write_kaldi_directory(corpus, out := tmp_path / "out")
    for reference in out, out / "text":
        for heard in said | {"b": "ten"}, {"x-a": "one", "y-b": "ten", "x-c": "six"}:
            assert {name: each.errors for name, each in score(reference, heard).by_speaker().items()} == {
                "x": 0,
                "y": 1,
            }
    assert score(said, out / "text").errors == 0
