"""Any form of corpus, as a :class:`Corpus`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asrkit.corpus.audio import Audio
from asrkit.corpus.corpus import Corpus
from asrkit.corpus.utterance import Utterance
from asrkit.files import PathLike

CorpusLike = Corpus | PathLike | Audio | Utterance | tuple[Any, int] | Sequence[Any]


def load_corpus(source: CorpusLike) -> Corpus:
    """Audio files, arrays or utterances as a corpus."""
    if isinstance(source, Corpus):
        return source
    single = isinstance(source, str | os.PathLike | Audio | Utterance) or isinstance(source[-1], int)
    return Corpus(_utterance(item, index) for index, item in enumerate([source] if single else source))  # type: ignore[arg-type]


def _utterance(item: Any, index: int) -> Utterance:
    if isinstance(item, Utterance):
        return item
    if isinstance(item, Audio):
        return Utterance(item.id or f"audio{index + 1}", item)
    if isinstance(item, tuple):
        return Utterance.from_array(f"audio{index + 1}", *item)
    return Utterance.from_file(Path(item).stem, item)
