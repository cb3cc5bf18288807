"""Match hypotheses to references by id, and align each pair."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from asrkit.corpus.timed import named_tracks, spoken
from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import PathLike
from asrkit.scoring.alignment import Alignment, as_text, edit_strings
from asrkit.scoring.alternatives import FEWEST_ERRORS, SCLITE_COSTS, align_items
from asrkit.scoring.by_time import align_times, joined, pieces
from asrkit.scoring.mapping import mapped
from asrkit.scoring.markup import Items, has_markup, parse
from asrkit.scoring.normalisation import Normalisation, has_two_kinds_of_i
from asrkit.scoring.pairing import folded_id, paired
from asrkit.scoring.scores import Score
from asrkit.scoring.sources import find_speakers, load_transcripts
from asrkit.scoring.transcripts import Transcripts

log = logging.getLogger(__name__)

# jiwer makes several objects for each word. In small batches they are freed before the garbage collector meets them.
_BATCH = 32
_SAMPLE = 200  # utterances
_PUNCTUATED = re.compile(r"\w\w[.,!?]")
MOST_PAIRS = 500_000**2
"""Of one utterance's reference and hypothesis tokens. Aligning takes time in proportion."""


def score(
    reference: Any,
    hypothesis: Any,
    unit: str = "word",
    *,
    case_sensitive: bool = False,
    remove_punctuation: bool = False,
    unicode_form: str = "NFC",
    ignore: str | Sequence[str] = (),
    language: str | None = None,
    remove_hyphens: bool = False,
    normalise: str | None = None,
    glm: PathLike | None = None,
    optional_words: bool = True,
    trim: str | None = None,
    speakers: Mapping[str, str] | PathLike | None = None,
    sclite_weights: bool = False,
    time_mediated: bool = False,
    reference_format: str | None = None,
    hypothesis_format: str | None = None,
    reference_column: str | None = None,
    hypothesis_column: str | None = None,
) -> Score:
    """Count the errors in ``hypothesis``. Each side is a transcript file, a corpus, or a mapping from id to words.

    ``unit`` is ``"word"``, ``"char"`` or ``"mixed"``. The words in ``ignore`` are dropped from both sides. ``speakers``
    replaces those that the reference names: a mapping, an ``utt2spk`` file, or a regular expression to find in each id.
    ``sclite_weights`` aligns as sclite does, which now and then counts more than the fewest errors.
    ``language``, such as ``"tr"``, decides how case is folded. Without ``optional_words``, NIST's ``(uh)`` is plain
    text. ``trim`` cuts ``"ref"``, ``"hyp"`` or ``"both"`` to the time that the other side covers.
    ``time_mediated`` aligns two CTM files by the times of their words. ``normalise="english"`` spells numbers,
    contractions and British words alike on both sides; ``"english-digits"`` then counts each digit as a word. Any
    other chain of text steps may be given too. ``glm`` is a NIST global mapping file, which is applied first.

    >>> score({"a": "one two", "b": "six"}, {"a": "ONE TEN", "b": ["six"]}).substitutions
    1
    """
    ignored = tuple(as_text(ignore).split())
    options = case_sensitive, remove_punctuation, unicode_form, ignored, language, remove_hyphens, normalise
    normalisation = Normalisation(unit, *options, Path(glm).name if glm else None)
    said = load_transcripts(reference, reference_format, column=reference_column)
    said, heard = paired(said, load_transcripts(hypothesis, hypothesis_format, said, hypothesis_column), trim)
    if glm and time_mediated:
        raise AsrkitError("a GLM file's alternatives have no times. Leave out --glm or --time-mediated")
    if glm:
        said, heard = mapped(said, "ref", glm, case_sensitive), mapped(heard, "hyp", glm, case_sensitive)
    if not (remove_punctuation or normalise) and unit != "char" and (marked := _only_punctuated(said, heard)):
        log.warning(
            f"the reference has punctuation and {heard.name} has none, so words such as {listing(marked, 3)} count as "
            "errors. To compare the words alone, use --normalise spoken"
        )
    if not language and not case_sensitive and has_two_kinds_of_i([*said.texts.values(), *heard.texts.values()]):
        log.warning(
            "dotted and dotless i differ, and I was folded to i. For Turkish or Azeri, where I is the capital of ı, "
            "give the language: --language tr"
        )
    names = list(said.texts)
    known = said.speakers if speakers is None else find_speakers(speakers, names)
    missing = tuple(name for name in names if name not in heard.texts)
    if missing:
        share = f"{len(missing)} of {len(names)} utterances"
        log.warning("%s: %s have no hypothesis, and count as deletions: %s", heard.name, share, listing(missing, 5))
    if time_mediated or (sclite_weights and said.tracks and heard.tracks):
        rows = _aligned_tracks(said, heard, normalisation, time_mediated, optional_words)
    else:
        batches = (names[start : start + _BATCH] for start in range(0, len(names), _BATCH))
        rows = (
            row
            for batch in batches
            for row in _aligned(batch, said, heard, normalisation, sclite_weights, optional_words)
        )
    utterances = [Alignment(name, known.get(name), *aligned) for name, aligned in rows]
    return Score(tuple(utterances), normalisation, missing)


