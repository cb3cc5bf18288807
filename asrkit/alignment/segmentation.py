"""What segmenting gives: the utterances that were kept, and an account of the rest."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from asrkit.corpus import Corpus, write_kaldi_directory
from asrkit.corpus.excerpts import excerpt
from asrkit.errors import listing
from asrkit.runtime.files import PathLike, write_text

_log = logging.getLogger(__name__)

LEFT_OUT = "left_out.txt"
Verdict = Literal["kept", "differs", "untranscribed", "unspoken", "silence", "misfit"]

_NOTABLE_SECONDS, _NOTABLE_WORDS = 30.0, 100
_NOTICES = {
    "differs": "long stretches differ from their text",
    "untranscribed": "long stretches of music, noise or speech have no text",
    "unspoken": "long passages of text are not spoken",
    "silence": "long stretches are silent",
}


class Stretch(NamedTuple):
    """Seconds ``start`` to ``end`` of the utterance ``id``, and the ``words`` that its transcript has there."""

    id: str
    start: float
    end: float
    verdict: Verdict
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The ``stretches`` of each utterance of ``whole``, in order of time."""

    whole: Corpus
    stretches: list[Stretch]

    @cached_property
    def corpus(self) -> Corpus:
        """The stretches in which speech and text agree. An utterance that is kept whole keeps its id."""
        sources = {each.id: each for each in self.whole}
        kept = ((sources[each.id], each) for each in self.stretches if each.verdict == "kept")
        return self.whole.with_utterances(
            replace(whole if (start, end) == (0, whole.shape()[1]) else excerpt(whole, start, end), words=words)
            for whole, (_, start, end, _, words) in kept
        )

    @property
    def left_out(self) -> list[Stretch]:
        """The other stretches."""
        return [each for each in self.stretches if each.verdict != "kept"]

    @property
    def share(self) -> float:
        """Of the transcripts' words, those that are kept."""
        words = sum(len(each.words or ()) for each in self.whole)
        return 1 - sum(len(each.words) for each in self.left_out) / max(words, 1)

    def __str__(self) -> str:
        kept, whole = (corpus.durations().sum() / 60 for corpus in (self.corpus, self.whole))
        return f"{len(self.corpus)} utterances hold {kept:.1f} of {whole:.1f} minutes and {self.share:.1%} of the words"

    def save(self, folder: PathLike) -> None:
        """Write a Kaldi data directory to a new or empty folder, with lines of ``id start end verdict words``."""
        write_kaldi_directory(self.corpus, folder)
        rows = ((name, f"{start:.2f}", f"{end:.2f}", why, *words) for name, start, end, why, words in self.left_out)
        write_text(f"{folder}/{LEFT_OUT}", "".join(" ".join(row) + "\n" for row in rows))

    def misfits(self) -> list[str]:
        """The ids of which nothing is kept."""
        return [each.id for each in self.left_out if each.verdict == "misfit"]

    def warn(self) -> None:
        """Name the transcripts that do not fit, and the long omissions."""
        if self.misfits():
            _log.warning(f"{misfit_message(self.misfits())}. They are left out")
        for reason, notice in _NOTICES.items():
            places = [
                f"{name} ({start:.0f} to {end:.0f} s" + f", {len(words)} words" * bool(words) + ")"
                for name, start, end, why, words in self.left_out
                if why == reason and (end - start >= _NOTABLE_SECONDS or len(words) >= _NOTABLE_WORDS)
            ]
            if places:
                _log.warning(f"{len(places)} {notice}, and are left out: {listing(places)}")


def misfit_message(names: list[str]) -> str:
    """What to say of recordings that match next to none of their text."""
    return (
        f"the transcripts of {len(names)} recordings do not fit their audio: {listing(names)}. Check that each is the "
        "text of that recording, in the language that is spoken and that the lexicon is for"
    )
