"""Prepare Aurora-4 (which must be licensed from ELRA): Wall Street Journal sentences in noise at 16 kHz.

The transcripts and the 5,000-word bigram, lm.arpa, come from WSJ0: give it with --wsj. Writes train_clean, train_multi,
and dev01 to dev14 and test01 to test14, of 330 sentences each. The headerless audio is saved as WAV.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from asrkit import AsrkitError
from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, convert_raw, files_below, located, run_script
from asrkit.preparation.wall_street import Transcripts, copy_bigram
from asrkit.runtime.files import read_text

LISTS = {
    "train_clean": "training_clean_sennh_16k",
    "train_multi": "training_multicondition_16k",
    **{f"dev{number:02d}": f"devtest{number:02d}_0330_16k" for number in range(1, 15)},
    **{f"test{number:02d}": f"test{number:02d}_0330_16k" for number in range(1, 15)},
}


def listed(split: str, source: Path, files: dict[str, Path]) -> Iterator[Path]:
    """A sentence that is listed for both microphones has the first, as in Kaldi.

    A dev list's paths start with a folder such as devtest_01_16k, which lies in devtest01_16k.
    """
    lines = read_text(source / "lists" / f"{LISTS[split]}.list").lower().splitlines()
    names = [line.split()[0] for line in lines if line.strip() and not line.startswith(";")]
    by_sentence = {Path(name).stem: name for name in sorted(names, key=lambda name: name.endswith(".wv1"))}
    for name in sorted(by_sentence.values()):
        if split.startswith("dev"):
            name = "{}{}_{}/{name}".format(*name.partition("/")[0].split("_"), name=name)
        if name not in files:
            raise AsrkitError(f"{source} has no {name}, which {LISTS[split]}.list names. Give a complete copy")
        yield files[name]


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source, f"lists/{LISTS['train_clean']}.list")
    files, wsj = files_below(source), files_below(options.wsj)
    transcripts = Transcripts(wsj)
    copy_bigram(wsj, draft / "lm.arpa")

    def utterance(split: str, path: Path) -> Utterance:
        sentence = path.stem.lower()
        key = f"{sentence}-{split}-{path.suffix[1:].lower()}"
        audio = convert_raw(path, draft / "audio" / split / f"{key}.wav", 16000, options.little_endian)
        return Utterance.from_file(key, audio, transcripts.words(sentence), sentence[:3])

    return {split: [utterance(split, path) for path in listed(split, source, files)] for split in LISTS}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--wsj", type=Path, required=True, metavar="DIR", help="a copy of WSJ0")
    parser.add_argument("--little-endian", action="store_true", help="for a copy whose bytes have been swapped")


if __name__ == "__main__":
    run_script(globals())
