"""From a speaker's audio to emissions: the front end, the stream weights, the acoustic model and its adaptation."""

from collections.abc import Sequence
from dataclasses import dataclass

from asrkit.adaptation.stage import Adaptation
from asrkit.chain import Chain
from asrkit.corpus import Audio, Corpus
from asrkit.frontends import Frontend, Weighting, stream_weights
from asrkit.frontends.data import speaker_groups
from asrkit.hmm import Emissions
from asrkit.runtime import parallel
from asrkit.training.acoustic_model import AcousticModel, FirstPass


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A recogniser without its lexicon and language."""

    frontend: Frontend
    weights: Chain[Weighting]
    model: AcousticModel
    adapt: Chain[Adaptation]

    def emissions(self, speaker: Sequence[Audio], first_pass: FirstPass) -> Sequence[Emissions]:
        """Of each of one speaker's utterances."""
        features = self.frontend.apply_speaker(speaker)
        weights = [stream_weights(self.weights, each) for each in features]
        return self.model.emissions(features, weights, [stage.adapt for stage in self.adapt], first_pass)


def speaker_batches(corpus: Corpus) -> list[list[Corpus]]:
    """The corpus as runs of speakers, each enough work to hand to a thread."""
    groups, durations = speaker_groups(corpus), corpus.durations()
    runs = parallel.chunks([durations[group].sum() for group in groups], 15, 300)
    return [[corpus.subset(groups[index]) for index in run] for run in runs]
