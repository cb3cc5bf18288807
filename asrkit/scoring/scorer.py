"""Match hypotheses to references by id, and align each pair."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asrkit.corpus.transcripts import read_kaldi_text, read_trn
from asrkit.errors import AsrkitError, listing
from asrkit.scoring.alignment import Alignment, as_text, edit_strings
from asrkit.scoring.normalisation import Normalisation
from asrkit.scoring.scores import Score

log = logging.getLogger(__name__)


def _load(source: Any) -> tuple[dict[str, str], Mapping[str, str]]:
    if isinstance(source, Mapping):
        return {name: as_text(words) for name, words in source.items()}, {}
    if isinstance(source, str | os.PathLike) and Path(source).suffix in ("", ".txt", ".trn") and Path(source).is_file():
        return (read_trn if Path(source).suffix == ".trn" else read_kaldi_text)(source), {}
    import asrkit.corpus

    corpus = getattr(asrkit.corpus, "load_corpus")(source)  # noqa: B009
    return _load(corpus.transcripts())[0], {utterance.id: utterance.speaker for utterance in corpus}


def score(reference: Any, hypothesis: Any, unit: str = "word", *, speakers: Mapping[str, str] | None = None) -> Score:
    """Count the errors in ``hypothesis``. Each side is a file or a mapping from id to text; a corpus is a reference."""
    normalisation = Normalisation(unit)
    (said, known), (heard, _) = _load(reference), _load(hypothesis)
    if extra := [name for name in heard if name not in said]:
        raise AsrkitError(f"the reference lacks {listing(extra)}")
    missing = tuple(name for name in said if name not in heard)
    if missing:
        log.warning("no hypothesis for %s", listing(missing))
    references = [normalisation.tokens(text) for text in said.values()]
    hypotheses = [normalisation.tokens(heard.get(name, "")) for name in said]
    rows = zip(said, references, hypotheses, edit_strings(references, hypotheses), strict=True)
    utterances = (Alignment(i, (speakers or known).get(i), " ".join(r), " ".join(h), e) for i, r, h, e in rows)
    return Score(tuple(utterances), normalisation, missing)
