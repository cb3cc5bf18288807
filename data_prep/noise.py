"""Prepare seven recorded noises for testing: boiler, city, rain, restaurant, train, washer and wind.

Each is the first 30 seconds of its recording, in one channel at 16 kHz. CREDITS.txt names the authors and licences.
--source takes a folder that has the seven.
"""

from argparse import Namespace
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.corpus.audio.channels import MIX
from asrkit.preparation import Commit, Downloads, Splits, copy_sounds, run_script, save_sound

RATE, SECONDS = 16000, 30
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
CREDITS = {
    "boiler": "Ghandoura, Hjabo and Al Dakkak, CC BY 4.0",
    "city": "gezortenplotz, edited by Porrumentzio, CC BY",
    "rain": "alex36917, edited by Porrumentzio, CC BY",
    "restaurant": "stephan, public domain",
    "train": "SDLx, CC BY 3.0",
    "washer": "Ghandoura, Hjabo and Al Dakkak, CC BY 4.0",
    "wind": "felix.blume, edited by Porrumentzio, CC0",
}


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
    return {}


if __name__ == "__main__":
    run_script(globals())
