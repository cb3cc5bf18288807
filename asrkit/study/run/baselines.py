"""The known systems that ``baselines`` adds to a study."""

from typing import NamedTuple

from asrkit.errors import unknown


class Baseline(NamedTuple):
    """``standard`` ones are the plain baseline and the strongest of each family."""

    frontend: str
    adapt: str = ""
    standard: bool = False


BASELINES = {
    "cms": Baseline("mfcc | cms | deltas", standard=True),
    "mfcc": Baseline("mfcc | deltas"),
    # Normalisers
    "cmvn": Baseline("mfcc | cmvn | deltas"),
    "mva": Baseline("mfcc | deltas | cmvn | arma"),
    "heq": Baseline("mfcc | deltas | heq"),
    "vtln": Baseline("mfcc | vtln | cms | deltas"),
    "rasta": Baseline("mfcc | rasta | deltas"),
    "sbr": Baseline("mfcc | sbr | deltas"),
    "floor": Baseline("logmel | floor | dct | cmvn | deltas", standard=True),
    "utterance_cms": Baseline("mfcc | cms(scope='utterance') | deltas"),
    "utterance_floor": Baseline("logmel | floor | dct | cmvn(scope='utterance') | deltas"),
    # Features
    "plp": Baseline("plp | cms | deltas"),
    "rasta_plp": Baseline("plp(rasta=True) | cmvn | deltas"),
    "gfcc": Baseline("gfcc(filters=32, exponent=0.1) | deltas | heq"),
    "pncc": Baseline("pncc(filters=30, low=100) | cmvn | deltas", standard=True),
    "subbands": Baseline("subbands | mfcc | cms | deltas"),
    # Enhancers
    "afe": Baseline("afe(floor=20, equalise=False) | cms | deltas", standard=True),
    "wiener": Baseline("wiener | logmel | floor | dct | cmvn | deltas"),
    "spectral_subtraction": Baseline("spectral_subtraction | logmel | floor | dct | cmvn | deltas"),
    "logmmse": Baseline("logmmse | logmel | floor | dct | cmvn | deltas", standard=True),
    "wpe": Baseline("wpe | mfcc | cms | deltas"),
    # Compensators
    "splice": Baseline("logmel | floor | dct | cmvn | splice | deltas"),
    "zvm": Baseline("mfcc | zvm | cmvn | deltas"),
    "vts": Baseline("logmel | vts | dct | cmvn | deltas"),
    "vpp": Baseline("logmel | vpp | dct | cmvn | deltas", standard=True),
    # Adaptation
    "model_vts": Baseline("mfcc | deltas", "vts", standard=True),
    "fmllr": Baseline("mfcc | cms | deltas", "fmllr"),
    "robust": Baseline("vpp_pncc | deltas", "fmllr", standard=True),
}
SETS = {"standard": [name for name, each in BASELINES.items() if each.standard], "all": list(BASELINES)}


def baseline_names(asked: list[str]) -> list[str]:
    """The baselines that names of baselines and of sets stand for."""
    for name in asked:
        if name not in BASELINES and name not in SETS:
            raise unknown("baseline", name, [*SETS, *BASELINES])
    return list(dict.fromkeys(each for name in asked for each in SETS.get(name, [name])))
