"""Prepare THCHS-30 (CSLT, Tsinghua University, Apache 2.0): read Mandarin at 16 kHz.

Writes the official train, dev and test; the published word trigram, lm.arpa; and lexicon.txt, which is the published
lexicon with the pronunciations of the training transcripts added.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from asrkit import AsrkitError, language
from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, OpenSlr, Splits, copy_file, located, run_script
from asrkit.runtime.files import read_text

PUBLISHED = OpenSlr(18, "data_thchs30.tgz", "md5:2d2252bde5c8429929e1841d4cb95e90")
LM = "lm_word/word.3gram.lm"


def read_split(source: Path, split: str) -> Iterator[tuple[Utterance, list[str]]]:
    """Each utterance and its phones. A split links to files in data, each with a .trn of words, pinyin and phones."""
    for link in sorted((source / split).glob("*.wav")):
        audio, transcript = source / "data" / link.name, source / "data" / f"{link.name}.trn"
        lines = read_text(transcript).strip().splitlines()
        if len(lines) != 3:
            raise AsrkitError(f"{transcript} should have three lines: words, pinyin and phones. Download it again")
        speaker, _, number = link.stem.partition("_")
        speaker = speaker[0] + speaker[1:].zfill(2)  # Padded, so that ids and speakers sort alike, as Kaldi needs.
        words = [word for word in lines[0].split() if not word.isascii()]
        yield Utterance.from_file(f"{speaker}_{number.zfill(3)}", audio, words, speaker), lines[2].split()


def spoken(words: tuple[str, ...], phones: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each word's phones, if every character has its initial and its final."""
    if len(phones) == 2 * len("".join(words)):
        for word in words:
            yield word, phones[: 2 * len(word)]
            phones = phones[2 * len(word) :]


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.archive(PUBLISHED), LM)
    splits = {name: list(read_split(source, name)) for name in ("train", "dev", "test")}
    published = language.read_lexicon(source / "lm_word" / "lexicon.txt")
    entries = [(word, phones) for word in published.words for phones in published.pronunciations(word)]
    entries += [entry for each, phones in splits["train"] for entry in spoken(each.words, phones)]
    language.write_lexicon(draft / "lexicon.txt", language.Lexicon.from_entries(entries))
    copy_file(source / LM, draft / "lm.arpa")
    return {name: [utterance for utterance, _ in split] for name, split in splits.items()}


if __name__ == "__main__":
    run_script(globals())
