"""Prepare the measured impulse responses of two meeting rooms (France Telecom, ITU-T Software Tools licence).

Writes large_01 to large_12 and small_01 to small_07: a talker's positions, heard by two microphones, at 16 kHz.
--source also takes a folder that has these.
"""

from argparse import Namespace
from pathlib import Path

import numpy as np
import soxr

from asrkit.preparation import Commit, Downloads, Splits, copy_sounds, located, run_script, save_sound

RATE, MEASURED_RATE = 16000, 32000
FOLDER = "src/reverb/IR/stereo/little_endian"
ROOMS = {f"large_{n:02d}": f"LEABP{n:02d}" for n in range(1, 13)} | {
    f"small_{n:02d}": f"SEABP{n:02d}" for n in range(1, 8)
}
PUBLISHED = Commit(
    "openitu/STL",
    "139db49783b5096abf40d4f271d74fda9d591d20",
    tuple(f"{FOLDER}/{name}.{side}.IR32" for name in ROOMS.values() for side in "LR"),
    "b87bf82b8229d5353077a67cb0da773c524720cb0125133619da6232e711cd0c",
)


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    if options.source and any(options.source.glob("large_01.*")):
        copy_sounds(options.source, ROOMS, draft)
        return {}
    source = located(options.source or downloads.repository_files(PUBLISHED), FOLDER) / FOLDER
    for room, name in ROOMS.items():
        taps = np.column_stack([np.fromfile(source / f"{name}.{side}.IR32", "<f4") for side in "LR"])
        save_sound(soxr.resample(taps, MEASURED_RATE, RATE), RATE, draft / f"{room}.flac")
    return {}


if __name__ == "__main__":
    run_script(globals())
