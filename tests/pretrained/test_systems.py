import json
import re

import numpy as np
import pytest

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Audio, Corpus, Utterance
from asrkit.errors import AsrkitError
from asrkit.frontends import Frontend
from asrkit.frontends.enhancement.output import output_audio
from asrkit.pretrained.transcribers import Network, find_transcriber
from asrkit.study import run_study
from asrkit.study.run.fairness import made_fair
from asrkit.study.run.file import read_study
from asrkit.study.run.splits import Fold, Split

NOISE = "noise('white', snr=5)"
FUNCTIONS = """
def power(samples, rate):
    return f"{rate}\\n{(samples**2).sum():.4f}"

def seven(samples, rate):
    return " 7."

def listed(samples, rate):
    return ["seven"]
"""


@pytest.fixture
def run(study, tmp_path):
    (tmp_path / "own.py").write_text(FUNCTIONS)
    return lambda tables, top="", out=None: run_study(study(tables, top), out, jobs=1)


def test_a_function_hears_the_studys_noise_after_its_audio_stages(run, tmp_path):
    systems = 'plain = { pretrained = "own.py:power" }\nwiener = { frontend = "wiener", pretrained = "own.py:power" }'
    results = run(f'[systems]\n{systems}\n[conditions]\nwhite = "{NOISE}"', 'measures = ["si_sdr", "nmse"]')
    noisy = degrade(tmp_path / "test", NOISE, rate=8000)[0].load()
    enhanced = output_audio(Frontend.plan("wiener | logmel", 8000), [noisy])[0]
    for system, audio in ("plain", noisy), ("wiener", enhanced):
        heard = results.cells[system, "white", "test"].hypotheses[0][noisy.id]
        assert heard == f"8000 {(audio.samples**2).sum():.4f}"
    assert results.values("wiener", measure="si_sdr")["8kHz"] > results.values("plain", measure="si_sdr")["8kHz"] + 3
    assert results.values("wiener", measure="nmse") == {}


def test_every_system_is_scored_by_the_same_rules_and_the_report_says_so(run, tmp_path):
    systems = '[systems]\ngmm = "mfcc | cms | deltas"\nown = { pretrained = "own.py:seven" }'
    results = run(systems, out=tmp_path / "out")
    assert results.score("own").error_rate == 0.9
    assert results.compare("gmm", "own").difference > 0
    records = json.loads((tmp_path / "out/results.json").read_text())
    assert ["English normaliser" in record["normalisation"] for record in records] == [True, True]
    assert "own.py:seven" in (tmp_path / "out/report.html").read_text()
    assert run(systems, 'normalise = "none"').score("own").error_rate == 1
    assert run(systems, 'language = "de"').score("own").normalisation.remove_punctuation
    assert run('[systems]\nnormalise = "mfcc | cms | deltas"').score("normalise").normalisation.normalise is None


def test_hypotheses_are_cached_by_the_models_revision(run, save_model, tmp_path, monkeypatch):
    calls, call = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda *given: calls.append(1) or call(*given))

    def decode(seed):
        save_model(tmp_path / "ctc", seed=seed)
        return run('[systems]\nctc = { pretrained = "ctc" }').cells["ctc", "clean", "test"].hypotheses, len(calls)

    first, again, other = map(decode, (0, 0, 1))
    assert (first[1], again, other[1]) == (20, first, 40)
    assert other[0] != first[0]


def test_a_ctc_model_reads_a_long_recording_in_windows_without_losing_or_repeating(tiny, tmp_path):
    ctc, second = find_transcriber(str(tiny), tmp_path, "en"), np.random.default_rng(0).normal(0, 0.1, 16000)
    short, long = (len(ctc(Audio(np.tile(second, seconds), 16000))) for seconds in (20, 60))
    assert short > 200
    assert long == pytest.approx(3 * short, rel=0.02)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ('pretrained = "own.py:seven", frontend = "wiener | mfcc"', "does not end in audio"),
        ('pretrained = "own.py:seven", mixtures = 4', "takes no mixtures"),
        ('pretrained = "own.py:eight"', "has no function eight"),
        ('pretrained = "own.py:listed"', "Return the words as one string"),
        ('pretrained = "own.py"', "name the function"),
        ("pretrained = true", "pretrained is a name"),
    ],
)
def test_mistakes_are_named(run, system, message):
    with pytest.raises(AsrkitError, match=message):
        run(f"[systems]\nown = {{ {system} }}")


