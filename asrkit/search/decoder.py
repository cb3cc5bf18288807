"""The search of one utterance, in blocks of frames and in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from asrkit.hmm import Emissions
from asrkit.lattice import Hypotheses, Lattice
from asrkit.lattice.lattice import joined
from asrkit.lattice.traced import Traced
from asrkit.lattice.traces import BEGUN, ROOT, TRACE, collect, last_shared, restart
from asrkit.runtime import parallel
from asrkit.search.kernels import BEAM, FULL, LOOKUP, STATE, TOKEN, TOKENS, TRACES, Workspace, advance
from asrkit.search.network import Network
from asrkit.search.outlook import DEPTH, outlook

_BLOCK = 480
_PIECE = 12 * _BLOCK  # A longer recording's lattice is made a piece at a time.
_WIDEST = 10_000.0
_NO_OUTLOOK = np.empty((0, 2, 0), np.float32)


@dataclass(frozen=True)
class SearchOptions:
    """A path scores acoustic log likelihood + ``lm_weight`` · log p(words) + ``word_penalty`` · number of words.

    ``beam`` and ``max_active`` prune tokens. Alternatives within ``lattice_beam`` of the best path are kept,
    or within a wider beam if that is needed to give as many ``sentences``. A search that ``looks_ahead``
    also prunes by the coming frames, which pays in a large network. So does a ``margin``: the scores of states that
    are further than that from their frame's best may be guessed.
    """

    lm_weight: float
    word_penalty: float
    beam: float = np.inf
    max_active: float = 2**30
    lattice_beam: float = 0.0
    sentences: int = 1
    looks_ahead: bool = False
    margin: float = np.inf
    first_share: float = 0.75  # Of the beam, in a first pass.
    patient: bool = False  # Whether to keep the lattice's beam even where that is much work.


class Decoder:
    """Holds the memory that searches of one network reuse. Each thread needs its own."""

    def __init__(self, network: Network) -> None:
        self._network = network
        language = network.language
        lookups = np.zeros(_power_of_two(min(4 * len(language.scopes) * len(language.backoff), 2**17)), LOOKUP)
        capacity = 256
        tokens, slots = np.zeros(capacity, TOKEN), np.zeros(4 * capacity, np.int64)
        small = np.zeros(5, int), np.zeros(network.arcs[0, STATE] + 1), np.zeros(8, TOKEN), np.zeros(129, int)
        self._work = Workspace(tokens, tokens.copy(), slots, np.zeros(4096, TRACE), lookups, *small)

    def search(self, emissions: Emissions, options: SearchOptions) -> Hypotheses | None:
        """Decode one utterance. If no path survives even a wider search: ``None``."""
        emissions = emissions.loaded().shortlisted(options.margin)
        while (found := self._search(emissions, options)) and options.sentences > 1:
            lattice, beam = found.lattice(), options.lattice_beam
            widest = options.patient if lattice.beam < beam else beam >= options.beam
            if widest or len(lattice.nbest(options.sentences)) == options.sentences:
                return lattice
            if lattice.beam == beam:
                beam = min(4 * beam if 0 < beam < _WIDEST else np.inf, options.beam)
            options = replace(options, lattice_beam=beam, patient=True)
        return found

    def _search(self, emissions: Emissions, options: SearchOptions) -> Hypotheses | None:
        frames = range(len(emissions))
        wider = replace(options, beam=4 * options.beam, max_active=4 * options.max_active)
        # Speech that is cut off within a word loses its paths only at the very end, so that part is widened first.
        body, ending = frames[:-_BLOCK], frames[-_BLOCK:]
        for first, lasts in [(options, [options, wider]), (wider, [wider])][: 1 + bool(len(body))]:
            tokens, traces, pieces = np.zeros(1, TOKEN), np.zeros(1, TRACE), []
            node, state, _, *arcs = self._network.arcs[0].tolist()
            tokens[0], traces["word"] = (0, 0, 0, node, *arcs, state, self._network.start, 0), ROOT
            for start in body[::_PIECE]:
                if start and options.lattice_beam:
                    pieces += self._cut(tokens, traces, options)
                tokens, traces = self._advance(tokens, traces, emissions, body[start:][:_PIECE], first, closing=False)
            for last in lasts:
                ends, kept = self._advance(tokens, traces, emissions, ending, last, closing=True)
                if len(ends):
                    edge = np.array(
                        [(BEGUN, ends[0]["trace"], len(frames), ends[0]["language"], ends[0]["score"])], TRACE
                    )
                    found = self._traced(np.concatenate([kept, edge]), options)
                    return joined([*pieces, found.lattice()]) if options.lattice_beam else found
        return None

    def _traced(self, traces: np.ndarray, options: SearchOptions) -> Traced:
        weights = options.lm_weight, options.word_penalty
        return Traced(traces, self._network.words, *weights, options.lattice_beam, options.patient)

    def _cut(self, tokens: np.ndarray, traces: np.ndarray, options: SearchOptions) -> list[Lattice]:
        """The lattice up to a late and sure word edge that all tokens share, if any. ``traces`` then start there."""

        def until(edge: int) -> Lattice:
            kept = traces[: edge + 1].copy()
            count = collect(kept, np.array([edge], np.int32), float(options.lattice_beam))
            return self._traced(kept[:count], options).lattice()

        if not (edge := last_shared(traces, tokens["trace"].copy())):
            return []
        lattice = until(edge)
        best = lattice.frames[lattice.arcs["source"][lattice.best_arcs()]]
        # The last words' rivals may not have rejoined the best path yet.
        if not len(late := best[len(best) // 2 + 1 : -3]):
            late = lattice.frames[-1:]
        sureness = np.bincount(lattice.frames[lattice.arcs["target"]] - best[0], lattice.posteriors())
        frame = late[sureness[late - best[0]].argmax()]
        while traces["word"][edge] != BEGUN or traces["other"][edge] > frame:
            edge = traces["before"][edge]
        if frame == best[0]:
            return []
        piece = until(edge)
        restart(traces, int(edge))
        return [piece]

    def _advance(
        self,
        tokens: np.ndarray,
        traces: np.ndarray,
        emissions: Emissions,
        frames: range,
        options: SearchOptions,
        closing: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """What ``tokens`` and their ``traces`` become after ``frames``, and then the utterance's end if ``closing``."""
        network, work = self._network, self._work
        limits = options.beam, options.max_active, options.lattice_beam
        settings = tuple(map(float, (options.lm_weight, options.word_penalty, *limits)))
        fixed = network.arcs, emissions.hmm.search_transitions(options.lm_weight), network.language, settings
        work.tokens[: len(tokens)], work.traces[: len(traces)] = tokens, traces
        work.counts[[TOKENS, TRACES, BEAM]] = len(tokens), len(traces), 0
        depth = DEPTH * options.looks_ahead
        step = _BLOCK if closing else _BLOCK - depth
        for start in frames[::step] or [0]:
            stop = min(start + step, frames.stop)
            scores = emissions.block(start, min(stop + depth, len(emissions)))
            ahead = outlook(scores, network.graph, fixed[1], float(options.lm_weight)) if depth else _NO_OUTLOOK
            scores, ahead = scores[: stop - start], ahead[: stop - start]
            while (done := advance(scores, ahead, start, closing, *fixed, self._work)) < len(scores) + closing:  # type: ignore[arg-type]
                scores, ahead, start = scores[done:], ahead[done:], start + done
                self._make_room(options.lattice_beam)
        self._collect(options.lattice_beam)
        work = self._work
        return work.tokens[: work.counts[TOKENS]].copy(), work.traces[: work.counts[TRACES]].copy()

    def _collect(self, beam: float) -> None:
        tokens, traces, counts = self._work.tokens, self._work.traces, self._work.counts
        ends = tokens["trace"][: counts[TOKENS]].copy()
        counts[TRACES] = collect(traces[: counts[TRACES]], ends, float(beam))
        tokens["trace"][: len(ends)] = ends

    def _make_room(self, lattice_beam: float) -> None:
        work = self._work
        if work.counts[FULL] == TOKENS:
            size = 2 * len(work.tokens)
            grown = {
                "tokens": np.resize(work.tokens, size),
                "fresh": np.zeros(size, TOKEN),
                "slots": np.zeros(4 * size, np.int64),
            }
            self._work = work._replace(**grown)
            return
        before = work.counts[TRACES]
        self._collect(lattice_beam)
        if work.counts[TRACES] == before or len(work.traces) < max(4 * work.counts[TRACES], 16 * len(work.tokens)):
            self._work = work._replace(traces=np.resize(work.traces, 2 * len(work.traces)))


@dataclass(frozen=True, eq=False)
class BeamSearch:
    """Searches many utterances, on all the threads."""

    network: Network
    options: SearchOptions
    _idle: list[Decoder] = field(default_factory=list)

    def __call__(self, utterances: Sequence[Emissions], first_pass: bool = False) -> list[Hypotheses | None]:
        options = self.options
        if first_pass:
            options = replace(options, beam=options.first_share * options.beam, max_active=options.max_active / 4)
            options = replace(options, lattice_beam=0, sentences=1, margin=options.margin / 4)
        runs = [utterances[run.start : run.stop] for run in parallel.chunks(list(map(len, utterances)), 2000, 10_000)]
        return [lattice for part in parallel.each(partial(self._search, options), runs) for lattice in part]

    def _search(self, options: SearchOptions, utterances: Sequence[Emissions]) -> list[Hypotheses | None]:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = Decoder(self.network)
        lattices = [decoder.search(emissions, options) for emissions in utterances]
        self._idle.append(decoder)
        return lattices


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
