"""What the scripts share: their command line, and writing their splits whole or not at all."""

import argparse
import gzip
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from downloads import FOLDER, Downloads

from asrkit import AsrkitError
from asrkit.corpus import Corpus, Utterance, load_corpus, save_audio, write_kaldi_directory
from asrkit.runtime.files import new_folder

Splits = Mapping[str, Iterable[Utterance]]
Prepare = Callable[[argparse.Namespace, Downloads, Path], Splits]
"""Given the options, the downloads and a draft of OUT for any lexicon and language model, finds the utterances."""


def command_line(description: str | None, downloadable: bool = True) -> argparse.ArgumentParser:
    """The options that every script has."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT", help="a new or empty folder")
    parser.add_argument("--source", type=Path, required=not downloadable, metavar="DIR", help="an unpacked copy")
    parser.add_argument("--wav", action="store_true", help="save the audio in OUT as 16-bit WAV, which reads fastest")
    if downloadable:
        parser.add_argument("--downloads", type=Path, metavar="DIR", help=f"where to keep them (default: {FOLDER})")
        parser.add_argument("--mirror", metavar="URL", help="a site that has the same paths as the publisher's")
    return parser


def run(parser: argparse.ArgumentParser, prepare: Prepare) -> None:
    """Write each split as a Kaldi directory in OUT, and print its size."""
    options = parser.parse_args(namespace=argparse.Namespace(downloads=FOLDER, mirror=None))
    try:
        with new_folder(options.out) as draft:
            found = prepare(options, Downloads(options.downloads.resolve(), options.mirror), draft)
            splits = {name: _split(name, utterances) for name, utterances in found.items()}
            sizes = [_size(name, corpus) for name, corpus in splits.items()]
            everything = Corpus({each.id: each for corpus in splits.values() for each in corpus}.values())
            if options.wav:
                everything = save_audio(everything, draft / "wav", options.out / "wav")
            saved = {each.id: each for each in everything}
            for name, corpus in splits.items():
                write_kaldi_directory([saved[each.id] for each in corpus], draft / name)
    except AsrkitError as error:
        sys.exit(f"error: {error}")
    print(*sizes, sep="\n", file=sys.stderr)


def located(source: Path, marker: str) -> Path:
    """The folder that holds ``marker``, in any letter case: ``source``, or one at most three levels below it."""
    either_case = "".join(f"[{each.lower()}{each.upper()}]" if each.isalpha() else each for each in marker)
    for depth in range(4):
        if found := sorted(source.glob("*/" * depth + either_case)):
            return found[0].parents[marker.count("/")].resolve()
    raise AsrkitError(f"{source} has no {marker}. Give --source the folder into which the corpus was unpacked")


def copy_file(source: Path, target: Path) -> None:
    """Copy a lexicon or a language model, unzipping it if its name ends in .gz."""
    try:
        with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as original, target.open("wb") as copy:
            shutil.copyfileobj(original, copy)
    except (OSError, EOFError, zlib.error) as error:
        raise AsrkitError(f"cannot copy {source}: {error}") from None


def _split(name: str, utterances: Iterable[Utterance]) -> Corpus:
    if not (listed := list(utterances)):
        raise AsrkitError(f"this copy of the corpus has no utterances for {name}. Give a complete one")
    return load_corpus(listed)


def _size(name: str, corpus: Corpus) -> str:
    hours, speakers = corpus.durations().sum() / 3600, len(corpus.by_speaker())
    return f"{name}: {len(corpus.transcripts()):,} utterances, {speakers:,} speakers, {hours:.2f} hours"
