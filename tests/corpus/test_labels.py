"""The files beside a folder's audio."""

import pytest
from praatio import textgrid

from asrkit import AsrkitError
from asrkit.corpus import load_corpus


def heard(folder):
    return [(" ".join(each.words), each.source.start, each.source.end) for each in load_corpus(folder)]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.lab", "0 1000000 sil\n1000000 2400000 three\n2400000 2400000 sp\n", "three"),
        ("a.lab", "0 1000000 7 -20.5\n1000000 2400000 z\\303\\251ro -3.5\n///\n0 2400000 no -9.5\n", "7 zéro"),
        ("a.lab", "0 100000 g -2.5 go\n100000 200000 ow -3.5\n200000 300000 sil -1.5 sil\n", "go"),
        ("a.lab", "sil\ngo\nsil\n", "go"),
        ("a.txt", "0 1931 She had 2 suits.\r\n", "She had 2 suits."),
        ("a.WRD", "300 900 she\n900 1931 had\n", "she had"),
        ("a.txt", "0.100000\t0.200000\tone\n\\\t100.0\t900.0\n0,250000\t0,400000\t2\n", "one 2"),
        ("a.txt", "1.00E-01\t4.00E-01\tgo\n", "go"),
        ("a.txt", "0 5 7\n", "0 5 7"),
        ("a.txt", "1 2 3\n4 5 6\n", "1 2 3 4 5 6"),
        ("a.lab", "1 2 go\n", "1 2 go"),
        ("a.txt", "10:30 is late\n", "10:30 is late"),
    ],
)
def test_times_are_not_words_and_spoken_numbers_are(wav, put, tmp_path, name, text, words):
    wav("a.wav"), put(name, text)
    assert heard(tmp_path) == [(words, 0, None)]


@pytest.mark.parametrize(("first", "second"), [("go on", "stop"), ("one", "two")])
def test_audacity_labels_cut_a_long_recording(wav, put, tmp_path, first, second):
    wav("a.wav", 5), put("a.txt", f"0.5\t1.0\t{first}\n3.0\t4.0\t{second}\n")
    assert heard(tmp_path) == [(first, 0.5, 1), (second, 3, 4)]
    assert [(each.id, each.source.recording_id) for each in load_corpus(tmp_path)] == [("a-0001", "a"), ("a-0002", "a")]


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:00,100 --> 00:00:00,400\ngo on\n",
        "#\n0.2200 125 pau\n0.4000 125 go\n",
        "0 sil\n1000000 go\n",
        "start\tend\tlabel\n0.1\t0.4\tgo\n",
        "0.1\t0.4\tann\tgo on\n",
        "100 400 go\n",
        '"0.1"\t"0.4"\t"go"\n',
        "0,2400000,go\n",
        "0 2000 go on\n2000 4000 stop it\n",
    ],
)
def test_times_in_other_layouts_are_refused(wav, put, tmp_path, text):
    wav("a.wav"), put("a.lab", text)
    with pytest.raises(AsrkitError, match=r"a\.lab.*(time|start)"):
        load_corpus(tmp_path)


@pytest.fixture(params=["long_textgrid", "short_textgrid"])
def grid(request, wav, tmp_path):
    def write(tiers):
        wav("a.wav", 5)
        made = textgrid.Textgrid(0, 5)
        for name, intervals in tiers.items():
            made.addTier(textgrid.IntervalTier(name, intervals, 0, 5))
        made.save(str(tmp_path / "a.TextGrid"), request.param, includeBlankSpaces=True)
        return tmp_path / "a.TextGrid"

    return write


PHONES = [(1, 1.5, "z"), (1.5, 2, "e")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tier_of_words_is_the_transcript(grid, tmp_path, encoding):
    path = grid({"phones": PHONES, "Words": [(1, 2, "zéro"), (2, 4, "sp"), (4, 5, "un")]})
    path.write_text(path.read_text("utf-8").rstrip(), encoding, newline="\r\n")
    assert heard(tmp_path) == [("zéro un", 0, None)]


def test_tiers_of_utterances_cut_the_recording_and_name_the_speakers(grid, tmp_path):
    grid(
        {
            "ann": [(0.5, 1, "go on"), (3, 4, "yes")],
            "bob - words": [(1, 2, "no"), (2, 3, "way")],
            "bob - phones": PHONES,
        }
    )
    assert heard(tmp_path) == [("go on", 0.5, 1), ("no way", 1, 3), ("yes", 3, 4)]
    assert [each.speaker for each in load_corpus(tmp_path)] == ["ann", "bob", "ann"]


def test_textgrids_whose_words_are_in_doubt_are_refused(grid, tmp_path):
    for tiers, message in [
        ({"phones": PHONES}, "no tier of words among: phones"),
        ({"french": [(1, 2, "va y")], "english": [(1, 2, "go on")]}, "cover the same speech"),
    ]:
        grid(tiers)
        with pytest.raises(AsrkitError, match=message):
            load_corpus(tmp_path)
    path = grid({"words": [(1, 2, "go"), (2, 5, "on")]})
    path.write_text("\n".join(path.read_text().splitlines()[:-4]))
    with pytest.raises(AsrkitError, match="as many tiers and intervals"):
        load_corpus(tmp_path)


def test_no_audio_in_a_folder_is_skipped(wav, put, tmp_path):
    wav("a.wav"), wav("b.oga", format="OGG"), wav("c.take1", format="WAV"), put("notes.md", "x"), put("LICENSE", "x")
    assert [each.id for each in load_corpus(tmp_path)] == ["a", "b", "c"]
    put("d.xyz", "samples"), put("d.txt", "one")
    with pytest.raises(AsrkitError, match=r"have a transcript, but are not audio .*d\.xyz"):
        load_corpus(tmp_path)
    put("e.pcm", "samples")
    with pytest.raises(AsrkitError, match=r"e\.pcm: audio with no header"):
        load_corpus(tmp_path)
