"""The training ladder: flat start, then tied triphones, LDA+MLLT, speaker-adaptive training and MMI, as asked.

Each rung starts from the alignments of the one below, and its result is a checkpoint in the cache.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from asrkit.frontends import Layout
from asrkit.hmm import GmmHmm, Pronunciations
from asrkit.hmm.alignment import BEAM
from asrkit.language import Lexicon
from asrkit.runtime import parallel
from asrkit.runtime.cache import Cache
from asrkit.training.acoustic_model import GaussianModel
from asrkit.training.blocks import Block, FrameStore, with_graphs
from asrkit.training.discriminative import discriminate
from asrkit.training.flat_start import first_hmm, flat_model
from asrkit.training.fmllr import estimate_transforms, transform_frames
from asrkit.training.options import TrainingOptions
from asrkit.training.projection import Projection, estimate_lda, estimate_mllt
from asrkit.training.pronunciations import count_pronunciations, pause_odds
from asrkit.training.reestimation import Aligned, Trainer
from asrkit.training.tree import tie_states

_ITERATIONS = 20  # of the last rung
_LOWER_ITERATIONS = 8  # of a rung that only has to align the data for the next
_REALIGN_EVERY = 9
_FLAT_BEAM = 300.0
_SEED_FRAMES = 200_000  # As much as monophones need if they are only a rung.
_FMLLR_FRAMES = 25_000  # The most of a speaker's that a transform is estimated from.


class Rung(NamedTuple):
    """A rung's model, and its alignments: each block's best paths, as a graph slot for each frame or -1."""

    model: GaussianModel
    paths: list[np.ndarray]


class Ladder:
    """Climbs on the first of ``parts``. Any other is held out until :meth:`refine`."""

    def __init__(
        self,
        parts: Sequence[list[Block]],
        lexicon: Lexicon,
        layouts: list[Layout],
        options: TrainingOptions,
        store: FrameStore,
    ) -> None:
        self.lexicon, self.layouts, self.options, self.store = lexicon, layouts, options, store
        self.flat = first_hmm([block for part in parts for block in part], lexicon, layouts[0], options)
        self.blocks, *self._held = (with_graphs(part, Pronunciations(lexicon, self.flat)) for part in parts)
        self.frames = sum(block.size for block in self.blocks)
        self._derived: list[Block] = []
        self._before_mmi: GaussianModel | None = None

    def climb(self, cache: Cache, key: object) -> Rung:
        """Every rung that the options ask for. ``key`` is what made the blocks, and names the checkpoints."""
        options = self.options
        rungs = self._triphones, self._lda, self._speaker_adaptive
        wanted = options.units == "triphone", options.lda, options.speaker_adaptive
        shared = key, replace(options, mmi=0, pauses=False)
        rung = Rung(*cache.fetch("checkpoint", shared, self._first))
        for climb in compress(rungs, wanted):
            rung = Rung(*cache.fetch("checkpoint", (shared, climb.__name__), partial(climb, rung)))
        rung = self._counted(rung)
        if not options.mmi:
            return rung
        self._before_mmi = rung.model
        return Rung(*cache.fetch("checkpoint", (key, options), partial(self._discriminative, rung)))

    def states(self, rung: Rung) -> list[np.ndarray]:
        """A rung's alignments as each frame's state, or -1, for each of ``blocks``."""
        return [Aligned.of(*pair, rung.model.gmm).states for pair in zip(self.blocks, rung.paths, strict=True)]

    def refine(self, model: GaussianModel) -> Rung:
        """Re-estimate the ladder's result with the held-out data added. That would undo MMI, so MMI is done afresh."""
        model = self._before_mmi or model
        while self._held:
            self.blocks += self._held.pop()
        blocks = self._features(model.projection)
        trainer = Trainer("all data", model.gmm, blocks, list(model.history), self.options.smoothing)
        soft = self.options.units != "triphone"
        for iteration in trainer.iterations(3):
            trainer.step(
                self.options.algorithm if soft and iteration < 3 else "viterbi" if soft or iteration == 1 else "fixed"
            )
        model = replace(model, gmm=trainer.model, history=trainer.history, left_out=trainer.failures())
        if model.speaker_adaptive:
            trainer.model, plain = model.speaker_adaptive, trainer.blocks
            for iteration in trainer.iterations(3):
                self._map_speakers(trainer, plain)
                if iteration > 1:
                    trainer.step("viterbi" if iteration == 2 else "fixed")
            model = replace(model, speaker_adaptive=trainer.model)
        rung = self._counted(Rung(model, [data.path for data in trainer.aligned]))
        return self._discriminative(rung) if self.options.mmi else rung

    def _counted(self, rung: Rung) -> Rung:
        """With the counts of the pronunciations in its alignments, and perhaps of the pauses."""
        heard = count_pronunciations(self.blocks, rung.paths, rung.model.hmm, self.lexicon)
        odds = pause_odds(self.blocks, rung.paths, rung.model.hmm) if self.options.pauses else 1.0
        gmms = {
            name: replace(each, hmm=replace(each.hmm, heard=heard, pause_odds=odds))
            for name, each in rung.model.gmms().items()
        }
        return rung._replace(model=replace(rung.model, **gmms))  # type: ignore[arg-type]

    def _first(self) -> Rung:
        """Whole words or monophones, from a flat start."""
        options, final = self.options, self.options.units != "triphone"
        blocks = self.blocks if final else _sample(self.blocks, _SEED_FRAMES / self.frames)
        name = "words" if options.units == "word" else "monophones"
        trainer = Trainer(name, flat_model(blocks, self.flat, self.layouts[0]), blocks, [], options.smoothing)
        count = (final and options.iterations) or (_ITERATIONS if final else 14)
        target = self.options.gaussians(self.frames, self.flat.states) if final else 6 * self.flat.states
        for iteration in trainer.iterations(count):
            if iteration == count and not final:
                trainer.use(self.blocks)
            soft = iteration == 1 or (iteration < count and options.algorithm == "baum-welch")
            trainer.step("baum-welch" if soft else "viterbi", _FLAT_BEAM if iteration <= 3 else BEAM)
            self._grow(trainer, target, iteration, 0.25 * count, 0.75 * count)
        if not trainer.aligned:
            trainer.step("viterbi")
        return _result(trainer)

    def _triphones(self, below: Rung) -> Rung:
        final = not (self.options.lda or self.options.speaker_adaptive)
        trainer = self._continue("triphones", below, self.blocks)
        self._retie(trainer, 1 if final else 0.5)
        self._iterate(trainer, 1 if final else 0.2, final)
        return _result(trainer)

    def _lda(self, below: Rung) -> Rung:
        trainer = self._continue("LDA+MLLT", below, self.blocks)
        projection = estimate_lda(trainer.aligned, trainer.model.hmm.states, [layout.orders for layout in self.layouts])
        trainer.use(self._features(projection))
        final = not self.options.speaker_adaptive
        self._retie(trainer, 1 if final else 0.7)

        def rotate(iteration: int) -> None:
            nonlocal projection
            if iteration in (2, 3, 5, 7):
                rotations, trainer.model = estimate_mllt(trainer.model, trainer.aligned)
                projection = projection.rotated(rotations)
                trainer.use(self._features(projection))

        self._iterate(trainer, 1 if final else 0.3, final, rotate)
        return _result(trainer, projection)

    def _speaker_adaptive(self, below: Rung) -> Rung:
        plain = self._features(below.model.projection)
        trainer = self._continue("speaker-adaptive", below, plain)
        self._map_speakers(trainer, plain)
        self._retie(trainer, 1)
        self._iterate(
            trainer, 1, True, lambda iteration: self._map_speakers(trainer, plain) if iteration in (3, 6, 12) else None
        )
        adaptive = trainer.model

        # The first pass has no transform yet, so it needs the same states fitted to plain frames.
        trainer.name = "first-pass"
        trainer.use(plain)
        for _ in trainer.iterations(3):
            trainer.step()
        model, paths = _result(trainer, below.model.projection)
        return Rung(replace(model, speaker_adaptive=adaptive), paths)

    def _discriminative(self, below: Rung) -> Rung:
        """With fMLLR, only the speaker-adaptive model: the other is just for the first pass."""
        model, plain = below.model, self._features(below.model.projection)
        trainer = self._continue("MMI", below, plain)
        if model.speaker_adaptive:
            trainer.model = model.speaker_adaptive
            for _ in range(2):
                self._map_speakers(trainer, plain)
        discriminate(trainer, self.options.mmi, self.store)
        trained = {"speaker_adaptive" if model.speaker_adaptive else "gmm": trainer.model}
        return Rung(replace(model, history=trainer.history, **trained), below.paths)  # type: ignore[arg-type]

    def _continue(self, name: str, below: Rung, blocks: Sequence[Block]) -> Trainer:
        return Trainer(name, below.model.gmm, blocks, list(below.model.history), self.options.smoothing, below.paths)

    def _retie(self, trainer: Trainer, share: float) -> None:
        """Start again from single Gaussians and the alignments, on new trees if the units are triphones."""
        leaves = self.options.tied_states(self.frames)
        leaves = round(share * leaves) if self.options.units == "triphone" else 0
        model = tie_states(trainer.aligned, self.flat, leaves)
        trainer.model = model if leaves else trainer.model.with_streams(model.streams)
        trainer.use(trainer.blocks, [data.path for data in trainer.aligned])

    def _iterate(
        self, trainer: Trainer, share: float, final: bool, before: Callable[[int], None] | None = None
    ) -> None:
        """Viterbi training, which realigns only every few iterations, toward ``share`` of the final size."""
        count = (final and self.options.iterations) or (_ITERATIONS if final else _LOWER_ITERATIONS)
        target = share * self.options.gaussians(self.frames, trainer.model.hmm.states)
        for iteration in trainer.iterations(count):
            if before:
                before(iteration)
            trainer.step("viterbi" if (count - iteration - final) % _REALIGN_EVERY == 0 else "fixed")
            self._grow(trainer, target, iteration, 0, 0.7 * count)

    def _grow(self, trainer: Trainer, target: float, iteration: int, start: float, stop: float) -> None:
        """Reach ``target`` by equal factors between the iterations ``start`` and ``stop``."""
        states = trainer.model.hmm.states
        if start < iteration < stop + 1 and target > states:
            reached = min((iteration - start) / (stop - start), 1)
            trainer.grow(states * (target / states) ** reached, even=bool(self.options.mixtures))

    def _features(self, projection: Projection | None) -> list[Block]:
        """The blocks' frames, projected."""
        if projection is None:
            return self.blocks
        for block in self._derived:
            block.release()
        self._derived = list(parallel.each(partial(_project, projection, self.store), self.blocks))
        return self._derived

    def _map_speakers(self, trainer: Trainer, plain: Sequence[Block]) -> None:
        """Estimate each speaker's transform afresh, and go on with their ``plain`` frames mapped by it."""
        old = trainer.blocks
        pairs = list(zip(plain, trainer.aligned, strict=True))
        trainer.use(list(parallel.each(partial(_adapt_block, trainer.model, self.store), pairs)))
        for block, source in zip(old, plain, strict=True):
            if block is not source:
                block.release()


