"""Prepare the Wall Street Journal corpus (LDC93S6B and LDC94S13B, which must be licensed from the LDC), at 16 kHz.

--source is the folder of the discs, which have names such as 11-13.1. Writes train_si84, test_eval92 and
test_eval92_5k from WSJ0, and train_si284, test_dev93 and test_eval93 if WSJ1 is there. Marks of noise are left out.
The published 5,000-word bigram is lm.arpa. "asrkit prepare english" makes a lexicon.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from asrkit import AsrkitError
from asrkit.corpus import Utterance
from asrkit.preparation import Downloads, Splits, files_below, located, run_script
from asrkit.preparation.wall_street import Transcripts, copy_bigram
from asrkit.runtime.files import read_text

SI84 = "11-13.1/wsj0/doc/indices/train/tr_s_wv1.ndx"
WSJ0 = {
    "train_si84": [SI84],
    "test_eval92": ["11-13.1/wsj0/doc/indices/test/nvp/si_et_20.ndx"],
    "test_eval92_5k": ["11-13.1/wsj0/doc/indices/test/nvp/si_et_05.ndx"],
}
WSJ1 = {
    "train_si284": [SI84, "13-34.1/wsj1/doc/indices/si_tr_s.ndx"],
    "test_dev93": ["13-34.1/wsj1/doc/indices/h1_p0.ndx"],
    "test_eval93": ["13-32.1/wsj1/doc/indices/wsj1/eval/h1_p0.ndx"],
}
LEFT_OUT = "11-2.1/wsj0/si_tr_s/401/"  # As in Kaldi's recipe, whose sets are the usual ones.


def listed(index: Path) -> Iterator[str]:
    """Lines are like 11_1_1:wsj0/si_tr_s/01i/01ic0201.wv1. Some lack the suffix, or name 13_32_1 for 13_33_1."""
    for line in read_text(index).lower().splitlines():
        disc, colon, path = line.replace("13_32_1", "13_33_1").partition(":")
        if colon and not disc.startswith(";"):
            name = "{}-{}.{}/{}.wv1".format(*disc.split("_"), path.strip().lstrip("/").removesuffix(".wv1"))
            if not name.startswith(LEFT_OUT):
                yield name


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    files = files_below(source := located(options.source, "11-13.1"))
    transcripts = Transcripts(files)
    copy_bigram(files, draft / "lm.arpa")

    def file(name: str) -> Path:
        if name not in files:
            raise AsrkitError(f"{source} has no {name}. Give a complete copy of the corpus")
        return files[name]

    def utterance(name: str) -> Utterance:
        key = Path(name).stem
        return Utterance.from_file(key, file(name), transcripts.words(key), key[:3])

    parts = WSJ0 | (WSJ1 if (source / "13-34.1").exists() else {})
    return {part: [utterance(name) for index in parts[part] for name in listed(file(index))] for part in parts}


if __name__ == "__main__":
    run_script(globals())
