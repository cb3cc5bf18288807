"""Commands in wav.scp."""

import shutil
import subprocess

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.corpus import load_corpus


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("/opt/kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav a.sph |", None),
        ("sph2pipe -f wav -p -c 2 a.sph|", 1),
        ("flac -c -d -s a.sph |", None),
        ("flac -cds --totally-silent 'my (2).sph' |", None),
        ("cat a.sph |", None),
        ("sox a.sph -t wav - |", None),
        ("sox -t sph a.sph -b 16 -e signed-integer -c 1 -r 8k -t wav - |", None),
        ("sox a.sph --type wav - remix 1 |", 0),
        ("sph2pipe -f wav -c 1 a.sph | sox -t wav - -r 8000 -t wav - |", 0),
    ],
)
def test_conversions_are_read_as_their_files_with_no_program(wav, put, tmp_path, monkeypatch, command, channel):
    audio = wav("a.sph", channels=2, format="NIST")
    shutil.copy(tmp_path / "a.sph", tmp_path / "my (2).sph")
    monkeypatch.setenv("PATH", "")
    expected = audio.mean(axis=1) if channel is None else audio[:, channel]
    assert np.array_equal(load_corpus(put("wav.scp", f"a {command}\n"))[0].load().samples, expected)


def test_a_change_of_rate_agrees_with_sox(wav, put, tmp_path):
    if not shutil.which("sox"):
        pytest.skip("needs sox")
    wav("a.wav", rate=8000)
    line = ["sox", str(tmp_path / "a.wav"), "-r", "16000", "-t", "wav"]
    subprocess.run([*line, tmp_path / "b.wav"], check=True)
    corpus = load_corpus(put("wav.scp", f"a {' '.join(line)} - |\nb b.wav\n"))
    assert corpus.rates().tolist() == [16000, 16000]
    assert np.corrcoef(*(each.load().samples for each in corpus))[0, 1] > 0.99


@pytest.mark.parametrize(
    "command",
    [
        "touch {made} |",
        "| touch {made}",
        "cat a.wav; touch {made} |",
        "cat a.wav | tee {made} |",
        "cat a.wav > {made} |",
        'cat "$(touch {made}).wav" |',
        "sox a.wav {made} |",
        "sox a.wav -t wav - speed 0.9 |",
        "sox -v 0.5 a.wav -t wav - |",
        "sox -r 16000 a.wav -t wav - |",
        "sox a.wav -e u-law -t wav - |",
        "sox a.wav b.wav -t wav - |",
        "sph2pipe -t 1:2 -f wav a.wav |",
        "cat 'a.wav |",
        "|",
    ],
)
def test_other_commands_are_refused_and_never_run(wav, put, tmp_path, command):
    wav("a.wav")
    made = tmp_path / "made.wav"
    with pytest.raises(AsrkitError, match=r"wav\.scp, line 1: commands are never run"):
        load_corpus(put("wav.scp", f"a {command.format(made=made)}\n"))
    assert not made.exists()


def test_a_real_directory_of_commands_is_refused(real_data):
    with pytest.raises(AsrkitError, match=r"3 problems:\s.*commands are never run"):
        load_corpus(real_data / "formats" / "kaldi")
