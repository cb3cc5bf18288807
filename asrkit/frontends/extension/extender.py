"""A fitted bandwidth extender for listening, and its file."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from asrkit.chain import ChainLike, parse
from asrkit.corpus import Audio, Corpus, CorpusLike, load_corpus, write_kaldi_directory
from asrkit.corpus.audio.headers import AUDIO_SUFFIXES
from asrkit.dsp.pcm import as_pcm16
from asrkit.errors import AsrkitError
from asrkit.frontends.extension.envelope import WIDE, WIDE_RATE, is_wideband
from asrkit.frontends.extension.stages import Bwe
from asrkit.frontends.extension.waveform import synthesise
from asrkit.frontends.fitting import fit_frontend
from asrkit.frontends.frontend import Frontend
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import archive, cache, parallel
from asrkit.runtime.archive import expect, storable
from asrkit.runtime.files import Output, PathLike, check_new_folder, protect_inputs

_log = logging.getLogger(__name__)

_PEAK = 0.99
_EXTENDED = Output("audio that asrkit extended and wrote there", receipt=True)


@storable("extender", "frontend")
@dataclass(frozen=True, eq=False)
class Extender:
    """Turns telephone audio into 16 kHz audio. Made by :meth:`fit` or :meth:`load`."""

    frontend: Frontend
    """From telephone audio to the estimated envelope: 19 cepstra of 64 mel filters."""

    def __post_init__(self) -> None:
        expect(isinstance(self._stage, Bwe) and self._stage.learned.wide == WIDE, "extender")

    @classmethod
    def fit(cls, corpus: CorpusLike, method: ChainLike = "fe_bwe", *, jobs: int | None = None) -> Self:
        """Learn from wideband speech, which needs no transcripts. ``method`` is a chain that ends in bwe or fe_bwe."""
        stages = parse(method, FeatureStage).stages
        if not stages or not isinstance(stages[-1], Bwe):
            raise AsrkitError(f'the method "{method}" must end in bwe or fe_bwe, as in: wiener | bwe')
        with parallel.using(jobs):
            return cls(fit_frontend(Frontend.plan(method, WIDE_RATE), load_corpus(corpus), cache=cache.Cache()))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what :meth:`save` wrote."""
        extender = archive.load(path, "extender")
        if not isinstance(extender, cls):
            raise archive.DamagedError(f"{path} is not an asrkit extender")
        return extender

    def save(self, path: PathLike) -> None:
        archive.save(path, "extender", self)

    def __call__(self, audio: Audio) -> Audio:
        """``audio`` extended, with the same duration. It is turned down if it would clip."""
        name = audio.id or "the audio"
        if is_wideband(audio):
            raise AsrkitError(
                f"{name} is already wideband: it has sound above 4 kHz. Give telephone audio. To try extension on "
                "this, make some first with: asrkit corrupt CORPUS OUT --condition telephone"
            )
        features, stage = self.frontend(audio), self._stage
        audio, narrow = features.audio, stage.learned.narrow
        noisy = (narrow, narrow(audio)) if stage.inference.steps else None
        wide = replace(audio, noise=None).resampled(WIDE_RATE)
        samples = synthesise(wide.samples, features.values, noisy)
        if (peak := max(samples.max(initial=0), -samples.min(initial=0))) > _PEAK:
            _log.warning(f"{name} was turned down by {20 * np.log10(peak / _PEAK):.1f} dB so as not to clip")
            samples = samples * (_PEAK / peak)
        return wide.with_samples(samples)

    def extend(self, corpus: CorpusLike) -> Corpus:
        """The corpus with each utterance extended as it is loaded."""
        corpus, step = load_corpus(corpus), _Extending(self)
        return corpus.with_utterances(replace(each, steps=(*each.steps, step)) for each in corpus)

    def write(self, corpus: CorpusLike, out: PathLike, *, jobs: int | None = None) -> None:
        """Extend ``corpus`` into a new Kaldi data directory or, if ``out`` is named as one, a WAV or FLAC file."""
        corpus = self.extend(corpus)
        check_output(corpus, out)
        with parallel.using(jobs):
            if Path(out).suffix.lower() not in AUDIO_SUFFIXES:
                return write_kaldi_directory(corpus, out)
            samples = as_pcm16(corpus[0].load().samples)
        with _EXTENDED.new_file(out) as draft:
            try:
                soundfile.write(draft, samples, WIDE_RATE)
            except soundfile.SoundFileError as error:
                raise AsrkitError(f"cannot write {out}: {error}") from None

    @property
    def _stage(self) -> Bwe:
        return self.frontend.streams[0][-1]  # type: ignore[return-value]


def check_output(corpus: Corpus, out: PathLike) -> None:
    """Refuse an ``out`` that :meth:`Extender.write` could not or should not write."""
    protect_inputs(out, corpus.files())
    suffix = Path(out).suffix.lower()
    if suffix in AUDIO_SUFFIXES and suffix not in (".wav", ".flac"):
        raise AsrkitError(f"cannot write {out}: extended audio is written as .wav or .flac")
    if suffix in AUDIO_SUFFIXES and len(corpus) > 1:
        raise AsrkitError(f"{corpus.name} has {len(corpus)} utterances, and {out} can hold one. Give a new folder")
    (_EXTENDED.check if suffix in AUDIO_SUFFIXES else check_new_folder)(out)


@dataclass(frozen=True)
class _Extending:
    """Extension as a step in loading an utterance."""

    extender: Extender

    def apply(self, audio: Audio, position: int) -> Audio:
        return self.extender(audio)

    def shape(self, rate: int, seconds: float) -> tuple[int, float]:
        return WIDE_RATE, seconds

    def files(self) -> list[Path]:
        return []

    def fingerprint(self) -> str | None:
        return cache.fingerprint(self.extender)
