"""Every kind of file that the first release (commit dc97a39) can write opens, and gives what it gave then.

The files in ``format1/`` were written by that commit and must never be made again. Each was trained on the synthetic
``speech(0, 4, 12)`` with the fewest states, Gaussians and cepstra that its kind allows; ``made`` in ``expected.json``
has its settings and any later call. The lexicon was ``WORDS``, the ARPA model a bigram of the training transcripts, and
the JSGF grammar two or three of the words. The rest of each entry is what ``observe`` returned under that commit, so
``speech``, ``heard`` and the plugins below must not change either.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit.conditions import degrade
from asrkit.corpus import Corpus, Utterance
from asrkit.frontends import FeatureStage, Weighting

FOLDER = Path(__file__).with_name("format1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
FORMANTS = {"A": (750, 1200, 2600), "I": (300, 2300, 3100), "U": (330, 800, 2300), "S": (3500, 5000, 6500)}
WORDS = {"ice": "A I S", "sue": "S U", "où": "U I A"}


@dataclass(frozen=True)
class ReleasedWhitening(FeatureStage):
    gain: float = 1.0

    def fit(self, data):
        frames = data.frames()
        return {"moments": [frames.mean(axis=0), frames.std(axis=0)], "offset": 0.25}

    def apply(self, features):
        mean, deviation = self.learned["moments"]
        return self.gain * (features.values - mean) / deviation + self.learned["offset"]


@dataclass(frozen=True)
class ReleasedRamp(Weighting):
    step: float = 1.0

    def weigh(self, streams):
        return [1 + self.step * index for index in range(len(streams))]


def speech(seed, speakers, count, length=3, rate=16000, noise=0.002):
    """Words of steady formants with pauses between. ``RandomState`` draws alike in every version of NumPy."""
    random, utterances = np.random.RandomState(seed), []
    for speaker in range(speakers):
        pitch, tract = random.uniform(100, 160), random.uniform(0.95, 1.05)
        harmonics = np.arange(pitch, 0.47 * rate, pitch)
        for number in range(count):
            words, parts = [list(WORDS)[index] for index in random.permutation(3)[:length]], [np.zeros(rate // 8)]
            for word in words:
                for phone in WORDS[word].split():
                    times = np.arange(int(rate * random.uniform(0.11, 0.16))) / rate
                    gains = sum(1 / (1 + ((harmonics - tract * centre) / 120) ** 2) for centre in FORMANTS[phone])
                    phases = 2 * np.pi * (np.outer(times, harmonics) + random.rand(len(harmonics)))
                    parts.append(0.05 * np.sin(phases) @ gains)
                parts.append(np.zeros(rate // 8))
            samples = np.concatenate(parts)
            samples = np.round(32768 * (samples + noise * random.randn(len(samples)))) / 32768
            utterances.append(Utterance.from_array(f"{seed}-{speaker}-{number}", samples, rate, words, f"s{speaker}"))
    return Corpus(utterances)


def band_energies(corpus):
    """Features made without asrkit: four log energies every 20 ms."""

    def energies(samples):
        power = np.abs(np.fft.rfft(samples[: len(samples) // 320 * 320].reshape(-1, 320) * np.hanning(320))) ** 2
        return np.log(np.add.reduceat(power, [0, 11, 30, 65], axis=1))

    return {each.id: energies(each.load().samples) for each in corpus}


# These fit the audio so badly that fillers take frames which the release had to give to words.
FILLED = (
    "monophones-no-silence.model",
    "test-frontend-bwe.model",
    "test-frontend-fe-bwe.model",
    "gsm-test-frontend.model",
    "hmmlearn-features.model",
)


def heard(kind):
    """One new speaker in a little noise, with enough speech for fMLLR unless the words are isolated."""
    corpus = speech(1, 1, 4, 1 if "isolated" in kind else 3, 8000 if "8k" in kind else 16000, noise=0.004)
    return asrkit.feature_corpus(band_energies(corpus), corpus.transcripts()) if "features" in kind else corpus


def observe(name, kind):
    corpus = heard(kind)
    if name.endswith(".extender"):
        wide = asrkit.Extender.load(FOLDER / name)(corpus[0].load())
        power = np.abs(np.fft.rfft(wide.samples)) ** 2
        return {"rate": wide.rate, "bands": [float(np.log(band.sum())) for band in np.array_split(power, 16)]}
    recogniser = asrkit.load(FOLDER / name)
    frames = asrkit.extract_features(corpus, recogniser, jobs=1)[corpus[0].id]
    seen = {
        "summary": recogniser.summary(),
        "iterations": len(recogniser.history),
        "shape": list(frames.shape),
        "features": frames[[5, 20]][:, np.linspace(0, frames.shape[1] - 1, 6).astype(int)].ravel().tolist(),
    }
    if "oracle" in kind:  # It needs a condition's own noise, whose samples are no part of the model.
        return seen | {"words": list(recogniser.decode(degrade(corpus, "noise(snr=40)"), jobs=1).values())}
    spans = recogniser.align(corpus, min_fit=0, jobs=1)[corpus[0].id].words
    return seen | {
        "words": list(recogniser.decode(corpus, jobs=1).values()),
        "scores": [each.nbest[0][1] for each in recogniser.recognise(corpus, nbest=1, jobs=1).values()],
        "times": [time for span in spans for time in (span.start, span.end)],
    }


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir() if path.suffix != ".json"))
def test_a_released_file_gives_what_it_gave_in_the_release(name):
    expected = EXPECTED[name]
    margins = {"features": {"abs": 5e-3}, "scores": {"rel": 1e-3}, "times": {"abs": 0.021}, "bands": {"abs": 0.02}}
    if name in FILLED:
        margins["times"] = {"abs": 0.5}
    assert observe(name, expected["audio"]) == {
        key: pytest.approx(value, **margins[key]) if key in margins else value
        for key, value in expected["observed"].items()
    }


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".model")])
def test_a_released_model_can_be_saved_again(name, tmp_path):
    released, corpus = asrkit.load(FOLDER / name), heard(EXPECTED[name]["audio"])[:1]
    released.save(tmp_path / name)
    again = asrkit.load(tmp_path / name)
    corpus = degrade(corpus, "noise(snr=40)") if "oracle" in EXPECTED[name]["audio"] else corpus
    assert again.history == released.history
    assert again.recognise(corpus, jobs=1) == released.recognise(corpus, jobs=1)
