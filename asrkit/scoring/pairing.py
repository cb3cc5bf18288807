"""Give each reference its hypothesis: by id, by time or by position."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from asrkit.corpus import timed
from asrkit.corpus.characters import visible
from asrkit.corpus.transcripts import without_sphinx_marks
from asrkit.errors import AsrkitError, listing, unknown
from asrkit.scoring.lines import in_doubt
from asrkit.scoring.transcripts import Transcripts

TRIMS = ("ref", "hyp", "both")
# To sclite, a semicolon at the end of a word starts an empty tag, and an asterisk there is no part of the word.
_WORD_END = re.compile(r"(?<=[^\s;*])[;*](?!\S)")


def paired(said: Transcripts, heard: Transcripts, trim: str | None = None) -> tuple[Transcripts, Transcripts]:
    """Both sides under the reference's ids, without the marks that the notation of either rules out."""
    if not said.texts:
        raise AsrkitError(f"{said.name} holds no utterances. Give a reference with one line for each")
    if trim is not None and trim not in TRIMS:
        raise unknown("side to trim", trim, TRIMS)
    if heard.tracks is not None and said.segments:
        said, heard = _by_time(said, heard, trim)
    elif trim:
        raise AsrkitError("trimming needs times: an STM reference and a CTM hypothesis")
    elif heard.tracks is not None:
        heard = replace(heard, texts=timed.track_texts(heard.tracks, said.texts))
    if said.by_position or heard.by_position:
        said, heard = _by_position(said, heard)
    elif heard.texts or heard.tracks is None:  # A CTM file has no line for silence, so an empty one is complete.
        _refuse_doubt(said, heard)
        heard = _by_id(said, heard)
    if said.sphinx != heard.sphinx:
        said, heard = (_edited(side, without_sphinx_marks) for side in (said, heard))
    if said.markup and heard.markup:
        said, heard = map(_without_word_ends, (said, heard))
    return said, heard


def _edited(side: Transcripts, edit: Callable[[str], str]) -> Transcripts:
    return replace(side, texts={name: edit(text) for name, text in side.texts.items()})


def _without_word_ends(side: Transcripts) -> Transcripts:
    whole = "".join(side.texts.values())
    return _edited(side, lambda text: _WORD_END.sub("", text)) if ";" in whole or "*" in whole else side


def _by_time(said: Transcripts, heard: Transcripts, trim: str | None) -> tuple[Transcripts, Transcripts]:
    segments, tracks = said.segments, heard.tracks or {}
    if trim in ("ref", "both"):
        segments = timed.segments_within(segments, tracks)
        said = replace(said, texts={one.id: one.text for one in segments if one.scored})
    if trim in ("hyp", "both"):
        tracks = timed.words_within(tracks, segments)
    if not said.texts:
        raise AsrkitError(f"{said.name} and {heard.name} have no time in common")
    return said, replace(heard, texts=timed.segment_texts(tracks, segments))


def _by_position(said: Transcripts, heard: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Line against line. A blank line is an utterance with no words, unless it is blank on both sides."""
    sides = said, heard
    if said.by_position != heard.by_position:
        without, other = sides if said.by_position else sides[::-1]
        raise AsrkitError(
            f"{without.name} has no utterance ids, but {other.name} has: {listing(other.texts, 3)}. "
            "Give ids in both, or name the format plain for both"
        )
    used = max((int(number) for side in sides for number, text in side.texts.items() if text.strip()), default=0)
    if not 0 < used <= min(len(side.texts) for side in sides):
        raise AsrkitError(
            f"{said.name} has {len(said.texts):,} lines and {heard.name} has {len(heard.texts):,}, with no ids to "
            "match them by. Give each utterance one line in both, blank if it has no words"
        )
    kept = [number for number in map(str, range(1, used + 1)) if (said.texts[number] + heard.texts[number]).strip()]
    said, heard = (replace(side, texts={number: side.texts[number] for number in kept}) for side in sides)
    return said, heard


def _refuse_doubt(said: Transcripts, heard: Transcripts) -> None:
    """Ids that look like words are ids if the hypothesis names them otherwise, or has them in another order."""
    if not said.doubtful:
        return
    if 2 * len(said.doubtful) < len(said.texts):
        names = set(map(folded_id, heard.texts))
        unsure = [name for name in said.doubtful if folded_id(name) not in names or not re.search(r"\w", name)]
        if unsure := unsure or [name for name in said.doubtful if name == next(iter(said.texts)) and name.istitle()]:
            raise in_doubt(replace(said, doubtful=unsure))
    elif heard.doubtful and (heard.texts.keys() != said.texts.keys() or list(heard.texts) == list(said.texts)):
        raise in_doubt(said)


def _by_id(said: Transcripts, heard: Transcripts) -> Transcripts:
    """The hypotheses under the reference's ids, which may differ in letter case, Unicode form or Kaldi's prefix."""
    if heard.texts and heard.texts.keys() <= said.texts.keys():
        return heard
    for renamed in {own: written for written, own in said.originals.items()}, heard.originals:
        if heard.texts and all(renamed.get(name) in said.texts for name in heard.texts):
            return replace(heard, texts={renamed[name]: text for name, text in heard.texts.items()})
    counts = Counter(map(folded_id, said.texts))
    spellings = {folded_id(name): name for name in said.texts if counts[folded_id(name)] == 1}
    texts = {}
    for name, text in heard.texts.items():
        # Sphinx's decoders name an utterance by its path, and its transcriptions by the last part of that.
        short = name.rpartition("/")[2] if said.sphinx or heard.sphinx else name
        proper = spellings.get(folded_id(name)) or spellings.get(folded_id(short), name)
        if proper in texts:
            raise AsrkitError(f"{heard.name}: duplicate id '{name}', in two spellings. Remove or rename one")
        texts[proper] = text
    extra = [name for name in texts if name not in said.texts]
    if len(extra) == len(texts):
        raise AsrkitError(
            f"no ids in common: {said.name} has {listing(said.texts, 3)}, and {heard.name} has "
            f"{listing(texts, 3) or 'none'}. Check that they are for the same test set, and that each line has its id"
        )
    if extra:
        raise AsrkitError(
            f"{heard.name} has ids that are not in {said.name}: {listing(extra, 5)}. Remove them, or add references"
        )
    return replace(heard, texts=texts)


def folded_id(name: str) -> str:
    """What two spellings of an id have in common."""
    return unicodedata.normalize("NFC", visible(name)).lower()
