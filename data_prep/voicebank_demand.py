"""Prepare VoiceBank-DEMAND (C. Valentini-Botinhao, CC BY 4.0), from a copy that you have downloaded.

Unpack the 28-speaker training set, the test set and their texts, from doi:10.7488/ds/2117, into one folder. Writes
train and test, and train_noisy and test_noisy, whose ids end in -noisy. The sentences are as they are written.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, files_below, located, run_script
from asrkit.runtime.files import read_text

PARTS = {"train": "trainset_28spk", "test": "testset"}


def read_split(source: Path, part: str, kind: str) -> Iterator[Utterance]:
    """Files are SPEAKER_NUMBER.wav and .txt. Those without a text are left out."""
    audio, texts = (
        {path.stem: path for path in files_below(located(source, folder) / folder).values()}
        for folder in (f"{kind}_{part}_wav", f"{part}_txt")
    )
    for name in sorted(audio.keys() & texts.keys()):
        suffix = "-noisy" if kind == "noisy" else ""
        yield Utterance.from_file(name + suffix, audio[name], read_text(texts[name]), name.partition("_")[0])


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    clean = {name: read_split(options.source, part, "clean") for name, part in PARTS.items()}
    return clean | {f"{name}_noisy": read_split(options.source, part, "noisy") for name, part in PARTS.items()}


if __name__ == "__main__":
    run_script(globals())
