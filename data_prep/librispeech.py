"""Prepare LibriSpeech (V. Panayotov and others, CC BY 4.0): read English at 16 kHz.

Writes train, dev, test, lexicon.txt and lm.arpa. By default the 28 speakers of train-clean-5 are split three ways,
with four hours for training. --hours 100, 460 or 960 gives the official training sets, dev-clean and test-clean.
Transcripts take the letter case of the lexicon.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from asrkit.corpus import Utterance, load_corpus
from asrkit.language import read_lexicon
from asrkit.preparation import Downloads, OpenSlr, Splits, copy_file, located, run_script

# The SHA-256 sums are those that torchaudio checks.
PARTS = {
    name: OpenSlr(31 if name == "train-clean-5" else 12, f"{name}.tar.gz", checksum)
    for name, checksum in {
        "train-clean-5": "md5:5df7d4e78065366204ca6845bb08f490",
        "train-clean-100": "sha256:d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
        "train-clean-360": "sha256:146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf",
        "train-other-500": "sha256:ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2",
        "dev-clean": "sha256:76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
        "test-clean": "sha256:39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
    }.items()
}
LM = OpenSlr(11, "3-gram.pruned.1e-7.arpa.gz", "md5:9a0f1325bcaf3a0f7b7be4be10823c2a")
LEXICON = OpenSlr(11, "librispeech-lexicon.txt", "md5:28f72663f6bfed7cd346283c064c315b")
TRAINING = {
    100: ["train-clean-100"],
    460: ["train-clean-100", "train-clean-360"],
    960: ["train-clean-100", "train-clean-360", "train-other-500"],
}
HELD_OUT = {"dev": {"226", "332", "3526"}, "test": {"1737", "2136", "4680", "7312", "7859"}}


def read_part(name: str, source: Path | None, downloads: Downloads) -> list[Utterance]:
    """Audio is kept as SPEAKER/CHAPTER/ID.flac, with a file of transcripts in each chapter's folder."""
    folder = located(source or downloads.archive(PARTS[name]), name) / name
    return [replace(each, speaker=each.id.partition("-")[0]) for each in load_corpus(folder)]


def read_splits(hours: int, source: Path | None, downloads: Downloads) -> dict[str, list[Utterance]]:
    if hours in TRAINING:
        parts = {"train": TRAINING[hours], "dev": ["dev-clean"], "test": ["test-clean"]}
        return {key: [u for name in names for u in read_part(name, source, downloads)] for key, names in parts.items()}
    if source and (source / "train").is_dir():
        return {name: read_part(name, source, downloads) for name in ("train", *HELD_OUT)}
    splits: dict[str, list[Utterance]] = {name: [] for name in ("train", *HELD_OUT)}
    for each in read_part("train-clean-5", source, downloads):
        splits[next((name for name, held in HELD_OUT.items() if each.speaker in held), "train")].append(each)
    return splits


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    lexicon = options.lexicon or downloads.file(LEXICON)
    words = read_lexicon(lexicon).words
    cased = str.lower if 2 * sum(map(str.islower, words)) > len(words) else str.upper
    copy_file(lexicon, draft / "lexicon.txt")
    copy_file(options.lm or downloads.file(LM), draft / "lm.arpa")
    return {
        name: [replace(each, words=each.words and tuple(map(cased, each.words))) for each in utterances]
        for name, utterances in read_splits(options.hours, options.source, downloads).items()
    }


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--hours", type=int, choices=[4, *TRAINING], default=4, help="of training speech (default: 4)")
    parser.add_argument("--lm", type=Path, metavar="FILE", help=f"an ARPA model (default: download {LM.name})")
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help=f"(default: download {LEXICON.name})")


if __name__ == "__main__":
    run_script(globals())
