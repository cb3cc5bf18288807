import numpy as np
import pytest

from asrkit import Extender
from asrkit.conditions import degrade
from asrkit.corpus import load_corpus, write_kaldi_directory
from asrkit.frontends import Frontend, fit_frontend
from asrkit.frontends.enhancement.output import audio_stages, output_audio
from asrkit.frontends.extension.distortion import log_spectral_distortion
from tests.builders import DEMO


@pytest.mark.parametrize(
    ("chain", "names"), [("mfcc", []), ("wiener | mfcc | cms", ["wiener"]), ("wiener | subbands | mfcc", ["wiener"])]
)
def test_the_audio_stages_end_where_features_or_bands_begin(chain, names):
    assert [stage.name for stage in audio_stages(Frontend.plan(chain, 8000)).streams[0]] == names


def test_an_extender_puts_out_wideband_audio_also_as_a_test_front_end():
    train, narrow = load_corpus(DEMO / "train")[:60], degrade(load_corpus(DEMO / "test")[:1], "telephone")[0].load()
    extender = Extender.fit(train, "bwe(components=8)", jobs=1)
    [own] = output_audio(extender.frontend, [narrow])
    assert np.allclose(own.samples, extender(narrow).samples, atol=1e-6)
    plan = Frontend.plan("bwe(components=8) | deltas", 16000, Frontend.plan("mfcc | deltas", 16000))
    [other] = output_audio(fit_frontend(plan, train), [narrow])
    plain, first, second = (log_spectral_distortion(narrow.clean, each)["high"] for each in (narrow, own, other))
    assert second == pytest.approx(first, abs=2) and second < plain - 5


def test_the_features_command_writes_an_enhancers_output_as_a_corpus(cli, tmp_path):
    write_kaldi_directory(degrade(load_corpus(DEMO / "test")[:3], "noise(snr=5)"), noisy := tmp_path / "noisy")
    assert cli("features", noisy, tmp_path / "out", "--frontend", "wiener").status == 0
    before, after = load_corpus(noisy), load_corpus(tmp_path / "out")
    assert after.transcripts() == before.transcripts() and after[0].speaker == before[0].speaker
    frontend = Frontend.plan("wiener | mfcc", 16000)
    for each, wanted in zip(after, output_audio(frontend, [each.load() for each in before]), strict=True):
        assert np.allclose(each.load().samples, wanted.samples, atol=1e-4)
    assert not np.allclose(after[0].load().samples, before[0].load().samples, atol=1e-3)
    assert "no stage that puts out audio" in cli("features", noisy, tmp_path / "none", "--format", "wav").err
