"""Prepare AN4 (Carnegie Mellon University; see its LICENSE): 48 minutes of spelling and numbers at 16 kHz.

Writes the official train and test, lexicon.txt and lm.arpa. For choosing settings, train is also split by speaker
into fit and dev. For folds, all has both train and test.
"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from asrkit.corpus import Corpus, load_corpus
from asrkit.preparation import Commit, Downloads, Splits, copy_file, located, run_script

PUBLISHED = Commit(
    "cmusphinx/an4",
    "b567d132f43304e70a2b2eca6077f22255311812",
    ("etc/an4.dic", "etc/an4.lm", "etc/*.fileids", "etc/*.transcription", "wav/*/*/*.wav"),
    "4c4c7bb84898f25ab10b490b606e5826f832d09a960a21d8069d38b3bf82d131",
)


def read_split(path: Path) -> Corpus:
    """Ids begin with their speaker, as Kaldi needs: an251-fash-b becomes fash-an251-b."""
    return Corpus(
        replace(each, id=f"{each.speaker}-{each.id.replace(f'-{each.speaker}', '')}") for each in load_corpus(path)
    )


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    etc = located(options.source or downloads.repository(PUBLISHED), "etc/an4_train.fileids") / "etc"
    copy_file(etc / "an4.dic", draft / "lexicon.txt")
    copy_file(etc / "an4.lm", draft / "lm.arpa")
    train, test = (read_split(etc / f"an4_{name}.fileids") for name in ("train", "test"))
    fit, dev = train.hold_out()
    return {"train": train, "test": test, "fit": fit, "dev": dev, "all": [*train, *test]}


if __name__ == "__main__":
    run_script(globals())
