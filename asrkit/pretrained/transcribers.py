"""Speech to text by a Whisper model, a CTC model or a user's function."""

import math
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.chain import load_plugin
from asrkit.chain.dependencies import named_files, package_digests, stamp
from asrkit.chain.plugins import loaded_plugins
from asrkit.corpus import Audio
from asrkit.errors import AsrkitError
from asrkit.pretrained.checkpoint import Checkpoint
from asrkit.pretrained.running import LONGEST, at_least, by_windows, inference, loaded_once, quiet_transformers

_one_call = threading.Lock()  # A user's function need not be safe on threads.


def find_transcriber(text: str, folder: Path, language: str) -> Network | Function:
    """What ``owner/name``, ``owner/name@revision``, a folder or ``file.py:function`` stands for."""
    file, _, name = text.rpartition(":")
    if file.endswith(".py"):
        load_plugin(folder / file)
        function = Function((folder / file).resolve(), name)
        function.find()
        return function
    if text.endswith(".py"):
        raise AsrkitError(f'name the function in {text} as well, as in "{text}:transcribe"')
    name, _, revision = (text, "", "") if (folder / text).is_dir() else text.partition("@")
    network = Network(Checkpoint.find(name, revision or None, folder), language)
    network.check()
    return network


@dataclass(frozen=True)
class Network:
    """A model that Transformers loads, decoded greedily. ``language`` is the code that Whisper is told."""

    checkpoint: Checkpoint
    language: str

    def __str__(self) -> str:
        return f"{self.checkpoint.name}@{self.checkpoint.revision}"

    @property
    def is_whisper(self) -> bool:
        return self.checkpoint.config.get("model_type") == "whisper"

    def check(self) -> None:
        """Refuse a model that cannot transcribe, before its weights are fetched."""
        config = self.checkpoint.config
        kinds = config.get("architectures") or ["ForCTC"]
        if not self.is_whisper and not any("ForCTC" in kind for kind in kinds):
            reason = "asks to run its own code, and asrkit runs none" if "auto_map" in config else f"is a {kinds[0]}"
            raise AsrkitError(
                f"the model {self.checkpoint.name} {reason}. pretrained takes a Whisper model, one with a CTC head, "
                'or "file.py:function". An encoder alone can be a front end, with ssl'
            )

    def files(self) -> list[Path]:
        return self.checkpoint.files()

    def __call__(self, audio: Audio) -> str:
        samples = audio.resampled(self.checkpoint.rate).samples
        return (self._whisper if self.is_whisper else self._ctc)(samples) if len(samples) else ""

    def _whisper(self, samples: np.ndarray) -> str:
        """Past 30 s, each window starts at the last time stamp that the model put in the one before."""
        extractor, tokenizer, network = _parts(self.checkpoint, "AutoModelForSpeechSeq2Seq")
        long, options = len(samples) > extractor.n_samples, {}
        if getattr(network.generation_config, "is_multilingual", False):
            options = {"language": self.language, "task": "transcribe"}
        elif self.language != "en":
            raise AsrkitError(f"the model {self.checkpoint.name} knows only English. Use a multilingual one")
        with inference(), quiet_transformers:
            padding = {"truncation": False, "padding": "longest"} if long else {}
            inputs = extractor(
                samples, sampling_rate=self.checkpoint.rate, return_tensors="pt", return_attention_mask=True, **padding
            )
            try:
                tokens = network.generate(**inputs, **options, num_beams=1, return_timestamps=long)
            except ValueError as error:
                raise AsrkitError(f"the model {self.checkpoint.name} cannot decode: {str(error)[:300]}") from None
        return tokenizer.decode(tokens[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def _ctc(self, samples: np.ndarray) -> str:
        """The best label of each frame. The windows' labels are joined before repeats are merged."""
        extractor, tokenizer, network = _parts(self.checkpoint, "AutoModelForCTC")
        rate = self.checkpoint.rate

        def labels(window: np.ndarray) -> np.ndarray:
            with inference():
                inputs = extractor(window, sampling_rate=rate, return_tensors="pt")
                return network(**inputs).logits[0].argmax(-1).numpy()

        if len(samples) <= LONGEST * rate:
            return tokenizer.decode(labels(at_least(samples, rate // 10)).tolist())
        # Known models have a frame every whole number of 5 ms. Frames lost at the ends cancel out.
        step, added = rate // 200, len(labels(samples[: 10 * rate])) - len(labels(samples[: 2 * rate]))
        hop = step * round(8 * rate / added / step)
        if not math.isclose(8 * rate / added, hop, rel_tol=0.02):
            raise AsrkitError(f"the frames of {self.checkpoint.name} cannot be joined. Cut the audio into segments")
        return tokenizer.decode(by_windows(labels, samples, rate, hop).tolist())


@loaded_once
def _parts(checkpoint: Checkpoint, kind: str) -> tuple[Any, Any, Any]:
    network = checkpoint.load_network(kind)
    return checkpoint.load("AutoFeatureExtractor"), checkpoint.load("AutoTokenizer"), network


@dataclass(frozen=True)
class Function:
    """A function in a user's file, which takes float32 samples and their rate, and returns text."""

    file: Path
    name: str

    def __str__(self) -> str:
        return f"{self.file.name}:{self.name}"

    def files(self) -> list[Path]:
        return [self.file, *named_files(loaded_plugins()[str(self.file)], str(self.file))]

    def fingerprint_parts(self) -> list[Any]:
        """Its code, the installed packages that it imports and the files that it names."""
        sources = loaded_plugins()[str(self.file)]
        return [self.name, sources, package_digests(sources), list(map(stamp, self.files()[1:]))]

    def find(self) -> Callable[[np.ndarray, int], Any]:
        """The function, as its file was last loaded in this process."""
        sources = loaded_plugins()[str(self.file)]
        modules = [each for name, each in list(sys.modules.items()) if name.startswith("asrkit_plugin_")]
        module = next(each for each in modules if each.__sources__ == sources)
        if not callable(function := getattr(module, self.name, None)):
            raise AsrkitError(f"{self.file} has no function {self.name}. Define {self.name}(samples, rate)")
        return function

    def __call__(self, audio: Audio) -> str:
        call = partial(self.find(), audio.samples.copy(), audio.rate)
        try:
            with _one_call:
                text = call()
        except Exception as error:
            raise AsrkitError(f"{self} failed on {audio.id}: {type(error).__name__}: {error}") from error
        if not isinstance(text, str):
            raise AsrkitError(f"{self} gave a {type(text).__name__} for {audio.id}. Return the words as one string")
        return text
