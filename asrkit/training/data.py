"""What an acoustic model is trained on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress

from asrkit.chain import Chain
from asrkit.conditions import Condition
from asrkit.corpus import Corpus
from asrkit.frontends import Frontend
from asrkit.language import Lexicon
from asrkit.runtime.cache import Cache
from asrkit.training.acoustic_model import GaussianModel
from asrkit.training.blocks import Block, FrameStore, extract_blocks, frame_store
from asrkit.training.ladder import Ladder
from asrkit.training.options import TrainingOptions
from asrkit.training.sizes import sized


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """``parts[0]`` is trained on first, and any second part is held out for tuning and joins it at the end.

    Each part is a copy of its utterances under each of ``conditions``, and ``originals`` has each before them.
    ``copies`` makes a part's copies again, as the draw of some number.
    """

    parts: list[list[Corpus]]
    conditions: tuple[Chain[Condition], ...]
    frontend: Frontend
    lexicon: Lexicon
    options: TrainingOptions
    cache: Cache
    originals: list[Corpus]
    copies: Callable[[Corpus, int], list[Corpus]]
    seed: int

    def sources(self) -> list[list[tuple[Frontend, Corpus]]]:
        """Each copy with its front end. A clean copy does without the test-only stages."""
        frontends = [self.frontend if condition else self.frontend.for_training() for condition in self.conditions]
        return [list(zip(frontends, part, strict=True)) for part in self.parts]

    def key(self) -> object:
        """All that decides the ladder's result, for the cache."""
        return self.sources(), self.lexicon, self.options

    def drawn(self, number: int) -> TrainingSet:
        """With other random numbers in the conditions. Draw 0 is this one."""
        return replace(self, parts=[self.copies(each, number) for each in self.originals])

    def only(self, chosen: Iterable[bool]) -> TrainingSet:
        """With just the ``chosen`` conditions."""
        chosen = list(chosen)
        parts = [list(compress(part, chosen)) for part in self.parts]
        return replace(self, parts=parts, conditions=tuple(compress(self.conditions, chosen)))

    @contextmanager
    def store(self) -> Iterator[FrameStore]:
        """Room for all the frames."""
        with frame_store(sum(copy.durations().sum() for part in self.parts for copy in part), self.cache) as store:
            yield store

    def blocks(self, store: FrameStore) -> list[list[Block]]:
        """Each part's features."""
        return [extract_blocks(part, store, self.cache) for part in self.sources()]

    def climb(self, blocks: list[list[Block]], store: FrameStore, key: object) -> list[GaussianModel]:
        """The ladder's model of the first part; then, if there is a second, that model refined on both."""
        options = sized(self.options, self.originals, self.lexicon, self.frontend.source.rate, self.cache)
        ladder = Ladder(blocks, self.lexicon, self.frontend.layouts, options, store)
        first = ladder.climb(self.cache, key).model
        return [first, ladder.refine(first).model] if len(blocks) > 1 else [first]

    def gaussians(self) -> list[GaussianModel]:
        """:meth:`climb` on the features as they are, or its result from the cache."""

        def make() -> list[GaussianModel]:
            with self.store() as store:
                return self.climb(self.blocks(store), store, self.key())

        return self.cache.fetch("acoustics", self.key(), make)
