"""A table's times, channels and paths are understood or refused."""

import json
import pickle
import zipfile
from dataclasses import replace

import pytest

from asrkit import AsrkitError
from asrkit.corpus import check_corpus, load_corpus
from asrkit.corpus.rows import read_table


def bounds(source):
    return [each.source.bounds() for each in load_corpus(source)]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("onset,offset", "0.5,0.75"),
        ("Start (s),End (s)", "0.5,0.75"),
        ("Begin Time (s),End Time (s),Delta Time (s)", "0.5,0.75,0.25"),
        ("tmin,tmax", "0.5,0.75"),
        ("startMs,end [msec]", "500,750"),
        ("offset,dur", "0.5,0.25"),
        ("start,duration_ms", "0.5,250"),
        ("start,end,start_sample,end_sample", "0.5,0.75,4000,6000"),
        ("duration,start,stop", "0.25,4000,6000"),
        ("duration,start,stop", "2.0,4000,6000"),
    ],
)
def test_times_under_the_headings_in_use(wav, put, headings, cells):
    wav("a.wav", 2)
    (utterance,) = load_corpus(put("list.csv", f"id,wav,{headings}\nu,a.wav,{cells}\n"))
    assert (utterance.source.bounds(), utterance.source.recording_id) == ((4000, 6000), "a")


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("start_sample,end_sample", "0,1", "'start_sample' may say where"),
        ("Start (frames),End (frames)", "0,1", r"'Start \(frames\)'"),
        ("from,to", "0.5,1", "'from'"),
        ("start,vad_end", "0.5,1", "'vad_end'"),
        ("start,length", "0.5,1", "'length'"),
        ("start,end,offset", "0.5,1,0.25", "'offset'"),
        ("timestamp", "0.5-1.0", "'timestamp'"),
        ("start,onset", "0.5,1", "'start' and 'onset' disagree"),
        ("start,end,duration", "0,2,0.002", "span more than the duration"),
        ("start_ms", '"1,500"', "thousands"),
        ("onset,onset", "0,1", "two columns are named 'onset'"),
        ("onset", "b", "under 'onset', 'b' is not a time"),
        ("mic", "1", "'mic' may choose a channel"),
        ("channel_id", "B", "'channel_id' may choose a channel"),
    ],
)
def test_what_may_place_an_utterance_and_is_not_understood_is_refused(wav, put, headings, cells, message):
    wav("a.wav", 2, channels=2)
    with pytest.raises(AsrkitError, match=message):
        load_corpus(put("list.csv", f"audio,{headings}\na.wav,{cells}\n"))


@pytest.mark.parametrize("extra", [{"timestamp": [0.5, 1]}, {"segments": [{"start": 0.5, "end": 1}]}])
def test_nested_times_are_refused(put, extra):
    with pytest.raises(AsrkitError, match="may say where"):
        load_corpus(put("list.jsonl", json.dumps({"audio": "a.wav"} | extra)))


def test_times_under_any_heading_show_when_rows_share_their_audio(put):
    with pytest.raises(AsrkitError, match=r"line 3: its audio is that of line 2\. 'alku' and 'loppu'"):
        load_corpus(put("list.csv", "id,audio,text,alku,loppu\nx,a.wav,yksi,0,1\ny,a.wav,kaksi,1,2\n"))


def test_a_blank_time_is_the_files_own_unless_other_rows_lie_between(wav, put):
    wav("a.wav", 2)
    assert bounds(put("list.csv", "audio,start,end\na.wav,,1\na.wav,1,\n")) == [(0, 8000), (8000, 16000)]
    for rows, side in ("a.wav,0,1\na.wav,,2", "start"), ("a.wav,1,2\na.wav,0,", "end"):
        with pytest.raises(AsrkitError, match=f"line 3: with no {side}"):
            load_corpus(put("list.csv", f"audio,start,end\n{rows}"))


def test_harmless_columns_change_nothing(wav, put):
    wav("a.wav", 1)
    extra = {"up_votes": 2, "segment": "Benchmark", "start_date": "2020-01-02", "timestamp": 1600000000, "length": 7}
    extra |= {"channels": 1, "mic": 2, "front_end": "mfcc", "is_end": True, "duration[ms]": 1000, "time": "10:32"}
    extra |= {"segment_id": "12-34"}
    assert bounds(put("list.jsonl", json.dumps({"path": "a.wav"} | extra))) == [(0, 8000)]


