"""Words and their pronunciations, in flat arrays."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.language.spelling import UNKNOWN, WordIndex
from asrkit.runtime.archive import expect, indexes, storable


@storable("lexicon", "words phones entry_word first_phone phone_ids probabilities breaks")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """An entry is one pronunciation of one word. Every word has an entry, and every entry a phone.

    >>> Lexicon.from_entries([("a", "AH"), ("at", "AE T"), ("a", "EY")]).pronunciations("A")
    [('AH',), ('EY',)]
    """

    words: list[str] = field(repr=False)
    phones: list[str]  # sorted
    entry_word: np.ndarray  # (entries,) int32, ascending
    first_phone: np.ndarray  # (entries + 1,) int32: entry e is phone_ids[first_phone[e]:first_phone[e + 1]]
    phone_ids: np.ndarray  # int32
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)
    """Those that are known and under 1, by word and then by phones joined with spaces."""
    breaks: dict[str, dict[str, list[int]]] = field(default_factory=dict, repr=False)
    """Likewise, for an entry that is said as several words, as 21 is: how many phones come before each later word."""

    def __post_init__(self) -> None:
        entries, first = self.entry_word.size, self.first_phone
        for names in self.words, self.phones:
            expect(isinstance(names, list) and set(map(type, names)) <= {str}, "words or phones")
        expect(self.phones == sorted(set(self.phones)), "order of phones")
        expect(self.entry_word.ndim == 1 and indexes(self.entry_word, len(self.words)), "lexicon entries")
        expect((np.diff(self.entry_word) >= 0).all(), "order of lexicon entries")
        expect(np.bincount(self.entry_word, minlength=len(self.words)).all(), "lexicon entries")
        expect(self.phone_ids.ndim == 1 and indexes(self.phone_ids, len(self.phones)), "pronunciations")
        expect(first.shape == (entries + 1,) and indexes(first, self.phone_ids.size + 1), "phone offsets")
        expect(first[0] == 0 and first[-1] == self.phone_ids.size and (np.diff(first) > 0).all(), "phone offsets")
        expect(all(0 < each <= 1 for own in self.probabilities.values() for each in own.values()), "probabilities")
        for phones, places in (each for own in self.breaks.values() for each in own.items()):
            expect(places == sorted(set(places)) and places[0] > 0 and places[-1] <= phones.count(" "), "breaks")

    @classmethod
    def from_entries(cls, entries: Iterable[tuple[str, str | Sequence[str]]]) -> Lexicon:
        """From (word, phones) pairs, without duplicates. Words and their variants keep their order."""
        numbers: dict[str, int] = {}
        distinct: dict[tuple[int, str], None] = {}
        for word, phones in entries:
            spoken = " ".join(phones.split() if isinstance(phones, str) else phones)
            if not spoken:
                raise AsrkitError(f"the word '{word}' has no phones. Give its pronunciation, or remove it")
            distinct[numbers.setdefault(word, len(numbers)), spoken] = None
        ordered = sorted(distinct, key=lambda entry: entry[0])
        sequence = " ".join([spoken for _, spoken in ordered]).split(" ") if ordered else []
        phone_numbers = {phone: number for number, phone in enumerate(sorted(set(sequence)))}
        return cls(
            words=list(numbers),
            phones=list(phone_numbers),
            entry_word=np.array([word for word, _ in ordered], np.int32),
            first_phone=np.cumsum([0, *(spoken.count(" ") + 1 for _, spoken in ordered)], dtype=np.int32),
            phone_ids=np.fromiter(map(phone_numbers.__getitem__, sequence), np.int32),
        )

    def fingerprint_parts(self) -> list[object]:
        """The words are hashed much faster as one text."""
        return ["\n".join(self.words), *(getattr(self, each.name) for each in fields(self)[1:])]

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.words)

    def find(self, words: Iterable[str]) -> np.ndarray:
        """Each word's index (int32): exactly, or else ignoring letter case and Unicode form; -1 where absent."""
        return self._index.find(words)

    def find_spoken(self, words: Iterable[str]) -> np.ndarray:
        """As :meth:`find`, but a word that is absent is taken as ``<unk>`` if there is an entry for that."""
        found = self.find(words)
        return np.where(found < 0, np.int32(self._index.position(UNKNOWN)), found)

    def updated(self, other: Lexicon) -> Lexicon:
        """This lexicon with the words of ``other``, whose pronunciations replace those of the words that both have."""
        return self.only(other.find(self.words) < 0).joined(other)

    def only(self, kept: np.ndarray) -> Lexicon:
        """With just the words that are true in ``kept``, and the phones that they use."""
        entries, lengths = kept[self.entry_word], np.diff(self.first_phone)
        used, phone_ids = np.unique(self.phone_ids[np.repeat(entries, lengths)], return_inverse=True)
        return Lexicon(
            words=list(compress(self.words, kept.tolist())),
            phones=[self.phones[phone] for phone in used],
            entry_word=(np.cumsum(kept, dtype=np.int32) - 1)[self.entry_word[entries]],
            first_phone=np.cumsum(np.r_[0, lengths[entries]], dtype=np.int32),
            phone_ids=phone_ids.astype(np.int32),
            probabilities={word: own for word, own in self.probabilities.items() if kept[self._index.position(word)]},
            breaks={word: own for word, own in self.breaks.items() if kept[self._index.position(word)]},
        )

    def joined(self, other: Lexicon) -> Lexicon:
        """This lexicon, followed by ``other``, which has none of its words."""
        if not other.words:
            return self
        numbers = {phone: number for number, phone in enumerate(sorted({*self.phones, *other.phones}))}
        ids = [np.array([numbers[each] for each in own.phones], np.int32)[own.phone_ids] for own in (self, other)]
        return Lexicon(
            words=self.words + other.words,
            phones=list(numbers),
            entry_word=np.r_[self.entry_word, other.entry_word + len(self.words)],
            first_phone=np.r_[self.first_phone[:-1], other.first_phone + len(self.phone_ids)],
            phone_ids=np.concatenate(ids),
            probabilities=self.probabilities | other.probabilities,
            breaks=self.breaks | other.breaks,
        )

    def with_unknown(self) -> Lexicon:
        """This lexicon with an entry for ``<unk>``: its own, or the one phone SPN, for spoken noise."""
        return self if UNKNOWN in self else self.joined(Lexicon.from_entries([(UNKNOWN, "SPN")]))

    def __contains__(self, word: str) -> bool:
        return self._index.position(word) >= 0

    def missing(self, words: Iterable[str]) -> Counter[str]:
        """How often each of ``words`` that has no pronunciation occurs."""
        return Counter({word: count for word, count in Counter(words).items() if word not in self})

    def breaks_in(self, entry: int) -> list[int]:
        """The numbers of phones after which an entry of several words may have a pause."""
        if not (own := self.breaks.get(self.words[self.entry_word[entry]])):
            return []
        phones = self.phone_ids[self.first_phone[entry] : self.first_phone[entry + 1]]
        return own.get(" ".join(self.phones[phone] for phone in phones), [])

    def pronunciations(self, word: str) -> list[tuple[str, ...]]:
        """The phone sequences of ``word``, matched as by :meth:`find`; none if it is absent."""
        number = self._index.position(word)
        first, last = self._first_entry[number : number + 2].tolist() if number >= 0 else (0, 0)
        spans = pairwise(self.first_phone[first : last + 1].tolist())
        return [tuple([self.phones[phone] for phone in self.phone_ids[start:stop].tolist()]) for start, stop in spans]

    @cached_property
    def _first_entry(self) -> np.ndarray:
        return np.r_[0, np.cumsum(np.bincount(self.entry_word))]


def base_phone(phone: str) -> str:
    """``phone`` without its stress or tone digits and its Kaldi word-position suffix.

    >>> [base_phone(phone) for phone in ("AH0", "ang4_E", "T_B", "a_2", "9")]
    ['AH', 'ang', 'T', 'a', '9']
    """
    return re.sub(r"(?<=.)_[BIES]$", "", phone).rstrip("0123456789").removesuffix("_") or phone
