"""Each form in which a corpus can be given."""

import gzip
import json

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.corpus import Audio, Utterance, load_corpus


def summary(source):
    return [(each.id, each.words and " ".join(each.words), each.speaker) for each in load_corpus(source)]


def samples(source):
    return [each.load().samples.tolist() for each in load_corpus(source)]


def test_a_kaldi_directory_may_be_in_any_order(wav, put, tmp_path):
    a, b = wav("my audio/a.wav"), wav("b.flac", rate=16000)
    put("wav.scp", f"\ufeff007\t{tmp_path}/b.flac\r\n\r\n001  my audio/a.wav \r\n")
    put("text", "001 NA\tnull\n007\n")
    put("utt2spk", "007 bob\n001 ann\n")
    assert summary(tmp_path) == summary(tmp_path / "wav.scp") == [("001", "NA null", "ann"), ("007", (), "bob")]
    assert samples(tmp_path) == [a.tolist(), b.tolist()]
    assert load_corpus(tmp_path).rates().tolist() == [8000, 16000]


def test_kaldi_segments_cut_recordings_and_pick_channels(wav, put, tmp_path):
    both = wav("call.wav", 1, channels=2)
    put("wav.scp", "call call.wav\n")
    put("segments", "c call 0.75 1.2 1\na call 0.25 0.5\nb call 0.5 -1 0\n")
    put("spk2utt", "ann a c\nbob b\n")
    assert summary(tmp_path) == [("a", None, "ann"), ("b", None, "bob"), ("c", None, "ann")]
    assert samples(tmp_path) == [both[2000:4000, 0].tolist(), both[4000:, 0].tolist(), both[6000:, 1].tolist()]
    assert load_corpus(tmp_path).durations().tolist() == [0.25, 0.5, 0.25]


def test_kaldi_paths_may_be_relative_to_the_recipe(wav, put):
    audio = wav("egs/audio/a.wav")
    assert samples(put("egs/data/train/wav.scp", "a audio/a.wav\n")) == [audio.tolist()]


def test_every_fault_of_a_kaldi_directory_is_given_at_once(put, tmp_path):
    put("wav.scp", "r a.wav\nr b.wav\n")
    put("segments", "a r 0 1\nb r 2 1\nc q 0 1\nd r 0 soon\ne r 0\n")
    put("text", "a one\nz two\na three\n")
    put("utt2spk", "")
    with pytest.raises(AsrkitError) as error:
        load_corpus(tmp_path)
    for part in (
        "wav.scp, line 2: duplicate id 'r', first seen on line 1",
        "text, line 3: duplicate id 'a'",
        "segments: 5 id(s) are not in utt2spk",
        "text: 1 id(s) are not in segments: z",
        "segments, line 2: a segment cannot run from 2.0 to 1.0",
        "segments, line 3: the recording 'q' is not in wav.scp",
        "segments, line 4: 'soon' is not a time",
        "segments, line 5: write each line as",
    ):
        assert part in str(error.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", 'id,audio,text,speaker\n007,a.wav,"NA, no",ann\n2,b.wav,null,bob\n'),
        (
            "list.csv",
            "My corpus\r\n\r\nSpeaker;File Name;Transcript;ID\r\nann;a.wav;NA, no;007\r\nbob;b.wav;null;2\r\n;;;",
        ),
        ("list.tsv", "\ufeffclient_id\tpath\tsentence\tkey\nann\ta.wav\tNA, no\t007\nbob\tb.wav\tnull\t2\n"),
        (
            "list.jsonl",
            '{"id": "007", "audio_filepath": "a.wav", "text": "NA, no", "speaker": "ann", "duration": 0.4}\n'
            '{"id": 2, "audio_filepath": "b.wav", "text": "null", "speaker": "bob", "duration": 0.4}\n',
        ),
    ],
)
def test_tables(wav, put, name, text):
    audio = [wav("a.wav").tolist(), wav("b.wav").tolist()]
    assert summary(put(name, text)) == [("007", "NA, no", "ann"), ("2", "null", "bob")]
    assert samples(put(name, text)) == audio


