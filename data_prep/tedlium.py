"""Prepare TED-LIUM 3 (F. Hernandez and others, CC BY-NC-ND 3.0): 450 hours of English talks. The download is 50 GB.

Writes the legacy train, dev and test, and lexicon.txt. A talk is a speaker. Marks of noise and <unk> are left out, and
a suffix such as 's is joined to its word.
"""

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from asrkit.corpus import Utterance
from asrkit.corpus.timed import read_stm
from asrkit.preparation import Downloads, OpenSlr, Splits, copy_file, located, run_script

PUBLISHED = OpenSlr(
    51, "TEDLIUM_release-3.tgz", "sha256:ad1e454d14d1ad550bc2564c462d87c7a7ec83d4dc2b9210f22ab4973b9eccdb"
)


def spoken(text: str) -> str:
    words = re.sub(r"<\w+>|\{\w+\}|\[\w+\]|\(\S*\)", " ", text).split()
    return re.sub(r"(?<=\w) (?='\w)", "", " ".join(words))


def read_split(folder: Path) -> Iterator[Utterance]:
    for stm in sorted(folder.glob("stm/[!.]*.stm")):
        audio = folder / "sph" / f"{stm.stem}.sph"
        for segment in read_stm(stm):
            if segment.scored and (text := spoken(segment.text)):
                name = f"{stm.stem}-{round(100 * segment.start):07d}-{round(100 * segment.end):07d}"
                yield Utterance.from_file(name, audio, text, stm.stem, segment.start, segment.end)


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.archive(PUBLISHED), "legacy/dev")
    copy_file(source / "TEDLIUM.152k.dic", draft / "lexicon.txt")
    return {name: read_split(source / "legacy" / name) for name in ("train", "dev", "test")}


if __name__ == "__main__":
    run_script(globals())
