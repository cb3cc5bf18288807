import json

import numpy as np
import pytest
import soundfile

from asrkit.corpus import Utterance, check_corpus


@pytest.fixture
def write(tmp_path):
    """Writes a Kaldi directory from ``id=(samples, rate, words)``."""

    def run(name="data", **utterances):
        folder = tmp_path / name
        folder.mkdir()
        for key, (samples, rate, _) in utterances.items():
            soundfile.write(folder / f"{key}.wav", samples, rate)
        (folder / "wav.scp").write_text("".join(f"{key} {key}.wav\n" for key in utterances))
        (folder / "utt2spk").write_text("".join(f"{key} {key[0]}\n" for key in utterances))
        (folder / "text").write_text("".join(f"{key} {each[2]}\n" for key, each in utterances.items() if each[2]))
        return folder

    return run


def hiss(seed, length=8000):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, length)


def test_a_sound_corpus_is_described(cli, write, tmp_path):
    folder = write(a1=(hiss(1), 8000, "ONE two"), a2=(hiss(2), 16000, "ten"), b1=(hiss(3), 16000, "six ten"))
    (tmp_path / "lexicon").write_text("one W AH N\ntwo T UW\n")
    result = cli("check", folder, "--lexicon", tmp_path / "lexicon")
    assert (result.status, result.err) == (0, "")
    for part in "8000 Hz (1), 16000 Hz (2)", "2: ten (2), six (1)", "No problems":
        assert part in result.out
    report = json.loads(cli("check", folder, "--json").out)
    assert (report["utterances"], report["speakers"], report["words"], report["distinct_words"]) == (3, 2, 5, 4)
    assert report["hours"] == pytest.approx(2 / 3600)
    assert (report["unknown_words"], report["warnings"]) == (None, [])


def test_every_problem_is_given_at_once(cli, write):
    folder = write(
        **{
            name: (hiss(n), 8000, "" if name == "mute" else "one")
            for n, name in enumerate(["good", "gone", "junk", "mute", "leak"])
        }
    )
    (folder / "gone.wav").unlink()
    (folder / "junk.wav").write_text("not audio")
    with (folder / "wav.scp").open("a") as file:
        file.write("good other.wav\npiped ffmpeg -ss 1 -i a.mp4 -f wav - |\n")
    with (folder / "text").open("a") as file:
        file.write("orphan one\n")
    result = cli("check", folder, "--against", write("train", old=(hiss(4), 8000, "one")))
    assert result.status == 1 and "Traceback" not in result.err
    for part in (
        *("line 6: duplicate id 'good'", "line 7: commands are never run", "not in wav.scp: orphan"),
        *("gone: cannot read", "junk: cannot read", "have no transcript: mute", "leak (as old)", "8000 Hz (3)"),
    ):
        assert part in result.out


def test_odd_audio_gives_warnings_and_no_failure(cli, write):
    folder = write(
        silent=(np.zeros(8000), 8000, "one"),
        clipped=(np.clip(3 * hiss(1), -1, 1), 8000, "one"),
        brief=(hiss(2, 400), 8000, "one two three"),
        void=(np.zeros(0), 8000, "one"),
        first=(hiss(3), 8000, "one"),
        second=(hiss(3), 8000, "one"),
        cut=(hiss(4), 8000, "one"),
    )
    (folder / "cut.wav").write_bytes((folder / "cut.wav").read_bytes()[:4000])
    result = cli("check", folder)
    assert result.status == 0
    for part in "silent: silent", "clipped: clipped", "words: brief", "samples: void", "second (as first)", "cut short":
        assert part in result.out
    assert "silent" not in cli("check", folder, "--quick").out


def test_speakers_whose_names_are_nearly_one_are_pointed_out():
    report = check_corpus(
        Utterance.from_array(f"u{n}", hiss(n), 8000, "a", name) for n, name in enumerate(["Ann", "ann."])
    )
    assert report.warnings == ["speakers with nearly one name count as different people: Ann and ann."]


def test_arrays_can_be_checked():
    report = check_corpus([Utterance.from_array("a", 32768 * hiss(1), 8000), (hiss(2), 8000)])
    assert not report.problems
    for part in "no transcripts", "no speakers", "far above the full scale of 1: a":
        assert part in str(report)
