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
        ("/opt/kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav a.sph |", 0),
        ("sph2pipe -f wav -p -c 2 a.sph|", 1),
        ("flac -c -d -s a.sph |", 0),
        ("flac -cds --totally-silent 'my (2).sph' |", 0),
        ("cat a.sph |", 0),
        ("sox a.sph -t wav - |", 0),
        ("sox -t sph a.sph -b 16 -e signed-integer -c 1 -r 8k -t wav - |", None),
        ("sox a.sph --type wav - remix 1 |", 0),
        ("sph2pipe -f wav -c 1 a.sph | sox -t wav - -r 8000 -t wav - |", 0),
        ("sox -c 2 -r 8k -t wavpcm -e signed-integer a.sph -t wavpcm - remix 2 |", 1),
        ("sox a.sph -t wav - remix 2 rate 8000 dither 2>/dev/null |", 1),
        ("sox a.sph -t wav -b16 - channels 1 |", None),
        ("cat a.sph | sox --vol 1.0 - -c 1 -t wav - remix 2 |", 1),
        ("sph2pipe a.sph -f wav -c 2 -p | ffmpeg -threads 1 -i pipe:0 -ar 8000 -f wav -threads 1 pipe:1 |", 1),
        ("sph2pipe -f wav -c 2 a.sph | sox -c 1 - -t wav - remix 1 |", 1),
        ("ffmpeg -threads 1 -i a.sph -ar 8000 -map_channel 0.0.1  -f wav -threads 1 pipe:1 |", 1),
        ("ffmpeg -v 8 -i a.sph -f wav -acodec pcm_s16le -|", 0),
        ("ffmpeg -nostdin -i a.sph -ac 1 -af 'pan=mono|c0=c1' -f wav - |", 1),
        ("ffmpeg -loglevel error -i a.sph -vn -ac 1 -ar 8k -f wav - |", None),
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


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sox a.wav -t wav - speed 0.9 |", "'speed 0.9' is not understood"),
        ("sox -c 2 a.wav -t wav - |", "'-c 2' before the input would override its 1"),
        ("sox a.wav -r 16k -t wav - | sox -r 8k - -t wav - |", "'-r 8000' before the input"),
        ("sox a.wav -t wav - remix 1 | sox - -t wav - remix 2 |", "channel 2 of a single channel"),
        ("ffmpeg -ss 3 -i a.wav -f wav - |", "'-ss 3' is not understood"),
        ("ffmpeg -i a.wav -af volume=2 -f wav - |", "'-af volume=2' is not understood"),
        ("ffmpeg -i a.wav -acodec pcm_mulaw -f wav - |", "pcm_mulaw' is not understood"),
        ("ffmpeg -i a.wav -i a.wav -f wav - |", "'-i a.wav' is not understood"),
        ("flac -cd --skip=100 a.wav |", "'--skip=100"),
        ("cat a.wav | sox a.wav -t wav - |", "a second file"),
        ("wav-reverberate a.wav - |", "the program 'wav-reverberate'"),
    ],
)
def test_what_would_change_the_sound_is_named(wav, put, command, cause):
    wav("a.wav")
    with pytest.raises(AsrkitError, match=cause):
        load_corpus(put("wav.scp", f"a {command}\n"))


def test_a_real_directory_of_commands_is_refused(real_data):
    with pytest.raises(AsrkitError, match=r"3 problems:\s.*commands are never run"):
        load_corpus(real_data / "formats" / "kaldi")
