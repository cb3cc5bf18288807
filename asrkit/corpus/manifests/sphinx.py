"""Reading CMU Sphinx's ``etc/NAME.fileids`` and ``etc/NAME.transcription``, with their audio in ``wav/``."""

from pathlib import Path

from asrkit.corpus.audio.headers import AUDIO_SUFFIXES
from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.manifests.common import Problems, Recordings, without_spaces
from asrkit.corpus.rows import numbered_lines
from asrkit.corpus.transcripts import read_trn
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError
from asrkit.runtime.files import read_text

SUFFIXES = (".fileids", ".transcription")


def read_sphinx_corpus(path: Path, problems: Problems) -> Corpus:
    """The corpus of either file. An utterance's speaker is the folder that holds its audio."""
    listing, transcription = (path.with_suffix(suffix) for suffix in SUFFIXES)
    texts = {name.lower(): text for name, text in read_trn(transcription).items()} if transcription.exists() else None
    recordings = Recordings(path.resolve().parent.parent / "wav", [path.parent, path.parent / "wav"])
    utterances = []
    for line, entry in numbered_lines(read_text(listing)):
        with problems.at(listing, line):
            *folders, name = entry.replace("\\", "/").split("/")
            text = None if texts is None else texts.get(entry.lower(), texts.get(name.lower()))
            if texts is not None and text is None:
                raise AsrkitError(f"'{name}' is not in {transcription}. Add it, or remove this line")
            source = Segment(recordings.get(recordings.find(entry, (*AUDIO_SUFFIXES, ".WAV", ""))))
            speaker = without_spaces(folders[-1]) if folders else ""
            words = None if text is None else tuple(text.split())
            utterances.append(Utterance(without_spaces(name), source, words, speaker))
    return Corpus(utterances, [listing, transcription], str(path))
