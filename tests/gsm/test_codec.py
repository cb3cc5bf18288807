import io

import numpy as np
import pytest
import soundfile
import soxr

from asrkit import gsm
from asrkit.errors import AsrkitError
from asrkit.gsm import ratios
from asrkit.gsm.analysis import analyse
from asrkit.gsm.excitation import excitation
from asrkit.gsm.frames import LARGEST

A = np.array([20480, 20480, 20480, 20480, 13964, 15360, 8534, 9036])
B = np.array([0, 0, 2048, -2560, 94, -1792, -341, -1144])
LOWEST = np.array([-32, -32, -16, -16, -8, -8, -4, -4])
INVERSE_A = np.array([13107, 13107, 13107, 13107, 19223, 17476, 31454, 29708])


def saturate(value):
    return -32768 if value < -32768 else 32767 if value > 32767 else value


def decoded_ratios(parameters):
    return 2 * (INVERSE_A * (((parameters[:, :8] + LOWEST) << 10) - 2 * B) + 16384 >> 15)


def reflection(ratio):
    size = np.abs(ratio)
    return np.sign(ratio) * np.select([size < 11059, size < 20070], [2 * size, size + 11059], (size >> 2) + 26112)


def synthesise(parameters, residual):
    """The rest of the standard's decoder: the lattice filter, de-emphasis, and truncation to 13 bits."""
    out, v, emphasis, last = [], [0] * 9, 0, np.zeros(8, int)
    for own, frame in zip(decoded_ratios(parameters), residual.reshape(-1, 160), strict=True):
        quarters = (last >> 2) + (own >> 2)
        steps = [quarters + (last >> 1), (last >> 1) + (own >> 1), quarters + (own >> 1), own]
        for ratio, part in zip(steps, np.split(frame, [13, 27, 40]), strict=True):
            stages = list(enumerate(reflection(ratio).tolist()))[::-1]
            for sample in part.tolist():
                for i, k in stages:
                    sample = saturate(sample - (k * v[i] + 16384 >> 15))
                    v[i + 1] = saturate(v[i] + (k * sample + 16384 >> 15))
                v[0] = sample
                emphasis = saturate(sample + (emphasis * 28180 + 16384 >> 15))
                out.append(saturate(2 * emphasis) & ~7)
        last = own
    return np.array(out)


def sequence(real_data, name):
    values = np.fromfile(real_data / "formats/gsm" / name, "<i2")
    return values.reshape(-1, 76) if name.endswith(".cod") else values


def random_parameters(frames, seed=0):
    return np.random.default_rng(seed).integers(0, LARGEST + 1, (frames, 76)).astype(np.int16)


@pytest.fixture(scope="module")
def speech(real_data):
    samples, rate = soundfile.read(min((real_data / "librispeech").rglob("*.opus")), dtype="float32", frames=80_000)
    return soxr.resample(samples, rate, 8000)


@pytest.mark.parametrize("name", ["Seq01", "Seq04", "Seq05"])
def test_the_excitation_gives_the_etsi_output_exactly(real_data, name):
    parameters = sequence(real_data, f"{name}.cod") & LARGEST.astype(np.int16)
    expected = sequence(real_data, f"{name}.out")
    np.testing.assert_array_equal(synthesise(parameters, excitation(parameters)), expected)
    np.testing.assert_array_equal(gsm.decode(parameters) * 32768, expected)


@pytest.mark.parametrize("name", ["Seq01", "Seq04"])
def test_unpacking_gives_the_etsi_parameters_exactly(real_data, name):
    samples = sequence(real_data, f"{name}.inp") / np.float32(32768)
    np.testing.assert_array_equal(gsm.encode(samples), sequence(real_data, f"{name}.cod"))


def test_real_files_decode_as_libsndfile_decodes_them(real_data):
    raw, wav = real_data / "formats/gsm/hello-world.gsm", real_data / "formats/gsm/addf8-GSM-GW.wav"
    blocks = wav.read_bytes().partition(b"data")[2][4:]
    for path, parameters in [(raw, gsm.unpack(raw.read_bytes())), (wav, gsm.unpack_wav49(blocks))]:
        expected = soundfile.read(path, 160 * len(parameters), dtype="int16")[0]
        assert len(expected) > 10_000
        np.testing.assert_array_equal(synthesise(parameters, excitation(parameters)), expected)


