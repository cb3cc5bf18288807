"""Prepare AISHELL-1 (Beijing Shell Shell Technology, Apache 2.0): read Mandarin at 16 kHz. The download is 15 GB.

Writes train, dev and test, with each character as a word; lm_text.txt; its character trigram, lm.arpa; and
lexicon.txt, of initials and tonal finals. The LM text is the training transcripts and any lm_text.txt in the source,
without any sentence of dev or test. Needs pypinyin: pip install 'asrkit[lexicons]'.
"""

import subprocess
import sys
import zlib
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from asrkit import AsrkitError, language
from asrkit.corpus import Utterance, load_corpus
from asrkit.preparation import Downloads, OpenSlr, Splits, located, run_script, shipped, unpack
from asrkit.runtime.files import new_folder, read_text, write_text

PUBLISHED = OpenSlr(33, "data_aishell.tgz", "md5:2f494334227864a8a8fec932999db9d8")
TRANSCRIPTS = "transcript/aishell_transcript_v0.8.txt"
LEXICON_BUILDER = shipped("lexicons") / "mandarin.py"


def audio_folder(source: Path, downloads: Downloads) -> Path:
    """The folder of train, dev and test. As published, wav/ holds an archive for each speaker instead."""
    if (source / "wav" / "train").is_dir() or not (archives := sorted(source.glob("wav/*.tar.gz"))):
        return source / "wav"
    listed = repr([(archive.name, archive.stat().st_size) for archive in archives])
    if not (folder := downloads.folder / f"aishell-audio-{zlib.crc32(listed.encode()):08x}").exists():
        with new_folder(folder) as draft:
            unpack(archives, draft)
    return folder


def read_split(folder: Path, texts: dict[str, list[str]]) -> list[Utterance]:
    """Some of the published recordings have no transcript."""
    recorded = load_corpus(folder / "{speaker}" / "*")
    return [replace(each, words=tuple(texts[each.id])) for each in recorded if texts.get(each.id)]


def write_language(sentences: list[str], training: list[str], folder: Path) -> None:
    """The lexicon covers the LM's ``sentences`` and the ``training`` transcripts, and nothing of dev or test."""
    text, spoken, path = folder / "lm_text.txt", folder / "spoken.txt", folder / "lexicon.txt"
    write_text(spoken, "\n".join(training))
    write_text(text, "".join(f"{sentence}\n" for sentence in sentences))
    builder = [sys.executable, LEXICON_BUILDER, text, spoken, "--unit", "char", "--no-ids", "--out", path]
    if subprocess.run(builder).returncode:
        raise AsrkitError("the lexicon could not be built. It needs pypinyin: pip install 'asrkit[lexicons]'")
    spoken.unlink()
    characters = language.read_sentences(text, "char", ids=False)
    language.write_arpa(folder / "lm.arpa", language.estimate_ngrams(characters, 3, language.read_lexicon(path).words))


def prepare(options: Namespace, downloads: Downloads, draft: Path) -> Splits:
    source = located(options.source or downloads.archive(PUBLISHED), TRANSCRIPTS)
    texts = {line[0]: line[1:] for line in map(str.split, read_text(source / TRANSCRIPTS).splitlines()) if line}
    audio = audio_folder(source, downloads)
    splits = {name: read_split(audio / name, texts) for name in ("train", "dev", "test")}

    training = [" ".join(each.words) for each in splits["train"]]
    extra = read_text(source / "lm_text.txt").splitlines() if (source / "lm_text.txt").exists() else []
    unseen = {"".join(each.words) for each in splits["dev"] + splits["test"]}
    write_language([line for line in training + extra if "".join(line.split()) not in unseen], training, draft)

    return {name: [replace(u, words=tuple("".join(u.words))) for u in split] for name, split in splits.items()}


if __name__ == "__main__":
    run_script(globals())