def test_rows_that_share_a_file_are_numbered(wav, put):
    audio = wav("sub/a.wav", 1)
    table = put("metadata.csv", "file;start;duration\nsub\\a.wav;0;0,25\nsub/a.wav;0,5;0,25\n")
    assert [name for name, _, _ in summary(table.parent)] == ["a-0001", "a-0002"]
    assert samples(table) == [audio[:2000].tolist(), audio[4000:6000].tolist()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,audio\nx,a.wav\nx,b.wav\n", "line 3: duplicate id 'x', first seen on line 2"),
        ("audio\na.wav\na.wav\n", "line 3: duplicate id 'a'"),
        ("id,text\nx,one\n", "no 'audio' column"),
        ("id,audio\nx,\n", "line 2: no audio file is named"),
        ("id,audio\n", "has no utterances"),
    ],
)
def test_faulty_tables(put, text, message):
    with pytest.raises(AsrkitError, match=message):
        load_corpus(put("list.csv", text))


def test_a_folder_with_transcripts_beside_the_audio(wav, put, tmp_path):
    for name in "a.wav", "deep/take 2.FLAC", "deep/c.wav", "1/1-2-3.flac", ".hidden/d.wav", "._a.wav":
        wav(name, format="FLAC" if "flac" in name.lower() else "WAV")
    put("a.txt", "\ufeffone\r\ntwo\r\n")
    put("deep/take 2.LAB", "three")
    put("1/1-2.trans.txt", "1-2-3 FOUR\n")
    assert [each[:2] for each in summary(tmp_path)] == [
        ("1-2-3", "FOUR"),
        ("a", "one two"),
        ("c", None),
        ("take_2", "three"),
    ]


def test_files_of_one_name_get_their_folders_in_their_ids(wav, tmp_path):
    wav("yes/1.wav"), wav("no/1.wav")
    assert summary(tmp_path / "{text}" / "*.wav") == [("no-1", "no", "no-1"), ("yes-1", "yes", "yes-1")]


def test_a_name_pattern_gives_words_and_speakers_and_reports_the_rest(wav, tmp_path, caplog):
    wav("7_ann_0.wav"), wav("8_bob_12.WAV"), wav("stray.wav")
    assert summary(tmp_path / "{text}_{speaker}_{take}.wav") == [("7_ann_0", "7", "ann"), ("8_bob_12", "8", "bob")]
    assert "left out: stray.wav" in caplog.text
    with pytest.raises(AsrkitError, match=r"no file matches .* such as 7_ann_0\.wav"):
        load_corpus(tmp_path / "{text}-{speaker}.wav")


def test_sphinx(wav, put, tmp_path):
    audio = wav("wav/clstk/ann/a1.sph", format="NIST")
    ids = put("etc/x_train.fileids", "clstk/ann/a1\n")
    text = put("etc/x_train.transcription", "<s> ZERO(2) <sil> ONE </s> (A1)\n")
    assert summary(ids) == summary(text) == [("a1", "ZERO ONE", "ann")]
    assert samples(ids) == [audio.tolist()]
    with pytest.raises(AsrkitError, match=r"a folder of corpora. Give one of: .*x_train\.fileids"):
        load_corpus(tmp_path)
    with pytest.raises(AsrkitError, match="line 2: 'a2' is not in"):
        load_corpus(put("etc/x_train.fileids", "clstk/ann/a1\nclstk/ann/a2\n"))


RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0, 1], "source": "r.wav"}], "duration": 1.0}
SUPERVISION = {
    "id": "s",
    "recording_id": "r",
    "start": 0.25,
    "duration": 0.25,
    "channel": 1,
    "text": "a b",
    "speaker": "ann",
}
CUT = {"id": "c", "start": 0.5, "duration": 0.5, "channel": 1, "supervisions": [SUPERVISION], "recording": RECORDING}


def test_lhotse_cuts_count_supervisions_from_their_own_start(wav, tmp_path):
    audio = wav("r.wav", 1, channels=2)
    (tmp_path / "x_cuts.jsonl.gz").write_bytes(gzip.compress(json.dumps(CUT).encode()))
    assert summary(tmp_path) == [("s", "a b", "ann")]
    assert samples(tmp_path) == [audio[6000:, 1].tolist()]