@pytest.mark.parametrize(
    ("duration", "stop"), [("0.5", 4000), ("1.0", 8000), ("1", 8000), ("2", 19200), ("2.35", 19200), ("2400", 19200)]
)
def test_a_duration_with_no_start_cuts_unless_it_is_the_files_rounded_length(wav, put, duration, stop):
    wav("a.wav", 2.4)
    table = put("nemo.json", f'{{"audio_filepath": "a.wav", "duration": {duration}}}')
    assert bounds(table) == [(0, stop)]
    assert pickle.loads(pickle.dumps(load_corpus(table)[0])).source.bounds() == (0, stop)
    assert replace(load_corpus(table)[0].source, start=0.25).bounds() == (2000, stop)


def test_a_missing_file_is_not_replaced_by_a_namesake(wav, put, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wav("a.wav"), wav("audio/a.wav"), wav("corpus/audio/b.wav"), wav("corpus/b.wav")
    for name in "a.wav", "audio/a.wav":
        assert "cannot read" in check_corpus(put("corpus/list.csv", f"audio\n{name}\n")).problems[0]
    assert "cannot read" in check_corpus(put("corpus/wav.scp", "b b.wav\na a.wav\n")).problems[0]
    with pytest.raises(AsrkitError, match="namesake"):
        load_corpus(put("corpus/wav.scp", "a a.wav\nb b.wav\n"))
    assert bounds(put("manifests/list.csv", "audio\naudio/a.wav\n")) == [(0, 4000)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", 'a|"Page 3|page three|\r\nb|file|file\r\n'),
        ("metadata.csv", "wavs/a.wav|page three\nwavs/b.wav|file\n"),
        ("metadata.csv", "file_name,transcription\nwavs/a.wav,page three\nwavs/b.wav,file\n"),
        ("metadata.jsonl", '{"file_name": "wavs/a.wav", "text": "page three"}\n{"file_name": "b.wav", "text": "file"}'),
    ],
)
def test_ljspeech_and_hugging_face_folders(wav, put, tmp_path, name, text):
    wav("train/wavs/a.wav"), wav("train/wavs/b.wav")
    folder = put(f"train/{name}", text).parent
    assert load_corpus(folder).transcripts() == {"a": ("page", "three"), "b": ("file",)}
    assert bounds(folder) == [(0, 4000)] * 2
    with pytest.raises(AsrkitError, match="a folder of corpora"):
        load_corpus(tmp_path)


@pytest.mark.parametrize("line", ["a.wav|7|go on", "a.wav|go on|ann", "a.wav|0|1|go"])
def test_other_columns_with_no_header_are_refused(wav, put, line):
    wav("a.wav")
    with pytest.raises(AsrkitError, match="has no header"):
        load_corpus(put("list.txt", line))


@pytest.mark.parametrize("name", ["list.xlsx", "list.ODS", "list.csv"])
@pytest.mark.parametrize("read", [load_corpus, read_table])
def test_a_workbook_is_refused_as_one(tmp_path, name, read):
    with zipfile.ZipFile(tmp_path / name, "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(AsrkitError, match="spreadsheet workbook"):
        read(tmp_path / name)


def test_a_supervision_in_several_windows_is_one_utterance(wav, put):
    def cut(start, *spans):
        said = [{"id": name, "start": at, "duration": 0.7, "channel": 0, "text": name} for name, at in spans]
        recording = {"id": "r1", "sources": [{"type": "file", "channels": [0], "source": "r.wav"}]}
        return json.dumps(
            {"id": f"c{start}", "start": start, "duration": 1, "supervisions": said, "recording": recording}
        )

    wav("r.wav", 3)
    cuts = put("cuts.jsonl", "\n".join([cut(0, ("a", 0), ("b", 0.7)), cut(1, ("b", -0.3)), cut(2)]))
    assert bounds(cuts) == [(0, 5600), (5600, 11200)]
    assert {(each.source.recording_id, each.source.channel_name) for each in load_corpus(cuts)} == {("r1", "1")}
    with pytest.raises(AsrkitError, match="duplicate ids: b"):
        load_corpus(put("cuts.jsonl", "\n".join([cut(0, ("b", 0.7)), cut(1, ("b", 0))])))


def test_a_manifests_only_file_is_not_replaced_by_a_namesake(wav, put, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wav("a.wav"), wav("b.wav")
    lhotse = '{"id": "a", "duration": 0.5, "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}'
    for name, text in ("wav.scp", "a a.wav"), ("wav.scp", "a sox a.wav -t wav - |"), ("recordings.jsonl", lhotse):
        with pytest.raises(AsrkitError, match="namesake"):
            load_corpus(put(f"corpus/{name}", text))
    assert bounds(put("corpus/wav.scp", "a ./a.wav")) == [(0, 4000)]
    assert bounds(put("corpus/wav.scp", "a a.wav\nb b.wav")) == [(0, 4000)] * 2
