"""The band in which a recogniser's conditions set their SNR."""

from asrkit.chain import Chain
from asrkit.conditions import Condition, degrade
from asrkit.corpus import Corpus
from asrkit.recogniser.settings import Settings


def noise_rates(settings: Settings, corpus: Corpus, chains: list[Chain[Condition]]) -> list[int]:
    """For each chain, the ``rate`` to give :func:`degrade` for the model that ``settings`` train on ``corpus``.

    It is the model's rate. But where that is low only because ``train_on`` narrows the audio, a chain that narrows it
    as well, such as ``noise | telephone``, has its noise added before its own channel.
    """
    by_rate = {each.shape()[0]: each for each in corpus}
    unchanged = settings.model_rate(min(by_rate))

    def lowest(chain: Chain[Condition]) -> int:
        return int(degrade(list(by_rate.values()), chain, role="train", rate=unchanged).rates().min())

    model = settings.model_rate(min(map(lowest, settings.train_on)))
    return [unchanged if model < unchanged and lowest(chain) <= model else model for chain in chains]
