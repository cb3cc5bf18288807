"""Prepare TIDIGITS (LDC93S10, which must be licensed from the LDC): English digit strings at 20 kHz.

Writes the adults' train and test. The words are zero, oh and one to nine.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, files_below, located, run_script, spoken_digits


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    """Files are PART/KIND/SPEAKER/DIGITS.wav, where the kinds are man, woman, boy and girl."""
    located(options.source, "train/man")
    kinds = ["man", "woman", *["boy", "girl"] * options.children]
    splits: dict[str, list[Utterance]] = {"train": [], "test": []}
    for name, path in files_below(options.source.resolve()).items():
        part, kind, speaker, _ = ["", "", "", *name.split("/")][-4:]
        if part in splits and kind in kinds and name.endswith((".wav", ".flac")):
            speaker = f"{kind}_{speaker}"
            splits[part].append(
                Utterance.from_file(f"{speaker}-{path.stem.lower()}", path, spoken_digits(path.stem), speaker)
            )
    return splits


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--children", action="store_true", help="add the boys and girls")


if __name__ == "__main__":
    run_script(globals())
