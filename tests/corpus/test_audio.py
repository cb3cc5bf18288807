"""Audio files and arrays."""

import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError, gsm
from asrkit.corpus import Audio, Utterance


def load(path, start=0.0, end=None):
    return Utterance.from_file("u", path, start=start, end=end).load()


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", each) for each in ("PCM_16", "PCM_24", "PCM_U8", "FLOAT", "DOUBLE", "ULAW", "IMA_ADPCM")),
        *(("WAVEX", "PCM_16"), ("RF64", "PCM_16"), ("FLAC", "PCM_24"), ("AIFF", "PCM_16"), ("NIST", "ALAW")),
        *(("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")),
    ],
)
def test_files_and_their_segments_read_as_in_soundfile(tmp_path, container, subtype, channels):
    path = tmp_path / "audio"
    soundfile.write(
        path, np.random.default_rng(0).uniform(-0.3, 0.3, (8000, channels)), 16000, subtype, None, container
    )
    expected = soundfile.read(path, always_2d=True)[0].mean(axis=1)
    assert load(path).rate == 16000
    assert np.allclose(load(path).samples, expected, atol=1e-4 if container == "MP3" else 1e-6)
    assert np.array_equal(load(path, 0.2, 0.3).samples, load(path).samples[3200:4800])


def test_wav_with_an_odd_chunk_or_the_sizes_that_a_pipe_gives(wav, tmp_path, caplog):
    samples, path = wav("a.wav"), tmp_path / "a.wav"
    data = path.read_bytes()
    for changed in (
        data[:36] + b"LIST\3\0\0\0abc\0" + data[36:] + b"id3 \2\0\0\0ab",
        data[:40] + b"\xff" * 4 + data[44:],
    ):
        path.write_bytes(changed)
        assert np.array_equal(load(path).samples, samples)
    assert not caplog.text


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_wav_file_that_is_cut_short_is_read_with_a_warning(wav, tmp_path, caplog, subtype):
    samples, path = wav("a.wav", subtype=subtype), tmp_path / "a.wav"
    path.write_bytes(path.read_bytes()[: 44 + 600])
    assert np.array_equal(load(path).samples, samples[: 600 * 8 // int(subtype[-2:])])
    assert "a.wav is cut short" in caplog.text


def test_unreadable_files_are_named_with_the_cause(tmp_path):
    soundfile.write(tmp_path / "nan.wav", np.full(100, np.nan), 8000, "FLOAT")
    sphere = b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n".ljust(2000)
    for name, content, message in [
        ("absent.wav", None, "No such file"),
        ("nan.wav", None, "NaN"),
        ("empty.wav", b"", "is empty"),
        ("text.wav", b"not audio" * 9, "Convert it to WAV or FLAC"),
        ("a.raw", b"\1" * 100, "no header"),
        ("it's.sph", sphere, "Convert it|no audio"),
        ("empty.gsm", b"", "is empty"),
        ("tag.mp3", b"ID3 and nothing else", "Convert it|no audio"),
        ("a.hr", b"\1" * 28, "is GSM half rate"),
        ("efr.gsm", b"\xc0" * 31 * 5, "frame 1 lacks the signature"),
        ("damaged.gsm", b"\xd0" * 66 + b"\0" * 33, "frame 3 lacks the signature"),
    ]:
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(AsrkitError, match=message) as error:
            load(tmp_path / name)
        assert name in str(error.value)


def test_damaged_headers_give_audio_or_our_error(wav, tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    for name, subtype in ("a.wav", "PCM_16"), ("b.wav", "GSM610"), ("c.wav", "FLOAT"), ("d.flac", "PCM_16"):
        wav(name, 0.1, subtype=subtype)
        original = np.fromfile(tmp_path / name, np.uint8)
        for _ in range(80):
            data = original.copy()
            data[random.integers(64, size=2)] = random.choice([0, 1, 2, 127, 255], 2)
            data[: random.choice([len(data), len(data), random.integers(100)])].tofile(tmp_path / name)
            try:
                outcomes.add(bool(np.isfinite(load(tmp_path / name).samples).all()))
            except AsrkitError:
                outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_segment_outside_its_file_is_refused(wav, tmp_path):
    wav("a.wav", 1)
    for start, end in (1, 1.2), (0, 8000):
        with pytest.raises(AsrkitError, match="is 1 s long, and has no segment"):
            load(tmp_path / "a.wav", start, end)


@pytest.fixture(params=["call.gsm", "call.wav"])
def call(request, tmp_path):
    """A raw or WAV49 file of 50 frames that libsndfile wrote, and its parameters."""
    samples = np.random.default_rng(0).integers(-3000, 3000, 8000, np.int16)
    soundfile.write(tmp_path / request.param, samples, 8000, "GSM610", None, "RAW" if "gsm" in request.param else "WAV")
    return tmp_path / request.param, gsm.encode(samples / np.float32(32768))


def test_gsm_frames_arrive_untouched(call):
    path, parameters = call
    audio = load(path)
    assert np.array_equal(audio.gsm.parameters, parameters) and audio.uncoded is None
    assert np.array_equal(audio.samples, soundfile.read(path, 8000, dtype="float32")[0])


def test_a_segment_of_a_gsm_file_is_cut_from_the_whole_stream(call):
    path, parameters = call
    audio = load(path, 0.33, 0.705)
    assert np.array_equal(audio.samples, load(path).samples[2640:5640])
    assert (audio.gsm.offset, audio.gsm.length) == (2640, 3000)
    assert np.array_equal(audio.gsm.parameters, parameters)


def test_a_truncated_last_gsm_frame_is_left_out_with_a_warning(call, caplog):
    path, parameters = call
    path.write_bytes(path.read_bytes()[:-10])
    assert np.array_equal(load(path).gsm.parameters, parameters[: 49 if path.suffix == ".gsm" else 48])
    assert "cut short" in caplog.text


@pytest.mark.parametrize("name", ["hello-world.gsm", "addf8-GSM-GW.wav", "addf8-Alaw-GW.wav"])
def test_telephone_files_from_other_programs(real_data, name):
    audio = load(real_data / "formats" / "gsm" / name)
    assert audio.seconds > 1 and (audio.gsm is None) == ("law" in name)
    expected = soundfile.read(real_data / "formats" / "gsm" / name, len(audio.samples), dtype="float32")[0]
    assert np.array_equal(audio.samples, expected)


def test_the_ldcs_sphere_files(real_data):
    folder = real_data / "formats" / "sphere"
    little, big, mulaw = (load(folder / f"123_1{coding}.sph").samples for coding in ("pcle", "pcbe", "ulaw"))
    assert np.array_equal(little, big)
    assert np.corrcoef(little, mulaw)[0, 1] > 0.999
    assert np.array_equal(load(folder / "123_1pcle_shn.sph").samples, little)


@pytest.mark.parametrize(
    "array",
    [
        np.array([-0.5, 0, 0.25]),
        np.array([-16384, 0, 8192], np.int16),
        np.array([-(2**30), 0, 2**29], np.int32),
        np.array([64, 128, 160], np.uint8),
        [-16384, 0, 8192],
        np.array([[-1, 0], [0.5, -0.5], [0.25, 0.25]]),
        np.array([[-1, 0.5, 0.25], [0, -0.5, 0.25]]),
    ],
)
def test_arrays_of_any_type_and_layout(array):
    samples = Audio(array, 8000).samples
    assert samples.dtype == np.float32 and samples.tolist() == [-0.5, 0, 0.25]


def test_changing_an_array_changes_no_utterance():
    array = np.zeros(10, np.float32)
    utterance = Utterance.from_array("u", array, 8000)
    array += 1
    utterance.load().samples[:] = 2
    assert not utterance.load().samples.any()
