"""Prepare the digits of the Arabic Speech Commands Dataset (Ghandoura, Hjabo and Al Dakkak, CC BY 4.0), at 16 kHz.

Writes the publishers' train, dev and test, which share no speaker. Words keep the publishers' English labels.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from asrkit.corpus import Utterance, load_corpus
from asrkit.preparation import DIGITS, Commit, Downloads, Splits, located, run_script

PUBLISHED = Commit(
    "abdulkaderghandoura/arabic-speech-commands-dataset",
    "72f3438212ff6cf8fbe5ae8068361840646429bd",
    ("*.csv", *(f"dataset/{word}/*.wav" for word in DIGITS)),
    "3b7bcb4380bf676ec81142d18f92ee5e4217fcb6145c44c2794f3b53c54e744c",
)
TABLES = {"train": "train.csv", "dev": "val.csv", "test": "test.csv"}


def read_split(table: Path, takes: int) -> list[Utterance]:
    """A file such as dataset/one/00000021_NO_06.wav is the sixth take of speaker 21."""
    utterances = []
    for each in load_corpus(table):
        speaker, _, take = each.id.rpartition("-")[2].split("_")
        if each.words[0] in DIGITS and int(take) <= takes:
            utterances.append(replace(each, id=f"{speaker}-{each.words[0]}-{take}", speaker=speaker))
    return utterances


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.repository(PUBLISHED), TABLES["dev"])
    return {name: read_split(source / table, options.takes) for name, table in TABLES.items()}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--takes", type=int, default=3, metavar="N", help="of each speaker's 10 (default: 3)")


if __name__ == "__main__":
    run_script(globals())
