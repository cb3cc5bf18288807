"""ARPA n-gram files. They are read a block of lines at a time, each split and converted in bulk."""

import gzip
import io
import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from asrkit.errors import AsrkitError, listing
from asrkit.language.automaton import WordAutomaton
from asrkit.language.ngram import END_ID, MAX_ORDER, Ngrams, Table
from asrkit.language.spelling import MARKERS
from asrkit.runtime.cache import Cache
from asrkit.runtime.files import Output, PathLike, first_bytes, require_plain

MAX_LINE = 1 << 20
IMPOSSIBLE = -99

_BLOCK = 1 << 17
_HEADING = re.compile(rb"^[ \t]*+\\(data\\|end\\|\d{1,9}-grams:)[ \t]*+$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(rb"^[ \t]*+ngram[ \t]++(\d{1,9})[ \t]*+=[ \t]*+(\d{1,18})\b", re.MULTILINE | re.IGNORECASE)
_MARKER_IDS = {marker.encode(): number for number, marker in enumerate(MARKERS)}
_IRSTLM = "Convert it to ARPA text with IRSTLM's: compile-lm --text=yes IN OUT"
_OTHER_FORMATS = {
    rb"iARPA\s": f"IRSTLM's intermediate iARPA, whose numbers are not yet probabilities. {_IRSTLM}",
    rb"qARPA\s": f"IRSTLM's quantised qARPA, whose numbers index a code book. {_IRSTLM}",
    rb"Q?blmtI?\s": f"an IRSTLM binary model. {_IRSTLM}",
    rb"mmap lm http": "a KenLM binary model. Give the ARPA file that it was built from",
    rb"Trie Language Model|.{4}Darpa Trigram LM": "a Sphinx binary model. Convert it with sphinx_lm_convert",
    rb"SRILM_BINARY_NGRAM": "an SRILM binary model. Convert it with: ngram -order N -lm IN -write-lm OUT",
    rb"\xd6\xfd\xb2\x7e": "an OpenFst file. Give the ARPA file that it was built from",
    rb"#JSGF": "a JSGF grammar, not an n-gram. Give it as the grammar",
}

logger = logging.getLogger(__name__)


def read_arpa(path: PathLike, cache: Cache | None = None) -> WordAutomaton:
    """Compile an ARPA file, plain or gzipped. The result is kept in ``cache``, by default the user's."""
    return (cache or Cache()).fetch("ngram", Path(path), lambda: _Reader(Path(path)).read().automaton())


def _is_arpa(path: Path) -> bool:
    start = first_bytes(path, 1 << 16)
    with suppress(zlib.error):
        start = zlib.decompressobj(wbits=31).decompress(start, 1 << 16)
    return bool(re.search(rb"(?im)^[ \t\xef\xbb\xbf]*\\data\\\s+ngram\s+1\s*=", start))


ARPA = Output("an ARPA language model", _is_arpa)


def write_arpa(path: PathLike, model: Ngrams) -> None:
    """Write ``model`` whole or not at all, gzipped if the name ends in .gz."""
    with ARPA.new_file(path) as draft, draft.open("wb") as file:
        output = gzip.GzipFile("", "wb", 3, file, mtime=0) if draft.suffix == ".gz" else file
        with output:
            output.writelines(text.encode() for text in _format(model))


def _format(model: Ngrams) -> Iterator[str]:
    words = np.array(model.words, object)
    yield "\\data\\\n" + "".join(f"ngram {n}={len(table.words)}\n" for n, table in enumerate(model.tables, 1))
    for order, table in enumerate(model.tables, 1):
        yield f"\n\\{order}-grams:\n"
        has_backoff = order < len(model.tables)
        line = "%s\t" + " ".join(["%s"] * order) + "\t%s" * has_backoff + "\n"
        weights = [_as_text(values) for values in (table.weight, table.backoff_weight)[: 1 + has_backoff]]
        for first in range(0, len(table.words), 1 << 14):
            rows = slice(first, first + (1 << 14))
            fields = np.column_stack([weights[0][rows], words[table.words[rows]], *(w[rows] for w in weights[1:])])
            yield line * len(fields) % tuple(fields.ravel().tolist())
    yield "\n\\end\\\n"


def _as_text(weights: np.ndarray) -> np.ndarray:
    distinct, inverse = np.unique(np.maximum(weights, IMPOSSIBLE), return_inverse=True)
    return np.array([f"{weight:.6f}" for weight in distinct.tolist()], object)[inverse]


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.line = 1  # Where the text in hand starts.
        self.ids: dict[bytes, int] = defaultdict(count(len(MARKERS)).__next__, _MARKER_IDS)
        self.declared: dict[int, int] = {}
        self.parts: dict[int, list[Table]] = {}

    def read(self) -> Ngrams:
        in_header, order, sections = False, 0, self._sections()
        for text, heading in sections:
            if order:
                self.parts[order].append(self._table(text, order))
            elif in_header:
                self.declared |= {int(n): int(size) for n, size in _COUNT.findall(text)}
            self.line += text.count(b"\n")
            if heading == b"data\\" and not order:
                in_header = True
            elif heading == b"end\\" and order:
                if any(later == b"data\\" for _, later in sections):
                    raise self._error("a second model follows this one. Keep one, or interpolate them first")
                return self._model()
            elif heading and self.declared:
                order = int(heading.split(b"-")[0]) if heading[:1].isdigit() else 0
                if min(order, *self.declared) < 1 or max(order, *self.declared) > MAX_ORDER:
                    raise self._error(f"expected one model, of orders 1 to at most {MAX_ORDER}. Correct the headings")
                self.parts.setdefault(order, [])
        if not self.declared:
            raise AsrkitError(
                f"{self.path} is not an ARPA language model: it has no \\data\\ line followed by 'ngram 1=COUNT'. "
                "Convert it to ARPA text, or estimate a model from sentences with 'asrkit lm'"
            )
        self.line -= 1
        raise self._error("the file is truncated: it stops before \\end\\. Copy or make it again")

    def _error(self, message: str, lines_on: int = 0) -> AsrkitError:
        return AsrkitError(f"{self.path}, line {self.line + lines_on}: {message}")

    def _sections(self) -> Iterator[tuple[bytes, bytes]]:
        """Whole lines of text, each time with the heading that follows them, if one does."""
        for block in self._blocks():
            *pieces, rest = _HEADING.split(block) if b"\\" in block else [block]
            yield from zip(pieces[::2], map(bytes.lower, pieces[1::2]), strict=True)
            yield rest[: rest.rfind(b"\n") + 1], b""
            self.line += not block.endswith(b"\n")  # Part of a line, which ends a truncated file, is only counted.

    def _blocks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
                self._check_format(stream.peek(8192))
                with io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as lines:
                    while block := lines.read(_BLOCK):
                        rest = lines.readline(MAX_LINE)
                        encoded = (block + rest).encode()
                        if len(rest) == MAX_LINE or b"\0" in encoded:
                            raise self._error("not lines of UTF-8 text. Convert the model to ARPA text, as UTF-8")
                        yield encoded
        except UnicodeEncodeError as error:
            lines_on = error.object.count("\n", 0, error.start)
            raise self._error("not UTF-8 text. Convert the model to ARPA text, as UTF-8", lines_on) from None
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise self._error("the gzip data is truncated or damaged after here. Copy or make it again") from None
        except OSError as error:
            raise AsrkitError(f"cannot read {self.path}: {error.strerror}") from None

    def _check_format(self, start: bytes) -> None:
        require_plain(self.path, start)
        for signature, what in _OTHER_FORMATS.items():
            if re.match(rb"(\xef\xbb\xbf)?\s*(%s)" % signature, start, re.DOTALL):
                raise AsrkitError(f"{self.path} is {what}")

    def _table(self, text: bytes, order: int) -> Table:
        characters = np.frombuffer(b"\n" + text, np.uint8)
        is_space = (characters == ord(" ")) | (characters - np.uint8(9) < 5)  # What bytes.split() splits at.
        starts = np.flatnonzero(is_space[:-1] > is_space[1:])
        before = np.searchsorted(starts, np.flatnonzero(characters == ord("\n")))
        lines = np.flatnonzero(np.diff(before))
        first, widths = before[lines], np.diff(before)[lines]
        fields = np.fromiter(text.split(), object, len(starts))

        has_backoff = widths == order + 2
        is_bad = ~has_backoff & (widths != order + 1)
        weights = np.zeros((2, len(lines)))
        weights[0] = _numbers(fields[first])
        weights[1, has_backoff] = _numbers(fields[first[has_backoff] + order + 1])
        is_bad |= ~(weights < -IMPOSSIBLE).all(axis=0)
        if is_bad.any():
            line = int(lines[is_bad.argmax()])
            found = text.split(b"\n")[line].decode().strip()[:80]
            expected = f"a log probability, {order} word{'s' * (order > 1)} and an optional back-off weight"
            raise self._error(f"expected {expected}, but found '{found}'. Correct or remove the line", line)
        weights[weights <= IMPOSSIBLE] = -np.inf
        spelt = fields[(first[:, None] + np.arange(1, order + 1)).ravel()].tolist()
        words = np.fromiter(map(self.ids.__getitem__, spelt), np.int32, len(spelt))
        return Table(words.reshape(-1, order), *weights.astype(np.float32))

    def _model(self) -> Ngrams:
        spellings = list(self.ids)
        markers = np.array([_MARKER_IDS.get(word.lower(), -1) for word in spellings], np.int32)
        renumbered = np.where(markers < 0, np.cumsum(markers < 0, dtype=np.int32) + len(MARKERS) - 1, markers)
        words = [*MARKERS, *(word.decode() for word, marker in zip(spellings, markers, strict=True) if marker < 0)]
        tables = []
        for order in range(1, max(*self.declared, *self.parts) + 1):
            parts = self.parts.pop(order, None) or [self._table(b"", order)]
            grams, *weights = (np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0]))
            self._check_count(order, len(grams))
            tables.append(Table(renumbered[grams], *weights))
        if len(words) == len(MARKERS) or not len(tables[0].words):
            raise AsrkitError(f"{self.path} has no words among its 1-grams. Make it again, from some text")
        if all((table.weight >= 0).all() for table in tables) and tables[0].weight.any():
            raise AsrkitError(
                f"{self.path} has no negative weight. ARPA files hold base-10 logarithms of probabilities"
            )
        listed, first = np.unique(tables[0].words, return_index=True)
        own = first[np.searchsorted(listed, tables[0].words[:, 0])]
        repeated = tables[0].words[
            (tables[0].weight != tables[0].weight[own]) & (tables[0].words[:, 0] >= len(MARKERS))
        ]
        if repeated.size:
            names = listing(words[word] for word in np.unique(repeated))
            raise AsrkitError(f"{self.path} has several 1-grams, with different probabilities, for: {names}. Keep one")
        unlisted = np.setdiff1d(np.arange(len(MARKERS), len(words)), tables[0].words)
        if unlisted.size:
            logger.warning("%s has no 1-gram for: %s", self.path, listing(words[word] for word in unlisted))
        if not any((table.words[:, -1] == END_ID).any() for table in tables):
            logger.warning("%s has no </s>, so a sentence may end anywhere", self.path)
        return Ngrams(words, tables)

    def _check_count(self, order: int, found: int) -> None:
        declared = self.declared.get(order, 0)
        mismatch = f"the header announces {declared:,} {order}-grams, but there are {found:,}"
        if found < 0.9 * declared - 5:
            raise self._error(f"{mismatch}, so part of the file is lost. Copy it again, or correct the header")
        if found != declared:
            logger.warning("%s: %s", self.path, mismatch)


def _numbers(fields: np.ndarray) -> np.ndarray:
    """The fields' values, with NaN from the first that is not a number."""
    values: list[float] = []
    try:
        values.extend(map(float, fields.tolist()))
    except ValueError:
        values += [np.nan] * (len(fields) - len(values))
    return np.array(values)
