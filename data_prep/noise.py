"""Prepare eight noises for testing: the seven of noise_test, and babble.

The babble is 30 seconds of twelve readers of LibriSpeech's dev-clean-2 (V. Panayotov and others, CC BY 4.0), at equal
levels. --source takes a folder that has the eight.
"""

import runpy
from argparse import Namespace
from pathlib import Path

import numpy as np

from asrkit.corpus import Utterance, load_corpus
from asrkit.preparation import Downloads, OpenSlr, Splits, copy_sounds, located, run_script, save_sound, shipped

RATE, SECONDS, READERS = 16000, 30, 12
SPEECH = OpenSlr(31, "dev-clean-2.tar.gz", "md5:6d7ab67ac6a1d2c993d050e16d61080d")
RECORDED = runpy.run_path(str(shipped("data_prep") / "noise_test.py"))


def babble(folder: Path) -> np.ndarray:
    """The first readers by name. One who has too little speech is repeated."""
    readers: dict[str, list[Utterance]] = {}
    for utterance in sorted(load_corpus(folder), key=lambda each: each.id):
        readers.setdefault(utterance.id.partition("-")[0], []).append(utterance)
    voices = [np.concatenate([each.load().samples for each in said[:10]]) for said in list(readers.values())[:READERS]]
    return sum(voice / voice.std() for voice in (np.resize(each, SECONDS * RATE) for each in voices))


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    RECORDED["prepare"](options, downloads, draft)
    with (draft / "CREDITS.txt").open("a") as credits:
        credits.write("babble: LibriSpeech, by V. Panayotov and others, CC BY 4.0\n")
    if options.source:
        copy_sounds(options.source, ["babble"], draft)
    else:
        save_sound(babble(located(downloads.archive(SPEECH), "dev-clean-2")), RATE, draft / "babble.flac")
    return {}


if __name__ == "__main__":
    run_script(globals())
