"""Prepare Speech Commands 0.02 (P. Warden, CC BY 4.0): 35 isolated English words at 16 kHz. The download is 2.4 GB.

Writes the publisher's train, dev and test, which share no speaker.
"""

from argparse import Namespace
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.preparation import Download, Downloads, Splits, located, run_script
from asrkit.runtime.files import read_text

PUBLISHED = Download(
    "http://download.tensorflow.org/data/speech_commands_v0.02.tar.gz",
    "sha256:af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58",
)
LISTS = {"dev": "validation_list.txt", "test": "testing_list.txt"}


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    """Files are WORD/SPEAKER_nohash_TAKE.wav. Those that no list names are for training."""
    source = located(options.source or downloads.archive(PUBLISHED), LISTS["test"])
    listed = {path: split for split, name in LISTS.items() for path in read_text(source / name).split()}
    splits: dict[str, list[Utterance]] = {name: [] for name in ("train", *LISTS)}
    for path in sorted(source.glob("*/[!.]*_nohash_*.wav")):
        word, (speaker, take) = path.parent.name, path.stem.split("_nohash_")
        utterance = Utterance.from_file(f"{speaker}-{word}-{take}", path, word, speaker)
        splits[listed.get(f"{word}/{path.name}", "train")].append(utterance)
    return splits


if __name__ == "__main__":
    run_script(globals())
