"""The utterances in a Praat TextGrid, of the long or the short text form."""

import codecs
import re
from itertools import combinations
from pathlib import Path

from asrkit.corpus.audio.recording import Recording
from asrkit.corpus.manifests.common import without_spaces
from asrkit.corpus.manifests.labels import Label, joined, spoken, utterances, whole
from asrkit.errors import AsrkitError, listing
from asrkit.runtime.files import read_text

_KINDS = {
    "words": "words?|wrd|ort|ort-mau",
    "utterances": "utterances?|utts?|sentences?|phrases?|text|transcripts?|transcriptions?|ortho|orthography|trn|ipus?",
    "other": "phones?|phonemes?|phon|phn|phonetic|ipa|segments?|mau|kan|kan-mau|mas|syllables?|syll?|tones?|breaks"
    "|notes?|comments?|misc|pos|gloss|translation|noises?|events?|silences",
}
_TIER = re.compile(
    rf"(?:(?P<speaker>.*?)[\s_:/-]+)??(?:{'|'.join(f'(?P<{kind}>{names})' for kind, names in _KINDS.items())})",
    re.IGNORECASE,
)
_STATED_SIZE = re.compile(r'^\s*intervals: *size *= *(\d+)|^"IntervalTier"\s+".*"\s+\S+\s+\S+\s+(\d+)', re.MULTILINE)


def read_textgrid(path: Path, recording: Recording) -> list[Label]:
    """A tier is named for its kind, as ``words``; for its speaker, as ``ann``; or for both, as ``ann - words``."""
    tiers = _tiers(path)
    known: dict[str, dict[str, list[Label]]] = {}
    unknown = {}
    for name, labels in tiers:
        found = _TIER.fullmatch(name[:200].strip())
        speaker = without_spaces((found["speaker"] or "") if found else name)
        if not any(label.words for label in labels) or (found and found["other"]):
            continue
        kinds, kind = (known.setdefault(speaker, {}), "words" if found["words"] else "text") if found else ({}, "")
        if kind in kinds or (not found and speaker in unknown):
            raise AsrkitError(f"{path}: '{name}' is the second tier of its kind. Remove one, or name its speaker")
        kinds[kind] = labels
        if not found:
            unknown[speaker] = labels
    if "" in known:  # The only speaker's words are there, so the other tiers annotate them.
        unknown = {}
    chosen = {speaker: _of_speaker(kinds, len(known) + len(unknown) == 1) for speaker, kinds in known.items()}
    chosen |= {name: utterances(labels, recording) for name, labels in unknown.items() if name not in known}
    if not chosen and any(label.words for _, labels in tiers for label in labels):
        names = listing(name for name, _ in tiers)
        raise AsrkitError(f"{path} has no tier of words among: {names}. Name one words, or after its speaker")
    for (one, first), (other, second) in combinations((unknown if len(chosen) > 1 else {}).items(), 2):
        if _coincide(first, second):
            raise AsrkitError(
                f"{path}: the tiers '{one}' and '{other}' cover the same speech. Name the one with the words 'words', "
                f"or if they are two speakers', name them as in '{one} - utterances'"
            )
    found_labels = [
        label._replace(speaker="" if re.fullmatch(r"(?i)(tier|default)?_?\d*", speaker) else speaker)
        for speaker, labels in chosen.items()
        for label in labels
    ]
    return sorted(found_labels, key=lambda label: label.start) or whole(())


def _of_speaker(kinds: dict[str, list[Label]], is_alone: bool) -> list[Label]:
    """A tier of utterances cuts the recording. A lone speaker's tier of words covers all of it."""
    sentences = [label for label in kinds.get("text", ()) if label.words]
    if "words" not in kinds or len(sentences) > 1:
        return sentences
    return whole([word for label in kinds["words"] for word in label.words]) if is_alone else joined(kinds["words"])


def _coincide(first: list[Label], second: list[Label]) -> bool:
    """Whether over half of the shorter tier's speech is also in the other."""
    edges = sorted(
        edge for label in first + second if label.words for edge in ((label.start, 1), (label.end or 0.0, -1))
    )
    shared, depth, previous = 0.0, 0, 0.0
    for time, step in edges:
        shared += (time - previous) * (depth > 1)
        depth, previous = depth + step, time
    return 2 * shared > min(sum((e.end or 0) - e.start for e in tier if e.words) for tier in (first, second))


def _tiers(path: Path) -> list[tuple[str, list[Label]]]:
    """The name of each interval tier, and its intervals that are not blank."""
    from praatio.utilities import errors, textgrid_io

    try:
        data = path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))  # As Praat saves all but ASCII.
        text = data.decode("utf-16") if is_wide else read_text(path)
        text = "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip()).replace("\n", "\n\n", 2)
        parsed = textgrid_io.parseTextgridStr(text.replace("\n\n", "\n", 1), includeEmptyIntervals=True)["tiers"]
        tiers = [tier for tier in parsed if tier["class"] == "IntervalTier"]
        stated = [int(long or short) for long, short in _STATED_SIZE.findall(text)]
        count = re.search(r"<exists>\s+(?:size *= *)?(\d+)", text)
        if stated != [len(tier["entries"]) for tier in tiers] or not count or int(count[1]) != len(parsed):
            raise AsrkitError(f"{path} does not hold as many tiers and intervals as it states. Save it again in Praat")
        if not tiers:
            raise AsrkitError(f"{path} has no interval tier. Add one named words")
        return [
            (
                tier["name"],
                [Label(float(a), float(b), spoken(label.split())) for a, b, label in tier["entries"] if label],
            )
            for tier in tiers
        ]
    except OSError as error:
        raise AsrkitError(f"cannot read {path}: {error.strerror}") from None
    except errors.PraatioException, ValueError, LookupError, TypeError, AttributeError:
        raise AsrkitError(f"{path} is not a TextGrid in text form. In Praat, use Save as text file") from None
