"""The scripts of noises and rooms."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from asrkit.conditions import degrade
from asrkit.corpus import Utterance
from asrkit.preparation.downloads import content_digest


def tone(path, hertz, rate, seconds=1.0, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    wave = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)
    soundfile.write(path, np.column_stack([wave] * channels), rate)


def peaks(path, count=1):
    samples, rate = soundfile.read(path)
    assert rate == 16000 and samples.ndim == 1
    return sorted(np.round(np.argsort(np.abs(np.fft.rfft(samples)))[-count:] * rate / len(samples)).tolist())


def published(site, source):
    """The commit, as it is with the files that the server has."""
    return replace(source, digest=content_digest(site.folder / source.repository / source.commit, source.patterns))


def test_noises_are_converted(script, site, prepare, monkeypatch):
    module = script("noise")
    for source in module.PUBLISHED:
        for path in source.patterns:
            hertz, seconds = {"coffee-shop.ogg": (700, 1), "boiler.wav": (300, 31)}.get(path.split("/")[-1], (500, 1))
            tone(site.folder / source.repository / source.commit / path, hertz, 22050, seconds, 2)
    monkeypatch.setattr(module, "PUBLISHED", [published(site, source) for source in module.PUBLISHED])
    out = prepare("noise", *site.options)
    assert {path.stem for path in out.glob("*.flac")} == set(module.CREDITS)
    assert peaks(out / "restaurant.flac") == [700]
    assert soundfile.info(out / "boiler.flac").duration == 30
    again = prepare("noise", "--source", out, out="again")
    assert (again / "city.flac").read_bytes() == (out / "city.flac").read_bytes()
    (out / "wind.flac").unlink()
    with pytest.raises(SystemExit, match="lacks wind"):
        prepare("noise", "--source", out, out="incomplete")


def test_training_noises_join_every_second_clip(prepare, put, publish_commit, site, tmp_path):
    for number in range(4):
        tone(tmp_path / f"files/001 - Dog bark/1-{number}-A.ogg", 400 * (number + 1), 44100)
    put(tmp_path / "files/README.txt", "by someone")
    publish_commit("noise_train")
    out = prepare("noise_train", *site.options)
    assert peaks(out / "dog_bark.flac", 2) == [400, 1200]
    assert (out / "CREDITS.txt").read_text() == "by someone"


def test_rooms_keep_their_delays_and_are_verified(script, site, prepare, monkeypatch):
    module = script("rooms")
    for path in module.PUBLISHED.patterns:
        file = site.folder / module.PUBLISHED.repository / module.PUBLISHED.commit / path
        file.parent.mkdir(parents=True, exist_ok=True)
        (np.arange(2000) == (200 if ".L." in path else 300)).astype("<f4").tofile(file)
    with pytest.raises(SystemExit, match="does not hold the expected files"):
        prepare("rooms", *site.options)
    monkeypatch.setattr(module, "PUBLISHED", published(site, module.PUBLISHED))
    out = prepare("rooms", *site.options)
    taps, rate = soundfile.read(out / "small_07.flac")
    assert (len(list(out.iterdir())), rate, taps.argmax(axis=0).tolist()) == (19, 16000, [100, 150])


def test_musan_gives_a_source_of_noise(script, site, prepare, put, publish_file, monkeypatch, tmp_path):
    for name in "music/fma/music-fma-0000", "speech/us-gov/speech-us-gov-0000":
        put(tmp_path / f"files/musan/{name}.wav")
    tone(tmp_path / "files/musan/noise/free-sound/noise-free-sound-0000.wav", 2000, 16000)
    monkeypatch.setattr(script("musan"), "PUBLISHED", publish_file(script("musan").PUBLISHED))
    out = prepare("musan", *site.options)
    speech = Utterance.from_file("a", tmp_path / "files/musan/speech/us-gov/speech-us-gov-0000.wav")
    noise = degrade([speech], f"noise({str(out / 'noise')!r}, snr=0)")[0].load().noise
    assert np.abs(np.fft.rfft(noise)).argmax() * 16000 / len(noise) == 2000


def test_demand_keeps_the_first_microphone(script, site, prepare, publish_file, monkeypatch, tmp_path):
    for channel in 1, 2:
        tone(tmp_path / f"files/TCAR/ch{channel:02d}.wav", 100 * channel, 16000)
    monkeypatch.setattr(script("demand"), "PUBLISHED", {"TCAR": publish_file(script("demand").PUBLISHED["TCAR"])})
    assert peaks(prepare("demand", *site.options) / "tcar.wav") == [100]
    assert peaks(prepare("demand", "--source", tmp_path / "files", out="copied") / "tcar.wav") == [100]
