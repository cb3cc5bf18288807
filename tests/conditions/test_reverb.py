import numpy as np
import pytest
import soundfile

from asrkit import AsrkitError
from asrkit.conditions import degrade
from asrkit.conditions.rooms import _images

CLICK = np.eye(1, 32000, 100, np.float32)[0]


def schroeder(response, rate):
    """The time to decay 60 dB, from a line through the integrated energy between -5 and -35 dB."""
    energy = np.cumsum(response[::-1].astype(float) ** 2)[::-1]
    decibels = 10 * np.log10(energy / energy[0] + 1e-30)
    fitted = np.flatnonzero((decibels < -5) & (decibels > -35))
    return -60 / np.polyfit(fitted / rate, decibels[fitted], 1)[0]


@pytest.fixture
def rooms(tmp_path):
    """Four responses. Each has a direct sound, and a louder echo whose lag tells the file."""
    for number in range(4):
        response = np.zeros(2000)
        response[[50 + number, 250 + 101 * number]] = 0.5, 0.8
        soundfile.write(tmp_path / f"{number}.wav", response, 16000, "FLOAT")
    return tmp_path


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("rt60", [0.2, 0.6, 1.5])
def test_a_simulated_room_decays_as_asked_and_keeps_the_direct_sound_in_time(hear, rt60, rate):
    for name in "abcde":
        response = hear(f"reverb(rt60={rt60})", CLICK, rate, name).samples
        assert schroeder(response, rate) == pytest.approx(rt60, rel=0.1)
        assert np.flatnonzero(np.abs(response) > 1e-4)[0] == 100
        assert np.linalg.norm(response) == pytest.approx(1, abs=1e-3)


def test_the_direct_sound_falls_with_distance_as_in_a_diffuse_field(hear):
    for distance in 0.5, 2:
        direct = np.array([hear(f"reverb(rt60=1, distance={distance})", CLICK, id=n).samples[100] for n in "abcdefgh"])
        critical = 0.057 * np.sqrt(6 * 4.5 * 3 / 1)
        ratio = np.mean(10 * np.log10(direct**2 / (1 - direct**2)))
        assert ratio == pytest.approx(20 * np.log10(critical / distance), abs=2)


def test_the_nearest_images_are_the_source_and_its_mirrors():
    paths, signs = _images(np.array([10.0, 9, 3]), np.array([5.0, 4, 1]), np.array([5.0, 4, 1.5]), 4)
    assert sorted(zip(paths, signs, strict=True)) == [(0.5, 1), (2.5, -1), (3.5, -1)]


def test_each_utterance_and_role_has_its_own_simulated_room(hear):
    heard = [hear("reverb(rt60=0.3)", CLICK, id=name, role=role).samples for name in "ab" for role in ("train", "test")]
    assert len({each.tobytes() for each in heard}) == 4


@pytest.mark.parametrize("rate", [8000, 16000])
def test_training_and_testing_hear_different_files_with_the_direct_sound_in_time(rooms, rate):
    for role, lags in ("train", {200, 400}), ("test", {300, 500}):
        heard = [each.load().samples for each in degrade([(CLICK, rate)] * 20, f"reverb('{rooms}')", role=role)]
        assert {(150 + each[150:].argmax() - 100) * 16000 // rate // 100 * 100 for each in np.roll(heard, 1, 1)} == lags
        assert {each[:150].argmax() for each in heard} == {100}


def test_noise_is_reverberated_with_the_speech(hear, signal):
    heard = hear("noise | reverb(rt60=0.4)")
    assert np.allclose(heard.samples - heard.noise, hear("clip(0) | reverb(rt60=0.4)").samples, atol=1e-5)
    assert np.array_equal(heard.clean.samples, signal)


def test_a_changed_response_changes_the_fingerprint_and_the_sound(rooms):
    def heard():
        corpus = degrade([(CLICK, 16000)] * 8, f"reverb('{rooms}')")
        return corpus.fingerprint(), sum(each.load().samples for each in corpus).tobytes()

    before = heard()
    soundfile.write(rooms / "1.wav", np.full(9, 0.1), 16000)
    assert not set(before) & set(heard())


def test_unusable_rooms_are_refused_at_once(rooms):
    (rooms / "empty").mkdir()
    soundfile.write(rooms / "1.wav", np.zeros(100), 16000)
    for name, message in ("empty", "Add some"), ("0.wav", "use channel"), ("none", "cannot read"), ("", "is silent"):
        with pytest.raises(AsrkitError, match=message):
            degrade((CLICK, 16000), f"reverb('{rooms / name}')")
