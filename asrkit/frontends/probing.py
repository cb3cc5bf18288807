"""Finding out what a user's stage does: to the frame rate, to the columns, and with the clean audio or the noise."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from asrkit.chain.probe import Probe, flattened, probe_signal, take_probe
from asrkit.corpus import Audio
from asrkit.corpus.audio.origin import GsmOrigin
from asrkit.frontends.features import Features, Layout
from asrkit.frontends.stage import FeatureStage
from asrkit.runtime import progress

Extract = Callable[[list[Audio]], list[Features]]
Run = Callable[[list[Features]], list[Features]]

_SECONDS, _LONG_SECONDS = 1.2, 13.2  # Most shifts divide their difference.
_UNKNOWN = "clean", "noise", "uncoded"  # What nobody has of an utterance in use.


@cache
def probe_audio(rate: int, seconds: float = _SECONDS, syllables: float = 3.0) -> Audio:
    """A synthetic utterance as a noise condition would give it."""
    speech, noise = probe_signal(rate, seconds, syllables)
    name, mixed = f"probe-{seconds:g}-{syllables:g}", speech + noise
    return Audio(mixed, rate, name, Audio(speech, rate, name), noise, conditions=("noise(snr=10.0)",))


def probe_speaker(rate: int) -> list[Audio]:
    """Two utterances of one length, with different amounts of speech. They are copies, which a stage may spoil."""
    return copy.deepcopy([probe_audio(rate), probe_audio(rate, syllables=0.6)])


@contextmanager
def quietly() -> Iterator[None]:
    """For a probe, whose warnings are not about the user's audio."""
    with progress.held_warnings(), np.errstate(all="ignore"):
        yield


def observe(run: Run, extract: Extract, speaker: list[Audio]) -> Probe:
    """The response of a stage that ``run`` applies to what ``extract`` gives, and whether it is an oracle."""
    probe = take_probe(lambda: [each.values for each in run(extract(copy.deepcopy(speaker)))])
    return replace(probe, oracle=is_oracle(lambda batch: [each.values for each in run(batch)], extract(speaker)))


def is_oracle(run: Callable[[list[Features]], list[Any]], batch: list[Features]) -> bool:
    """Whether ``run`` reads what nobody has in use, or gives something else without it."""
    read = []

    class Watched(Audio):
        def __getattribute__(self, name: str) -> Any:
            # Our own methods carry the noise along, as through a resampler, and that is not reading it.
            if name in _UNKNOWN and not _ours(sys._getframe(1).f_globals.get("__name__", "")):
                read.append(name)
            return super().__getattribute__(name)

    def given(change: Callable[[Audio], Audio]) -> list[Any]:
        return run([replace(each, values=each.values.copy(), audio=change(each.audio)) for each in batch])

    told = take_probe(lambda: given(lambda audio: Watched(**{**vars(audio), "samples": audio.samples})))
    if read:
        return True
    try:
        return not told.agrees(lambda: given(_in_use))
    except Exception:
        return True


def true_layout(
    stage: FeatureStage, run: Run, extract: Extract, speaker: list[Audio], rate: int | None
) -> dict[str, Any]:
    """The fields of its declared layout that a stage's results belie. ``rate`` is that of synthetic audio, if used."""
    given = extract(speaker)
    results = run([replace(each, values=each.values.copy()) for each in given])
    declared = stage.output(given[0].layout)
    if declared.domain == "audio":
        return {}
    longest = max(range(len(given)), key=lambda index: len(given[index].values))
    changes = _columns(stage, given[longest], results[longest].values, declared)
    changes["width"] = results[longest].values.shape[1]
    lengths = [(_seconds(before), len(after.values)) for before, after in zip(given, results, strict=True)]
    if all(abs(seconds / declared.shift - frames) < 0.6 for seconds, frames in lengths):
        return changes
    if rate is not None:
        with suppress(Exception):
            long = extract([copy.deepcopy(probe_audio(rate, _LONG_SECONDS))])
            lengths.append((_seconds(long[0]), len(run(long)[0].values)))
    shift = _shift(lengths, declared.shift, given[0].layout.rate)
    return changes if shift == declared.shift else changes | {"shift": shift}


def _in_use(audio: Audio) -> Audio:
    origin = GsmOrigin(audio.gsm) if audio.gsm else audio.origin
    return audio.with_fields(clean=None, noise=None, origin=origin, conditions=())


def _ours(module: str) -> bool:
    return module.partition(".")[0] in ("asrkit", "dataclasses", "copy")


def _seconds(features: Features) -> float:
    layout = features.layout
    return len(features.values) * (1 / features.audio.rate if layout.domain == "audio" else layout.shift)


def _shift(lengths: list[tuple[float, int]], declared: float, rate: int) -> float:
    """The roundest shift that explains how the frames grow with the seconds. Frames lost at the ends cancel out.

    A stage whose frames depend on what is said, such as one that drops silence, has none, and keeps the declared.
    """
    (short, few), (long, many) = min(lengths), max(lengths)
    if many - few < 2:
        return declared
    exact = (long - short) / (many - few)
    whole = round(exact * rate)
    multiple = declared * round(exact / declared) if exact > declared else declared / round(declared / exact)
    rounder = [round(exact * 200) / 200, 2 ** round(np.log2(exact * rate)) / rate, round(exact, 3), whole / rate, exact]
    for shift in filter(None, [declared, round(multiple, 9), *rounder]):
        if all(abs((seconds - short) / shift - (frames - few)) < 0.999 for seconds, frames in lengths):
            return float(shift)
    return declared


def _columns(stage: FeatureStage, given: Features, values: np.ndarray, declared: Layout) -> dict[str, Any]:
    """A stage that keeps the width keeps the meaning of its columns. Of another, only what visibly holds is kept."""
    before, width = given.layout, values.shape[1]
    if before.domain == "audio":
        leading = True
    elif width == (old := given.values.shape[1]) or any(
        getattr(declared, name) != getattr(before, name) for name in ("orders", "bank", "dct")
    ):
        return {}
    else:
        shared = min(width, old)
        same = len(values) == len(given.values) and np.allclose(
            flattened([values[:, :shared]]), flattened([given.values[:, :shared]]), 1e-4, 1e-4
        )
        leading = same or old < width < 2 * old  # It has added a few columns to its own version of the old ones.
        # Deltas that are still there, but not in equal blocks, cannot be told from other columns.
        if before.orders > 1 and width > old // before.orders:
            return {"orders": 1, "bank": None, "dct": None} | _domain(stage, leading and before.domain == "cepstral")
    changes: dict[str, Any] = {} if before.domain == "audio" else {"orders": 1}
    if declared.domain == "cepstral" and declared.dct and not (leading and width >= declared.dct.cepstra):
        changes |= {"dct": None} | _domain(stage, leading)
    elif declared.domain == "logmel" and declared.bank and not (leading and width >= declared.bank.filters):
        changes |= {"bank": None} | _domain(stage, leading)
    elif declared.domain == "spectrum" and declared.framing and width != declared.framing.bins:
        changes |= {"framing": None, "domain": "other"}
    elif declared.domain == "cepstral":
        changes |= _domain(stage, leading)
    return changes


def _domain(stage: FeatureStage, holds: bool) -> dict[str, Any]:
    return {} if holds or stage.gives else {"domain": "other"}
