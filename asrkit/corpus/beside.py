"""The transcripts that lie beside audio files which were named one by one.

Only work that needs words looks for them. To ``decode``, a text file beside the audio may well be its own output.
"""

from pathlib import Path

from asrkit.corpus.audio.recording import Segment
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.loading import CorpusLike, load_corpus
from asrkit.corpus.manifests.folder import TRANSCRIPT_SUFFIXES, labelled_utterances
from asrkit.corpus.utterance import Utterance


def load_transcribed(source: CorpusLike) -> Corpus:
    """As :func:`load_corpus`, but an audio file that has no words takes those of NAME.txt or the like beside it."""
    corpus = load_corpus(source)
    if corpus.manifests or all(each.words is not None for each in corpus):
        return corpus
    utterances: list[Utterance] = []
    manifests: list[Path] = []
    for each in corpus:
        file, bare = each.source, each.words is None and not each.steps
        if bare and isinstance(file, Segment) and not (file.start or file.end) and (path := _beside(file)):
            manifests.append(path)
            speaker = "" if each.speaker == each.id else each.speaker
            utterances += labelled_utterances(each.id, file.recording, path, speaker)
        else:
            utterances.append(each)
    return Corpus(utterances, manifests, corpus.name)


def _beside(file: Segment) -> Path | None:
    spellings = (each for suffix in TRANSCRIPT_SUFFIXES for each in (suffix, suffix.upper()))
    return next(filter(Path.is_file, map(Path(file.recording.path).with_suffix, (*spellings, ".TextGrid"))), None)
