"""The first model, made without any alignment: which phones have how many states, and one Gaussian for them all."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from asrkit.frontends import Layout
from asrkit.gmm import Mixtures
from asrkit.hmm import GmmHmm, Hmm, Tying
from asrkit.language import Lexicon, base_phone
from asrkit.runtime import parallel
from asrkit.runtime.arrays import spread
from asrkit.training.blocks import Block
from asrkit.training.options import TrainingOptions
from asrkit.training.reestimation import global_gaussians

SILENCE_STATES = 3
PHONE_STATES = 3
_SECONDS_PER_STATE = 0.035


def seen_phones(lexicon: Lexicon, words: Sequence[str]) -> np.ndarray:
    """Whether each of the lexicon's phones is in a pronunciation of one of ``words``."""
    entries = np.flatnonzero(np.isin(lexicon.entry_word, lexicon.find_spoken(words)))
    _, positions = spread(lexicon.first_phone[entries], np.diff(lexicon.first_phone)[entries])
    return np.bincount(lexicon.phone_ids[positions], minlength=len(lexicon.phones)) > 0


def first_hmm(blocks: Sequence[Block], lexicon: Lexicon, layout: Layout, options: TrainingOptions) -> Hmm:
    """Context-independent states for silence and each phone of the transcripts.

    Variants of a phone in stress or tone share a model if triphones will follow, or if the variant never occurs.
    """
    seen = seen_phones(lexicon, sorted({word for block in blocks for words in block.transcripts for word in words}))
    bases = lexicon.phones if options.units == "word" else [base_phone(phone) for phone in lexicon.phones]
    stand_in = {bases[phone]: phone for phone in np.flatnonzero(seen)[::-1].tolist()}
    own = seen & (options.units != "triphone")
    owners = np.array([phone if own[phone] else stand_in.get(base, -1) for phone, base in enumerate(bases)], int)
    modelled = np.unique(owners[owners >= 0])
    if options.units == "word" and options.states is None:
        lengths = word_lengths(blocks, lexicon, layout, options.word_states)[modelled]
    else:
        lengths = np.full(len(modelled), options.states or PHONE_STATES)
    models = np.where(owners >= 0, np.searchsorted(modelled, owners), -1)
    classes = np.append(0, models + 1) if options.units == "triphone" else None
    if options.silence:
        tying = Tying.independent(np.append(lengths, SILENCE_STATES), np.append(len(lengths), models), classes)
    else:
        tying = Tying.independent(lengths, np.append(-1, models), classes)
    return Hmm(lexicon.phones, tying, np.full(tying.states, 0.7))


def flat_model(blocks: Sequence[Block], hmm: Hmm, layout: Layout) -> GmmHmm:
    """Every state has the data's Gaussian, except that silence starts from the quiet frames if loudness is known."""
    streams, tying = [], hmm.tying
    sample = blocks[:: -(-len(blocks) // 32)]
    quiet = np.concatenate([block.frames[~_speech(layout, block)][:2000] for block in sample])
    for whole, pauses in zip(
        global_gaussians(blocks), np.split(quiet, np.cumsum(blocks[0].widths)[:-1], axis=1), strict=True
    ):
        means, variances = (np.repeat(part, tying.states, axis=0) for part in (whole.means, whole.variances))
        if len(pauses) >= 20:
            means[tying.silent] = pauses.mean(axis=0, dtype=float)
            variances[tying.silent] = np.maximum(pauses.var(axis=0, dtype=float), 0.1 * whole.variances)
        streams.append(Mixtures.single(means, variances))
    return GmmHmm(hmm, tuple(streams))


def _speech(layout: Layout, block: Block) -> np.ndarray:
    """A first guess at the frames that are speech: all but those in the lowest part of their speaker's loudness."""
    loudness = layout.loudness(block.frames)
    speech = np.ones(block.size, bool)
    for span in block.speaker_frames():
        if loudness is not None and span.stop > span.start:
            low, high = np.percentile(loudness[span], [3, 97])
            speech[span] = loudness[span] >= low + 0.2 * (high - low)
    return speech


def word_lengths(blocks: Sequence[Block], lexicon: Lexicon, layout: Layout, wanted: Sequence[int] = ()) -> np.ndarray:
    """States for each whole word, from its usual duration: each utterance's speech is shared out among its words.

    The ``wanted`` numbers stand instead, unless there are too few frames for them.
    """
    transcripts = [words for block in blocks for words in block.transcripts]
    utterance = np.repeat(np.arange(len(transcripts)), list(map(len, transcripts)))
    word = lexicon.phone_ids[lexicon.find([word for words in transcripts for word in words])]
    spoken = np.concatenate(list(parallel.each(partial(_speech_frames, layout), blocks)))
    typical = spoken[np.unique(utterance)].sum() / len(word)
    size = len(lexicon.phones)
    durations = np.full(size, typical + 1e-3)
    for _ in range(10):
        shares = durations[word] * (spoken[utterance] / np.bincount(utterance, durations[word])[utterance])
        durations = (np.bincount(word, shares, size) + typical + 1e-3) / (np.bincount(word, minlength=size) + 1)
    lengths = np.array(wanted) if wanted else np.clip(durations * layout.shift / _SECONDS_PER_STATE, 3, 30)

    # A state takes at least one frame, so the models must fit into all but the very quickest utterances.
    frames = np.concatenate([np.diff(block.starts) for block in blocks])
    room = np.percentile(frames[utterance] / np.bincount(utterance, lengths[word])[utterance], 2, method="higher")
    return np.maximum(np.round(lengths * (1 if wanted and room >= 1 else min(1, 0.8 * room))), 1).astype(int)


def _speech_frames(layout: Layout, block: Block) -> np.ndarray:
    return np.diff(np.append(0, np.cumsum(_speech(layout, block)))[block.starts])