def _only_punctuated(said: Transcripts, heard: Transcripts) -> list[str]:
    """Some words of the reference that end in a stop or a comma, if no word of the hypothesis does."""
    samples = (" ".join(islice(side.texts.values(), _SAMPLE)) for side in (said, heard))
    ours, theirs = ([word for word in text.split() if _PUNCTUATED.search(word[-3:])] for text in samples)
    return [] if theirs or not heard.texts else list(map(repr, dict.fromkeys(ours)))


def _aligned_tracks(
    said: Transcripts, heard: Transcripts, normalisation: Normalisation, time_mediated: bool, optional_words: bool
) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """The same as :func:`_aligned` for two CTM files, as sclite aligns them."""
    if said.tracks is None or heard.tracks is None:
        raise AsrkitError("a time-mediated alignment needs the times of words: a CTM file on both sides")
    hypotheses = {folded_id(name): words for name, words in named_tracks(heard.tracks, said.texts).items()}
    for name, words in named_tracks(said.tracks).items():
        place = f"{said.name} or {heard.name}, recording {name}"
        items = partial(parse, tokens=normalisation.tokens, place=place, optional_words=optional_words)
        parts = [
            align_times(one, other, items, place)
            if time_mediated
            else align_items(items(spoken(one)), items(spoken(other)), SCLITE_COSTS, place)
            for one, other in pieces(words, hypotheses.get(folded_id(name), []))
        ]
        yield name, joined(parts)


def _aligned(
    names: list[str],
    said: Transcripts,
    heard: Transcripts,
    normalisation: Normalisation,
    sclite_weights: bool,
    optional_words: bool,
) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """Each id, with its reference, hypothesis and edits."""

    def marked(side: Transcripts, name: str) -> bool:
        return side.markup and has_markup(side.texts.get(name, ""))

    def items(side: Transcripts, name: str) -> Items:
        if marked(side, name):
            return parse(side.texts[name], normalisation.tokens, f"{side.name}, utterance {name}", optional_words)
        return [*normalisation.tokens(side.texts.get(name, ""))]

    plain = [] if sclite_weights else [name for name in names if not marked(said, name) and not marked(heard, name)]
    references = [normalisation.tokens(said.texts[name]) for name in plain]
    hypotheses = [normalisation.tokens(heard.texts.get(name, "")) for name in plain]
    for name, reference, hypothesis in zip(plain, references, hypotheses, strict=True):
        if len(reference) * len(hypothesis) > MOST_PAIRS:
            raise AsrkitError(
                f"utterance {name} is too long to align, at {len(reference):,} tokens. Cut it into segments"
            )
    rows = zip(map(" ".join, references), map(" ".join, hypotheses), edit_strings(references, hypotheses), strict=True)
    done = dict(zip(plain, rows, strict=True))
    costs = SCLITE_COSTS if sclite_weights else FEWEST_ERRORS
    for name in names:
        yield name, done.get(name) or align_items(items(said, name), items(heard, name), costs, f"utterance {name}")
