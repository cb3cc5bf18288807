"""Prepare Aurora-2 (which must be licensed from ELRA): English digit strings in noise at 8 kHz.

Writes train_clean and train_multi, and a test set for each of the publisher's 70 folders, such as testa_clean1 and
testb_n2_snr10. The headerless audio is saved as WAV.
"""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, convert_raw, files_below, located, run_script, spoken_digits

FILE = re.compile(r"(train|test[abc])/(?:multi/)?([\w-]+)/([a-z]+)_(\w+)\.08")


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    """Files are PART/CONDITION/SPEAKER_DIGITS.08. All training folders but clean make the multi-condition set."""
    splits: dict[str, list[Utterance]] = {"train_clean": [], "train_multi": []}
    for name, path in files_below(located(options.source, "testa/clean1")).items():
        if found := FILE.fullmatch(name):
            part, condition, speaker, digits = found.groups()
            split = "train_multi" if part == "train" and condition != "clean" else f"{part}_{condition}"
            key = f"{speaker}-{digits}-{part}_{condition}"
            audio = convert_raw(path, draft / "audio" / split / f"{key}.wav", 8000, options.little_endian)
            splits.setdefault(split, []).append(Utterance.from_file(key, audio, spoken_digits(digits), speaker))
    return splits


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--little-endian", action="store_true", help="for a copy whose bytes have been swapped")


if __name__ == "__main__":
    run_script(globals())
