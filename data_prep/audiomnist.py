"""Prepare AudioMNIST (S. Becker and others, MIT licence): 30,000 English digits by 60 speakers at 48 kHz.

Writes train, dev and test by the first of the authors' five splits by speaker, and all.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.preparation import DIGITS, Commit, Downloads, Splits, located, run_script

PUBLISHED = Commit(
    "soerenab/AudioMNIST",
    "630d7dab4c040882834de6fa21baf9a60372accd",
    ("data/*/*.wav",),
    "10f481f3fba243f1f5f2b96c977c98db9fcccb037e697d4e9442bafa4787a802",
)
HELD_OUT = {
    **dict.fromkeys([4, 11, 12, 15, 21, 27, 31, 41, 44, 47, 50, 59], "dev"),
    **dict.fromkeys([5, 13, 18, 22, 26, 32, 33, 42, 45, 51, 52, 60], "test"),
}


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    """Files are SPEAKER/DIGIT_SPEAKER_TAKE.wav."""
    source = located(options.source or downloads.repository(PUBLISHED), "01/0_01_0.wav")
    splits: dict[str, list[Utterance]] = {"train": [], "dev": [], "test": [], "all": []}
    for path in sorted(source.glob("*/[0-9]_*_*.wav")):
        digit, speaker, take = path.stem.split("_")
        if int(take) < options.takes:
            utterance = Utterance.from_file(f"{speaker}-{digit}-{int(take):02d}", path, DIGITS[int(digit)], speaker)
            splits[HELD_OUT.get(int(speaker), "train")].append(utterance)
            splits["all"].append(utterance)
    return splits


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--takes", type=int, default=50, metavar="N", help="of each speaker's 50 (default: all)")


if __name__ == "__main__":
    run_script(globals())
