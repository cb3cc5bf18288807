"""What to train, and the sizes that follow from the amount of data when they are not given."""

from dataclasses import dataclass
from typing import Any, Literal

Units = Literal["word", "monophone", "triphone"]


@dataclass(frozen=True)
class TrainingOptions:
    """``None`` leaves a size to the data. The same options of :class:`asrkit.Settings` say what each means."""

    units: Units = "word"
    states: int | None = None
    mixtures: int | None = None
    leaves: int | None = None
    iterations: int | None = None
    silence: bool = True
    algorithm: Literal["baum-welch", "viterbi"] = "baum-welch"
    lda: bool = False
    speaker_adaptive: bool = False


def default_leaves(frames: int) -> int:
    """The number of tied states: about 700 for an hour of speech, 2,000 for four and 8,000 for forty."""
    return round(min(T("leaves", 0.35) * frames**0.6, 10_000))


def default_gaussians(frames: int, states: int) -> int:
    """The number of Gaussians in a stream: one for each second or so of a small corpus, and fewer in a large one."""
    return round(min(T("gauss", 0.05) * frames**0.88, T("per", 32) * states, 200_000))


def T(name: str, default: Any) -> Any:
    import os

    return type(default)(os.environ.get("T_" + name, default))