def test_a_model_with_no_trained_head_is_refused(save_model, tmp_path):
    config = save_model(tmp_path, "Wav2Vec2Model") / "config.json"
    with pytest.raises(AsrkitError, match="is a Wav2Vec2Model"):
        find_transcriber(".", tmp_path, "en")
    config.write_text(config.read_text().replace("Wav2Vec2Model", "Wav2Vec2ForCTC"))
    with pytest.raises(AsrkitError, match="no weights for lm_head"):
        find_transcriber(".", tmp_path, "en")(Audio(np.ones(800), 16000))


def fair(path, text, name="u"):
    corpus = Corpus([Utterance(name, Audio(np.ones(800), 8000), tuple(text.split()), "s")])
    return made_fair(read_study(path), Split("test", Fold("", corpus, None, {"test": corpus}), []))


def test_the_transcripts_decide_the_normalisation(study, tmp_path):
    (tmp_path / "own.py").write_text(FUNCTIONS)
    path = study('[systems]\nown = { pretrained = "own.py:seven" }')
    assert [fair(path, text).normalise for text in ("one fine day", "TWO OH SIX")] == ["english", "english-digits"]
    assert ["cer" in fair(path, text).notes[-1] for text in ("I am a man", "W O O D")] == [False, True]
    with pytest.raises(AsrkitError, match="must be told the language"):
        fair(path, "صفر واحد")


def test_a_study_says_where_a_model_has_heard_the_test_set(study, save_model, tmp_path):
    save_model(tmp_path / "wav2vec2-base-960h")
    for system in '{ pretrained = "wav2vec2-base-960h" }', "\"ssl('wav2vec2-base-960h', 1)\"":
        path = study(f"[systems]\nmodel = {system}")
        assert "has heard these test utterances" in fair(path, "a word", "19-198-0001").notes[-1]
        assert "may include a public test set" in fair(path, "a word").notes[-1]


@pytest.fixture(scope="module")
def spoken(digits):
    """Five digits with pauses, and their transcript."""
    chosen = [digits.test[index] for index in range(2, 7)]
    samples = np.concatenate([np.pad(each.load().resampled(16000).samples, 2400) for each in chosen])
    return samples, " ".join(each.words[0] for each in chosen)


def test_whisper_reads_past_thirty_seconds_and_its_encoder_gives_features(from_hub, spoken, tmp_path):
    name, (samples, text) = from_hub("openai/whisper-tiny"), spoken
    whisper = find_transcriber(name, tmp_path, "en")
    assert re.fullmatch(r"openai/whisper-tiny@[0-9a-f]{40}", str(whisper))
    heard = whisper(Audio(samples, 16000).resampled(44100))
    assert asrkit.score({"u": text}, {"u": heard}, normalise="english-digits").errors <= 1
    heard = whisper(Audio(np.concatenate([samples, np.zeros(30 * 16000, np.float32), samples]), 16000))
    assert asrkit.score({"u": f"{text} {text}"}, {"u": heard}, normalise="english-digits").deletions <= 2
    assert Frontend.plan(f"ssl({name!r}, 1)", 16000)(Audio(samples[:16000], 16000)).values.shape == (50, 384)


def test_wav2vec2_reads_synthetic_digits(from_hub, spoken, tmp_path):
    heard = find_transcriber(from_hub("facebook/wav2vec2-base-960h"), tmp_path, "en")(Audio(spoken[0], 16000))
    assert asrkit.score({"u": spoken[1]}, {"u": heard}, "char").error_rate < 0.4, heard


def test_a_shared_model_serves_every_system_that_does_not_take_it_back(run):
    systems = 'plain = {}\nwiener = "wiener"\ntrained = { pretrained = "" }'
    results = run(f'pretrained = "own.py:seven"\n[systems]\n{systems}')
    said = {name: set(results.cells[name, "clean", "test"].hypotheses[0].values()) for name in results.systems}
    assert said["plain"] == said["wiener"] == {"7."} != said["trained"]
