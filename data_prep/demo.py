"""Prepare the demo's corpus: synthetic English digits from 50 espeak-ng voices, no voice in more than one split.

Writes train, dev and test, each with one Ogg Vorbis file for each voice. They are copied from the package, which holds
what --synthesise made.
"""

import io
import shutil
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
import soundfile

from asrkit import AsrkitError
from asrkit.corpus import Audio, Utterance, write_kaldi_directory
from asrkit.preparation import DIGITS, Downloads, Splits, copy_file, run_script
from asrkit.study.demo import DEMO_STUDY

RATE = 16000
ACCENTS = ["en-us", "en", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-gb-x-gbclan", "en-us-nyc"]
# Each split's takes of each word, and its espeak-ng variants.
SPLITS = {
    "train": (
        2,
        "m1 m2 m3 m5 m7 m8 f1 f2 f4 klatt klatt3 adam Alex Alicia Andy Annie aunty belinda boris david Denis "
        "edward Gene grandpa Hugo iven john linda max steph",
    ),
    "dev": (1, "m4 f3 klatt2 Andrea benjamin Diogo Lee Mario paul zac"),
    "test": (2, "m6 f5 klatt4 anika antonio caleb grandma Michael quincy rob"),
}


def say(word: str, voice: str, random: np.random.Generator) -> np.ndarray:
    """One take, at a random speed, pitch and level, with quiet before and after it. It lasts a multiple of 10 ms."""
    options = ["-v", voice, "-s", str(random.integers(140, 200)), "-p", str(random.integers(30, 71)), "-a", "60"]
    wave = subprocess.run(["espeak-ng", *options, "--stdout", word], capture_output=True, check=True).stdout
    speech = Audio(*soundfile.read(io.BytesIO(wave))).resampled(RATE).samples
    speech = speech / np.abs(speech).max()
    audible = np.flatnonzero(np.abs(speech) > 0.004)
    speech = speech[audible[0] : audible[-1] + 1]
    before, after = random.integers(RATE // 12, RATE // 5, 2)
    take = np.pad(speech, (before, after - (before + len(speech) + after) % (RATE // 100)))
    floor = speech.std() * 10 ** (-random.uniform(40, 48) / 20)
    return (take + floor * random.standard_normal(len(take))) * random.uniform(0.25, 0.5)


def write_split(folder: Path, takes: int, variants: list[str], random: np.random.Generator) -> None:
    """Synthesise one split."""
    utterances, recordings = [], {}
    for index, variant in enumerate(variants):
        speaker, voice = variant.lower(), f"{ACCENTS[index % len(ACCENTS)]}+{variant}"
        said = {(word, take): say(word, voice, random) for take in range(takes) for word in DIGITS}
        path, start = folder / f"{speaker}.ogg", 0
        recordings[path] = np.concatenate(list(said.values()))
        for (word, take), samples in said.items():
            times = start / RATE, (start + len(samples)) / RATE
            utterances.append(Utterance.from_file(f"{speaker}-{take}-{word}", path, word, speaker, *times))
            start += len(samples)
    write_kaldi_directory(utterances, folder)
    for path, samples in recordings.items():
        soundfile.write(path, samples, RATE, "VORBIS", compression_level=0.78)
    listing = folder / "wav.scp"
    listing.write_text(listing.read_text().replace(f"{folder}/", ""))


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    if options.synthesise and not shutil.which("espeak-ng"):
        raise AsrkitError("--synthesise needs the program espeak-ng")
    random = np.random.default_rng(0)
    for split, (takes, variants) in SPLITS.items():
        if options.synthesise:
            write_split(draft / split, takes, variants.split(), random)
        else:
            (draft / split).mkdir()
            for file in (DEMO_STUDY.parent / split).iterdir():
                copy_file(file, draft / split / file.name)
    return {}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--synthesise", action="store_true", help="make the speech afresh, with espeak-ng")


if __name__ == "__main__":
    run_script(globals())
