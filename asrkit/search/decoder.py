"""The search of one utterance, in blocks of frames and in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from asrkit.hmm import Emissions
from asrkit.lattice import Lattice
from asrkit.lattice.traces import TRACE, collect
from asrkit.runtime import parallel
from asrkit.search.kernels import FULL, LOOKUP, START, TOKEN, TOKENS, TRACES, Workspace, advance
from asrkit.search.network import Network

_BLOCK = 480


@dataclass(frozen=True)
class SearchOptions:
    """A path scores acoustic log likelihood + ``lm_weight`` · log p(words) + ``word_penalty`` · number of words.

    ``beam`` and ``max_active`` prune tokens. Alternatives within ``lattice_beam`` of the best path are kept.
    """

    lm_weight: float
    word_penalty: float
    beam: float = np.inf
    max_active: float = 2**30
    lattice_beam: float = 0.0


class Decoder:
    """Holds the memory that searches of one network reuse. Each thread needs its own."""

    def __init__(self, network: Network) -> None:
        self._network = network
        language = network.language
        lookups = np.zeros(_power_of_two(min(4 * len(language.scopes) * len(language.backoff), 2**17)), LOOKUP)
        capacity = 256
        tokens, slots = np.zeros(capacity, TOKEN), np.zeros(4 * capacity, np.int64)
        self._work = Workspace(tokens, tokens.copy(), slots, np.zeros(4096, TRACE), lookups, np.zeros(4, np.int64))

    def search(self, emissions: Emissions, options: SearchOptions) -> Lattice | None:
        """Decode one utterance. If no path survives even a wider search: ``None``."""
        emissions, frames = emissions.loaded(), range(len(emissions))
        wider = replace(options, beam=4 * options.beam, max_active=4 * options.max_active)
        # Speech that is cut off within a word loses its paths only at the very end, so that part is widened first.
        body, ending = frames[:-_BLOCK], frames[-_BLOCK:]
        for first, lasts in [(options, [options, wider]), (wider, [wider])][: 1 + bool(len(body))]:
            tokens, traces = np.zeros(1, TOKEN), np.zeros(1, TRACE)
            tokens[0] = 0, 0, 0, START, emissions.hmm.states, self._network.start, 0
            if len(body):
                tokens, traces = self._advance(tokens, traces, emissions, body, first, closing=False)
            for last in lasts:
                ends, kept = self._advance(tokens, traces, emissions, ending, last, closing=True)
                if len(ends):
                    best = int(ends[0]["trace"]), float(ends[0]["score"])
                    return Lattice(kept, *best, self._network.words, options.lm_weight, options.word_penalty)
        return None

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
        fixed = network.nodes, network.arcs, emissions.hmm.transitions, network.language, settings
        work.tokens[: len(tokens)], work.traces[: len(traces)] = tokens, traces
        work.counts[TOKENS], work.counts[TRACES] = len(tokens), len(traces)
        for start in frames[::_BLOCK] or [0]:
            scores = emissions.block(start, min(start + _BLOCK, frames.stop))
            while (done := advance(scores, closing, *fixed, self._work)) < len(scores) + closing:  # type: ignore[arg-type]
                scores = scores[done:]
                self._make_room(options.lattice_beam)
        self._collect(options.lattice_beam)
        work = self._work
        return work.tokens[: work.counts[TOKENS]].copy(), work.traces[: work.counts[TRACES]].copy()

    def _collect(self, beam: float) -> None:
        tokens, _, _, traces, _, counts = self._work
        counts[TRACES] = collect(traces[: counts[TRACES]], tokens[: counts[TOKENS]], float(beam))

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

    def __call__(self, utterances: Sequence[Emissions], first_pass: bool = False) -> list[Lattice | None]:
        options = self.options
        if first_pass:
            options = replace(options, beam=0.75 * options.beam, max_active=options.max_active / 4, lattice_beam=0)
        runs = [utterances[run.start : run.stop] for run in parallel.chunks(list(map(len, utterances)), 2000, 10_000)]
        return [lattice for part in parallel.each(partial(self._search, options), runs) for lattice in part]

    def _search(self, options: SearchOptions, utterances: Sequence[Emissions]) -> list[Lattice | None]:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = Decoder(self.network)
        lattices = [decoder.search(emissions, options) for emissions in utterances]
        self._idle.append(decoder)
        return lattices


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
