"""Prepare the Free Spoken Digit Dataset (Z. Jackson and contributors, CC BY-SA 4.0): 3,000 English digits at 8 kHz.

Writes test (takes 0 to 4, the official split), train (the other takes) and all (for leaving one speaker out).
"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from asrkit.corpus import load_corpus
from asrkit.preparation import DIGITS, Commit, Downloads, Splits, located, run_script

PUBLISHED = Commit(
    "Jakobovski/free-spoken-digit-dataset",
    "26eb9aaf76e81b692f806f9140c2d2777410d7a1",
    ("recordings/*.wav",),
    "04e1baae96c6a26e39c623f2b01d0182ddae627ba0ac02a3cdc17ba2af99fd9b",
)
TEST_TAKES = 5


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.repository(PUBLISHED), "0_*_0.wav")
    train, test = [], []
    for utterance in load_corpus(source / "{digit}_{speaker}_{take}.wav"):
        digit, speaker, take = utterance.id.split("_")
        named = replace(utterance, id=f"{speaker}-{digit}-{int(take):02d}", words=(DIGITS[int(digit)],))
        (test if int(take) < TEST_TAKES else train).append(named)
    return {"train": train, "test": test, "all": train + test}


if __name__ == "__main__":
    run_script(globals())