def test_lhotse_times_in_quotes_are_numbers(put):
    cut = CUT | {"start": "1", "supervisions": [SUPERVISION | {"start": "2", "duration": "3"}]}
    segment = load_corpus(put("cuts.jsonl", json.dumps(cut)))[0].source
    assert (segment.start, segment.end) == (3, 6)


def test_lhotse_recordings_and_supervisions_find_each_other(wav, put):
    audio = wav("r.wav", 1, channels=2)
    recordings = put("x_recordings.jsonl", json.dumps(RECORDING))
    assert samples(recordings) == [audio.mean(1).tolist()]
    supervisions = put("x_supervisions.jsonl", json.dumps(SUPERVISION))
    assert samples(recordings) == samples(supervisions) == [audio[2000:4000, 1].tolist()]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": "m", "tracks": []}, "mixed cuts"),
        (CUT | {"recording": RECORDING | {"transforms": [{"name": "Speed"}]}}, "transformed recordings"),
        (RECORDING | {"sources": [{"type": "url", "channels": [0], "source": "r.wav"}]}, "a local file"),
        (RECORDING | {"sources": [{"type": "command", "channels": [0], "source": "make r.wav"}]}, "never run"),
        (CUT | {"start": "soon"}, "not a Lhotse cut"),
        (SUPERVISION, "the recording 'r' is unknown"),
    ],
)
def test_lhotse_manifests_that_cannot_be_read(put, record, message):
    with pytest.raises(AsrkitError, match=f"line 1: .*{message}"):
        load_corpus(put("list.jsonl", json.dumps(record)))


def test_arrays_files_and_corpora_can_be_mixed(wav, put, tmp_path):
    a, b = wav("a.wav"), wav("b.wav")
    items = [(a, 8000), Audio(b, 8000, "x"), Utterance.from_array("y", a, 8000, "one"), tmp_path / "a.wav"]
    items.append(put("list.csv", "audio\nb.wav\n"))
    assert [name for name, _, _ in summary(items)] == ["audio1", "x", "y", "a", "b"]
    assert samples(items) == [each.tolist() for each in (a, b, a, a, b)]
    with pytest.raises(AsrkitError, match="duplicate ids: a"):
        load_corpus([tmp_path / "a.wav", tmp_path / "a.wav"])


def test_what_is_not_a_corpus(put, tmp_path):
    (tmp_path / "empty").mkdir()
    for source, message in [
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "empty", "neither wav.scp nor audio"),
        (put("half/text", "a one\n").parent, "no wav.scp"),
        (np.zeros(100), r"as \(samples, rate\)"),
        ((np.full(100, np.nan), 8000), "NaN"),
        ((np.zeros(100), 8), "sample rate"),
        ([], "no utterances"),
    ]:
        with pytest.raises(AsrkitError, match=message):
            load_corpus(source)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wav.scp", "a a.wav\nb sox a.wav -r 8000 -t wav - remix 1 |\n"),
        ("segments", "x a 0 0.25\ny a 0.25 -1 0\n"),
        ("list.csv", 'id,audio,start,end,channel,text\nx,a.wav,0,0.25,A,"one"\n'),
        ("cuts.jsonl", json.dumps(CUT)),
        ("x.fileids", "a\n"),
    ],
)
def test_damaged_manifests_give_a_corpus_or_our_error(wav, put, name, text):
    wav("a.wav"), wav("r.wav", 1, channels=2), put("wav.scp", "a a.wav\n")
    random = np.random.default_rng(0)
    pieces = [*'\n\t ,"|-[]{}:/\\~0', "", "1e999", "nan", "-1", "null", "9" * 30, "é", "²"]
    outcomes = set()
    for _ in range(200):
        start = random.integers(len(text))
        path = put(name, text[:start] + random.choice(pieces) + text[start + random.integers(4) :])
        try:
            outcomes.add(bool(samples(path)))
        except AsrkitError:
            outcomes.add(False)
    assert outcomes == {True, False}