def test_any_frames_decode_as_libsndfile_decodes_them():
    parameters = random_parameters(60)
    parameters[:30, 11::17] //= 4  # Quiet enough not to saturate.
    assert ((parameters[:, 8::17] < 40) | (parameters[:, 8::17] > 120)).sum() > 50
    np.testing.assert_array_equal(synthesise(parameters, excitation(parameters)), gsm.decode(parameters) * 32768)


@pytest.mark.parametrize("lag", [0, 39, 121, 127])
def test_a_lag_out_of_range_repeats_the_last_valid_one(lag):
    damaged, repaired = random_parameters(3), random_parameters(3)
    damaged[:, 8::17] = [[lag, lag, 77, lag], [lag, 120, lag, 40], [lag, 55, 55, lag]]
    repaired[:, 8::17] = [[40, 40, 77, 77], [77, 120, 120, 40], [40, 55, 55, 55]]
    np.testing.assert_array_equal(excitation(damaged), excitation(repaired))


def test_raw_and_wav49_frames_hold_the_same_parameters():
    samples = np.random.default_rng(0).integers(-3000, 3000, 1280).astype(np.int16)
    soundfile.write(stream := io.BytesIO(), samples, 8000, "GSM610", format="WAV")
    blocks = stream.getvalue().partition(b"data")[2][4:]
    np.testing.assert_array_equal(gsm.unpack_wav49(blocks), gsm.encode(samples / np.float32(32768)))
    np.testing.assert_array_equal(gsm.unpack(gsm.pack(random_parameters(50))), random_parameters(50))


def test_ratios_are_the_standards_to_within_its_rounding():
    parameters = random_parameters(500)
    ours = ratios.dequantise(parameters)
    np.testing.assert_allclose(ours * 16384, decoded_ratios(parameters), atol=2)
    np.testing.assert_allclose(ratios.to_reflection(ours) * 32768, reflection(decoded_ratios(parameters)), atol=4)
    np.testing.assert_allclose(ratios.from_reflection(ratios.to_reflection(ours)), ours, atol=1e-6)


def test_the_analysis_finds_the_ratios_that_the_encoder_quantises(speech):
    samples = 0.9 * speech / np.abs(speech).max()
    own, residual = analyse(samples)
    frames = gsm.GsmFrames(gsm.encode(samples), length=len(samples))
    codes = np.clip(np.rint(own * A / 1024 + B / 512) - LOWEST, 0, LARGEST[:8])
    assert (codes == frames.parameters[:, :8]).mean() > 0.85
    assert np.corrcoef(residual, frames.excitation())[0, 1] > 0.6
    assert 0.7 < frames.excitation().std() / residual.std() < 1.1


def test_segments_share_one_decoding_of_the_whole_stream(monkeypatch):
    parameters, calls = random_parameters(20), []
    monkeypatch.setattr("asrkit.gsm.stream.decode", lambda values: calls.append(1) or gsm.decode(values))
    whole = gsm.GsmFrames(parameters)
    part = whole.segment(100, 3000).segment(401, 1000)
    np.testing.assert_array_equal(part.excitation() * 16384, excitation(parameters)[501:1100])
    assert not calls
    np.testing.assert_array_equal(part.samples(), whole.samples()[501:1100])
    assert len(calls) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        (np.zeros((2, 75), int),),
        (np.zeros(76, int),),
        (np.zeros((2, 76)),),
        (np.full((2, 76), 8),),
        (np.full((2, 76), -1),),
        (np.zeros((2, 76), int), 321),
        (np.zeros((2, 76), int), -1),
        (np.zeros((2, 76), int), 1, 320),
    ],
)
def test_arrays_that_are_not_frames_are_refused(arguments):
    with pytest.raises(AsrkitError, match="GSM"):
        gsm.GsmFrames(*arguments)
