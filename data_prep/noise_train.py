"""Prepare ten everyday sounds for training, from ESC-10 (K. Piczak, CC BY 3.0).

Each joins every second clip of its kind into 100 seconds at 16 kHz. CREDITS.txt names each clip's author. No recording
is among the test noises, though both sets have a rain. --source also takes a folder that has the ten.
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

from asrkit.corpus import Utterance
from asrkit.corpus.audio.channels import MIX
from asrkit.preparation import Commit, Downloads, Splits, copy_file, copy_sounds, located, run_script, save_sound

RATE = 16000
PUBLISHED = Commit(
    "karolpiczak/ESC-10",
    "553c8f1743b9dba6b282e1323c3ca8fa76923448",
    ("0*/*.ogg", "README.txt"),
    "7693fb54c591a0f5b213e580b9cbf7789a970142a90dcced2c9c260b83f68f65",
)
KINDS = "dog_bark rain sea_waves baby_cry clock_tick person_sneeze helicopter chainsaw rooster fire_crackling"


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    if options.source and (options.source / "CREDITS.txt").is_file():
        copy_sounds(options.source, [*KINDS.split(), "CREDITS"], draft)
        return {}
    source = located(options.source or downloads.repository(PUBLISHED), "001 - Dog bark")
    copy_file(source / "README.txt", draft / "CREDITS.txt")
    for folder in sorted(source.glob("0* - *")):
        clips = [Utterance.from_file("clip", path, channel=MIX) for path in sorted(folder.glob("*.ogg"))[::2]]
        samples = np.concatenate([clip.load().resampled(RATE).samples for clip in clips])
        save_sound(samples, RATE, draft / f"{folder.name.partition(' - ')[2].lower().replace(' ', '_')}.flac")
    return {}


if __name__ == "__main__":
    run_script(globals())
