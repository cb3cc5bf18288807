"""Prepare one language of Common Voice (Mozilla, CC0), from a copy that you have downloaded.

Writes the release's train, dev and test, with the clips as 16 kHz WAV and the sentences as they are written.
"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from asrkit import AsrkitError, conditions
from asrkit.corpus import Utterance, load_corpus
from asrkit.preparation import Downloads, Splits, located, run_script

SPEAKER_DIGITS = 16  # Of a client_id's 128.


def read_split(table: Path) -> list[Utterance]:
    corpus = conditions.prepare(load_corpus(table), "resample(16000)")
    return [
        replace(each, id=f"{each.speaker[:SPEAKER_DIGITS]}-{each.id}", speaker=each.speaker[:SPEAKER_DIGITS])
        for each in corpus
    ]


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source, "train.tsv")
    if options.source.resolve() != source and len(languages := list(source.parent.glob("*/train.tsv"))) > 1:
        raise AsrkitError(f"{source.parent} has {len(languages)} languages. Give --source the folder of one")
    return {name: read_split(source / f"{name}.tsv") for name in ("train", "dev", "test")}


if __name__ == "__main__":
    run_script(globals())
