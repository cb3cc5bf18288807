"""What preparation scripts do with a publisher's files."""

import gzip
import os
import re
import shutil
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import soundfile

from asrkit.corpus import Audio
from asrkit.corpus.saving import save_wav
from asrkit.errors import AsrkitError, listing

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def located(source: Path | None, marker: str) -> Path:
    """The folder that holds ``marker``, in any letter case: ``source``, or one at most three levels below it."""
    if source is None:
        raise AsrkitError("this corpus cannot be downloaded without an agreement. Give your copy with --source DIR")
    either_case = "".join(f"[{each.lower()}{each.upper()}]" if each.isalpha() else each for each in marker)
    for depth in range(4):
        if found := sorted(source.glob("*/" * depth + either_case)):
            return found[0].parents[marker.count("/")].resolve()
    raise AsrkitError(f"{source} has no {marker}. Give --source the folder into which the corpus was unpacked")


def files_below(folder: Path) -> dict[str, Path]:
    """Every file, sorted, by its relative path in lower case. Corpora from CDs come in either case."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    return dict(sorted((path.relative_to(folder).as_posix().lower(), path) for path in paths if path.name[0] != "."))


def spoken_digits(name: str) -> list[str]:
    """The words of a TIDIGITS file's name, such as ``1zo9a``. The last letter tells two takes apart."""
    if not re.fullmatch("[1-9zo]+[ab]", name := name.lower()):
        raise AsrkitError(f"{name} is not a string of digits and a take, such as 1zo9a. Remove that file")
    return ["oh" if each == "o" else DIGITS[int(each.replace("z", "0"))] for each in name[:-1]]


def copy_file(source: Path, target: Path) -> None:
    """Copy a lexicon or a language model, unzipping it if its name ends in .gz."""
    try:
        with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as original, target.open("wb") as copy:
            shutil.copyfileobj(original, copy)
    except (OSError, EOFError, zlib.error) as error:
        raise AsrkitError(f"cannot copy {source}: {error}") from None


def convert_raw(source: Path, target: Path, rate: int, little_endian: bool = False) -> Path:
    """Save headerless 16-bit samples as the WAV file ``target``. The wrong byte order is refused."""
    data = source.read_bytes()
    samples = np.frombuffer(data, "<i2" if little_endian else ">i2", len(data) // 2)
    # Swapped bytes turn a signal's least bits into full-scale noise.
    if _roughness(samples) > 2 * _roughness(samples.byteswap()):
        remedy = "Leave out" if little_endian else "Give"
        raise AsrkitError(f"{source} has the other byte order. {remedy} --little-endian")
    target.parent.mkdir(parents=True, exist_ok=True)
    save_wav(Audio(samples.astype(np.int16), rate, str(source)), target)
    return target


def _roughness(samples: np.ndarray) -> float:
    return float(np.abs(np.diff(samples.astype(np.float32))).sum())


def save_sound(samples: np.ndarray, rate: int, target: Path) -> None:
    """Save a noise or an impulse response as 24-bit FLAC, with its peak at half of full scale."""
    soundfile.write(target, samples * (0.5 / np.abs(samples).max()), rate, "PCM_24")


def copy_sounds(source: Path, names: Collection[str], folder: Path) -> None:
    """Copy ready-made files, which are named without their suffixes."""
    found = {path.stem.lower(): path for path in files_below(source).values()}
    if missing := [name for name in names if name.lower() not in found]:
        raise AsrkitError(f"{source} lacks {listing(missing)}. Leave out --source to download them")
    for name in names:
        copy_file(found[name.lower()], folder / f"{name}{found[name.lower()].suffix.lower()}")
