"""Compressed audio, and files whose headers misstate their length."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile

from asrkit.corpus import Utterance, check_corpus
from asrkit.corpus.audio import headers, kept

RATE = 48000
TIMES = np.arange(2 * RATE) / RATE
SWEEP = (0.3 * np.sin(2 * np.pi * (200 + 300 * TIMES) * TIMES)).astype(np.float32)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def encoded(container, codec, samples=SWEEP, stream=io.BytesIO, **options):
    with av.open(file := stream(), "w", container, options=options) as output:
        track = output.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()


def utterance(path, data=None, start=0.0, end=None):
    if data is not None:
        path.write_bytes(data)
    return Utterance.from_file("u", path, start=start, end=end)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("ipod", "aac"), ("mp4", "alac"), ("webm", "libopus"), ("oga", "flac"), ("mp3", "libmp3lame"), ("wv", "wavpack")],
)
def test_audio_starts_on_time_and_its_segments_are_exact(tmp_path, container, codec):
    whole = utterance(tmp_path / "a", encoded(container, codec))
    samples = whole.load().samples
    assert whole.shape() == (RATE, len(samples) / RATE) and 0 <= len(samples) - len(SWEEP) < 1024
    assert np.corrcoef(samples[: len(SWEEP)], SWEEP)[0, 1] > 0.99
    assert np.array_equal(utterance(tmp_path / "a", None, 1.25, 1.5).load().samples, samples[60000:72000])


def test_amr(tmp_path):
    frame = b"\x3c" + np.random.default_rng(0).bytes(31)
    audio = utterance(tmp_path / "a.amr", b"#!AMR\n" + frame * 50).load()
    assert (audio.rate, audio.seconds) == (8000, 1) and audio.samples.any()


def test_a_variable_rate_mp3_with_no_xing_frame_has_all_its_length(tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, RATE // 2)
    soundfile.write(file := io.BytesIO(), np.r_[noise, SWEEP / 100], RATE, format="MP3", bitrate_mode="VARIABLE")
    with av.open(io.BytesIO(file.getvalue())) as container:
        frames = b"".join(map(bytes, container.demux()))
    assert b"Xing" not in frames
    assert 2.5 <= utterance(tmp_path / "a.mp3", frames).shape()[1] <= 2.6


@pytest.mark.parametrize(("container", "codec"), [("flac", "flac"), ("wav", "pcm_s16le"), ("au", "pcm_s16be")])
def test_files_written_to_a_pipe(tmp_path, caplog, container, codec):
    whole = utterance(tmp_path / "a", encoded(container, codec, stream=Pipe))
    assert whole.shape() == (RATE, 2) and np.allclose(whole.load().samples, SWEEP, atol=1e-4)
    assert np.allclose(utterance(tmp_path / "a", None, 1.5).load().samples, SWEEP[72000:], atol=1e-4)
    assert not caplog.text


def test_a_wav_file_whose_size_was_never_written(wav, tmp_path):
    samples, data = wav("a.wav"), (tmp_path / "a.wav").read_bytes()
    assert np.array_equal(utterance(tmp_path / "a.wav", data[:40] + bytes(4) + data[44:]).load().samples, samples)


@pytest.mark.parametrize("container", ["FLAC", "AIFF", "AU", "NIST", "OGG", "MP3"])
def test_a_file_that_is_cut_short_lasts_as_long_as_decodes(wav, tmp_path, container):
    wav("a", 4, format=container)
    samples, data = utterance(tmp_path / "a").load().samples, (tmp_path / "a").read_bytes()
    cut = utterance(tmp_path / "b", data[: len(data) * 3 // 4])
    left = cut.load().samples
    assert 1 < cut.shape()[1] == len(left) / 8000 < 3.1 and np.array_equal(left[:-600], samples[: len(left) - 600])
    assert container in ("OGG", "MP3") or any("cut short" in each for each in check_corpus(cut).warnings)


def test_every_stream_of_a_chained_ogg_file_is_read(tmp_path):
    data = b"".join(encoded("ogg", "libopus", serial_offset=str(serial), fflags="bitexact") for serial in (1, 2))
    assert utterance(tmp_path / "a.opus", data).shape()[1] == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize("long", [1 << 22, 1000])
def test_segments_in_any_order_and_thread_decode_each_file_once(tmp_path, monkeypatch, long):
    decoded, blocks = [], headers.ffmpeg_blocks
    monkeypatch.setattr(kept, "_LONG", long)
    monkeypatch.setattr(headers, "ffmpeg_blocks", lambda path, faults: decoded.append(path) or blocks(path, faults))
    paths = [tmp_path / name for name in "ab"]
    for sign, path in zip((1, -1), paths, strict=True):
        path.write_bytes(encoded("mp4", "alac", sign * SWEEP))
    cuts = [utterance(path, None, start / 4, start / 4 + 0.25) for start in range(8) for path in paths]
    with ThreadPoolExecutor(3) as pool:
        pieces = [audio.samples for audio in pool.map(Utterance.load, cuts)]
    assert np.allclose(np.concatenate(pieces[1::2]), -SWEEP, atol=1e-4)
    assert sorted(decoded) == list(map(str, paths))


def test_pyav_is_not_imported_for_wav(wav, tmp_path):
    wav("a.wav")
    code = "import sys, asrkit.corpus as c; c.load_corpus(sys.argv[1])[0].load(); sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a.wav"]).returncode == 0
