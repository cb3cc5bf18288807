"""A system that trains nothing: a pretrained model, which hears the output of the system's audio stages."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from asrkit.chain import Chain
from asrkit.conditions import degrade
from asrkit.corpus import Corpus
from asrkit.errors import AsrkitError, listing
from asrkit.frontends import FeatureStage, Frontend, Layout, fit_frontend
from asrkit.frontends.data import speaker_groups
from asrkit.frontends.enhancement.output import audio_stages, output_audio
from asrkit.pretrained.transcribers import Function, Network, find_transcriber
from asrkit.recogniser import Settings
from asrkit.recogniser.rates import noise_rates
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache

# These decide the band, and so the noise, that a system hears, and what its audio stages are fitted on.
SHARED_SETTINGS = "rate", "train_on"


def language_code(language: str | None) -> str:
    """A study's language without its region. It is English if none is given."""
    code = re.split("[-_]", (language or "en").lower())[0]
    return "en" if code == "eng" else code


@dataclass(frozen=True)
class PretrainedSettings(Settings):
    """A system's settings, of which only ``frontend`` and the ``SHARED_SETTINGS`` apply."""

    pretrained: Network | Function = dataclasses.field(kw_only=True)

    @staticmethod
    def read(options: Mapping[str, Any], folder: Path, language: str | None) -> PretrainedSettings:
        """From a system's table. ``language`` is the code of what is spoken."""
        options = dict(options)
        if not isinstance(name := options.pop("pretrained"), str) or not name.strip():
            raise AsrkitError('pretrained is a name such as "openai/whisper-tiny", a folder, or "file.py:function"')
        plain = Settings.from_options(options, folder)
        if unused := [key for key in options if key not in ("frontend", *SHARED_SETTINGS)]:
            raise AsrkitError(f"a pretrained model is used as it is, and takes no {listing(unused)}. Remove that")
        return PretrainedSettings(**vars(plain), pretrained=find_transcriber(name, folder, language_code(language)))

    @property
    def chain(self) -> Chain[FeatureStage]:
        return self.frontend

    def plan(self, rate: int) -> Frontend:
        """The unfitted audio stages, for a system at ``rate``."""
        stages = tuple(part for whole in self.frontend for part in whole.expand())
        frontend = Frontend(Layout("audio", rate), (stages,))
        if self.recombination or len(audio_stages(frontend).streams[0]) < len(stages):
            raise AsrkitError(
                f'a pretrained model makes its own features, and "{self.frontend}" does not end in audio. '
                "Keep only its stages that put out audio, such as wiener"
            )
        return frontend

    def check(self, rate: int) -> None:
        self.plan(self.model_rate(rate))

    def describe(self) -> dict[str, Any]:
        described = super().describe() | {"pretrained": str(self.pretrained)}
        return {key: described[key] for key in ("pretrained", "frontend", *SHARED_SETTINGS) if key in described}


@dataclass(frozen=True)
class PretrainedRecogniser:
    """Fitted audio stages, and what transcribes their output."""

    frontend: Frontend
    transcriber: Network | Function
    test_frontend = None

    @staticmethod
    def build(settings: PretrainedSettings, train: Corpus, seed: int, cache: Cache) -> PretrainedRecogniser:
        """At the rate, and with the stages, that a recogniser trained with these settings would have."""
        chains = list(settings.train_on)
        copies = [
            degrade(train, chains[index], seed * len(chains) + index, "train", rate=rate)
            for index, rate in enumerate(noise_rates(settings, train, chains))
        ]
        plan = settings.plan(settings.model_rate(min(int(each.rates().min()) for each in copies)))
        return PretrainedRecogniser(fit_frontend(plan, train, copies, cache), settings.pretrained)

    @property
    def oracle(self) -> bool:
        """Whether a stage is told something that it could not know in use."""
        return any(stage.oracle or (stage.probe and stage.probe.oracle) for stage in self.frontend.streams[0])

    def decode(self, corpus: Corpus) -> dict[str, str]:
        """Each utterance's text as the model writes it, on one line."""
        speakers = [corpus.subset(group) for group in speaker_groups(corpus)]
        found = parallel.each(partial(_transcribed, self), speakers, "transcribing")
        return {name: " ".join(text.split()) for speaker in found for name, text in speaker}


def _transcribed(recogniser: PretrainedRecogniser, speaker: Corpus) -> list[tuple[str, str]]:
    """The model is given no wider a band than the study's other systems."""
    outputs = output_audio(recogniser.frontend, [utterance.load() for utterance in speaker])
    heard = [audio.resampled(min(audio.rate, recogniser.frontend.source.rate)) for audio in outputs]
    return list(zip((each.id for each in speaker), parallel.each(recogniser.transcriber, heard), strict=True))
