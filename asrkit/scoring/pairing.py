"""Give each reference its hypothesis: by id, by time or by position."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from asrkit.corpus import timed
from asrkit.corpus.transcripts import without_sphinx_marks
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.scoring.lines import in_doubt
from asrkit.scoring.transcripts import Transcripts
from asrkit.text.characters import visible

TRIMS = ("ref", "hyp", "both")
# To sclite, a semicolon at the end of a word starts an empty tag, and an asterisk there is no part of the word.
_WORD_END = re.compile(r"(?<=[^\s;*])[;*](?!\S)")


def paired(ref: Transcripts, hyp: Transcripts, trim: str | None = None) -> tuple[Transcripts, Transcripts]:
    """Both sides under the reference's ids, without the marks that the notation of either rules out."""
    if not ref.texts:
        raise AsrkitError(f"{ref.name} holds no utterances. Give a reference with one line for each")
    if trim is not None and trim not in TRIMS:
        raise unknown("side to trim", trim, TRIMS)
    if hyp.tracks is not None and ref.segments:
        ref, hyp = _by_time(ref, hyp, trim)
    elif trim:
        raise AsrkitError("trimming needs times: an STM reference and a CTM hypothesis")
    elif hyp.tracks is not None:
        hyp = replace(hyp, texts=timed.track_texts(hyp.tracks, ref.texts))
    if ref.by_position or hyp.by_position:
        ref, hyp = _by_position(ref, hyp)
    elif hyp.texts or hyp.tracks is None:  # A CTM file has no line for silence, so an empty one is complete.
        _refuse_doubt(ref, hyp)
        hyp = _by_id(ref, hyp)
    if ref.sphinx != hyp.sphinx:
        ref, hyp = (_edited(side, without_sphinx_marks) for side in (ref, hyp))
    if ref.markup and hyp.markup:
        ref, hyp = map(_without_word_ends, (ref, hyp))
    return ref, hyp


def _edited(side: Transcripts, edit: Callable[[str], str]) -> Transcripts:
    return replace(side, texts={name: edit(text) for name, text in side.texts.items()})


def _without_word_ends(side: Transcripts) -> Transcripts:
    whole = "".join(side.texts.values())
    return _edited(side, lambda text: _WORD_END.sub("", text)) if ";" in whole or "*" in whole else side


def _by_time(ref: Transcripts, hyp: Transcripts, trim: str | None) -> tuple[Transcripts, Transcripts]:
    segments, tracks = ref.segments, hyp.tracks or {}
    if trim in ("ref", "both"):
        segments = timed.segments_within(segments, tracks)
        ref = replace(ref, texts={one.id: one.text for one in segments if one.scored})
    if trim in ("hyp", "both"):
        tracks = timed.words_within(tracks, segments)
    if not ref.texts:
        raise AsrkitError(f"{ref.name} and {hyp.name} have no time in common")
    return ref, replace(hyp, texts=timed.segment_texts(tracks, segments))


def _by_position(ref: Transcripts, hyp: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Line against line. A blank line is an utterance with no words, unless it is blank on both sides."""
    sides = ref, hyp
    if ref.by_position != hyp.by_position:
        without, other = sides if ref.by_position else sides[::-1]
        raise AsrkitError(
            f"{without.name} has no utterance ids, but {other.name} has: {listing(other.texts, 3)}. "
            "Give ids in both, or name the format plain for both"
        )
    used = max((int(number) for side in sides for number, text in side.texts.items() if text.strip()), default=0)
    if not 0 < used <= min(len(side.texts) for side in sides):
        raise AsrkitError(
            f"{ref.name} has {len(ref.texts):,} lines and {hyp.name} has {len(hyp.texts):,}, with no ids to "
            "match them by. Give each utterance one line in both, blank if it has no words"
        )
    kept = [number for number in map(str, range(1, used + 1)) if (ref.texts[number] + hyp.texts[number]).strip()]
    ref, hyp = (replace(side, texts={number: side.texts[number] for number in kept}) for side in sides)
    return ref, hyp


def _refuse_doubt(ref: Transcripts, hyp: Transcripts) -> None:
    """Ids that look like words are ids if the hypothesis names them otherwise, or has them in another order."""
    if not ref.doubtful:
        return
    if 2 * len(ref.doubtful) < len(ref.texts):
        names = set(map(folded_id, hyp.texts))
        unsure = [name for name in ref.doubtful if folded_id(name) not in names or not re.search(r"\w", name)]
        if unsure := unsure or [name for name in ref.doubtful if name == next(iter(ref.texts)) and name.istitle()]:
            raise in_doubt(replace(ref, doubtful=unsure))
    elif hyp.doubtful and (hyp.texts.keys() != ref.texts.keys() or list(hyp.texts) == list(ref.texts)):
        raise in_doubt(ref)


def _by_id(ref: Transcripts, hyp: Transcripts) -> Transcripts:
    """The hypotheses under the reference's ids, which may differ in letter case, Unicode form or Kaldi's prefix."""
    if hyp.texts and hyp.texts.keys() <= ref.texts.keys():
        return hyp
    for renamed in {own: written for written, own in ref.originals.items()}, hyp.originals:
        if hyp.texts and all(renamed.get(name) in ref.texts for name in hyp.texts):
            return replace(hyp, texts={renamed[name]: text for name, text in hyp.texts.items()})
    counts = Counter(map(folded_id, ref.texts))
    spellings = {folded_id(name): name for name in ref.texts if counts[folded_id(name)] == 1}
    texts = {}
    for name, text in hyp.texts.items():
        # Sphinx's decoders name an utterance by its path, and its transcriptions by the last part of that.
        short = name.rpartition("/")[2] if ref.sphinx or hyp.sphinx else name
        proper = spellings.get(folded_id(name)) or spellings.get(folded_id(short), name)
        if proper in texts:
            raise AsrkitError(f"{hyp.name}: duplicate id '{name}', in two spellings. Remove or rename one")
        texts[proper] = text
    extra = [name for name in texts if name not in ref.texts]
    if len(extra) == len(texts):
        raise AsrkitError(
            f"no ids in common: {ref.name} has {listing(ref.texts, 3)}, and {hyp.name} has "
            f"{listing(texts, 3) or 'none'}. Check that they are for the same test set, and that each line has its id"
        )
    if extra:
        raise AsrkitError(
            f"{hyp.name} has ids that are not in {ref.name}: {listing(extra, 5)}. Remove them, or add references"
        )
    return replace(hyp, texts=texts)


def folded_id(name: str) -> str:
    """What two spellings of an id have in common."""
    return unicodedata.normalize("NFC", visible(name)).lower()