def _result(trainer: Trainer, projection: Projection | None = None) -> Rung:
    model = GaussianModel(trainer.model, projection, None, trainer.history, trainer.failures())
    return Rung(model, [data.path for data in trainer.aligned])


def _project(projection: Projection, store: FrameStore, block: Block) -> Block:
    return replace(block, stored=store.put(projection.apply(block.frames, block.starts)), widths=projection.widths)


def _adapt_block(model: GmmHmm, store: FrameStore, pair: tuple[Block, Aligned]) -> Block:
    plain, data = pair
    frames, current = plain.frames, data.block.frames
    mapped = []
    for span in plain.speaker_frames():
        some = slice(span.start, span.stop, 1 + (span.stop - span.start) // _FMLLR_FRAMES)
        transforms = estimate_transforms(model, frames[some], current[some], data.states[some])
        mapped.append(transform_frames(transforms, frames[span]))
    return replace(plain, stored=store.put(np.concatenate(mapped)))


def _sample(blocks: Sequence[Block], share: float) -> list[Block]:
    """About ``share`` of all the frames, in the shortest utterances, from which a flat start learns best."""
    if share >= 0.75:
        return list(blocks)
    chosen = blocks[:: -(-len(blocks) // 16)]
    return [block.shortest(share * len(blocks) / len(chosen)) for block in chosen]
