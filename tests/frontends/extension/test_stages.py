import tracemalloc

import numpy as np
import pytest

from asrkit import AsrkitError
from asrkit.conditions import degrade, prepare
from asrkit.corpus import Audio, Corpus, load_corpus
from asrkit.frontends import Extender, Frontend, fit_frontend, mean_distortion

SMALL = "components=32, channels='telephone'"


def high_band(corpus, extender):
    return mean_distortion(corpus, extender.frontend)["high"]


def test_both_bands_come_back_and_enhancement_costs_little_on_clean_speech(calls, bwe, fe_bwe):
    before, after = mean_distortion(calls), mean_distortion(calls, bwe.frontend)
    assert after["high"] < before["high"] / 3 and after["low"] < before["low"] / 2 and after["narrow"] < 1
    assert high_band(calls, fe_bwe) < 1.2 * after["high"]


@pytest.mark.parametrize("options", ["", "enhancer='vts'", "context=0, temperature=1, level=False, transitions=False"])
def test_in_noise_the_shared_model_beats_plain_extension(wideband, unseen, bwe, options):
    noisy = degrade(unseen, "noise('white', snr=5) | telephone")
    assert high_band(noisy, Extender.fit(wideband, f"fe_bwe({SMALL}, {options})")) < 0.7 * high_band(noisy, bwe)


def test_a_wiener_filter_can_come_first(wideband, unseen, bwe):
    noisy = degrade(unseen, "noise('white', snr=5) | telephone")
    assert high_band(noisy, Extender.fit(wideband, f"wiener | bwe({SMALL})")) < 0.9 * high_band(noisy, bwe)


@pytest.mark.parametrize("chain", ["mfcc(filters=30, cepstra=16, shift=0.0125)", "logmel(length=0.02)"])
def test_a_test_front_end_gives_the_models_own_features(wideband, calls, chain):
    model = Frontend.plan(chain, 16000)
    tested = fit_frontend(Frontend.plan(f"bwe({SMALL})", 16000, model), wideband, model=model)
    assert tested.layout == model.layout
    assert mean_distortion(calls, tested)["high"] < mean_distortion(calls, model)["high"] / 3


@pytest.mark.parametrize("channel", ["resample(8000)", "resample(8000) | bandpass"])
def test_another_channel_is_recognised_and_gets_its_own_maps(wideband, unseen, bwe, channel):
    heard = degrade(unseen, channel)
    found, mismatched = (
        mean_distortion(heard, each.frontend) for each in (bwe, Extender.fit(wideband, f"bwe({SMALL})"))
    )
    assert found["high"] < 0.9 * mismatched["high"] and found["low"] < 0.9 * mismatched["low"]


def test_gain_changes_only_the_level(calls, extender):
    audio = calls[0].load()
    change = extender.frontend(Audio(audio.samples * 5, 8000)).values - extender.frontend(audio).values
    assert np.abs(change - np.r_[8 * np.log(25), np.zeros(18)]).mean() < 0.1


def test_upsampled_telephone_audio_is_extended_too(calls, bwe):
    assert high_band(degrade(calls, "resample(16000)"), bwe) == pytest.approx(high_band(calls, bwe), abs=0.3)


def test_wideband_audio_is_analysed_as_it_is_with_one_warning(wideband, unseen, caplog):
    frontend = Extender.fit(wideband[:20], "bwe(components=1)").frontend
    assert mean_distortion(unseen, frontend) == {"low": 0, "narrow": 0, "high": 0}
    assert caplog.text.count("already wideband") == 1


@pytest.mark.parametrize("condition", ["telephone", "telephone | resample(16000)", "lowpass(4000)"])
def test_training_audio_with_no_high_band_is_refused(unseen, condition):
    with pytest.raises(AsrkitError, match="no high band to learn from"):
        Extender.fit(prepare(unseen, condition))


def test_a_narrowband_model_is_refused_before_any_work():
    with pytest.raises(AsrkitError, match="8000 Hz, so there is no high band"):
        Frontend.plan("fe_bwe", 8000, Frontend.plan("mfcc", 8000))


def test_narrowband_training_utterances_are_left_out_and_named(wideband, unseen, caplog):
    Extender.fit(Corpus([*wideband[:20], *prepare(unseen[:1], "telephone")]), "bwe")
    assert f"leaves out 1 utterances with no high band: {unseen[0].id}" in caplog.text


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("mfcc | bwe", "takes the place of mfcc"),
        ("mfcc", "must end in bwe or fe_bwe"),
        ("bwe(components=0)", "components must be"),
        ("bwe(channels='speed(1.1) | telephone')", "must keep the duration"),
        ("bwe(context=-1)", "context must be"),
        ("bwe(channels='telefone')", "did you mean 'telephone'"),
        ("fe_bwe(enhancer='wiener')", "expected one of"),
        ("bwe", "too little wideband speech"),
    ],
)
def test_mistakes_are_named(wideband, method, message):
    with pytest.raises(AsrkitError, match=message):
        Extender.fit(Audio(wideband[0].load().samples[:8000], 16000), method)


def test_memory_does_not_grow_with_frames_times_components(wideband, calls):
    frontend, speech = Extender.fit(wideband, "bwe(channels='telephone')").frontend, calls[0].load().samples
    peaks = []
    for seconds in (60, 240):
        audio = Audio(np.resize(speech, 8000 * seconds), 8000)
        tracemalloc.start()
        frontend(audio)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / 18_000 < 256  # Bytes a frame. One float for each component would be 1024.


def test_distortion_on_unseen_an4_speakers(real_data):
    speakers = sorted((real_data / "an4" / "wav" / "an4_clstk").iterdir())
    train = [path for speaker in speakers if speaker not in speakers[::8] for path in sorted(speaker.iterdir())[::4]]
    test = load_corpus([path for speaker in speakers[::8] for path in sorted(speaker.iterdir())[::4]])
    calls, options = degrade(test, "telephone"), "(components=64, channels='telephone')"
    plain, enhanced = (
        mean_distortion(calls, Extender.fit(train, name + options).frontend) for name in ("bwe", "fe_bwe")
    )
    assert plain["high"] < 5.8 and plain["low"] < 4
    assert enhanced == pytest.approx(plain, abs=0.3)
