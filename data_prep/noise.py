"""Prepare eight noises for testing: babble, boiler, city, rain, restaurant, train, washer and wind.

Each is the first 30 seconds of its recording, in one channel at 16 kHz. CREDITS.txt names the authors and licences.
The babble is twelve readers of LibriSpeech's dev-clean-2 at equal levels. --source takes a folder that has the eight.
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

from asrkit.corpus import Utterance, load_corpus
from asrkit.corpus.audio.channels import MIX
from asrkit.preparation import Commit, Downloads, OpenSlr, Splits, copy_sounds, located, run_script, save_sound

RATE, SECONDS, READERS = 16000, 30, 12
SOUNDS = "data/resources/sounds"
NAMES = {"coffee-shop": "restaurant", "washing_machine": "washer"}
PUBLISHED = [
    Commit(
        "rafaelmardojai/blanket",
        "8b1c27aedde1d6ad8053ce5ad351a2924bcdb766",
        tuple(f"{SOUNDS}/{name}.ogg" for name in ("city", "coffee-shop", "rain", "train", "wind")),
        "df4d953b08bd8d085db9c2d0ca73261c2e0406f5dec352251c4932ad17278b7a",
    ),
    Commit(
        "abdulkaderghandoura/arabic-speech-commands-dataset",
        "72f3438212ff6cf8fbe5ae8068361840646429bd",
        ("background_noise/boiler.wav", "background_noise/washing_machine.wav"),
        "52270d06fe9dd6f1b511a5f54f66936ded72490bd3a8b6d8246a0aa18c119be4",
    ),
]
SPEECH = OpenSlr(31, "dev-clean-2.tar.gz", "md5:6d7ab67ac6a1d2c993d050e16d61080d")
CREDITS = {
    "babble": "LibriSpeech, by V. Panayotov and others, CC BY 4.0",
    "boiler": "Ghandoura, Hjabo and Al Dakkak, CC BY 4.0",
    "city": "gezortenplotz, edited by Porrumentzio, CC BY",
    "rain": "alex36917, edited by Porrumentzio, CC BY",
    "restaurant": "stephan, public domain",
    "train": "SDLx, CC BY 3.0",
    "washer": "Ghandoura, Hjabo and Al Dakkak, CC BY 4.0",
    "wind": "felix.blume, edited by Porrumentzio, CC0",
}


def babble(folder: Path) -> np.ndarray:
    """The first readers by name. One who has too little speech is repeated."""
    readers: dict[str, list[Utterance]] = {}
    for utterance in sorted(load_corpus(folder), key=lambda each: each.id):
        readers.setdefault(utterance.id.partition("-")[0], []).append(utterance)
    voices = [np.concatenate([each.load().samples for each in said[:10]]) for said in list(readers.values())[:READERS]]
    return sum(voice / voice.std() for voice in (np.resize(each, SECONDS * RATE) for each in voices))


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    (draft / "CREDITS.txt").write_text("".join(f"{name}: {credit}\n" for name, credit in CREDITS.items()))
    if options.source:
        copy_sounds(options.source, CREDITS, draft)
        return {}
    for source in PUBLISHED:
        folder = downloads.repository_files(source)
        for path in map(Path, source.patterns):
            samples = Utterance.from_file(path.stem, folder / path, channel=MIX).load().resampled(RATE).samples
            save_sound(samples[: SECONDS * RATE], RATE, draft / f"{NAMES.get(path.stem, path.stem)}.flac")
    save_sound(babble(located(downloads.archive(SPEECH), "dev-clean-2")), RATE, draft / "babble.flac")
    return {}


if __name__ == "__main__":
    run_script(globals())
